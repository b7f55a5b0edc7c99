package emit

import (
	"cmp"
	"slices"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/source"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/plan"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/stages"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// check finds what would keep one variant from working, though it compiled.
func (p *part) check(needs Needs, sources func() [][]byte) {
	if p.unreflected != nil && needs.Embedded {
		const format = "generated code lists no bindings or other layout for this shader, which cannot be read: %v"
		warning := diag.Warningf(diag.Place{File: p.Family.Source}, format, p.unreflected)
		p.diagnostics = append(p.diagnostics, Blame(diag.List{warning}, p.Entry)...)
	}
	var found diag.List
	if p.named != nil {
		found = append(stages.CheckBindings(&p.Job, p.named), stages.CheckInAndOut(&p.Job, p.named, sources)...)
	}
	switch {
	case !needs.Structs:
	case p.unreflectedDXIL != nil:
		const message = "the layouts of the DXIL cannot be checked against the generated structs: %v"
		found = append(found,
			diag.Errorf(diag.Place{File: p.Job.Source}, message, p.unreflectedDXIL).WithHint("remove structs = true"))
	case p.dxil != nil && p.named != nil:
		found = append(found, stages.CheckDXIL(&p.Job, cmp.Or(p.declared, p.named), p.dxil)...)
	case p.dxil != nil: // this checks only that it has its reflection
		found = append(found, stages.CheckDXIL(&p.Job, &spirv.Reflection{}, p.dxil)...)
	}
	p.diagnostics = append(p.diagnostics, Blame(found, p.Entry)...)
}

// sourcesOf returns the text of the files that a variant's SPIR-V was compiled from.
func (m *Batched) sourcesOf(v *plan.Variant) (texts [][]byte) {
	for _, dep := range m.results[v.Jobs[0]].Inputs.Files {
		if dep.Missing() || dep.Kind != depgraph.Bytes && dep.Kind != depgraph.Code {
			continue
		}
		data, _ := m.emitter.Sources.Read(dep.Path) // the compiler has read it
		texts = append(texts, source.Text(data))
	}
	return texts
}

// Pipelines checks the pipelines and the shared sets whose stages are all in modules, which is by name.
// It returns the sound pipelines.
func Pipelines(
	config *manifest.Config,
	modules map[string]*Batched,
) (pipelines []*stages.Pipeline, problems diag.List) {
	declared := config.Pipelines
	variantsOf, leftOutOf := stageVariants(modules), leftOutStages(modules)
	for i := range declared {
		if slices.ContainsFunc(declared[i].Stages, func(f *manifest.Family) bool { return modules[f.Module] == nil }) {
			continue
		}
		pipeline, found := pairWithLeftOut(&declared[i], variantsOf, leftOutOf)
		problems = append(problems, slices.DeleteFunc(found, func(d diag.Diagnostic) bool {
			return d.Kind == stages.OtherSemantic && locatesExplicitly(&declared[i], modules)
		})...)
		if pipeline != nil {
			pipelines = append(pipelines, pipeline)
		}
	}
	return pipelines, append(problems, stages.ShareSets(config.Sets, pipelines)...)
}

func locatesExplicitly(pipeline *manifest.Pipeline, modules map[string]*Batched) bool {
	return slices.ContainsFunc(pipeline.Stages, func(f *manifest.Family) bool {
		m := modules[f.Module]
		at := slices.IndexFunc(m.Variants, func(v plan.Variant) bool { return v.Family == f })
		return at >= 0 && stages.LocatesExplicitly(m.sourcesOf(&m.Variants[at]))
	})
}

// Mismatched returns the stages of the pipelines that fail their checks, judged by
// modules that may have only some of their variants. It passes over a pipeline that lacks a stage,
// or whose variants at hand do not go together.
func Mismatched(declared []manifest.Pipeline, modules map[string]*Batched) map[*manifest.Family]bool {
	mismatched, variantsOf := map[*manifest.Family]bool{}, stageVariants(modules)
	known := func(family *manifest.Family) []stages.Variant {
		return slices.DeleteFunc(slices.Clone(variantsOf(family)), func(v stages.Variant) bool {
			return v.Reflection == nil && v.DXIL == nil
		})
	}
	for i := range declared {
		if slices.ContainsFunc(declared[i].Stages, func(f *manifest.Family) bool { return len(known(f)) == 0 }) {
			continue
		}
		if _, found := stages.Pair(&declared[i], known); found.Failed() && found[0].Kind != stages.Unpaired {
			for _, family := range declared[i].Stages {
				mismatched[family] = true
			}
		}
	}
	return mismatched
}

// stageVariants returns a function that gives the variants of a family that have SPIR-V or DXIL.
// It reads a module's reflections when they are first needed.
func stageVariants(modules map[string]*Batched) func(*manifest.Family) []stages.Variant {
	variants, seen := map[*manifest.Family][]stages.Variant{}, distinct.Set[*Batched]{nil: true}
	return func(family *manifest.Family) []stages.Variant {
		if m := modules[family.Module]; seen.Add(m) {
			for _, v := range m.Reflected() {
				if v.Entry.Format == manifest.SPIRV || v.Entry.Format == manifest.DXIL {
					variants[v.Entry.Family] = append(variants[v.Entry.Family], v)
				}
			}
		}
		return variants[family]
	}
}
