package compile

import (
	"bytes"
	"path"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

const endlessIncludes = "Includes are nested too deeply: is there a cycle without include guards?"

var conditionLine = source.Pattern(`^[ \t]*#[ \t]*(if|endif)`)

// findEndlessInclude looks, among the files that were read, for a circle of includes that
// nothing guards. The glslc executable has no limit on nesting, and would take all memory.
func findEndlessInclude(job *Job, read *reader) (err error) {
	open := map[string]bool{} // the files seen, as true while they are being included
	var visit func(name string)
	visit = func(name string) {
		id := path.Clean(name)
		if _, seen := open[id]; seen {
			return
		}
		open[id] = true
		defer func() { open[id] = false }()
		text, _ := read.readBefore(name)
		code := source.Blank(text)
		if pragmaOnce().Match(code) {
			return
		}
		number, depth := 0, 0
		for line := range bytes.Lines(code) {
			number++
			if match := conditionLine().FindSubmatch(line); match != nil {
				depth += map[string]int{"if": 1, "endif": -1}[string(match[1])]
			} else if match := includeLine().FindSubmatch(line); match != nil && depth == 0 {
				header := string(match[1])
				for _, candidate := range glslcCandidates(job, name, header[1:len(header)-1], header[0] == '"') {
					if candidate = depgraph.Normalize(candidate); read.found[candidate] == "" {
						continue
					}
					if open[path.Clean(candidate)] {
						err = diag.Errorf(diag.Place{File: id, Line: number}, endlessIncludes)
					}
					visit(candidate)
					break
				}
			}
		}
	}
	for name := range read.texts() {
		visit(name)
	}
	return err
}
