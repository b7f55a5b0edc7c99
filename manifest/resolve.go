package manifest

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// plan is a family whose variants are not yet expanded.
type plan struct {
	*Family
	*settings
}

// where returns the key that gave a setting, or the entry point's if none did.
func (p plan) where(setting string) Key {
	if at, set := p.setAt[setting]; set {
		return at
	}
	return p.Key
}

// sourceFile is a file of a shader, with the fixed folder of the glob that found it.
type sourceFile struct{ path, base string }

func (d *Document) planFamilies() (plans []plan) {
	if len(d.shaders) == 0 {
		d.fail(d.root, `add a [shader.NAME] table with source = "FILE"`, "the manifest names no shaders")
	}
	total := 0
	for _, s := range d.shaders {
		for _, file := range d.findSources(s) {
			for _, e := range d.findEntries(s, file.path) {
				p := d.planFamily(s, file, e)
				count := 1
				for _, axis := range p.Axes {
					count = min(count*len(axis.Values), MaxVariants+1)
				}
				if total += count; total > MaxVariants {
					d.fail(p.where("permute"), "permute fewer macros, or turn some into specialization constants",
						"with %s the manifest has more than the limit of 1,000,000 variants", p.Name)
					return nil
				}
				plans = append(plans, p)
			}
		}
	}
	return plans
}

func (d *Document) findSources(s shader) (files []sourceFile) {
	key := s.key.child("source")
	seen := map[string]bool{}
	for _, pattern := range s.sources {
		// A file that exists is taken as it is, even if its name looks like a pattern.
		spelled, err := d.files.Spell(pattern)
		matches, base := []string{spelled}, "."
		wildcard := strings.IndexAny(pattern, "*?[{")
		if errors.Is(err, fs.ErrNotExist) && wildcard >= 0 {
			if matches, err = d.files.Glob(pattern); err == nil && len(matches) == 0 {
				err = fs.ErrNotExist
			}
			base, _ = d.files.Spell(depgraph.Dir(pattern[:wildcard]))
		}
		switch {
		case errors.Is(err, fs.ErrNotExist) && wildcard >= 0:
			d.fail(key, "patterns start at the manifest's folder; * stays in one folder and **/ goes through any number", "%q matches no file", pattern)
		case errors.Is(err, fs.ErrNotExist):
			hint := "paths start at the manifest's folder"
			if neighbours, _ := d.files.Glob(depgraph.Join(depgraph.Dir(pattern), "*")); len(neighbours) > 0 {
				if guess := Suggest(pattern, neighbours); strings.HasSuffix(guess, "?") {
					hint = guess
				}
			}
			d.fail(key, hint, "the source %s does not exist", pattern)
		case err != nil:
			d.fail(key, "", "cannot look for %q: %v", pattern, err)
		default:
			for _, match := range matches {
				if !seen[match] {
					seen[match] = true
					files = append(files, sourceFile{match, base})
				}
			}
		}
	}
	return files
}

// findEntries returns the entry points of a file, each with a stage.
func (d *Document) findEntries(s shader, file string) []entryPoint {
	language, stage := ByExtension(file)
	if s.entries != nil && !slices.ContainsFunc(s.entries, func(e entryPoint) bool { return e.stage == 0 }) {
		return s.entries
	}
	key := s.key.child("source")
	var declared []Declared
	if language = cmp.Or(cascade(d.top, d.profile, s.layer).job.Language, language); language != compile.GLSL || stage == 0 {
		data, err := d.files.Read(file)
		if err != nil {
			d.fail(key, `a folder is written as "FOLDER/*.frag"`, "cannot read %s as a file: %v", file, err)
			return nil
		}
		declared = Scan(source.Text(data))
		for _, found := range declared {
			if found.Stage == 0 && s.entries == nil {
				d.problems = append(d.problems, diag.Errorf(diag.Place{File: file, Line: found.Line}, "%q is not a stage of Vulkan", found.StageName).
					WithHint("correct it, or list the other entry points with entries in [%v]", s.key))
				return nil
			}
		}
	}

	entries := slices.Clone(s.entries)
	if entries == nil {
		for _, found := range declared {
			entries = append(entries, entryPoint{function: found.Function, stage: found.Stage, key: key})
		}
	}
	if entries == nil {
		entries = []entryPoint{{function: "main", key: key}}
	}
	for i := range entries {
		e := &entries[i]
		if at := slices.IndexFunc(declared, func(found Declared) bool { return found.Function == e.function }); at >= 0 {
			e.stage = cmp.Or(e.stage, declared[at].Stage)
		}
		if e.stage = cmp.Or(e.stage, stage); e.stage == 0 {
			d.fail(e.key, fmt.Sprintf(`write entries = { %s = "fragment" } with the right function and stage, or mark it [shader("...")]`, e.function),
				"nothing tells the entry points and stages of %s", file)
			return nil
		}
	}
	return entries
}

