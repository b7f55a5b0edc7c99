package emit

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/diag"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/stages"
	"github.com/shaderbuild/shaderbuild/manifest"
)

// check finds what would keep one variant from working, though it compiled. What it returns is cached with the batch.
func (m *Module) check(p *part) diag.List {
	if p.named == nil {
		return nil
	}
	job := &p.SPIRV.Entry.Job
	found := stages.CheckBindings(job, p.named)
	if m.needs.Structs && p.dxil != nil {
		found = append(found, stages.CheckDXIL(job, p.named, p.dxil)...)
	}
	return Blame(found, p.SPIRV.Entry)
}

// Pipelines checks those of the declared pipelines whose stages are all in modules, which is by name, and returns the sound ones.
func Pipelines(declared []manifest.Pipeline, modules map[string]*Module) (pipelines []*stages.Pipeline, problems diag.List) {
	variants, seen := map[*manifest.Family][]stages.Variant{}, map[string]bool{}
	variantsOf := func(family *manifest.Family) []stages.Variant {
		if m := modules[family.Module]; !seen[m.Name] {
			seen[m.Name] = true
			for i, reflection := range m.Reflections(true) {
				e := &m.Entries[i]
				variants[e.Family] = append(variants[e.Family], stages.Variant{Entry: e, Reflection: reflection})
			}
		}
		return variants[family]
	}
	for i := range declared {
		if slices.ContainsFunc(declared[i].Stages, func(f *manifest.Family) bool { return modules[f.Module] == nil }) {
			continue
		}
		pipeline, found := stages.Pair(&declared[i], variantsOf)
		problems = append(problems, found...)
		if pipeline != nil {
			pipelines = append(pipelines, pipeline)
		}
	}
	return pipelines, problems
}
