// Package editor makes the files that tell editors and language servers about a project.
package editor

import (
	"maps"
	"path/filepath"
	"slices"

	"github.com/shaderbuild/shaderbuild/compile"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/rootpath"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/plan"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// Settings is what a language server needs to read sources as the compiler does.
type Settings struct {
	Include []string          // with forward slashes, from the folder of the editor's file, or absolute
	Macros  map[string]string // by name
}

// Servers has, by the name of its file, the content that a language server reads.
var Servers = map[string]func(Settings) any{
	"settings.json":          func(s Settings) any { return s.slang("${workspaceFolder}/") },
	"slangdconfig.json":      func(s Settings) any { return s.slang("") },
	"shadertoolsconfig.json": Settings.hlslTools,
}

func (s Settings) slang(start string) any {
	macros, folders := []string{}, []string{}
	for _, name := range slices.Sorted(maps.Keys(s.Macros)) {
		macros = append(macros, name+"="+s.Macros[name])
	}
	for _, folder := range s.Include {
		if !rootpath.IsAbs(folder) {
			folder = start + folder
		}
		folders = append(folders, folder)
	}
	return map[string]any{
		"slang.predefinedMacros":      macros,
		"slang.additionalSearchPaths": folders,
		// Or it would find files that the compiler does not.
		"slang.searchInAllWorkspaceDirectories": false,
	}
}

func (s Settings) hlslTools() any {
	return map[string]any{"hlsl.preprocessorDefinitions": s.Macros, "hlsl.additionalIncludeDirectories": s.Include}
}

// SettingsOf returns the settings of a variant. With no name it returns every include folder of the HLSL and Slang
// shaders, and the macros on which their first variants all agree. root is the manifest's folder, and dir the file's.
func SettingsOf(p *plan.Plan, variant, root, dir string) (Settings, error) {
	jobs, err := jobsOf(p, variant)
	s := Settings{Include: []string{}, Macros: map[string]string{}}
	var folders []string
	for i, job := range jobs {
		for _, folder := range job.Include {
			if !slices.Contains(folders, folder) {
				folders = append(folders, folder)
			}
		}
		for j := 0; i == 0 && j < len(job.Defines); j++ {
			s.Macros[job.Defines[j].Name] = job.Defines[j].Value
		}
		maps.DeleteFunc(s.Macros, func(name, value string) bool {
			return !slices.Contains(job.Defines, compile.Define{Name: name, Value: value})
		})
	}
	for _, folder := range folders {
		if !rootpath.IsAbs(folder) {
			folder = rootpath.From(dir, filepath.Join(root, folder))
		}
		s.Include = append(s.Include, folder)
	}
	return s, err
}

func jobsOf(p *plan.Plan, variant string) (jobs []*compile.Job, _ error) {
	if variant != "" {
		m, err := p.Variant(variant)
		if err != nil {
			return nil, err
		}
		return []*compile.Job{&m.Variants[0].Forms[0].Job}, nil
	}
	seen := distinct.Set[*manifest.Family]{}
	for i := range p.Modules {
		if err := p.Manifest.Expand(&p.Modules[i]); err != nil {
			return nil, err
		}
		for e := range plan.FirstForms(&p.Modules[i]) {
			if (e.Job.Language == compile.HLSL || e.Job.Language == compile.Slang) && seen.Add(e.Family) {
				jobs = append(jobs, &e.Job)
			}
		}
	}
	return jobs, nil
}
