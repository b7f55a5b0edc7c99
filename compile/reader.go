package compile

import (
	"errors"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// Files is where a compiler's files come from. A [depgraph.Snapshot] is one.
// It must be comparable, and must always give the same answers.
type Files interface {
	Read(path string) ([]byte, error)
	Spell(path string) (string, error)
}

// Probe is a place where a compiler looked, whether or not it found a file.
type Probe struct {
	Path    string
	AnyCase bool // the probe was for the spelling of Path; the file that it found is the next probe
}

// view is the files as one run of a compiler sees them.
type view struct {
	files Files
	// anyCase finds files in any letter case. It is tried only after a failure,
	// so that it never changes what the compiler itself would have built.
	anyCase bool
}

// reader gives one run its files, and remembers what was asked.
type reader struct {
	view
	tool  *Tool
	asked []string          // in order
	found map[string]string // by what was asked, the path on disk or ""
	err   error             // a file that is there and cannot be read must not pass for a missing one
}

// read returns a file as text, unless it is a precompiled module.
func (r *reader) read(name string) ([]byte, bool) {
	name = depgraph.Normalize(name)
	actual, err := name, error(nil)
	if r.anyCase {
		actual, err = r.files.Spell(name)
	}
	var data []byte
	if err == nil {
		data, err = r.files.Read(actual)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) && r.err == nil {
		r.err = err
	}
	r.note(name, actual, err == nil)
	if path.Ext(name) == ".slang-module" {
		return data, err == nil
	}
	return source.Text(data), err == nil
}

func (r *reader) note(name, actual string, found bool) {
	if _, seen := r.found[name]; !seen {
		r.asked = append(r.asked, name)
	}
	if r.found[name] = ""; found {
		r.found[name] = actual
	}
}

// readBefore returns a file that the run has read.
func (r *reader) readBefore(name string) ([]byte, bool) {
	if r.found[depgraph.Normalize(name)] == "" {
		return nil, false
	}
	return r.read(name)
}

// texts yields the files that the run has read.
func (r *reader) texts() iter.Seq2[string, []byte] {
	return func(yield func(string, []byte) bool) {
		for _, name := range r.asked {
			if text, ok := r.readBefore(name); ok && !yield(name, text) {
				return
			}
		}
	}
}

func (r *reader) probes() []Probe {
	list := make([]Probe, 0, len(r.asked))
	for _, name := range r.asked {
		list = append(list, Probe{name, r.anyCase})
		if r.anyCase && r.found[name] != "" {
			list = append(list, Probe{Path: r.found[name]})
		}
	}
	return list
}

// missedOtherCase reports whether a file that was not found is there in another letter case.
func (r *reader) missedOtherCase() bool {
	for _, name := range r.asked {
		if r.found[name] == "" {
			if actual, err := r.files.Spell(name); !errors.Is(err, fs.ErrNotExist) && actual != name {
				return true
			}
		}
	}
	return false
}

// replaceInStrings edits the OpStrings of debug info.
func replaceInStrings(m *spirv.Module, replacer *strings.Replacer) (*spirv.Module, error) {
	if span := m.Span(spirv.SectionSources); span.End-span.Start < 8 {
		return m, nil
	}
	return m.Rewrite(func(w *spirv.Writer, _ int, in spirv.Inst) {
		if in.Op() == spirv.OpString {
			text, _ := in.Text(2)
			if words := spirv.StringWords(replacer.Replace(text)); len(words)+2 <= spirv.MaxInstructionWords {
				in = spirv.NewInst(spirv.OpString, append([]uint32{in[1]}, words...)...)
			}
		}
		w.Copy(in)
	})
}