// ByExtension tells what a file's name says: "a.frag" is a GLSL fragment shader, and "a.ps.hlsl" an HLSL one.
func ByExtension(file string) (language compile.Language, stage spirv.Stage) {
	parts := strings.Split(strings.ToLower(path.Base(file)), ".")[1:]
	if len(parts) == 0 {
		return "", 0
	}
	switch last := parts[len(parts)-1]; last {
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
	if len(parts) > 1 {
		stage = spirv.ParseStage(parts[len(parts)-2])
	}
	return language, stage
}

func (d *Document) planFamily(sh shader, file sourceFile, e entryPoint) plan {
	stage := d.stages[e.stage.String()]
	s := cascade(d.top, d.profile, stage, sh.layer, e.layer)
	if module := d.modules[s.module]; module != nil {
		s = cascade(d.top, d.profile, module, stage, sh.layer, e.layer)
	}
	family := &Family{Name: baseName(s.name, sh.key.last(), file, e.function), Strip: s.strip, Split: s.split, Key: e.key,
		Shader: sh.key.last(), Module: s.module, Source: file.path, Function: e.function, Stage: e.stage}
	for _, macro := range slices.Sorted(maps.Keys(s.permute)) {
		family.Axes = append(family.Axes, Axis{Macro: macro, Values: s.permute[macro]})
	}
	for _, define := range d.overrides.Defines {
		if s.permute[define.Name] != nil {
			d.fail(s.setAt["permute"], "leave the -D out", "-D cannot set %s, which is permuted here", define.Name)
		}
		s.defines[define.Name] = Value{Text: define.Value}
	}

	job := &s.job
	job.Source, job.Entry, job.Stage = file.path, e.function, e.stage
	language, _ := ByExtension(file.path)
	implied := map[compile.Compiler]compile.Language{compile.DXC: compile.HLSL, compile.Slangc: compile.Slang}[job.Compiler]
	if job.Language = cmp.Or(job.Language, language, implied); job.Language == "" {
		d.fail(e.key, `add language = "hlsl", "glsl" or "slang"`, "the extension of %s does not tell its language", file.path)
		return plan{family, s}
	}
	job.Compiler = cmp.Or(job.Compiler, job.Language.Compiler())
	job.Flags = s.flags[job.Compiler]
	for shift, by := range s.shifts {
		shift.By = by
		job.Shifts = append(job.Shifts, shift)
	}
	slices.SortFunc(job.Shifts, func(a, b compile.Shift) int { return cmp.Or(cmp.Compare(a.Register, b.Register), a.Space-b.Space) })

	// GLSL has no registers and no shader model, so what a project says of those in general asks nothing of it.
	inherited := func(setting string) bool { at := s.setAt[setting].path; return at == nil || at[0] != "shader" }
	if job.Language == compile.GLSL && inherited("shift") {
		job.Shifts = nil
	}
	if job.Language == compile.GLSL && inherited("shader_model") {
		job.ShaderModel = ""
	}
	if problem := job.Check(); problem != nil {
		d.report(plan{family, s}.where(problem.Setting), diag.Diagnostic{Message: problem.Cause, Hint: problem.Fix, In: e.function + " of " + file.path})
	}
	return plan{family, s}
}
