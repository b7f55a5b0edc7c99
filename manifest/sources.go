package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/naming"
	"github.com/shaderbuild/shaderbuild/internal/base/parallel"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// sourceFile is a file of a shader, with what its name and its text tell.
type sourceFile struct {
	path, base string
	item       int // the position in source of what matched it
	language   compile.Language
	stage      spirv.Stage
	declared   []Declared
	unreadable error
	malformed  error
}

func (d *Document) findSources(sh *shader) (files []sourceFile) {
	key := sh.key.Child("source")
	before := len(d.found)
	droppedBy := map[string]int{} // for a file or folder, the position of the last item that takes it out
	for i, p := range sh.sources {
		matches, base, err := d.match(p)
		switch {
		case p.minus != nil && errors.Is(err, fs.ErrNotExist):
			if i == 0 {
				d.fail(key, `write source = ["*.frag", "!old.frag"]`,
					"a pattern with ! takes files out of those before it, and this one is first")
			}
			for _, name := range d.matchExclusion(*p.minus, key) {
				droppedBy[path.Clean(name)] = i
			}
		case err != nil:
			d.failToMatch(p, key, err)
		default:
			files = slices.Grow(files, len(matches))
			for _, match := range matches {
				language, stage := ByExtension(match)
				language = cmp.Or(prebuiltLanguage(match), language)
				files = append(files, sourceFile{path: match, base: base, item: i, language: language, stage: stage})
			}
		}
	}
	if len(droppedBy) > 0 {
		files = slices.DeleteFunc(files, func(file sourceFile) bool { return file.isDropped(droppedBy) })
	}
	if len(files) == 0 && len(d.found) == before {
		d.fail(key, "take fewer out, or remove the table", "the patterns with ! leave [%v] no source", sh.key)
	}
	if len(sh.sources) == 1 {
		return files
	}
	return distinct.By(files, func(file sourceFile) string { return file.path })
}

// match returns the files of a pattern, and the folder from which their {path} counts.
// A file that exists is taken as it is, even if its name looks like a pattern.
func (d *Document) match(p pattern) (files []string, base string, err error) {
	spelled, err := d.files.Spell(p.file)
	switch {
	case err == nil:
		return []string{spelled}, d.spellFolder(p.fileBase), nil
	case !errors.Is(err, fs.ErrNotExist) || p.glob == "" || p.minus != nil:
		return nil, "", err
	}
	if files, err = d.files.Glob(p.glob); err == nil && len(files) == 0 {
		err = fs.ErrNotExist
	}
	return files, d.spellFolder(p.globBase), err
}

// matchExclusion returns the files and folders that a pattern matches.
func (d *Document) matchExclusion(p pattern, key Key) []string {
	if p.glob != "" {
		p.glob += "{,/}"
	}
	matches, _, err := d.match(p)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		d.failToMatch(p, key, err)
	}
	return matches
}

// isDropped reports whether a later item takes out the file, or a folder that it lies in.
func (f *sourceFile) isDropped(droppedBy map[string]int) bool {
	for name := path.Clean(f.path); name != path.Dir(name); name = path.Dir(name) {
		if droppedBy[name] > f.item {
			return true
		}
	}
	return false
}

func (d *Document) failToMatch(p pattern, key Key, err error) {
	switch {
	case d.full():
	case !errors.Is(err, fs.ErrNotExist):
		d.fail(key, "", "cannot look for %q: %v", p.file, err)
	case p.glob != "":
		d.fail(key, "patterns start at the manifest's folder; * stays in one folder and **/ goes through any number",
			"%q matches no file", p.file)
	default:
		neighbours, _ := d.files.Glob(rootpath.Join(depgraph.QuoteGlob(rootpath.Dir(p.file)), "*"))
		hint := "paths start at the manifest's folder"
		if near := naming.Nearest(p.file, neighbours); near != "" {
			hint = fmt.Sprintf("did you mean %q?", near)
		}
		d.fail(key, hint, "the source %s does not exist", p.file)
	}
}

