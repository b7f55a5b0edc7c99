package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// The instructions of SPV_NV_ray_tracing name their payload by its Location,
// which is looked up across the whole module. Nothing outside a module reads
// these locations, so each input is given a range of its own.

// rayDataOperand returns the word of op that holds such a location, or 0.
func rayDataOperand(op spirv.Op) int {
	switch op {
	case spirv.OpExecuteCallableNV:
		return 2
	case spirv.OpTraceNV:
		return 11
	case spirv.OpTraceMotionNV:
		return 12
	}
	return 0
}

// locatesRayData reports whether in is the Location of a payload or of callable data.
func locatesRayData(m *spirv.Module, in spirv.Inst) bool {
	if in.Op() != spirv.OpDecorate || spirv.Decoration(in[2]) != spirv.DecorationLocation || !m.Def(in[1]).Op().IsVariable() {
		return false
	}
	switch spirv.StorageClass(m.Def(in[1])[3]) {
	case spirv.StorageClassRayPayloadKHR, spirv.StorageClassIncomingRayPayloadKHR,
		spirv.StorageClassCallableDataKHR, spirv.StorageClassIncomingCallableDataKHR:
		return true
	}
	return false
}

func rayDataByLocation(m *spirv.Module) map[uint32][]spirv.ID {
	variables := map[uint32][]spirv.ID{}
	for _, in := range m.Section(spirv.SectionAnnotations) {
		if locatesRayData(m, in) {
			variables[in[3]] = append(variables[in[3]], in[1])
		}
	}
	return variables
}

// rayDataShifts returns what to add to the locations of each input.
func (l *linker) rayDataShifts() []uint32 {
	shifts := make([]uint32, len(l.inputs))
	if !slices.ContainsFunc(l.inputs, func(input Input) bool { return input.Unit.byLocation }) {
		return shifts
	}
	next := uint32(0)
	for i, input := range l.inputs {
		base := next
		for location := range rayDataByLocation(input.Unit.module) {
			shifts[i], next = base, max(next, base+location+1)
		}
	}
	return shifts
}

func shiftRayData(shift uint32) step {
	return func(m *spirv.Module) (*spirv.Module, error) {
		// The old constants may have other uses, so the calls move to other ones.
		type value struct{ typeID, bits uint32 }
		constants := map[value]spirv.ID{}
		for _, in := range m.Section(spirv.SectionGlobals) {
			if in.Op() == spirv.OpConstant {
				constants[value{in[1], in[3]}] = in[2]
			}
		}
		moved := map[spirv.ID]spirv.ID{}
		for _, in := range m.Section(spirv.SectionFunctions) {
			if operand := rayDataOperand(in.Op()); operand != 0 {
				old := m.Def(in[operand])
				moved[old[2]] = constants[value{old[1], old[3] + shift}]
			}
		}
		return m.Rewrite(func(w *spirv.Writer, _ int, in spirv.Inst) {
			to, isLocation := moved[in.Result()]
			switch operand := rayDataOperand(in.Op()); {
			case isLocation && to == 0:
				moved[in[2]] = w.NewID()
				w.Copy(in.With(2, moved[in[2]]).With(3, in[3]+shift))
			case operand != 0:
				in = in.With(operand, moved[in[operand]])
			case locatesRayData(m, in):
				in = in.With(3, in[3]+shift)
			}
			w.Copy(in)
		})
	}
}

// unshiftRayData gives an entry point that is alone again its first locations back.
func unshiftRayData(words []uint32, shift uint32) ([]uint32, error) {
	u, err := Load(spirv.Bytes(words))
	if err == nil {
		u, err = u.rewritten([]step{shiftRayData(-shift)})
	}
	if err != nil {
		return nil, err
	}
	return u.Split(0)
}
