package stages

import (
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
)

// pairing knows which variants of a pipeline's stages go together, without listing all their combinations.
//
// It is a join of tables, one for each stage, whose columns are the shared macros. Rows without a partner in
// some other table are dropped first. The tables are then taken in an order in which each shares the most columns
// with those before it. Unless the stages share macros in a ring, no choice then leads to a dead end (Tarjan
// and Yannakakis, "Simple linear-time algorithms to test chordality of graphs", 1984).
type pairing struct {
	macros *sharedMacros
	groups [][]group // by stage
	links  []link
	order  []int
}

// group is the variants of one stage that agree on all shared macros.
type group struct {
	values   []string // parallel to the stage's macroValues
	variants []Variant
}

// key joins the values in some columns.
func (g *group) key(columns []int) string {
	var key strings.Builder
	for _, column := range columns {
		key.WriteString(g.values[column])
		key.WriteByte(0)
	}
	return key.String()
}

// link is two stages, and the columns in which each has the macros that they share.
type link struct {
	stages  [2]int
	columns [2][]int
}

func newPairing(macros *sharedMacros, variants [][]Variant) *pairing {
	p := &pairing{macros: macros}
	for stage, list := range variants {
		p.groups = append(p.groups, groupVariants(macros.byStage[stage], list))
		for other := range stage {
			if l := p.link(other, stage); l.columns[0] != nil {
				p.links = append(p.links, l)
			}
		}
	}
	p.order = p.joinOrder()
	p.dropUnpaired(p.groups)
	return p
}

func groupVariants(macros []macroValues, variants []Variant) (groups []group) {
	index := map[string]int{}
	values := make([]string, len(macros))
	for _, v := range variants {
		for i, m := range macros {
			values[i] = m.values[v.Entry.Choice[m.axis]]
		}
		key := strings.Join(values, "\x00")
		if _, known := index[key]; !known {
			index[key] = len(groups)
			groups = append(groups, group{values: slices.Clone(values)})
		}
		g := &groups[index[key]]
		g.variants = append(g.variants, v)
	}
	return groups
}

func (p *pairing) link(a, b int) link {
	l := link{stages: [2]int{a, b}}
	for i, m := range p.macros.byStage[a] {
		if j := slices.IndexFunc(p.macros.byStage[b], func(n macroValues) bool { return n.macro == m.macro }); j >= 0 {
			l.columns[0] = append(l.columns[0], i)
			l.columns[1] = append(l.columns[1], j)
		}
	}
	return l
}

func (p *pairing) joinOrder() (order []int) {
	isTaken := make([]bool, len(p.groups))
	isFixed := make([]bool, len(p.macros.names))
	for range p.groups {
		best, most := 0, -1
		for stage, macros := range p.macros.byStage {
			count := 0
			for _, m := range macros {
				if isFixed[m.macro] {
					count++
				}
			}
			if !isTaken[stage] && count > most {
				best, most = stage, count
			}
		}
		order = append(order, best)
		isTaken[best] = true
		for _, m := range p.macros.byStage[best] {
			isFixed[m.macro] = true
		}
	}
	return order
}

// dropUnpaired removes the groups that agree with no group of some other stage.
func (p *pairing) dropUnpaired(groups [][]group) {
	keys := map[string]bool{}
	for dropped := true; dropped; {
		dropped = false
		for _, l := range p.links {
			for side, stage := range l.stages {
				clear(keys)
				for _, g := range groups[l.stages[1-side]] {
					keys[g.key(l.columns[1-side])] = true
				}
				before := len(groups[stage])
				groups[stage] = slices.DeleteFunc(groups[stage], func(g group) bool {
					return !keys[g.key(l.columns[side])]
				})
				dropped = dropped || len(groups[stage]) < before
			}
		}
	}
}

// maxDeadEnds bounds the search among stages that share macros in a ring.
const maxDeadEnds = 1_000_000

// join passes on each way to choose one group of every stage so that all agree, until yield returns false.
// It reuses the slice. It reports false if it gave up.
func (p *pairing) join(groups [][]group, yield func([]*group) bool) (complete bool) {
	if slices.ContainsFunc(groups, func(list []group) bool { return len(list) == 0 }) {
		return true
	}
	// Each stage's groups are indexed by the macros that earlier stages fix.
	columns := make([][]int, len(groups))
	index := make([]map[string][]*group, len(groups))
	isFixed := make([]bool, len(p.macros.names))
	for _, stage := range p.order {
		for column, m := range p.macros.byStage[stage] {
			if isFixed[m.macro] {
				columns[stage] = append(columns[stage], column)
			}
			isFixed[m.macro] = true
		}
		index[stage] = map[string][]*group{}
		for i := range groups[stage] {
			key := groups[stage][i].key(columns[stage])
			index[stage][key] = append(index[stage][key], &groups[stage][i])
		}
	}
	chosen := make([]*group, len(groups))
	fixed := make([]string, len(p.macros.names))
	deadEnds := 0
	var choose func(step int) bool
	choose = func(step int) bool {
		if step == len(groups) {
			return yield(chosen)
		}
		stage := p.order[step]
		macros := p.macros.byStage[stage]
		key := ""
		for _, column := range columns[stage] {
			key += fixed[macros[column].macro] + "\x00"
		}
		if index[stage][key] == nil {
			deadEnds++
		}
		for _, g := range index[stage][key] {
			chosen[stage] = g
			for column, m := range macros {
				fixed[m.macro] = g.values[column]
			}
			if !choose(step + 1) {
				return false
			}
		}
		return deadEnds < maxDeadEnds
	}
	choose(0)
	return deadEnds < maxDeadEnds
}

// example finds a variant of each stage, so that they go together and accept takes each. accept may be nil.
// If the search gives up, it errs towards yes, with variants that accept takes.
func (p *pairing) example(accept func(stage int, v Variant) bool) (picked []Variant, found bool) {
	groups := make([][]group, len(p.groups))
	for stage, list := range p.groups {
		for _, g := range list {
			at := slices.IndexFunc(g.variants, func(v Variant) bool { return accept == nil || accept(stage, v) })
			if at >= 0 {
				groups[stage] = append(groups[stage], group{g.values, g.variants[at : at+1]})
			}
		}
	}
	if accept != nil {
		p.dropUnpaired(groups)
	}
	complete := p.join(groups, func(chosen []*group) bool {
		for _, g := range chosen {
			picked = append(picked, g.variants[0])
		}
		return false
	})
	for stage := 0; !complete && stage < len(groups); stage++ {
		picked = append(picked, groups[stage][0].variants[0])
	}
	return picked, picked != nil
}

// classes gives the distinct classes of a stage's variants, by the values in some columns.
func (p *pairing) classes(stage int, columns []int) (keys []string, byKey map[string][]class) {
	type keyed struct {
		key string
		class
	}
	seen := distinct.Set[keyed]{}
	byKey = map[string][]class{}
	for _, g := range p.groups[stage] {
		key := g.key(columns)
		if byKey[key] == nil {
			keys = append(keys, key)
		}
		for _, v := range g.variants {
			if k := (keyed{key, classOf(v)}); seen.Add(k) {
				byKey[key] = append(byKey[key], k.class)
			}
		}
	}
	return keys, byKey
}
