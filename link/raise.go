package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// raiseSteps returns the rewrites that make a module of one version valid in a
// later one. The longer interface lists of 1.4 come from [pick.variables].
func raiseSteps(from, to spirv.Version) (steps []step) {
	for _, s := range []struct {
		version spirv.Version
		step    step
	}{
		{spirv.Version14, replaceBufferBlocks},
		{spirv.Version15, dropLocalLayouts},
		{spirv.Version16, meetVersion16},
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
	return distinct(list)
}

// distinct drops the ids that a list had before, in place.
func distinct(list []spirv.ID) []spirv.ID {
	listed := make(map[spirv.ID]bool, len(list))
	return slices.DeleteFunc(list, func(id spirv.ID) bool {
		again := listed[id]
		listed[id] = true
		return again
	})
}

// replaceBufferBlocks turns each Uniform variable of a BufferBlock into a
// StorageBuffer variable of a Block, and retypes the pointers into it.
func replaceBufferBlocks(m *spirv.Module) (*spirv.Module, error) {
	isBufferBlock := func(in spirv.Inst) bool {
		return in.Op() == spirv.OpDecorate && spirv.Decoration(in[2]) == spirv.DecorationBufferBlock
	}
	blocks := map[spirv.ID]bool{} // and arrays of them
	for _, in := range m.Section(spirv.SectionAnnotations) {
		if isBufferBlock(in) {
			blocks[in[1]] = true
		}
	}
	if len(blocks) == 0 {
		return m, nil
	}
	moved := map[spirv.ID]bool{}     // pointers that change their class
	twins := map[spirv.ID]spirv.ID{} // by the old type of such a pointer, the new one
	for offset, in := range m.In(spirv.Span{Start: m.Span(spirv.SectionGlobals).Start, End: len(m.Words())}) {
		derived := false
		switch op := in.Op(); op {
		case spirv.OpTypeArray, spirv.OpTypeRuntimeArray:
			blocks[in[1]] = blocks[in[2]]
		case spirv.OpVariable:
			derived = spirv.StorageClass(in[3]) == spirv.StorageClassUniform && blocks[m.Def(in[1]).Word(3)]
		case spirv.OpAccessChain, spirv.OpInBoundsAccessChain, spirv.OpCopyObject:
			derived = moved[in[3]]
		case spirv.OpFunctionCall, spirv.OpSelect, spirv.OpPhi, spirv.OpPtrAccessChain, spirv.OpReturnValue:
			if slices.ContainsFunc(in[1:], func(id spirv.ID) bool { return moved[id] }) {
				return nil, m.Errorf(offset, "it passes on a pointer into a BufferBlock, which SPIR-V 1.4 removed")
			}
		}
		if derived {
			moved[in[2]], twins[in[1]] = true, 0
		}
	}
	const storageBuffer = uint32(spirv.StorageClassStorageBuffer)
	return m.Rewrite(func(w *spirv.Writer, _ int, in spirv.Inst) {
		_, hasTwin := twins[in.Result()]
		switch {
		case isBufferBlock(in):
			in = in.With(2, uint32(spirv.DecorationBlock))
		case hasTwin && in.Op() == spirv.OpTypePointer:
			twins[in[1]] = w.NewID()
			w.Emit(spirv.OpTypePointer, twins[in[1]], storageBuffer, in[3])
		case moved[in.Result()]:
			if in = in.With(1, twins[in[1]]); in.Op() == spirv.OpVariable {
				in[3] = storageBuffer
			}
		}
		w.Copy(in)
	})
}

// meetVersion16 replaces branches whose two targets are one.
func meetVersion16(m *spirv.Module) (*spirv.Module, error) {
	isDegenerate := func(in spirv.Inst) bool { return in.Op() == spirv.OpBranchConditional && in[2] == in[3] }
	dropped := map[int]bool{} // the selection merges of those
	merge, found := 0, false
	for offset, in := range m.All() {
		switch {
		case in.Op() == spirv.OpTypeSampledImage && spirv.Dim(m.Def(in[2]).Word(3)) == spirv.DimBuffer:
			return nil, m.Errorf(offset, "SPIR-V 1.6 has no sampled image of a buffer")
		case in.Op() == spirv.OpLabel:
			merge = 0
		case in.Op() == spirv.OpSelectionMerge:
			merge = offset
		case isDegenerate(in):
			dropped[merge], found = true, true
		}
	}
	if !found {
		return m, nil
	}
	return m.Rewrite(func(w *spirv.Writer, offset int, in spirv.Inst) {
		switch {
		case isDegenerate(in):
			w.Emit(spirv.OpBranch, in[2])
		case !dropped[offset]:
			w.Copy(in)
		}
	})
}
