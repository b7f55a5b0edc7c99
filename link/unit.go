package link

import (
	"slices"
	"sync"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// Unit is a module made ready to link or to split. It is safe for concurrent use.
type Unit struct {
	module *spirv.Module
	graph
	entries []entry
	size    workgroupSize
}

type entry struct {
	spirv.EntryPoint
	body  spirv.ID // the function, or what it calls if it is a stub of ours
	modes []int    // offsets
	known *origin  // what its own input declared, if that is known

	once  sync.Once
	parts parts
}

// Prepare analyses a module. Exported functions that no entry point calls are
// dropped; imports are refused.
func Prepare(m *spirv.Module) (*Unit, error) {
	m, err := applySteps(m, []step{(*spirv.Module).ExpandDecorationGroups, dropExports})
	if err != nil {
		return nil, err
	}
	u := &Unit{module: m}
	for _, phase := range []func() error{u.findNodes, u.attachAnnotations, u.findEdges, u.findEntries, u.findWorkgroupSize} {
		if err := phase(); err != nil {
			return nil, err
		}
	}
	u.findGroups()
	u.readOrigins()
	return u, nil
}

// Load parses and prepares the bytes of a .spv file.
func Load(data []byte) (*Unit, error) {
	m, err := spirv.Parse(data)
	if err != nil {
		return nil, err
	}
	return Prepare(m)
}

// Module returns the module behind the unit.
func (u *Unit) Module() *spirv.Module { return u.module }

// EntryPoints lists the entry points, in the module's order.
func (u *Unit) EntryPoints() []spirv.EntryPoint { return u.module.EntryPoints() }

// Choices lists every entry point under its own name.
func (u *Unit) Choices() []Choice {
	choices := make([]Choice, len(u.entries))
	for i := range u.entries {
		choices[i] = Choice{i, u.entries[i].Name}
	}
	return choices
}

// Needs returns what entry point i alone asks of the device, sorted.
func (u *Unit) Needs(i int) spirv.Needs { return u.parts(i).needs }

// Reflect describes each entry point, with its own needs.
func (u *Unit) Reflect() ([]spirv.Reflection, error) {
	reflector := spirv.NewReflector(u.module)
	list := make([]spirv.Reflection, len(u.entries))
	for i := range list {
		var err error
		if list[i], err = reflector.Reflect(u.entries[i].EntryPoint); err != nil {
			return nil, err
		}
		list[i].Needs = u.Needs(i)
	}
	return list, nil
}

func (u *Unit) findEntries() error {
	m := u.module
	modes := map[spirv.ID][]int{}
	for offset, in := range m.Section(spirv.SectionModes) {
		modes[in[1]] = append(modes[in[1]], offset)
		for i := 3; i < len(in); i++ {
			if m.IsID()[offset+i] && u.isLocal(in[i]) {
				return m.Errorf(offset, "id %d is local to a function", in[i])
			}
		}
	}
	list := m.EntryPoints()
	u.entries = make([]entry, len(list))
	for i, e := range list {
		if e.Model.Stage() == 0 {
			return m.Errorf(e.Offset, "%q is a %v entry point, which Vulkan does not run", e.Name, e.Model)
		}
		if m.Def(e.Function).Op() != spirv.OpFunction {
			return m.Errorf(e.Offset, "id %d is not a function", e.Function)
		}
		for _, id := range e.Interface {
			if u.nodes[u.owner[id]].kind != kindVariable {
				return m.Errorf(e.Offset, "id %d is not a global variable", id)
			}
		}
		u.entries[i].EntryPoint, u.entries[i].body, u.entries[i].modes = e, e.Function, modes[e.Function]
	}
	return nil
}

// step is a rewrite of a whole module. It returns its argument if it has nothing to do.
type step func(*spirv.Module) (*spirv.Module, error)

func applySteps(m *spirv.Module, steps []step) (_ *spirv.Module, err error) {
	for _, apply := range steps {
		if m, err = apply(m); err != nil {
			return nil, err
		}
	}
	return m, nil
}

// rewritten returns the unit after steps, which keep the order of entry points.
func (u *Unit) rewritten(steps []step) (*Unit, error) {
	m, err := applySteps(u.module, steps)
	if err != nil || m == u.module {
		return u, err
	}
	next, err := Prepare(m)
	if err != nil {
		return nil, err
	}
	// The steps void the record of origins, so what it said of needs is carried over.
	declared := m.Needs().Extensions
	for i := range u.entries {
		if known := u.entries[i].known; known != nil {
			carried := *known
			carried.Extensions = slices.DeleteFunc(slices.Clone(known.Extensions), func(name string) bool { return !slices.Contains(declared, name) })
			carried.notesUnknown = true
			next.entries[i].known = &carried
		}
	}
	return next, nil
}

// dropExports removes the linkage that dxc gives the functions of a library.
func dropExports(m *spirv.Module) (*spirv.Module, error) {
	isCapability := func(in spirv.Inst) bool {
		return in.Op() == spirv.OpCapability && spirv.Capability(in[1]) == spirv.CapabilityLinkage
	}
	isLinkage := func(in spirv.Inst) bool {
		return in.Op() == spirv.OpDecorate && spirv.Decoration(in[2]) == spirv.DecorationLinkageAttributes
	}
	declared := false
	for _, in := range m.Section(spirv.SectionCapabilities) {
		declared = declared || isCapability(in)
	}
	if !declared {
		return m, nil
	}
	const imported = 1
	for offset, in := range m.Section(spirv.SectionAnnotations) {
		if isLinkage(in) && in[len(in)-1] == imported {
			name, _ := in.Text(3)
			return nil, m.Errorf(offset, "%q has Import linkage, and only whole shaders can be linked; resolve it first with spirv-link", name)
		}
	}
	return m.Rewrite(func(w *spirv.Writer, _ int, in spirv.Inst) {
		if !isCapability(in) && !isLinkage(in) {
			w.Copy(in)
		}
	})
}
