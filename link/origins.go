package link

import (
	"encoding/binary"
	"encoding/json"
	"hash/crc32"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// A module declares capabilities, extensions and source files for all of its
// entry points at once. So that a split can give each its own back, a linked
// module records which were whose.
//
// The record must be valid in SPIR-V 1.0, need no extension and mean nothing to
// a driver; and another tool may edit the module around it. So it is JSON in
// OpSourceExtension instructions at the end of their section, each starting
// with recordPrefix, and it counts only while its checksum matches.
const recordPrefix = "shaderbuild.origins.1 "

type record struct {
	Checksum uint32   `json:"crc32"` // of the module without the record
	Origins  []origin `json:"origins"`
	Entries  []int    `json:"entries"` // by entry point, its origin
	Stubs    []int    `json:"stubs,omitempty"`
}

// origin is what the input of an entry point declared.
type origin struct {
	Generator    uint32                `json:"generator"`
	Addressing   spirv.AddressingModel `json:"addressing,omitempty"`
	Capabilities []uint32              `json:"capabilities"`
	Extensions   []string              `json:"extensions,omitempty"`
	RayDataShift uint32                `json:"ray_data_shift,omitempty"`
	Sources      []uint32              `json:"sources,omitempty"`   // positions among OpSource and OpSourceExtension
	Processed    []uint32              `json:"processed,omitempty"` // positions among OpModuleProcessed
	Debug        []spirv.ID            `json:"debug,omitempty"`

	notesUnknown bool // the last three lists do not apply
}

func (o *origin) needs() spirv.Needs {
	needs := spirv.Needs{Capabilities: []spirv.Capability{}, Extensions: append([]string{}, o.Extensions...), Addressing: o.Addressing}
	for _, c := range o.Capabilities {
		needs.Capabilities = append(needs.Capabilities, spirv.Capability(c))
	}
	return sorted(needs)
}

func (u *Unit) generator(e *entry) uint32 {
	if e.known != nil {
		return e.known.Generator
	}
	return u.module.Generator()
}

func (l *linker) originOf(p *pick, ids []spirv.ID) origin {
	u := l.unit(p)
	parts := u.parts(p.index)
	o := origin{Generator: u.generator(l.entry(p)), Addressing: parts.needs.Addressing, Extensions: parts.needs.Extensions}
	if o.RayDataShift = l.shifts[p.input]; l.entry(p).known != nil {
		o.RayDataShift += l.entry(p).known.RayDataShift
	}
	for _, c := range parts.needs.Capabilities {
		o.Capabilities = append(o.Capabilities, uint32(c))
	}
	for _, n := range parts.notes {
		position, _ := slices.BinarySearch(u.sources, n)
		switch u.nodes[n].kind {
		case kindSource:
			o.Sources = append(o.Sources, uint32(l.ordinals[position]))
		case kindProcessed:
			o.Processed = append(o.Processed, uint32(l.ordinals[position]))
		default:
			o.Debug = append(o.Debug, ids[u.idsOf(n)[0]])
		}
	}
	return o
}

// notesOf finds the nodes that an origin lists.
func (u *Unit) notesOf(o *origin) (notes []int32) {
	firstProcessed, _ := slices.BinarySearchFunc(u.sources, kindProcessed, func(n int32, k kind) int { return int(u.nodes[n].kind) - int(k) })
	take := func(positions []uint32, from []int32) {
		for _, at := range positions {
			if uint64(at) < uint64(len(from)) {
				notes = append(notes, from[at])
			}
		}
	}
	take(o.Sources, u.sources[:firstProcessed])
	take(o.Processed, u.sources[firstProcessed:])
	for _, id := range o.Debug {
		if u.module.Def(id).Op().IsExtInst() && !u.isLocal(id) {
			notes = append(notes, u.owner[id])
		}
	}
	return notes
}

// origins lists each distinct origin once.
func (l *linker) origins() record {
	r := record{Stubs: l.stubs}
	index := map[string]int{}
	var key []byte
	for i := range l.picks {
		o := &l.picks[i].origin
		key = key[:0]
		for _, list := range [][]uint32{{o.Generator, uint32(o.Addressing), o.RayDataShift}, o.Capabilities, o.Sources, o.Processed, o.Debug} {
			key = append(binary.AppendUvarint(key, uint64(len(list))), spirv.Bytes(list)...)
		}
		for _, name := range o.Extensions {
			key = append(append(key, name...), 0)
		}
		at, seen := index[string(key)]
		if !seen {
			at = len(r.Origins)
			index[string(key)] = at
			r.Origins = append(r.Origins, *o)
		}
		r.Entries = append(r.Entries, at)
	}
	return r
}

func checksum(pieces ...[]uint32) (sum uint32) {
	for _, words := range pieces {
		sum = crc32.Update(sum, crc32.IEEETable, spirv.Bytes(words))
	}
	return sum
}

func (r *record) encode() (words []uint32) {
	const chunk = 60_000       // the specification promises strings of 65,535 characters
	text, _ := json.Marshal(r) // numbers and strings always encode
	for piece := range slices.Chunk(text, chunk) {
		words = spirv.Append(words, spirv.OpSourceExtension, spirv.StringWords(recordPrefix+string(piece))...)
	}
	return words
}

func isOriginRecord(in spirv.Inst) bool {
	if in.Op() != spirv.OpSourceExtension {
		return false
	}
	start, _ := in[:min(len(in), 8)].Text(1)
	return strings.HasPrefix(start, "shaderbuild.origins.")
}

// readOrigins takes in the module's record, if it has one that is whole and current.
func (u *Unit) readOrigins() {
	m := u.module
	var text []byte
	span := m.Span(spirv.SectionSources)
	start := span.End
	for offset, in := range m.In(span) {
		if isOriginRecord(in) {
			piece, _ := in.Text(1)
			text = append(text, strings.TrimPrefix(piece, recordPrefix)...)
			start = min(start, offset)
		}
	}
	if text == nil {
		return
	}
	var r record
	outside := func(n int) func(int) bool { return func(i int) bool { return i < 0 || i >= n } }
	if json.Unmarshal(text, &r) != nil || r.Checksum != checksum(m.Words()[:start], m.Words()[span.End:]) ||
		len(r.Entries) != len(u.entries) || slices.ContainsFunc(r.Entries, outside(len(r.Origins))) ||
		slices.ContainsFunc(r.Stubs, outside(len(u.entries))) {
		return
	}
	for i, at := range r.Entries {
		u.entries[i].known = &r.Origins[at]
	}
	for _, i := range r.Stubs {
		if body := u.stubBody(u.entries[i].Function); body != 0 {
			u.entries[i].body = body
		}
	}
}
