// Package scaffold drafts a first manifest, from a folder of shaders or from a ShaderMake config.
package scaffold

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// Options say what to draft a manifest for. Paths are relative to Root, or absolute.
type Options struct {
	Root      string
	Folders   []string // nil for all of Root
	Config    string   // a ShaderMake config to convert instead
	Include   []string
	Defines   []compile.Define
	Installed func(compile.Compiler) bool
}

// Draft is a manifest that has not been written yet.
type Draft struct {
	Text     string
	Variants int
	Doubts   diag.List // what could not be worked out
}

type drafter struct {
	Options
	files  *depgraph.Snapshot
	all    []string // every file under the root that could be a shader or a header
	doubts diag.List
	top    []string // lines above the tables
	tables []*table
}

// Write drafts a manifest. The draft has its Doubts even if there is an error.
func Write(options Options) (Draft, error) {
	d := &drafter{Options: options, files: depgraph.NewSnapshot(options.Root, nil)}
	d.Include, d.Folders, d.Config = d.relativeAll(d.Include), d.relativeAll(d.Folders), d.relative(d.Config)
	survey := d.surveyFolders
	if options.Config != "" {
		survey = d.convertConfig
	}
	err := d.listFiles()
	if err == nil {
		err = survey()
	}
	if err == nil && len(d.tables) == 0 {
		err = diag.Errorf(diag.Place{}, "found no shaders with entry points").
			WithHint("init knows .hlsl, .slang, .glsl and stage extensions such as .frag; docs/manifest.md shows how to write a manifest by hand")
	}
	if err != nil {
		return Draft{Doubts: d.doubts}, err
	}

	// The plainest names that do not clash.
	var draft Draft
	for _, template := range []string{"", "{path}", "{path}_{entry}", "{shader}_{path}_{entry}"} {
		draft.Text = d.render(template)
		var m *manifest.Manifest
		if m, err = manifest.Load(withManifest{d.files, draft.Text}, manifest.Overrides{}); err == nil {
			for _, module := range m.Modules {
				draft.Variants += len(module.Entries)
			}
			break
		}
	}
	for _, problem := range diag.From(err) {
		problem.Severity = diag.Warning
		d.doubts = append(d.doubts, problem)
	}
	draft.Doubts = d.doubts.Merged()
	return draft, nil
}

// withManifest is a folder as it will be once the draft is written.
type withManifest struct {
	*depgraph.Snapshot
	text string
}

func (w withManifest) Read(name string) ([]byte, error) {
	if name == manifest.FileName {
		return []byte(w.text), nil
	}
	return w.Snapshot.Read(name)
}

func (d *drafter) relative(name string) string {
	if inside, err := filepath.Rel(d.Root, name); err == nil && filepath.IsAbs(name) {
		name = inside
	}
	return depgraph.Normalize(name)
}

func (d *drafter) relativeAll(names []string) (list []string) {
	for _, name := range names {
		list = append(list, d.relative(name))
	}
	return list
}

func (d *drafter) doubt(at diag.Place, hint, format string, args ...any) {
	d.doubts = append(d.doubts, diag.Diagnostic{Place: at, Severity: diag.Warning, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// code returns a file without its comments, or nil.
func (d *drafter) code(name string) []byte {
	data, _ := d.files.Read(name) // the build reports a file that cannot be read
	return source.Blank(source.Text(data))
}

func (d *drafter) listFiles() error {
	for _, folder := range append([]string{"."}, d.Folders...) {
		start := d.files.OSPath(folder) + "/"
		err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			name := strings.ToLower(filepath.Base(path))
			switch {
			case path == start:
				return err
			case errors.Is(err, fs.ErrPermission), entry.IsDir() && (name[0] == '.' || name == "node_modules"):
				return fs.SkipDir
			case err == nil && !entry.IsDir() && name[0] != '.':
				inside, _ := filepath.Rel(start, path) // path is under start
				d.all = append(d.all, depgraph.Join(folder, inside))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	slices.Sort(d.all)
	d.all = slices.Compact(d.all)
	return nil
}
