package link

import (
	"iter"
	"slices"
)

// order lists nodes, each after those that it uses. Nodes that use each other
// in a circle, such as a list node and the pointer to it, form one group. They
// stand together, in the module's own order, which is one that is valid.
type order struct {
	nodes  []int32
	cycles [][2]int // where the groups of several nodes start and end
}

// groups yields the members of each group. Nearly all have just one.
func (o *order) groups() iter.Seq[[]int32] {
	return func(yield func([]int32) bool) {
		cycles := o.cycles
		for at := 0; at < len(o.nodes); {
			end := at + 1
			if len(cycles) > 0 && cycles[0][0] == at {
				end, cycles = cycles[0][1], cycles[1:]
			}
			if !yield(o.nodes[at:end]) {
				return
			}
			at = end
		}
	}
}

// walker puts what some roots reach into an order, depth first, by Tarjan's
// algorithm for strongly connected components. The order follows from what the
// nodes say, and not from their ids or from what else the module holds.
//
// Its table is never cleared, so that a walk in a large module costs only its own size.
type walker struct {
	order
	graph *graph
	ties  map[int32]int32 // one more edge for some nodes, followed last

	stamp  uint32
	visits []visit // by node
	open   []int32 // nodes whose group is not complete
	path   []frame
}

type visit struct {
	stamp uint32 // of the last walk that came by
	low   int32  // the lowest position in open that the node reaches
}

type frame struct {
	node, position int32
	edge           uint32
}

func (w *walker) begin(g *graph, ties map[int32]int32) {
	w.stamp++
	if len(w.visits) < len(g.nodes) || w.stamp == 0 {
		w.visits, w.stamp = make([]visit, 2*len(g.nodes)), 1
	}
	w.graph, w.ties, w.nodes, w.cycles = g, ties, w.nodes[:0], w.cycles[:0]
}

func (w *walker) seen(n int32) bool { return w.visits[n].stamp == w.stamp }

// walk adds to the order what the roots reach and it does not hold yet.
func (w *walker) walk(roots ...int32) {
	for _, root := range roots {
		if !w.seen(root) {
			w.enter(root)
		}
		for len(w.path) > 0 {
			w.step()
		}
	}
}

func (w *walker) enter(n int32) {
	position := int32(len(w.open))
	w.visits[n] = visit{w.stamp, position}
	w.open = append(w.open, n)
	w.path = append(w.path, frame{n, position, w.graph.nodes[n].firstEdge})
}

// step enters the next new node that the current one uses, or else leaves the current one.
func (w *walker) step() {
	top := &w.path[len(w.path)-1]
	n := top.node
	for end := w.graph.nodes[n+1].firstEdge; top.edge < end; top.edge++ {
		if w.follow(n, w.graph.edges[top.edge]) {
			return
		}
	}
	if w.ties != nil {
		if to, tied := w.ties[n]; tied && w.follow(n, to) {
			return
		}
	}
	w.path = w.path[:len(w.path)-1]
	if w.visits[n].low < top.position {
		return
	}
	group := w.open[top.position:]
	if len(group) > 1 {
		slices.Sort(group)
		w.cycles = append(w.cycles, [2]int{len(w.nodes), len(w.nodes) + len(group)})
	}
	const complete = 1 << 30
	for _, member := range group {
		w.visits[member].low = complete
		w.nodes = append(w.nodes, member)
	}
	w.open = w.open[:top.position]
}

// follow takes an edge, and reports whether it entered a new node. It is then taken again on the way back.
func (w *walker) follow(from, to int32) bool {
	if !w.seen(to) {
		w.enter(to)
		return true
	}
	w.visits[from].low = min(w.visits[from].low, w.visits[to].low)
	return false
}
