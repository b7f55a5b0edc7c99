package build

import (
	"bytes"
	"os"
	"slices"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
)

// checkOutputs fails for each file that a build would write or remove.
func (r *run) checkOutputs(outputs []output) error {
	var problems diag.List
	add := func(path, problem string) {
		problems = append(problems, diag.Errorf(diag.Place{File: path}, "%s", problem).WithHint("run shaderbuild, and commit the result"))
	}
	for _, o := range outputs {
		if o.current.Missing() {
			add(o.path, "it is missing")
		} else if o.current.Hash != o.hash && !r.differsOnlyInLineEnds(o) {
			add(o.path, "it is out of date")
		}
	}
	ledger, err := readLedger(r.Root, r.plan.Out)
	if err != nil {
		return err
	}
	for _, leftover := range r.leftovers(ledger, outputs) {
		add(leftover, "the manifest no longer makes it")
	}
	// The ledger is not committed, so split files are also looked for by their place.
	for _, m := range r.plan.Modules {
		split, _ := r.others.Glob(depgraph.Join(r.plan.Out, m.Name+"/*.spv"))
		for _, file := range split {
			if !slices.ContainsFunc(outputs, func(o output) bool { return o.path == file }) {
				add(file, "the manifest no longer makes it")
			}
		}
	}
	return problems.Err()
}

// differsOnlyInLineEnds reports whether Git for Windows has checked a text output out with CRLF.
func (r *run) differsOnlyInLineEnds(o output) bool {
	data, err := os.ReadFile(r.others.OSPath(o.path))
	return err == nil && o.marker != "" && bytes.Equal(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), o.data)
}
