package link

import (
	"sort"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// joiner is a module being made of batches.
type joiner struct {
	Options
	batches []*joinedBatch
	entries []joinedEntry

	version   spirv.Version
	size      Size
	byDigest  map[digest]uint32 // the base of the group that has it
	builtIn   spirv.ID          // the WorkgroupSize built-in that stays
	sizesByID bool              // each such built-in becomes a LocalSizeId instead
}

type joinedBatch struct {
	*batch
	index, firstInput, firstEntry int
	refitted                      bool // it is no longer the batch that was given
	// By group, its first id in the output; for a source, its position among those of its kind.
	bases   []uint32
	fresh   []bool            // by group, whether no earlier batch has it
	offsets [sectionCount]int // where its words start in the output
}

type joinedEntry struct {
	*batchEntry
	batch    *joinedBatch
	function spirv.ID // in the output
	stub     bool     // that function only calls the body
	after    Size     // of the module up to here, without stubs
}

// Join makes one module of batches, with their entry points in order.
func Join(batches []Batch, options Options) ([]uint32, error) {
	words, _, err := JoinTraced(batches, options)
	return words, err
}

// join settles all but the writing of the words.
func join(batches []*batch, options Options) (*joiner, error) {
	j := newJoiner(batches)
	if len(j.entries) == 0 {
		return nil, refuse(BadInput, nil, "give at least one module", "there is nothing to link")
	}
	j.Options = options
	for _, phase := range []func() error{j.checkNames, j.checkModuleRules, j.chooseVersion, j.refit} {
		if err := phase(); err != nil {
			return nil, err
		}
	}
	j.place()
	for _, phase := range []func() error{j.size.Check, j.checkDecoratedTypes, j.settleWorkgroupSizes} {
		if err := phase(); err != nil {
			return nil, err
		}
	}
	return j, nil
}

func openBatches(batches []Batch) ([]*batch, error) {
	opened := make([]*batch, len(batches))
	for i, data := range batches {
		var err error
		if opened[i], err = data.open(); err != nil {
			return nil, err
		}
	}
	return opened, nil
}

func newJoiner(batches []*batch) *joiner {
	j := new(joiner)
	inputs, entries := 0, 0
	for i, b := range batches {
		if len(b.entries) > 0 {
			j.batches = append(j.batches, &joinedBatch{batch: b, index: i, firstInput: inputs, firstEntry: entries})
			inputs += int(b.entries[len(b.entries)-1].input) + 1
			entries += len(b.entries)
		}
	}
	j.entries = make([]joinedEntry, entries)
	j.listEntries()
	return j
}

func (j *joiner) listEntries() {
	for _, b := range j.batches {
		for i := 0; b.batch != nil && i < len(b.entries); i++ {
			j.entries[b.firstEntry+i] = joinedEntry{batchEntry: &b.entries[i], batch: b}
		}
	}
}

// place gives each distinct group its ids, in the order in which entry points
// first have them, and each entry point its function.
func (j *joiner) place() {
	groups := 0
	for _, b := range j.batches {
		groups += len(b.groups)
	}
	j.byDigest = make(map[digest]uint32, groups/2)
	j.size = Size{IDs: 1}
	var counts [kindCount]uint32
	for _, b := range j.batches {
		b.bases, b.fresh = make([]uint32, len(b.groups)), make([]bool, len(b.groups))
		at := uint32(0)
		for i := range b.entries {
			for ; at < b.entries[i].groups; at++ {
				g := &b.groups[at]
				base, seen := j.byDigest[g.digest]
				if !seen {
					base = uint32(j.size.IDs)
					if k := kind(g.kind); k == kindSource || k == kindProcessed {
						base = counts[k]
						counts[k]++
					}
					j.byDigest[g.digest] = base
					j.size.IDs += int(b.groups[at+1].firstID - g.firstID)
					j.size.Variables += int(g.variables)
				}
				b.bases[at], b.fresh[at] = base, !seen
			}
			j.entries[b.firstEntry+i].after = j.size
		}
	}
	j.placeStubs()
}

// stubIDs is how many ids a stub takes: its function, its label and its call.
const stubIDs = 3

// placeStubs gives each entry point a function of its own: execution modes attach
// to the function, SPIRV-Cross tells entry points apart by it, and it may not be
// called. A body that is shared gets a stub for each, which calls it.
func (j *joiner) placeStubs() {
	users := make(map[spirv.ID]int32, len(j.entries))
	for i := range j.entries {
		e := &j.entries[i]
		e.function = e.batch.outputID(e.body)
		users[e.function]++
	}
	for _, b := range j.batches {
		for _, id := range b.called {
			if id = b.outputID(id); users[id] == 1 {
				users[id]++
			}
		}
	}
	for i := range j.entries {
		if e := &j.entries[i]; users[e.function] > 1 {
			e.function, e.stub = spirv.ID(j.size.IDs), true
			j.size.IDs += stubIDs
		}
	}
}

// outputID translates an id of the batch.
func (b *joinedBatch) outputID(id spirv.ID) spirv.ID {
	group := sort.Search(len(b.groups), func(i int) bool { return b.groups[i].firstID > id }) - 1
	return b.bases[group] + id - b.groups[group].firstID
}
