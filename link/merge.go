package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// Merging takes the groups of each input in turn, each after those that it
// uses, and spells it out as a key: its words, with an id from elsewhere
// replaced by that id in the output and an id of its own by its position.
//
//	%7 = OpTypeStruct %3 %3        own0 = OpTypeStruct out12 out12
//	OpMemberDecorate %7 1 Offset 8  OpMemberDecorate own0 1 Offset 8
//
// A key that was seen before takes the ids that it had then; a new one is
// written out. Keys are compared whole, never by hash.
//
// If one input has the same key twice, the second is matched to the second of
// other inputs. So no two things of one input ever become one, and each entry
// point stays its input, apart from ids.

// ownID marks a position in a key. It is above every id.
const ownID = 1 << 31

// class is the groups of the output that have one key.
type class struct {
	first placed
	input int32 // one more than the last input that had the key
	taken int32 // how many times that input had it
}

// placed is a group in the output.
type placed struct {
	base    spirv.ID // its first id
	ordinal int32    // for kindSource and kindProcessed, its position among them
}

// function is what a stub must know to call a function.
type function struct{ id, result, signature spirv.ID }

// output is the module being made.
type output struct {
	sections    [kindCount][]uint32
	entryPoints []uint32
	modes       []uint32
	names       []uint32
	decorations []uint32

	bound     spirv.ID
	variables int
	counts    [kindCount]int32
	lines     bool              // some variable has an OpLine
	called    map[spirv.ID]bool // functions that a function calls
	stubs     []int             // picks that were given one

	classes   []class
	twins     map[int32][]placed // by class, the groups after its first
	byKey     map[string]int32
	decorated map[spirv.ID]string // the decorations of unique types
	key       []uint32
	ordinals  []int32 // by source node of the current input, its position in the output
}

// sectionOf gives the buffer of each kind. Declarations of every kind use each
// other, so they share one.
var sectionOf = [kindCount]kind{
	kindImport: kindImport, kindString: kindString, kindSource: kindSource, kindProcessed: kindProcessed,
	kindUniqueType: kindDeclaration, kindConstant: kindDeclaration, kindDeclaration: kindDeclaration,
	kindVariable: kindDeclaration, kindDebug: kindDeclaration, kindLateDebug: kindFunction, kindFunction: kindFunction,
}

func (l *linker) mergeInputs() error {
	l.bound, l.called, l.decorated, l.twins = 1, map[spirv.ID]bool{}, map[spirv.ID]string{}, map[int32][]placed{}
	l.reserve()
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	for rest := l.picks; len(rest) > 0; {
		count := 1
		for count < len(rest) && rest[count].input == rest[0].input {
			count++
		}
		if err := l.mergeInput(rest[:count], s); err != nil {
			return err
		}
		rest = rest[count:]
	}
	return nil
}

// reserve makes room for the case that nothing is shared. Pages that stay
// untouched cost nothing, and growing would copy a large module five times over.
func (l *linker) reserve() {
	var words [spirv.SectionCount]int
	for i := range l.picks {
		u := l.unit(&l.picks[i])
		for section := range words {
			span := u.module.Span(spirv.Section(section))
			words[section] += (span.End - span.Start) / len(u.entries)
		}
	}
	for section, buffer := range map[spirv.Section]*[]uint32{
		spirv.SectionNames: &l.names, spirv.SectionAnnotations: &l.decorations,
		spirv.SectionGlobals: &l.sections[kindDeclaration], spirv.SectionFunctions: &l.sections[kindFunction],
	} {
		*buffer = make([]uint32, 0, words[section])
	}
	l.byKey = make(map[string]int32, 128+4*len(l.picks))
	l.classes = make([]class, 0, words[spirv.SectionGlobals]/8)
}

func (l *linker) mergeInput(picks []pick, s *scratch) error {
	u := l.unit(&picks[0])
	groups := u.parts(picks[0].index).groups
	if len(picks) > 1 {
		groups = nil
		for i := range picks {
			groups = append(groups, u.parts(picks[i].index).groups...)
		}
		slices.Sort(groups)
		groups = slices.Compact(groups)
	}
	s.begin(u)
	if len(u.sources) > 0 {
		l.ordinals = slices.Grow(l.ordinals[:0], len(u.sources))[:len(u.sources)]
	}
	for _, group := range groups {
		if err := l.mergeGroup(picks[0].input, u, u.membersOf(group), s.ids); err != nil {
			return err
		}
	}
	for i := range picks {
		l.translateEntryPoint(&picks[i], s)
	}
	return nil
}

