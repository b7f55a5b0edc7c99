package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// findEdges lists what each node uses.
func (u *Unit) findEdges() error {
	m := u.module
	words, isID := m.Words(), m.IsID()
	count := int32(len(u.nodes) - 1)
	u.edges = make([]int32, 0, 3*count)
	lastUser := make([]int32, count) // one more than its index, to list each edge once
	link := func(n, to int32) {
		if lastUser[to] != n+1 {
			lastUser[to] = n + 1
			u.nodes[to].used = true
			u.edges = append(u.edges, to)
		}
	}
	scan := func(n int32, start, end int) error {
		for at := start; at < end; at++ {
			if !isID[at] || u.owner[words[at]] == n {
				continue
			}
			if u.isLocal(words[at]) {
				return &spirv.Error{Offset: at, Message: "an id is used outside the function that defines it"}
			}
			link(n, u.owner[words[at]])
		}
		return nil
	}
	var located map[uint32][]spirv.ID
	for n := range count {
		span := u.span(n)
		u.nodes[n].firstEdge = uint32(len(u.edges))
		if err := scan(n, span.Start, span.End); err != nil {
			return err
		}
		for _, offset := range u.annotationsOf(n) {
			if err := scan(n, int(offset)+3, int(offset+words[offset]>>16)); err != nil {
				return err
			}
		}
		if u.nodes[n].traits&rayDataByLocation != 0 {
			if located == nil {
				located = locateRayData(m)
			}
			variables, err := rayDataUsed(m, span, located)
			if err != nil {
				return err
			}
			for _, id := range variables {
				link(n, u.owner[id])
			}
		}
		if u.nodes[n].kind == kindFunction {
			u.functionsFirst(u.edges[u.nodes[n].firstEdge:])
		}
	}
	u.nodes[count].firstEdge = uint32(len(u.edges))
	for n, node := range u.nodes {
		if (node.kind == kindDebug || node.kind == kindLateDebug) && !node.used {
			u.looseDebug = append(u.looseDebug, int32(n))
		}
	}
	return nil
}

// functionsFirst moves callees to the front, so that a walk meets declarations in
// the order in which the functions that it lists first use them.
func (u *Unit) functionsFirst(edges []int32) {
	isFunction := func(n int32) bool { return u.nodes[n].kind == kindFunction }
	var callees []int32
	for _, to := range edges {
		if isFunction(to) {
			callees = append(callees, to)
		}
	}
	if callees != nil {
		copy(edges[len(callees):], slices.DeleteFunc(edges, isFunction))
		copy(edges, callees)
	}
}
