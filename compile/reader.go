package compile

import (
	"errors"
	"io/fs"
	"iter"
	"path"

	"github.com/shaderbuild/shaderbuild/depgraph"
)

// Files is where a compiler's files come from. A [depgraph.Snapshot] is one.
// It must be comparable, and must always give the same answers.
type Files interface {
	Read(path string) ([]byte, error)
	Spell(path string) (string, error)
	Identify(path string) (string, error)
}

// Probe is a place where a compiler looked, whether or not it found a file.
type Probe struct {
	Path     string
	AnyCase  bool // the probe was for the spelling of Path; the file that it found is the next probe
	Identity bool // the probe was for which file or folder Path leads to
}

// view is the files as one run of a compiler sees them.
type view struct {
	shelf *shelf
	// lenient finds files in any letter case, and makes #pragma once hold for all names of a file.
	// It is tried only after a failure, so that it never changes what the compiler itself would have built.
	lenient bool
}

// reader gives one run its files, and remembers what was asked.
type reader struct {
	view
	asked      []string          // in order
	found      map[string]string // by what was asked, the path on disk or ""
	identified []string
	err        error // a file that is there and cannot be read must not pass for a missing one
}

func newReader(v view) *reader { return &reader{view: v, found: map[string]string{}} }

func (r *reader) spell(name string) (string, error) {
	if r.lenient {
		return r.shelf.Spell(name)
	}
	return name, nil
}

// file returns nil if there is none of that name.
func (r *reader) file(name string) *file {
	name = depgraph.Normalize(name)
	var f *file
	actual, err := r.spell(name)
	if err == nil {
		f, err = r.shelf.load(actual)
	}
	if r.err == nil && !errors.Is(err, fs.ErrNotExist) {
		r.err = err
	}
	if f == nil {
		actual = ""
	}
	if _, seen := r.found[name]; !seen {
		r.asked, r.found[name] = append(r.asked, name), actual
	}
	return f
}

// identify returns the name that all paths to a file or folder share, or "" if there is none.
func (r *reader) identify(name string) string {
	actual, err := r.spell(name)
	if err != nil {
		return ""
	}
	r.identified = append(r.identified, actual)
	identity, _ := r.shelf.Identify(actual) // what cannot be reached is the same as nothing else
	return identity
}

// goesUpThroughLink reports whether a ".." in a name leads elsewhere than it seems to.
func (r *reader) goesUpThroughLink(name string) bool {
	if path.Clean(name) == name {
		return false
	}
	for dir := depgraph.Dir(name); depgraph.Dir(dir) != dir; dir = depgraph.Dir(dir) {
		if path.Base(dir) != ".." || path.Clean(dir) == dir {
			continue
		}
		if identity := r.identify(dir); identity != "" && identity != r.identify(path.Clean(dir)) {
			return true
		}
	}
	return false
}

// readBefore returns the text of a file that the run has read.
func (r *reader) readBefore(name string) ([]byte, bool) {
	if r.found[depgraph.Normalize(name)] == "" {
		return nil, false
	}
	return r.file(name).text, true
}

// files yields the files that the run has read.
func (r *reader) files() iter.Seq2[string, *file] {
	return func(yield func(string, *file) bool) {
		for _, name := range r.asked {
			if r.found[name] != "" && !yield(name, r.file(name)) {
				return
			}
		}
	}
}

// texts yields their texts.
func (r *reader) texts() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for name, f := range r.files() {
			if !yield(name, f.text) {
				return
			}
		}
	}
}

func (r *reader) probes() []Probe {
	list := make([]Probe, 0, len(r.asked))
	for _, name := range r.asked {
		list = append(list, Probe{Path: name, AnyCase: r.lenient})
		if r.lenient && r.found[name] != "" {
			list = append(list, Probe{Path: r.found[name]})
		}
	}
	seen := map[string]bool{}
	for _, name := range r.identified {
		list = when(!seen[name], list, Probe{Path: name, Identity: true})
		seen[name] = true
	}
	return list
}

// leniencyMayHelp reports whether a file that was not found is there in another
// letter case, or a text with #pragma once was read under two names.
func (r *reader) leniencyMayHelp() bool {
	once := map[[32]byte]bool{}
	for _, name := range r.asked {
		if r.found[name] == "" {
			if actual, err := r.shelf.Spell(name); !errors.Is(err, fs.ErrNotExist) && actual != name {
				return true
			}
		} else if f := r.file(name); len(f.outline().once) > 0 {
			if once[f.digest] {
				return true
			}
			once[f.digest] = true
		}
	}
	return false
}