func (l *linker) mergeGroup(input int, u *Unit, members []int32, ids []spirv.ID) error {
	number := func(base spirv.ID) spirv.ID {
		for _, n := range members {
			for _, id := range u.idsOf(n) {
				ids[id] = base
				base++
			}
		}
		return base
	}
	number(ownID)
	k := u.nodes[members[0]].kind
	code := l.spell(u, members, ids)
	key, decorations := spirv.Bytes(l.key), []byte(nil)
	if k == kindUniqueType && len(members) == 1 {
		key, decorations = key[:4*code], key[4*code:]
	}

	index, seen := l.byKey[string(key)]
	if !seen {
		index = int32(len(l.classes))
		l.byKey[string(key)] = index
		l.classes = append(l.classes, class{})
	}
	c := &l.classes[index]
	if c.input != int32(input+1) {
		c.input, c.taken = int32(input+1), 0
	}
	at, fresh := c.first, !seen || c.taken > 0 && int(c.taken) > len(l.twins[index])
	switch {
	case fresh:
		at = placed{l.bound, l.counts[k]}
		l.counts[k]++
		if seen {
			l.twins[index] = append(l.twins[index], at)
		} else {
			c.first = at
		}
	case c.taken > 0:
		at = l.twins[index][c.taken-1]
	}
	c.taken++
	end := number(at.base)
	if fresh {
		l.bound = end
		if len(decorations) > 0 {
			l.decorated[at.base] = string(decorations)
		}
		l.write(u, members, ids)
	} else if k == kindUniqueType && l.decorated[at.base] != string(decorations) {
		return refuse([]int{input}, "put it in a module of its own",
			"%s decorates an %v unlike an earlier input, and a module may declare that type only once",
			l.inputs[input].Name, u.module.At(u.span(members[0]).Start).Op())
	}
	if k == kindSource || k == kindProcessed {
		position, _ := slices.BinarySearch(u.sources, members[0])
		l.ordinals[position] = at.ordinal
	}
	return nil
}

// spell puts the key of a group in l.key, and returns its length without the annotations.
func (l *linker) spell(u *Unit, members []int32, ids []spirv.ID) (code int) {
	m := u.module
	l.key = append(l.key[:0], uint32(u.nodes[members[0]].kind))
	for _, n := range members {
		l.key = translate(l.key, m, u.span(n), ids)
	}
	code = len(l.key)
	decorations := uint32(m.Span(spirv.SectionAnnotations).Start)
	for _, n := range members {
		for _, offset := range u.annotationsOf(n) {
			if offset >= decorations || u.nodes[n].kind.namesCount() {
				l.key = translate(l.key, m, spanAt(m, int(offset)), ids)
			}
		}
	}
	return code
}

func spanAt(m *spirv.Module, offset int) spirv.Span {
	return spirv.Span{Start: offset, End: offset + int(m.Words()[offset]>>16)}
}

// translate appends the words of a span, with its ids replaced.
func translate(to []uint32, m *spirv.Module, span spirv.Span, ids []spirv.ID) []uint32 {
	start := len(to)
	to = append(to, m.Words()[span.Start:span.End]...)
	added := to[start:]
	for i, isID := range m.IsID()[span.Start:span.End] {
		if isID {
			added[i] = ids[added[i]]
		}
	}
	return to
}

// write adds a group to the output.
func (l *linker) write(u *Unit, members []int32, ids []spirv.ID) {
	m := u.module
	for _, n := range members {
		if u.nodes[n].forward && len(members) > 1 {
			pointer := m.At(u.span(n).Start)
			l.sections[kindDeclaration] = spirv.Append(l.sections[kindDeclaration], spirv.OpTypeForwardPointer, ids[pointer[1]], pointer[2])
		}
	}
	decorations := uint32(m.Span(spirv.SectionAnnotations).Start)
	for _, n := range members {
		k, span := u.nodes[n].kind, u.span(n)
		section := &l.sections[sectionOf[k]]
		start := len(*section)
		*section = translate(*section, m, span, ids)
		switch first := m.At(span.Start); {
		case k == kindVariable:
			l.variables++
			l.lines = l.lines || first.Op() == spirv.OpLine
		case k == kindFunction:
			for _, to := range u.edgesOf(n) {
				if u.nodes[to].kind == kindFunction {
					l.called[ids[u.idsOf(to)[0]]] = true
				}
			}
		case first.Op() == spirv.OpExtInstWithForwardRefsKHR && !u.refersForward(n):
			// What it refers to now comes before it, and this opcode is only valid otherwise.
			(*section)[start] = first[0]&^0xFFFF | uint32(spirv.OpExtInst)
		}
		for _, offset := range u.annotationsOf(n) {
			to := &l.names
			if offset >= decorations {
				to = &l.decorations
			}
			*to = translate(*to, m, spanAt(m, int(offset)), ids)
		}
	}
}

// refersForward reports whether n uses itself or something written after it.
func (u *Unit) refersForward(n int32) bool {
	in := u.module.At(u.span(n).Start)
	return slices.Contains(in[min(5, len(in)):], in[2]) || slices.ContainsFunc(u.edgesOf(n), func(to int32) bool {
		return to > n && u.nodes[to].group == u.nodes[n].group || u.nodes[to].kind == kindFunction
	})
}
