// Package manifest turns shaderbuild.toml into checked, fully resolved jobs.
// docs/manifest.md describes the file.
package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"

	"github.com/shaderbuild/shaderbuild/compile"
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

// Overrides is what the command line adds to a manifest.
type Overrides struct {
	Profile string
	Defines []compile.Define
	Out     string
}

// Config is the part of a manifest that is not about single shaders.
// Paths have forward slashes, and are relative to the manifest or absolute.
type Config struct {
	Out      string
	Tools    map[compile.Compiler]Tool
	Embeds   []Embed
	CacheURL string
}

// Tool pins a compiler.
type Tool struct {
	Path, Version string
	Key           Key
}

// Embed asks for generated code.
type Embed struct {
	Language string // "go" or "cpp"
	Path     string
	Source   string   // for C++, the file that holds the data, or ""
	Scope    string   // the package or namespace
	Modules  []string // nil for all
	Key      Key
}

// Manifest is a resolved manifest.
type Manifest struct {
	Config
	Modules []Module // by name
}

// Module is one linked output.
type Module struct {
	Name    string
	Target  spirv.Target
	Entries []Entry // by name
}

// Entry is one variant of one entry point.
type Entry struct {
	Name   string // in the module
	Job    compile.Job
	Family *Family
	Choice []int // for each axis of the family, the index of its value
}

// Family is an entry point with all its variants.
type Family struct {
	Name         string
	Axes         []Axis // by macro
	Strip, Split bool
	Key          Key // where it is declared
}

// Axis is a macro with the values that it is permuted over.
type Axis struct {
	Macro  string
	Values []Value
}

// Value is the value of a macro.
type Value struct {
	Text   string // "1" for true, and "0" for false
	IsBool bool   // false then leaves the macro undefined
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
