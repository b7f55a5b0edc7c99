package actions

import (
	"cmp"
	"slices"
	"time"

	"github.com/shaderbuild/shaderbuild/depgraph"
)

// sortSlowestFirst orders the work so that no slow job is left to run alone at the
// end. A job that has never run could be the slowest, so those go first, the largest source before the rest.
func sortSlowestFirst(files *depgraph.Snapshot, misses []*miss) {
	costs := make(map[*miss]time.Duration, len(misses))
	for _, m := range misses {
		if m.last != nil {
			costs[m] = m.last.Cost
			continue
		}
		source, _ := files.Read(m.Source) // the compile reports a failure
		costs[m] = time.Hour + time.Duration(len(source))
	}
	slices.SortStableFunc(misses, func(a, b *miss) int { return cmp.Compare(costs[b], costs[a]) })
}
