package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// Split returns entry point i as a stand-alone module. It declares what the entry
// point's own input did if this package linked the unit; otherwise it leaves out
// what the entry point provably does not need.
//
// The bytes depend on that entry point alone: not on its ids, the order of its
// declarations, or what it was linked with, unless it had to be rewritten for a
// newer SPIR-V version. Each declaration and function comes right after those that
// it uses, and ids count up in the order of definition.
func (u *Unit) Split(i int) ([]uint32, error) { return u.SplitAs(i, u.entries[i].Name) }

// SplitAs is [Unit.Split] with another name for the entry point.
func (u *Unit) SplitAs(i int, name string) ([]uint32, error) {
	p := pick{source: u.entries[i].Name, name: name, unit: u, index: i}
	if err := p.prepare(Options{}); err != nil {
		return nil, err
	}
	return p.split()
}

func (p *pick) split() ([]uint32, error) {
	u, e, parts := p.unit, p.entry(), p.parts()
	s := getScratch()
	defer s.release()
	ids := s.idTable(u)

	var next [sectionCount]spirv.ID // first how many ids each section defines
	for _, n := range parts.nodes {
		next[sectionOf[u.nodes[n].kind]] += spirv.ID(len(u.idsOf(n)))
	}
	bound := spirv.ID(1)
	for i, count := range next {
		next[i], bound = bound, bound+count
	}
	for _, n := range parts.nodes {
		counter := &next[sectionOf[u.nodes[n].kind]]
		*counter = u.number(n, *counter, ids)
	}

	s.split.reset()
	for group := range parts.groups() {
		s.pieces = u.piecesOf(s.pieces[:0], group)
		for _, piece := range s.pieces {
			u.write(&s.split, piece, ids)
		}
	}
	if !u.writeEntryPoint(&s.split, e, p.name, e.variables, ids) {
		return nil, p.tooLong()
	}
	before := newSurround(e.version, e.generator, bound, parts.needs, u.module.MemoryModel(), parts.traits)
	if e.size.builtIn != 0 {
		before.markSize(ids[e.size.builtIn])
	}
	all := make([][]uint32, 0, 2*sectionCount)
	for i := range s.split {
		all = append(all, before[i], s.split[i].words)
	}
	return slices.Concat(all...), nil
}

// number gives the ids that n defines the numbers from first on, and returns the next one.
func (u *Unit) number(n int32, first spirv.ID, ids []spirv.ID) spirv.ID {
	for _, id := range u.idsOf(n) {
		ids[id] = first
		first++
	}
	return first
}
