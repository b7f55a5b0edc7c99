package compile

import (
	"fmt"

	"github.com/shaderbuild/shaderbuild/depgraph"
)

// provider is a [reader], or a worker's line to one.
type provider interface {
	file(name string) *file
	identify(name string) string
}

// feed turns files into the text that one run of a compiler gets, in a worker and in a mirror alike.
type feed struct {
	provider
	job     *Job // with its paths placed
	lenient bool
	// copies lists, by digest, the first name of each different file that has that text.
	copies map[[32]byte][]string
}

func newFeed(p provider, job *Job, lenient bool) *feed {
	return &feed{p, job, lenient, map[[32]byte][]string{}}
}

// ownName turns a path as the compiler spells it into the project's.
func ownName(name string) string { return unplace(depgraph.Normalize(name)) }

// text returns a file by the compiler's name for it, if it is there. Every line keeps its number.
func (f *feed) text(name string) ([]byte, bool) {
	name = ownName(name)
	found := f.file(name)
	if found == nil {
		return nil, false
	}
	backend := f.job.Compiler.backend()
	var edits []edit
	if backend.adapt != nil {
		edits = backend.adapt(f.job, name, found)
	}
	if (backend.lacksPragmaOnce || f.lenient) && len(found.outline().once) > 0 {
		edits = append(edits, f.supplyOnce(name, found)...)
	}
	return applyEdits(found.text, edits), true
}

// supplyOnce turns #pragma once into a guard that goes by the file, and not by its name.
func (f *feed) supplyOnce(name string, found *file) (edits []edit) {
	definition := ""
	if !found.outline().version {
		guard := fmt.Sprintf("SHADERBUILD_ONCE_%X_%d", found.digest[:8], f.copyNumber(name, found))
		definition = "#define " + guard
		end := len(found.text)
		edits = []edit{{span{}, "#ifndef " + guard + "\n#line 1\n"}, {span{start: end, end: end}, "\n#endif\n"}}
	}
	for _, at := range found.outline().once {
		edits = append(edits, edit{at, definition})
	}
	return edits
}

// copyNumber tells apart the files that have the same text. Names of one file get one number.
// Only equal texts are asked for their identity, so most results do not depend on any.
func (f *feed) copyNumber(name string, found *file) int {
	names := f.copies[found.digest]
	for i, other := range names {
		if other == name || f.identify(other) == f.identify(name) {
			return i
		}
	}
	f.copies[found.digest] = append(names, name)
	return len(names)
}