// listsStages reports whether the table gives every entry point with its stage.
func (sh *shader) listsStages() bool {
	return sh.entries != nil && !slices.ContainsFunc(sh.entries, func(e entryPoint) bool { return e.stage == 0 })
}

// scanSources reads those files of a shader that may declare entry points.
func (d *Document) scanSources(sh *shader, files []sourceFile) {
	if sh.listsStages() {
		return
	}
	language := cascade(append(sh.in.projectLayers(), sh.layer)).job.Language
	var toRead []*sourceFile
	for i := range files {
		if file := &files[i]; cmp.Or(language, file.language) != compile.GLSL || file.stage == 0 {
			toRead = append(toRead, file)
		}
	}
	parallel.For(len(toRead), func(i int) {
		data, err := d.files.Read(toRead[i].path)
		if toRead[i].unreadable = err; err == nil {
			toRead[i].declared, toRead[i].malformed = Declarations(toRead[i].path, data)
		}
	})
}

// appendEntries appends the entry points of a file, each with a stage. sourceKey is the shader's key source.
func (d *Document) appendEntries(entries []entryPoint, sh *shader, file *sourceFile, sourceKey Key) []entryPoint {
	if file.unreadable != nil {
		d.fail(sourceKey, `a folder is written as "FOLDER/*.frag"`,
			"cannot read %s as a file: %v", file.path, file.unreadable)
		return nil
	}
	if file.malformed != nil {
		d.add(diag.Errorf(diag.Place{File: file.path}, "%v", file.malformed))
		return nil
	}
	entries = append(entries, sh.entries...)
	lacksStage := sh.entries == nil || slices.ContainsFunc(sh.entries, func(e entryPoint) bool { return e.stage == 0 })
	if lacksStage && len(file.declared) > 0 && file.declared[0].DependsOnMacros {
		at := diag.Place{File: file.path, Line: file.declared[0].Line}
		d.add(diag.Errorf(at, "an #if decides which stage this file is").
			WithHint(`name it in [%v], with entries = { main = "STAGE" }; each stage needs a table`, sh.key))
		return nil
	}
	if sh.entries == nil {
		for _, found := range file.declared {
			if found.Stage == 0 {
				at := diag.Place{File: file.path, Line: found.Line}
				d.add(diag.Errorf(at, "%q is not a stage of Vulkan", found.StageName).
					WithHint("correct it, or list the other entry points with entries in [%v]", sh.key))
				return nil
			}
			entries = append(entries, entryPoint{function: found.Function, stage: found.Stage, key: sourceKey})
		}
	}
	if len(entries) == 0 {
		entries = append(entries, entryPoint{function: "main", key: sourceKey})
	}
	for i := range entries {
		e := &entries[i]
		if e.stage != 0 {
			continue
		}
		isIt := func(found Declared) bool { return found.Function == e.function }
		if at := slices.IndexFunc(file.declared, isIt); at >= 0 {
			e.stage = file.declared[at].Stage
		}
		if e.stage = cmp.Or(e.stage, file.stage); e.stage == 0 {
			const hint = `write entries = { %s = "fragment" } with the right function and stage, ` +
				`or mark it [shader("...")]`
			d.fail(e.key, fmt.Sprintf(hint, e.function), "nothing tells the entry points and stages of %s", file.path)
			return nil
		}
	}
	return entries
}

// ByExtension tells what a file's name says: "a.frag" is a GLSL fragment shader, and "a.ps.hlsl" an HLSL one.
func ByExtension(file string) (language compile.Language, stage spirv.Stage) {
	extension := func(name string) string { return strings.ToLower(strings.TrimPrefix(path.Ext(name), ".")) }
	switch last := extension(file); last {
	case "hlsl", "fx":
		language = compile.HLSL
	case "glsl", "slang":
		language = compile.Language(last)
	default:
		if stage = spirv.ParseStage(last); stage != 0 {
			language = compile.GLSL
		}
		return language, stage
	}
	return language, spirv.ParseStage(extension(strings.TrimSuffix(file, path.Ext(file))))
}
