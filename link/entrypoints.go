package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// translateEntryPoint restates an entry point in the ids of the output, just after its input was merged.
func (l *linker) translateEntryPoint(p *pick, s *scratch) {
	u, e, ids := l.unit(p), l.entry(p), s.ids
	m := u.module
	body := m.Def(e.body)
	p.body = function{ids[e.body], ids[body[1]], ids[body[4]]}

	p.variable = make([]spirv.ID, len(e.Interface))
	for i, id := range e.Interface {
		p.variable[i] = ids[id]
	}
	if m.Version() < spirv.Version14 && l.version >= spirv.Version14 {
		// From 1.4 on the list has every global that is used, each once.
		for _, group := range s.code(u, e) {
			for _, n := range u.membersOf(group) {
				if u.nodes[n].kind == kindVariable {
					p.variable = append(p.variable, ids[u.idsOf(n)[0]])
				}
			}
		}
		listed := map[spirv.ID]bool{}
		p.variable = slices.DeleteFunc(p.variable, func(id spirv.ID) bool {
			defer func() { listed[id] = true }()
			return listed[id]
		})
	}

	for _, offset := range e.modes {
		p.modes = translate(p.modes, m, spanAt(m, offset), ids)
	}
	u.size.apply(p, e, m, ids)
	p.origin = l.originOf(p, ids)
}

// writeEntryPoints gives each entry point a function of its own: execution
// modes attach to the function, SPIRV-Cross tells entry points apart by it, and
// it may not be called. A body that is shared gets a stub for each, which calls it.
func (l *linker) writeEntryPoints() error {
	users := make(map[spirv.ID]int, len(l.picks))
	for i := range l.picks {
		users[l.picks[i].body.id]++
	}
	for i := range l.picks {
		p := &l.picks[i]
		id := p.body.id
		if users[id] > 1 || l.called[id] {
			id = l.writeStub(p.body)
			l.stubs = append(l.stubs, i)
		}
		operands := slices.Concat([]uint32{uint32(l.entry(p).Model), id}, spirv.StringWords(p.name), p.variable)
		if len(operands) >= spirv.MaxInstructionWords {
			return refuse([]int{p.input}, "shorten its name or use fewer variables",
				"an OpEntryPoint of %s would take more than the limit of %d words", l.inputs[p.input].Name, spirv.MaxInstructionWords)
		}
		l.entryPoints = spirv.Append(l.entryPoints, spirv.OpEntryPoint, operands...)
		for at := 0; at < len(p.modes); at += int(p.modes[at] >> 16) {
			p.modes[at+1] = id
		}
		l.modes = append(l.modes, p.modes...)
	}
	return nil
}

func (l *linker) writeStub(body function) spirv.ID {
	id, label, call := l.bound, l.bound+1, l.bound+2
	l.bound += 3
	code := l.sections[kindFunction]
	code = spirv.Append(code, spirv.OpFunction, body.result, id, 0, body.signature)
	code = spirv.Append(code, spirv.OpLabel, label)
	code = spirv.Append(code, spirv.OpFunctionCall, body.result, call, body.id)
	code = spirv.Append(code, spirv.OpReturn)
	l.sections[kindFunction] = spirv.Append(code, spirv.OpFunctionEnd)
	return id
}

// stubBody returns the function that a stub of [linker.writeStub] calls, or 0.
func (u *Unit) stubBody(stub spirv.ID) spirv.ID {
	for _, in := range u.module.In(u.span(u.owner[stub])) {
		if in.Op() == spirv.OpFunctionCall && u.module.Def(in[3]).Op() == spirv.OpFunction {
			return in[3]
		}
	}
	return 0
}

// assemble lays the sections out.
func (l *linker) assemble() []uint32 {
	record := l.origins()
	var needs spirv.Needs
	generator := record.Origins[0].Generator
	for _, o := range record.Origins {
		needs.Capabilities = append(needs.Capabilities, o.needs().Capabilities...)
		needs.Extensions = append(needs.Extensions, o.Extensions...)
		needs.Addressing = max(needs.Addressing, o.Addressing)
		if o.Generator != generator {
			generator = 0 // drivers work around the faults of compilers by this word, so it stays while it is true
		}
	}
	needs = sorted(needs)

	head := []uint32{spirv.Magic, uint32(l.version), generator, l.bound, 0}
	for _, c := range needs.Capabilities {
		head = spirv.Append(head, spirv.OpCapability, uint32(c))
	}
	for _, name := range needs.Extensions {
		head = spirv.Append(head, spirv.OpExtension, spirv.StringWords(name)...)
	}
	var noLine []uint32
	if l.lines { // or the last variable's line would pass to the first function
		noLine = spirv.NewInst(spirv.OpNoLine)
	}
	model := spirv.NewInst(spirv.OpMemoryModel, uint32(needs.Addressing), uint32(l.inputs[0].Unit.module.MemoryModel()))
	before := [][]uint32{head, l.sections[kindImport], model, l.entryPoints, l.modes, l.sections[kindString], l.sections[kindSource]}
	after := [][]uint32{l.names, l.sections[kindProcessed], l.decorations, l.sections[kindDeclaration], noLine, l.sections[kindFunction]}
	if len(l.picks) > 1 {
		record.Checksum = checksum(slices.Concat(before, after)...)
		before = append(before, record.encode())
	}
	return slices.Concat(append(before, after...)...)
}
