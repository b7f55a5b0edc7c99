package link

import (
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// raiseSteps returns the rewrites that make a module of one version valid in a
// later one. Each handles the uses that it knows, and refuses any other.
// The longer interface lists of 1.4 come from [pick.variables].
func raiseSteps(from, to spirv.Version) (steps []step) {
	for _, s := range []struct {
		version spirv.Version
		step    step
	}{
		{spirv.Version14, replaceBufferBlocks},
		{spirv.Version15, dropLocalLayouts},
		{spirv.Version16, refuseSampledBuffers},
		{spirv.Version16, separateBranchTargets},
		{spirv.Version16, markHelperInvocation},
	} {
		if from < s.version && s.version <= to {
			steps = append(steps, s.step)
		}
	}
	return steps
}

// variables returns the interface list. From SPIR-V 1.4 on it has every global that is used, each once.
func (p *pick) variables() []spirv.ID {
	u, e, parts := p.unit, p.entry(), p.parts()
	if e.version >= spirv.Version14 || p.version < spirv.Version14 {
		return e.variables
	}
	list := slices.Clone(e.variables)
	for _, n := range parts.nodes[:parts.code] {
		if u.nodes[n].kind == kindVariable {
			list = append(list, u.idsOf(n)[0])
		}
	}
	return distinct.Items(list)
}

// firstUnknownUse returns an error about the first instruction in a function that
// has one of some ids in a word that a rewrite does not know how to handle.
func firstUnknownUse(
	m *spirv.Module,
	affected func(spirv.ID) bool,
	knows func(in spirv.Inst, word int) bool,
	what string,
) error {
	for offset, in := range m.Section(spirv.SectionFunctions) {
		for i, id := range in {
			if m.IsID()[offset+i] && id != in.Result() && affected(id) && !knows(in, i) && !isNonSemantic(m, in) {
				return m.Errorf(offset, "it takes %s", what)
			}
		}
	}
	return nil
}

func isNonSemantic(m *spirv.Module, in spirv.Inst) bool {
	return in.Op().IsExtInst() && (m.IsDebugSet(in[3]) || strings.HasPrefix(m.SetName(in[3]), "NonSemantic."))
}
