package embed

import (
	"cmp"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/constants"
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/internal/base/dxil"
	"github.com/shaderbuild/shaderbuild/internal/generate/structs"
	"github.com/shaderbuild/shaderbuild/internal/packer"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/fit"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/stages"
	"github.com/shaderbuild/shaderbuild/link/pack"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// catalog is all that generated code lists, in the order in which it is numbered.
type catalog struct {
	config *manifest.Embed
	inputs []Input

	variants     []variant // by module, and then by name as in its pack
	firsts       []int     // for each input, its first variant
	reflections  []*pack.EntryReflection
	combinations []combination
	layouts      []*pipelineLayout

	sets      []*stages.Set
	constants []constants.Shared
	built     *fit.Built // what hot reload holds new code against

	handles []*handle
	table   []int32 // each handle's part says which variant or combination it gives for its arguments
	choices choices
}

// variant is an entry point that a handle can give.
type variant struct {
	*manifest.Entry
	input, reflection int
}

func newCatalog(
	config *manifest.Embed,
	inputs []Input,
	pipelines []*stages.Pipeline,
	shared []constants.Shared,
) (*catalog, error) {
	c := &catalog{
		config:    config,
		inputs:    inputs,
		constants: shared,
		built:     fit.NewBuilt(config.Structs, shared),
		choices:   choices{byValues: map[string]*choice{}, byMacro: map[string]*choice{}},
	}
	c.listVariants()
	var families []*manifest.Family
	results := map[*manifest.Family][]result{}
	for i, v := range c.variants {
		if results[v.Family] == nil {
			families = append(families, v.Family)
		}
		results[v.Family] = append(results[v.Family], result{v.Choice, i})
	}
	for _, f := range families {
		c.addHandle(f.Name, f.Key, f.Axes, results[f]).module = f.Module
	}
	for _, p := range pipelines {
		if slices.ContainsFunc(p.Stages, func(f *manifest.Family) bool { return results[f] == nil }) {
			continue
		}
		if err := c.addPipeline(p); err != nil {
			return nil, err
		}
	}
	return c, nil
}

func (c *catalog) listVariants() {
	type key struct {
		reflection *spirv.Reflection
		dxil       *dxil.Reflection
		stage      spirv.Stage
		strip      bool
	}
	numbers := map[key]int{}
	for i, in := range c.inputs {
		c.firsts = append(c.firsts, len(c.variants))
		c.variants = slices.Grow(c.variants, len(in.Variants))
		for _, v := range in.Variants {
			k := key{v.ForHost(), v.DXIL, v.Entry.Family.Stage, v.Entry.Family.Strip}
			if _, isKnown := numbers[k]; !isKnown {
				numbers[k] = len(c.reflections)
				summary := packer.Summarize(cmp.Or(k.reflection, &spirv.Reflection{Stage: k.stage}), k.dxil)
				if k.strip {
					packer.StripNames(summary)
				}
				c.reflections = append(c.reflections, summary)
			}
			c.variants = append(c.variants, variant{v.Entry, i, numbers[k]})
			c.built.Add(v)
		}
	}
}

// rowsSize is about the size of the text that lists the variants.
func (c *catalog) rowsSize() int { return 160 * len(c.variants) }

// structs returns the host's types for the shaders' blocks, if they were asked for.
func (c *catalog) structs(prefix string) (structs.Code, error) {
	if !c.config.Structs {
		return structs.Code{}, nil
	}
	var sources []structs.Source
	type key struct {
		stages.Variant
		family *manifest.Family
	}
	seen := distinct.Set[key]{}
	for _, in := range c.inputs {
		for _, v := range in.Variants {
			e := v.Entry
			v.Entry = nil
			if !seen.Add(key{v, e.Family}) {
				continue
			}
			r := v.ForHost()
			if r == nil && v.DXIL != nil {
				r = stages.BuffersOfDXIL(v.Declared, v.DXIL)
			}
			if r != nil {
				sources = append(sources, structs.Source{
					Name: e.Family.Name, Reflection: r, Compiler: e.Job.Compiler, Language: e.Job.Language,
				})
			}
		}
	}
	return structs.Generate(sources, c.config, prefix)
}
