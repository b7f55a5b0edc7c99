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
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// Options say what to draft a manifest for. Paths are relative to Root, or absolute.
type Options struct {
	Root      string
	Folders   []string   // none for all of Root
	Config    string     // a ShaderMake config to convert instead
	Commands  [][]string // ShaderMake's command lines, one for each platform; they may name the config
	Include   []string
	Defines   []compile.Define
	Compilers Compilers

	// These are only for folders.
	Files  bool          // give each entry point a file of its own, and link nothing
	Target spirv.Target  // or 0 for the oldest that serves
	SPIRV  spirv.Version // or 0 for the target's own
}

// Draft is a manifest that has not been written yet.
type Draft struct {
	Text     string
	Variants int       // 0 if the manifest has mistakes, which are among Doubts
	Doubts   diag.List // what could not be worked out
}

type drafter struct {
	Options
	files    *depgraph.Snapshot
	all      []string            // every file under the root that could be a shader or a header
	searched []string            // the include folders of ShaderMake's commands
	includes map[string][]string // for each file, those that it may include
	doubts   diag.List
	top      []string // lines above the tables
	tables   []*table
}

// Write drafts a manifest. The draft has its Doubts even if there is an error.
func Write(options Options) (Draft, error) {
	d := &drafter{Options: options, files: depgraph.NewSnapshot(options.Root, nil)}
	d.Include, d.Folders = d.relativeAll(d.Include), d.relativeAll(d.Folders)
	// Of these name templates, the first that gives no clash is taken.
	survey, templates := d.surveyFolders, []string{"", "{path}", "{path}_{entry}", "{shader}_{path}_{entry}"}
	if options.Config != "" || options.Commands != nil {
		survey, templates = d.convertConfig, templates[:1]
	}
	err := d.listFiles()
	if err == nil {
		err = survey()
	}
	if err == nil && len(d.tables) == 0 {
		err = diag.Errorf(diag.Place{}, "found no shaders with entry points").
			WithHint("init knows .hlsl, .slang, .glsl and stage extensions such as .frag; " +
				"docs/manifest.md shows how to write a manifest by hand")
	}
	if err != nil {
		return Draft{Doubts: d.doubts.Merged()}, err
	}

	var draft Draft
	for _, template := range templates {
		draft.Text = d.render(template)
		var m *manifest.Manifest
		if m, err = manifest.Load(withManifest{d.files, draft.Text}, manifest.Overrides{}); err == nil {
			draft.Variants = countVariants(m)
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

// countVariants counts one that has both formats once.
func countVariants(m *manifest.Manifest) (count int) {
	for _, module := range m.Modules {
		names := map[string]bool{}
		for _, e := range module.Entries {
			names[e.Name] = true
		}
		count += len(names)
	}
	return count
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
	return rootpath.Normalize(rootpath.From(d.Root, name))
}

func (d *drafter) relativeAll(names []string) (list []string) {
	for _, name := range names {
		list = append(list, d.relative(name))
	}
	return list
}

func (d *drafter) doubt(at diag.Place, hint, format string, args ...any) {
	d.doubts = append(d.doubts,
		diag.Diagnostic{Place: at, Severity: diag.Warning, Message: fmt.Sprintf(format, args...), Hint: hint})
}

// text returns a source, or nil.
func (d *drafter) text(name string) []byte {
	data, _ := d.files.Read(name) // the build reports a file that cannot be read
	return source.Text(data)
}

// isLinkToShaders reports whether a link leads to a folder with shaders that would otherwise be surveyed.
func (d *drafter) isLinkToShaders(link string) bool {
	holdsIt := func(dir string) bool { return strings.HasPrefix(link, dir+"/") }
	if d.Config != "" || d.Commands != nil || slices.Contains(d.Folders, link) ||
		len(d.Folders) > 0 && !slices.Contains(d.Folders, ".") && !slices.ContainsFunc(d.Folders, holdsIt) {
		return false
	}
	files, _ := d.files.Glob(depgraph.QuoteGlob(link) + "/**/*") // a link to a file has none
	return slices.ContainsFunc(files, func(file string) bool {
		language, _ := manifest.ByExtension(file)
		return language != ""
	})
}

func (d *drafter) listFiles() error {
	for _, folder := range append([]string{"."}, d.Folders...) {
		start := d.files.OSPath(folder) + "/"
		err := filepath.WalkDir(start, func(path string, entry fs.DirEntry, err error) error {
			name := strings.ToLower(filepath.Base(path))
			file := rootpath.Join(folder, rootpath.From(start, path))
			switch {
			case path == start:
				return err
			case entry.IsDir() && (name[0] == '.' || name == "node_modules"):
				return fs.SkipDir
			case errors.Is(err, fs.ErrPermission):
				d.doubt(diag.Place{File: file}, "", "this folder is left out, because it cannot be read")
				return fs.SkipDir
			case err != nil || entry.IsDir() || name[0] == '.':
			case !entry.Type().IsRegular() && d.isLinkToShaders(file):
				d.doubt(diag.Place{File: file}, "name it as a FOLDER of init",
					"the shaders behind this link are left out")
			default:
				d.all = append(d.all, file)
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
