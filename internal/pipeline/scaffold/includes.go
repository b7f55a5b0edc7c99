package scaffold

import (
	"path"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
)

var reference = source.Pattern(`(?m)^[ \t]*(?:#[ \t]*include[ \t]*["<]([^">\n]+)[">]|(?:import|__include)\s+"?([\w./-]+?)(?:\.slang)?"?\s*;)`)

// followIncludes adds the folders that the tables' includes need, and returns the files that they reach.
func (d *drafter) followIncludes() map[string]bool {
	reached := map[string]bool{}
	var queue []string
	for _, t := range d.tables {
		queue = append(queue, t.files...)
	}
	for ; len(queue) > 0; queue = queue[1:] {
		file := queue[0]
		code := d.code(file)
		for _, match := range reference().FindAllSubmatchIndex(code, -1) {
			var names []string
			if match[2] >= 0 {
				names = []string{depgraph.Normalize(string(code[match[2]:match[3]]))}
			} else {
				module := strings.ReplaceAll(string(code[match[4]:match[5]]), ".", "/") + ".slang"
				names = []string{module, strings.ReplaceAll(module, "_", "-")}
			}
			found := d.resolve(file, names)
			if found == "" && path.Ext(names[0]) != "" { // <cstdint> is for C++, in a shared header
				d.doubt(diag.Place{File: file, Line: source.Line(code, match[0])}, "if the shaders need it, add its folder to include", "cannot find %s", names[0])
			} else if found != "" && !reached[found] {
				reached[found], queue = true, append(queue, found)
			}
		}
	}
	return reached
}

// resolve finds a file as a compiler would, or else by adding the nearest folder that has it.
func (d *drafter) resolve(from string, names []string) string {
	for _, dir := range append([]string{path.Dir(from)}, d.Include...) {
		for _, name := range names {
			if found, err := d.files.Spell(depgraph.Join(dir, name)); err == nil {
				return path.Clean(found)
			}
		}
	}
	best, bestDir := "", ""
	for _, file := range d.all {
		for _, name := range names {
			dir := "/" + file
			if cut := len(dir) - len(name) - 1; cut >= 0 && strings.EqualFold(dir[cut:], "/"+name) && (best == "" || shared(file, from) > shared(best, from)) {
				best, bestDir = file, depgraph.Normalize(strings.TrimPrefix(dir[:cut], "/"))
			}
		}
	}
	if best != "" && !slices.Contains(d.Include, bestDir) {
		d.Include = append(d.Include, bestDir)
	}
	return best
}

// shared returns the length of the start that two paths have in common.
func shared(a, b string) (n int) {
	for n < len(a) && n < len(b) && a[n] == b[n] {
		n++
	}
	return n
}
