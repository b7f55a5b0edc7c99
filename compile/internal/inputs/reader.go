package inputs

import (
	"errors"
	"io/fs"
	"iter"
	"path"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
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

// View is the files as one run of a compiler sees them.
type View struct {
	Store *Store
	// Lenient finds files in any letter case, and makes #pragma once hold for all names of a file.
	// It is tried only after a failure, so that it never changes what the compiler itself would have built.
	Lenient bool
}

// Reader gives one run its files, and remembers what was asked.
type Reader struct {
	View
	asked      []string          // in order
	found      map[string]string // by what was asked, the path on disk or ""
	identified []string
	Err        error // a file that is there and cannot be read must not pass for a missing one
}

// NewReader returns a reader that has been asked nothing.
func NewReader(v View) *Reader { return &Reader{View: v, found: map[string]string{}} }

func (r *Reader) spell(name string) (string, error) {
	if r.Lenient {
		return r.Store.Spell(name)
	}
	return name, nil
}

// File returns nil if there is none of that name.
func (r *Reader) File(name string) *File {
	name = rootpath.Normalize(name)
	var f *File
	actual, err := r.spell(name)
	if err == nil {
		f, err = r.Store.load(actual)
	}
	if r.Err == nil && !errors.Is(err, fs.ErrNotExist) {
		r.Err = err
	}
	if f == nil {
		actual = ""
	}
	if _, seen := r.found[name]; !seen {
		r.asked, r.found[name] = append(r.asked, name), actual
	}
	return f
}

// Identify returns the name that all paths to a file or folder share, or "" if there is none.
func (r *Reader) Identify(name string) string {
	actual, err := r.spell(name)
	if err != nil {
		return ""
	}
	r.identified = append(r.identified, actual)
	identity, _ := r.Store.Identify(actual) // what cannot be reached is the same as nothing else
	return identity
}

// GoesUpThroughLink reports whether a ".." in a name leads elsewhere than it seems to.
func (r *Reader) GoesUpThroughLink(name string) bool {
	if path.Clean(name) == name {
		return false
	}
	for dir := rootpath.Dir(name); rootpath.Dir(dir) != dir; dir = rootpath.Dir(dir) {
		if path.Base(dir) != ".." || path.Clean(dir) == dir {
			continue
		}
		if identity := r.Identify(dir); identity != "" && identity != r.Identify(path.Clean(dir)) {
			return true
		}
	}
	return false
}

// ReadBefore returns the text of a file that the run has read.
func (r *Reader) ReadBefore(name string) ([]byte, bool) {
	if r.found[rootpath.Normalize(name)] == "" {
		return nil, false
	}
	return r.File(name).Text, true
}

// Found yields the files that the run has read.
func (r *Reader) Found() iter.Seq2[string, *File] {
	return func(yield func(string, *File) bool) {
		for _, name := range r.asked {
			if r.found[name] != "" && !yield(name, r.File(name)) {
				return
			}
		}
	}
}

// Forget drops the files that were found and that the compiler proves not to have read.
func (r *Reader) Forget(unread func(name string) bool) {
	r.asked = slices.DeleteFunc(r.asked, func(name string) bool {
		drop := r.found[name] != "" && unread(name)
		if drop {
			delete(r.found, name)
		}
		return drop
	})
}

// Probes lists all that was asked.
func (r *Reader) Probes() []Probe {
	list := make([]Probe, 0, len(r.asked))
	for _, name := range r.asked {
		list = append(list, Probe{Path: name, AnyCase: r.Lenient})
		if r.Lenient && r.found[name] != "" {
			list = append(list, Probe{Path: r.found[name]})
		}
	}
	for _, name := range distinct.Items(r.identified) {
		list = append(list, Probe{Path: name, Identity: true})
	}
	return list
}

// LeniencyMayHelp reports whether a file that was not found is there in another
// letter case, or a text with #pragma once was read under two names.
func (r *Reader) LeniencyMayHelp() bool {
	once := map[[32]byte]bool{}
	for _, name := range r.asked {
		if r.found[name] == "" {
			if actual, err := r.Store.Spell(name); !errors.Is(err, fs.ErrNotExist) && actual != name {
				return true
			}
		} else if f := r.File(name); len(f.outline().once) > 0 {
			if once[f.Digest] {
				return true
			}
			once[f.Digest] = true
		}
	}
	return false
}

// OneFile is [Files] that has nothing but a text called "empty".
type OneFile string

func (f OneFile) Read(name string) ([]byte, error) {
	if name != "empty" {
		return nil, fs.ErrNotExist
	}
	return []byte(f), nil
}
func (OneFile) Spell(name string) (string, error)    { return name, nil }
func (OneFile) Identify(name string) (string, error) { return name, nil }
