package plan_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/shaderbuild/shaderbuild/depgraph"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/plan"
	"github.com/shaderbuild/shaderbuild/internal/pipeline/steps"
	"github.com/shaderbuild/shaderbuild/internal/tools/testkit"
	"github.com/shaderbuild/shaderbuild/manifest"
)

const library = "[shader(\"raygeneration\")] void Primary() {}\n[shader(\"miss\")] void Sky(inout P p) {}\n"

func load(t *testing.T) (*plan.Plan, string) {
	dir := t.TempDir()
	testkit.Write(t, dir, map[string]string{
		"rt.hlsl": library, "post/a.frag": "", "post/b.frag": "", "d3d.ps.hlsl": "",
		"shaderbuild.toml": `
shader.rt = { source = "rt.hlsl", formats = ["spirv", "dxil"] }
shader.post = { source = "post/*.frag", permute.N = [1, 2] }
shader.d3d = { source = "d3d.ps.hlsl", formats = ["dxil"] }
shader.other = { source = "post/a.frag", module = "extra" }`,
	})
	p, err := plan.Load(depgraph.NewSnapshot(dir, nil), manifest.Overrides{})
	testkit.Must(t, err)
	return p, dir
}

func show(m *plan.Expanded) (text string) {
	for _, v := range m.Variants {
		text += v.Name
		for _, job := range v.Jobs {
			text += fmt.Sprintf(" %v:%d", m.Jobs[job].Format, job)
		}
		text += "\n"
	}
	return text
}

func TestVariantsShareEqualJobs(t *testing.T) {
	p, _ := load(t)
	modules, err := p.Expand([]*manifest.Module{&p.Modules[1]})
	testkit.Must(t, err)
	testkit.Same(t, "the module", show(modules[0]), `Primary spirv:0 dxil:1
Sky spirv:0 dxil:1
a_frag_N_1 spirv:2
a_frag_N_2 spirv:3
b_frag_N_1 spirv:4
b_frag_N_2 spirv:5
d3d_ps_hlsl dxil:6
`)
	testkit.Same(t, "a subset", show(modules[0].Subset([]int{1, 3})), "Sky spirv:0 dxil:1\na_frag_N_2 spirv:2\n")
	if p.Modules[0].Entries != nil {
		t.Error("a module was expanded unasked")
	}
}

func TestSelect(t *testing.T) {
	p, _ := load(t)
	for want, names := range map[string][]string{
		"extra:0 shaders:0 false": nil,
		"extra:0 true":            {"other"}, // its only shader
		"shaders:2 true":          {"post"},
		"shaders:3 true":          {"post", "Sky"},
		"shaders:0 true":          {"post", "shaders"},
		"extra:0 shaders:1 false": {"a_frag"},
	} {
		s, err := p.Select(names)
		testkit.Must(t, err)
		got := ""
		for _, m := range s.Modules {
			asked := 0
			if !s.IsWhole(m) {
				for _, family := range m.Families {
					if s.HasAll(m, family) {
						asked++
					}
				}
			}
			got += fmt.Sprintf("%s:%d ", m.Name, asked)
		}
		testkit.Same(t, fmt.Sprint(names), fmt.Sprint(got, s.Partial), want)
	}
	_, err := p.Select([]string{"pots"})
	testkit.Contains(t, fmt.Sprint(err), `did you mean "post"?`)
}

func TestAPlanHoldsWhileTheEntryPointsDo(t *testing.T) {
	for name, c := range map[string]struct {
		edit  map[string]string
		holds bool
	}{
		"a body":          {map[string]string{"rt.hlsl": "\n\nint unused;\n" + library}, true},
		"another file":    {map[string]string{"post/notes.txt": ""}, true},
		"an entry point":  {map[string]string{"rt.hlsl": library + "[shader(\"miss\")] void Fog(inout P p) {}\n"}, false},
		"a stage":         {map[string]string{"rt.hlsl": strings.Replace(library, "miss", "callable", 1)}, false},
		"a matching file": {map[string]string{"post/c.frag": ""}, false},
		"the manifest":    {map[string]string{"shaderbuild.toml": ""}, false},
	} {
		p, dir := load(t)
		testkit.Write(t, dir, c.edit)
		now := depgraph.NewSnapshot(dir, nil)
		if holds := p.Refresh(now); holds != c.holds || now.Holds(p.Inputs) != c.holds {
			t.Errorf("after a change to %s, it holds: %v", name, holds)
		}
	}
}

func TestAStepIsKeyedByItsInputAndItsFallback(t *testing.T) {
	a, b := &plan.Job{Settings: depgraph.Hash{1}}, &plan.Job{Settings: depgraph.Hash{2}}
	step := steps.Optimize{}
	keys := map[depgraph.Hash]bool{}
	for _, job := range []*plan.Job{a.Then(step, nil), a.Then(step, a), a.Then(step, b), b.Then(step, b)} {
		keys[job.Settings] = true
	}
	if len(keys) != 4 {
		t.Errorf("four jobs have %d keys", len(keys))
	}
}
