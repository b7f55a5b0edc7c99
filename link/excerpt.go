package link

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// Excerpt tells how to make an entry point's stand-alone module by copying
// words, for programs that have no SPIR-V parser: copy the spans, set the
// generator and the addressing model, and, if wanted, renumber the ids.
//
// For a module that [Link] made, the result means and needs what [Unit.Split] gives.
type Excerpt struct {
	Spans        []spirv.Span // ascending, the header first
	Words        int          // in all spans
	Generator    uint32       // for word 2
	Addressing   spirv.AddressingModel
	AddressingAt int // the word of the result that holds it
}

// Excerpts returns the excerpt of each entry point.
func (u *Unit) Excerpts() []Excerpt {
	m := u.module
	noLine := 0
	for offset, in := range m.Section(spirv.SectionGlobals) {
		if in.Op() == spirv.OpNoLine {
			noLine = offset
		}
	}
	modes := map[spirv.ID][]int{}
	for offset, in := range m.Section(spirv.SectionModes) {
		modes[in[1]] = append(modes[in[1]], offset)
	}
	model := m.Span(spirv.SectionMemoryModel).Start
	excerpts := make([]Excerpt, len(u.entries))
	var spans []uint64 // start and end in one number, which sorts quickly
	add := func(span spirv.Span) { spans = append(spans, uint64(span.Start)<<32|uint64(span.End)) }
	addAt := func(offset int) {
		if offset != 0 {
			add(spirv.Span{Start: offset, End: offset + len(m.At(offset))})
		}
	}
	for i := range u.entries {
		e, parts := &u.entries[i], u.parts(i)
		spans = spans[:0]
		add(spirv.Span{End: spirv.HeaderWords})
		for offset, in := range m.In(spirv.Span{Start: spirv.HeaderWords, End: m.Span(spirv.SectionImports).Start}) {
			if declares(in, parts.needs) {
				addAt(offset)
			}
		}
		for _, offset := range append([]int{model, e.Offset, noLine}, modes[e.Function]...) {
			addAt(offset)
		}
		var size walker
		if e.size.builtIn != 0 && u.sizeDecoration != 0 {
			addAt(u.sizeDecoration)
			size.begin(&u.graph, nil)
			size.walk(u.owner[m.At(u.sizeDecoration)[1]])
		}
		if e.body != e.Function {
			add(u.span(u.owner[e.Function]))
		}
		for _, n := range slices.Concat(parts.nodes, size.nodes) {
			add(u.span(n))
			for _, offset := range u.annotationsOf(n) {
				addAt(int(offset))
			}
			addAt(int(u.nodes[n].forward))
		}
		slices.Sort(spans)
		spans = slices.Compact(spans)

		x := Excerpt{Generator: e.generator, Addressing: parts.needs.Addressing}
		for _, packed := range spans {
			start, end := int(packed>>32), int(uint32(packed))
			if start == model {
				x.AddressingAt = x.Words + 1
			}
			x.Words += end - start
			if last := len(x.Spans) - 1; last >= 0 && x.Spans[last].End == start {
				x.Spans[last].End = end
			} else {
				x.Spans = append(x.Spans, spirv.Span{Start: start, End: end})
			}
		}
		excerpts[i] = x
	}
	return excerpts
}

// declares reports whether an OpCapability or OpExtension is among needs.
func declares(in spirv.Inst, needs spirv.Needs) bool {
	if in.Op() == spirv.OpCapability {
		return slices.Contains(needs.Capabilities, spirv.Capability(in[1]))
	}
	name, _ := in.Text(1)
	return slices.Contains(needs.Extensions, name)
}
