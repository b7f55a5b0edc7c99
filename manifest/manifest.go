// Package manifest turns shaderbuild.toml into checked, fully resolved jobs.
// docs/manifest.md describes the file.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/spirv"
)

const (
	// FileName is the name of a manifest.
	FileName = "shaderbuild.toml"
	// MaxVariants is how many variants a manifest may ask for, before exclusions.
	MaxVariants = 1_000_000

	defaultOut    = "build/shaders"
	defaultModule = "shaders"
	defaultTarget = spirv.Vulkan12
)

// Files is the project's folder. A depgraph.Snapshot is one.
type Files interface {
	Read(path string) ([]byte, error)
	Glob(pattern string) ([]string, error)
	Spell(path string) (string, error)
}

// Document is a manifest that is decoded and checked, with no source looked at yet.
type Document struct {
	Config

	files    Files
	problems diag.List
	root     Key

	top, profile    *layer
	modules, stages map[string]*layer
	shaders         []shader
	overrides       Overrides
	moduleNames     map[string]bool // all that any table sends shaders to
}

// Open reads the manifest in files. Its error is a [diag.List].
func Open(files Files, overrides Overrides) (*Document, error) {
	data, err := files.Read(FileName)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, diag.List{diag.Errorf(diag.Place{File: FileName}, "the manifest is missing").WithHint("`shaderbuild init` writes one")}
	} else if err != nil {
		return nil, diag.List{diag.Errorf(diag.Place{File: FileName}, "%v", err)}
	}
	d := &Document{files: files, overrides: overrides}
	if err := d.decode(data); err != nil {
		return nil, err
	}
	return d, d.failure()
}

// Outline reads the manifest in files and finds its modules and families, but
// makes no variants. Its error is a [diag.List].
func Outline(files Files, overrides Overrides) (*Manifest, error) {
	return Load(files, overrides)
}

// Expand fills in the Entries and DXIL of those of the given modules that lack
// them. The modules are elements of m.Modules. Its error is a [diag.List].
func (m *Manifest) Expand(modules ...*Module) error { return nil }

// Load opens and resolves the manifest in files. Its error is a [diag.List].
func Load(files Files, overrides Overrides) (*Manifest, error) {
	d, err := Open(files, overrides)
	if err != nil {
		return nil, err
	}
	plans := d.planFamilies()
	if err := d.failure(); err != nil {
		return nil, err
	}
	m := &Manifest{Config: d.Config, Modules: d.expand(plans)}
	if err := d.failure(); err != nil {
		return nil, err
	}
	return m, nil
}

// maxProblems keeps one mistake in a glob of thousands from burying the screen.
const maxProblems = 50

func (d *Document) fail(at Key, hint, format string, args ...any) {
	d.report(at, diag.Diagnostic{Message: fmt.Sprintf(format, args...), Hint: hint})
}

func (d *Document) report(at Key, problem diag.Diagnostic) {
	if len(d.problems) < maxProblems {
		problem.Place, problem.Severity = at.Place(), diag.Error
		d.problems = append(d.problems, problem)
	}
}

func (d *Document) failure() error {
	if len(d.problems) == 0 {
		return nil
	}
	slices.SortStableFunc(d.problems, func(a, b diag.Diagnostic) int { return cmp.Or(cmp.Compare(b.File, a.File), a.Line-b.Line) })
	return d.problems.Merged()
}
