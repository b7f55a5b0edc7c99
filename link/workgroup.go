package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// workgroupSize is a unit's WorkgroupSize built-in. It overrides the LocalSize
// of every entry point in a module, so it must become a mode of its own ones.
type workgroupSize struct {
	decoration    int       // its offset, or 0 if the unit has none
	fixed         [3]uint32 // unless it is specializable
	specializable spirv.ID  // the constant, if the program can still set a part of it
}

func (u *Unit) findWorkgroupSize() error {
	if u.size.decoration == 0 {
		return nil
	}
	m := u.module
	constant := m.Def(m.At(u.size.decoration)[1])
	if op := constant.Op(); op != spirv.OpConstantComposite && op != spirv.OpSpecConstantComposite || len(constant) != 6 {
		return m.Errorf(u.size.decoration, "the WorkgroupSize built-in is not a composite of three constants")
	}
	for i, id := range constant[3:] {
		if part := m.Def(id); part.Op() == spirv.OpConstant {
			u.size.fixed[i] = part[3]
		} else {
			u.size.specializable = constant[2]
		}
	}
	return nil
}

// apply gives an entry point a fixed size now, and notes one that can be specialized.
func (w *workgroupSize) apply(p *pick, e *entry, m *spirv.Module, ids []spirv.ID) {
	switch {
	case w.decoration == 0 || !e.Model.Stage().HasWorkgroups():
	case w.specializable == 0:
		p.setSize(spirv.OpExecutionMode, spirv.ExecutionModeLocalSize, w.fixed)
	default:
		p.size = ids[w.specializable]
		for i, id := range m.Def(w.specializable)[3:] {
			p.sizeIDs[i] = ids[id]
		}
	}
}

func (p *pick) setSize(op spirv.Op, mode spirv.ExecutionMode, size [3]uint32) {
	modes := spirv.Append(nil, op, 0, uint32(mode), size[0], size[1], size[2])
	for rest := p.modes; len(rest) > 0; rest = rest[rest[0]>>16:] {
		if mode := spirv.ExecutionMode(rest[2]); mode != spirv.ExecutionModeLocalSize && mode != spirv.ExecutionModeLocalSizeId {
			modes = append(modes, rest[:rest[0]>>16]...)
		}
	}
	p.modes = modes
}

// settleWorkgroupSizes deals with the sizes that can be specialized. The
// built-in stays if it is the same for every entry point with workgroups, which
// asks nothing new of the device. Otherwise each becomes a LocalSizeId.
func (l *linker) settleWorkgroupSizes() error {
	at := slices.IndexFunc(l.picks, func(p pick) bool { return p.size != 0 })
	if at < 0 {
		return nil
	}
	first := &l.picks[at]
	at = slices.IndexFunc(l.picks, func(p pick) bool { return p.size != first.size && l.entry(&p).Model.Stage().HasWorkgroups() })
	if at < 0 {
		l.decorations = spirv.Append(l.decorations, spirv.OpDecorate, first.size, uint32(spirv.DecorationBuiltIn), uint32(spirv.BuiltInWorkgroupSize))
		return nil
	}
	if other := &l.picks[at]; l.Target < spirv.Vulkan13 {
		return refuse([]int{first.input, other.input}, "use the target vulkan1.3, which has LocalSizeId, or "+apart,
			"the WorkgroupSize built-in of %s is set by specialization constants and would also resize %s",
			l.inputs[first.input].Name, l.describe(other))
	}
	l.version = max(l.version, spirv.Version12) // nothing changes its meaning on the way there
	for i := range l.picks {
		if p := &l.picks[i]; p.size != 0 {
			p.setSize(spirv.OpExecutionModeId, spirv.ExecutionModeLocalSizeId, p.sizeIDs)
		}
	}
	return nil
}
