package link

import (
	"slices"
	"sync"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// parts is all of a unit that belongs to one entry point.
type parts struct {
	groups []int32 // ascending, so each comes after those that it uses
	notes  []int32 // nodes that describe the source and that the code does not reach
	needs  spirv.Needs
}

// scratch holds tables as large as a unit. They are pooled and never cleared,
// so that taking one entry point out of a large module costs only its own size.
type scratch struct {
	stamp uint32
	seen  []uint32   // by group, the stamp of the last walk that came by
	ids   []spirv.ID // by id of the unit, its id in the output
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

func (s *scratch) begin(u *Unit) {
	if s.stamp++; len(s.seen) < len(u.groups) || s.stamp == 0 {
		s.seen, s.stamp = make([]uint32, 2*len(u.groups)), 1
	}
	if len(s.ids) < len(u.owner) {
		s.ids = make([]spirv.ID, 2*len(u.owner))
	}
}

// reach adds to groups those that root uses and this walk has not seen.
func (s *scratch) reach(u *Unit, root int32, groups []int32) []int32 {
	add := func(n int32) {
		if group := u.nodes[n].group; s.seen[group] != s.stamp {
			s.seen[group] = s.stamp
			groups = append(groups, group)
		}
	}
	next := len(groups)
	for add(root); next < len(groups); next++ {
		for _, n := range u.membersOf(groups[next]) {
			for _, to := range u.edgesOf(n) {
				add(to)
			}
		}
	}
	return groups
}

// code starts a walk with what an entry point runs and exposes.
func (s *scratch) code(u *Unit, e *entry) []int32 {
	s.begin(u)
	groups := s.reach(u, u.owner[e.body], make([]int32, 0, min(len(u.groups), 256)))
	for _, id := range e.Interface {
		groups = s.reach(u, u.owner[id], groups)
	}
	for _, offset := range e.modes {
		for i, id := range u.module.At(offset) {
			if u.module.IsID()[offset+i] && i > 1 {
				groups = s.reach(u, u.owner[id], groups)
			}
		}
	}
	if u.size.specializable != 0 && e.Model.Stage().HasWorkgroups() {
		groups = s.reach(u, u.owner[u.size.specializable], groups)
	}
	return groups
}

func (u *Unit) parts(i int) *parts {
	e := &u.entries[i]
	e.once.Do(func() {
		s := scratchPool.Get().(*scratch)
		defer scratchPool.Put(s)
		p := &e.parts
		p.groups = s.code(u, e)
		if e.known != nil && !e.known.notesUnknown {
			p.notes = u.notesOf(e.known)
		} else {
			p.notes = slices.Concat(u.sources, u.debugAbout(s))
		}
		for _, n := range p.notes {
			p.groups = s.reach(u, n, p.groups)
		}
		if len(p.groups) > len(u.groups)/8 { // reading the marks in order beats sorting
			p.groups = p.groups[:0]
			for group, stamp := range s.seen[:len(u.groups)] {
				if stamp == s.stamp {
					p.groups = append(p.groups, int32(group))
				}
			}
		} else {
			slices.Sort(p.groups)
		}
		switch {
		case e.known != nil:
			p.needs = e.known.needs()
		case len(u.entries) == 1:
			p.needs = sorted(u.module.Needs())
		default:
			p.needs = sorted(u.inferNeeds(e, p.groups))
		}
	})
	return &e.parts
}

// debugAbout returns the loose debug instructions that mention no variable or
// function beyond those of the walk so far.
func (u *Unit) debugAbout(s *scratch) []int32 {
	if len(u.looseDebug) == 0 {
		return nil
	}
	foreign := make([]bool, len(u.groups))
	for _, n := range u.members {
		node := &u.nodes[n]
		if s.seen[node.group] != s.stamp && (node.kind == kindVariable || node.kind == kindFunction ||
			slices.ContainsFunc(u.edgesOf(n), func(to int32) bool { return foreign[u.nodes[to].group] })) {
			foreign[node.group] = true
		}
	}
	return slices.DeleteFunc(slices.Clone(u.looseDebug), func(n int32) bool { return foreign[u.nodes[n].group] })
}

func sorted(needs spirv.Needs) spirv.Needs {
	slices.Sort(needs.Capabilities)
	slices.Sort(needs.Extensions)
	needs.Capabilities, needs.Extensions = slices.Compact(needs.Capabilities), slices.Compact(needs.Extensions)
	return needs
}
