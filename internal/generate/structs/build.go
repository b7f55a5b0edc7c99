package structs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/diag"
	"github.com/shaderbuild/shaderbuild/internal/base/round"
	"github.com/shaderbuild/shaderbuild/manifest"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// space is where a type must fit. Shaders can put a member right after the last
// scalar of another, and at less than the alignment that the host would give it.
type space struct{ bytes, align uint32 }

var unlimited = space{math.MaxUint32, 8}

type placed struct {
	*layout
	space
}

type builder struct {
	*gathered
	own      ownTypes
	embed    *manifest.Embed
	user     string
	strides  strides                 // of the shader at hand
	built    map[placed]*hostType    // for the shader at hand
	made     map[*layout][]*record   // likewise
	types    map[*shader][]*hostType // that each shader's blocks have
	records  map[string]*record      // by id
	aliases  map[string]*alias
	problems diag.List
}

func newBuilder(g *gathered, own ownTypes, e *manifest.Embed) *builder {
	return &builder{
		gathered: g,
		own:      own,
		embed:    e,
		types:    map[*shader][]*hostType{},
		records:  map[string]*record{},
		aliases:  map[string]*alias{},
	}
}

func (b *builder) buildAll() {
	for _, u := range b.users {
		b.user = u.name
		for _, s := range u.shaders {
			if _, isBuilt := b.types[s]; !isBuilt {
				b.buildShader(s)
			}
			for _, t := range b.types[s] {
				b.use(t)
			}
		}
		for _, list := range unionOfConstants(u.constants) {
			b.constants(list)
		}
	}
}

func (b *builder) buildShader(s *shader) {
	b.strides = s.strides
	b.built = map[placed]*hostType{}
	b.made = map[*layout][]*record{}
	var types []*hostType
	for _, r := range s.roots {
		types = append(types, b.block(r)...)
	}
	b.types[s] = types
	for l, records := range b.made {
		longest := slices.MaxFunc(records, func(x, y *record) int { return cmp.Compare(x.size, y.size) })
		for _, r := range records {
			r.isUsual = r.isUsual || r.size == longest.size || slices.Contains(s.strides[l], r.size)
		}
	}
}

// block builds what is fixed of a block, and the element of its last array if that has no size.
func (b *builder) block(r root) (types []*hostType) {
	last := &r.members[len(r.members)-1]
	switch {
	case r.size > 0:
		return []*hostType{b.record(r.layout, r.members, r.size, 8)}
	case !last.unsized():
		types = append(types, b.structIn(r.layout, unlimited))
		if last.sizedBy == nil { // if it is not, the host may give the array any length
			return types
		}
	case len(r.members) > 1:
		types = append(types, b.record(r.layout, r.members[:len(r.members)-1], last.offset, 8))
	}
	stride := last.levels[0].stride
	element := b.pad(b.member(last, 1, space{stride, lowestBit(stride)}), stride)
	a := &alias{
		base:   r.name + "_" + plain(last.name),
		layout: r.digest,
		t:      element,
		isTail: true,
		offset: last.offset,
		about:  fmt.Sprintf("An element of %s in %s.", plain(last.name), r.name),
	}
	if isElements(last) {
		a.base = cmp.Or(r.variable, r.name) + "_element"
		a.isTail = false
		a.about = fmt.Sprintf("An element of %s.", cmp.Or(r.variable, r.name))
	}
	isPlain := last.shape.Columns <= 1 && (element.record == nil || element.record.role == shaderStruct)
	if a.isTail || !isPlain { // the source names a plain type
		b.aliases[fmt.Sprint(a.base, a.offset, element.id)] = a
	}
	return append(types, element)
}

// use notes that the entry point at hand reads a type.
func (b *builder) use(t *hostType) {
	if r := t.innermost().record; r != nil && (r.users == nil || r.users[len(r.users)-1] != b.user) {
		r.users = append(r.users, b.user)
		for _, f := range r.fields {
			b.use(f.t)
		}
	}
}

// member builds a member from one of its array levels inward.
func (b *builder) member(m *member, from int, in space) *hostType {
	if from < len(m.levels) {
		l := m.levels[from]
		return b.array(l, in, func(element space) *hostType { return b.member(m, from+1, element) })
	}
	if m.inner != nil {
		return b.structIn(m.inner, in)
	}
	shape := m.shape
	if shape.Columns == 1 {
		return b.numbers(shape, in.align, false)
	}
	if m.stride%shape.Bytes == 0 && m.stride >= shape.Rows*shape.Bytes && shape.Columns*m.stride <= in.bytes {
		shape.Rows = m.stride / shape.Bytes // each column is as long as the stride
		return b.numbers(shape, in.align, m.rowMajor)
	}
	shape.Columns = 1
	return b.array(level{m.shape.Columns, m.stride}, in, func(column space) *hostType {
		return b.numbers(shape, column.align, false)
	})
}

// numbers builds a scalar, or a vector or matrix without gaps.
func (b *builder) numbers(shape spirv.Shape, align uint32, rowMajor bool) *hostType {
	t := &hostType{size: shape.Bytes, align: min(shape.Bytes, align), natural: shape.Bytes, scalar: shape.Scalar}
	if inner := shape; shape.Columns > 1 {
		inner.Columns = 1
		t = arrayOf(b.numbers(inner, align, false), shape.Columns)
	} else if shape.Rows > 1 {
		inner.Rows = 1
		t = arrayOf(b.numbers(inner, align, false), shape.Rows)
	}
	t.label = plain(shape.String())
	t.id = fmt.Sprint(t.label, "/", t.align)
	if rowMajor && (b.own[shapeKey(shape, false)] != nil || b.own[shapeKey(shape, true)] != nil) {
		t.id += "/rows"
		t.label += "_rows"
	}
	if own := b.own[shapeKey(shape, rowMajor)]; own != nil && t.align == t.natural {
		t.scalar = ""
		t.element = nil
		t.own = own
	}
	return t
}

func arrayOf(element *hostType, length uint32) *hostType {
	return &hostType{
		size:    length * element.size,
		align:   element.align,
		natural: element.natural,
		element: element,
		length:  length,
		label:   fmt.Sprintf("%sx%d", element.label, length),
		id:      fmt.Sprintf("%s[%d]", element.id, length),
	}
}

// array builds an array. The element is made to fit the space that the last one has.
func (b *builder) array(l level, in space, build func(space) *hostType) *hostType {
	head := (l.length - 1) * l.stride
	element := build(space{min(l.stride, in.bytes-min(head, in.bytes)), min(in.align, lowestBit(l.stride))})
	if element.size == l.stride || l.length == 1 {
		return arrayOf(element, l.length)
	}
	fields := []field{
		{name: "head", t: arrayOf(b.pad(element, l.stride), l.length-1)},
		{name: "last", offset: head, t: element},
	}
	base := fmt.Sprintf("Array%d_Stride%d_%s", l.length, l.stride, element.label)
	return b.intern(&record{role: strided, base: base, fields: fields, size: head + element.size}, element.align)
}

func (b *builder) pad(element *hostType, stride uint32) *hostType {
	if element.size == stride {
		return element
	}
	base := fmt.Sprintf("Stride%d_%s", stride, element.label)
	fields := []field{{name: "value", t: element}}
	return b.intern(&record{role: padded, base: base, fields: fields, size: stride}, element.align)
}

// structIn builds a struct, with as much padding at its end as is usual and fits.
func (b *builder) structIn(l *layout, in space) *hostType {
	key := placed{l, in}
	if t := b.built[key]; t != nil {
		return t
	}
	size := b.strides.paddedSize(l)
	if slices.Contains(b.strides[l], in.bytes) {
		size = in.bytes
	}
	for align := min(l.widest, in.align); size > in.bytes && align > 0; align /= 2 {
		size = round.Up(l.end, align)
	}
	t := b.record(l, l.members, size, in.align)
	b.built[key] = t
	return t
}

// record builds members into a struct of a given size.
func (b *builder) record(l *layout, members []member, size, align uint32) *hostType {
	align = min(align, l.widest, lowestBit(size))
	if own := b.own[l.name]; own != nil {
		return b.ownStruct(own, l, size, align)
	}
	for i := range members {
		if m := &members[i]; lowestBit(m.offset) < m.widest() {
			align = min(align, lowestBit(m.offset))
		}
	}
	r := &record{base: l.name, layout: l.digest, size: size}
	isSizedBySpec := func(m member) bool { return m.sizedBy != nil || m.inner != nil && m.inner.sizedBy != nil }
	if slices.ContainsFunc(members, isSizedBySpec) {
		r.base += "_" + plain(strings.Join(l.sizedBy, " "))
		r.note = fmt.Sprintf("%s, while it is specialized with %s.", l.name, strings.Join(l.sizedBy, " and "))
	}
	for i := range members {
		m := &members[i]
		end := size
		if i+1 < len(members) {
			end = members[i+1].offset
		}
		if m.unsized() || m.offset+m.extent() > end {
			b.refuse(l, m)
			continue
		}
		r.fields = append(r.fields, field{
			name:    cmp.Or(m.name, fmt.Sprint("member", i)),
			offset:  m.offset,
			t:       b.member(m, 0, space{end - m.offset, align}),
			comment: m.comment,
		})
	}
	t := b.intern(r, align)
	b.made[l] = append(b.made[l], t.record)
	return t
}

func (b *builder) refuse(l *layout, m *member) {
	const overlaps = "%s in %s of %s overlaps what follows it, so no struct can match"
	problem := diag.Errorf(b.embed.Key.Child("structs").Place(), overlaps, m.name, l.name, b.user).
		WithHint("move the members apart in the shader, or leave its module out with modules")
	b.problems = append(b.problems, problem)
}

func (b *builder) ownStruct(own *mapping, l *layout, size, align uint32) *hostType {
	const remove = "remove this line, so that each gets a type of its own"
	switch {
	case l.hasRowMajor() && !own.isRowMajor:
		const message = "%s has a row-major matrix, which %s would get transposed if it stores columns"
		b.problems = append(b.problems, diag.Errorf(own.key.Place(), message, l.name, own.host).
			WithHint("if it stores rows, write the key as %q", rowMajor+l.name))
	case !l.hasRowMajor() && own.isRowMajor:
		const message = "%s has no row-major matrix, so %s would get its matrices transposed"
		b.problems = append(b.problems, diag.Errorf(own.key.Place(), message, l.name, own.host).
			WithHint("if it stores columns, write the key as %q", l.name))
	case own.layout == nil:
	case own.size != size:
		b.problems = append(b.problems,
			diag.Errorf(own.key.Place(), "%s takes %d bytes in one place and %d in another, and %s cannot be both",
				l.name, min(own.size, size), max(own.size, size), own.host).WithHint(remove))
	case !sameMembers(own.layout, l):
		const differs = "%s has other offsets, types or orders of matrices in one place than in another, " +
			"and %s cannot have both"
		b.problems = append(b.problems, diag.Errorf(own.key.Place(), differs, l.name, own.host).WithHint(remove))
	}
	own.size = size
	own.layout = l
	return &hostType{
		size:    size,
		align:   align,
		natural: align,
		label:   l.name,
		id:      fmt.Sprint(l.name, "/", size),
		own:     own,
	}
}

func (b *builder) constants(list []spirv.SpecConstant) {
	r := &record{role: constants, base: plain(b.user) + "_Constants"}
	align := uint32(1)
	for _, c := range list {
		offset := round.Up(r.size, c.Size)
		t := &hostType{size: c.Size, align: c.Size, natural: c.Size, scalar: c.Type, id: fmt.Sprint(c)}
		r.fields = append(r.fields,
			field{name: c.Name, offset: offset, t: t, comment: fmt.Sprintf("%s, id %d", c.Type, c.ID), constant: c})
		r.size = offset + c.Size
		align = max(align, c.Size)
	}
	r.size = round.Up(r.size, align)
	b.intern(r, align)
}

// intern gives the type of a record, of which equal ones are declared once.
func (b *builder) intern(r *record, align uint32) *hostType {
	key := fmt.Appendf(nil, "%d %s %x %d", r.role, r.base, r.layout, r.size)
	natural := uint32(1)
	for _, f := range r.fields {
		key = fmt.Appendf(key, "\n%q %d %s", f.name, f.offset, f.t.id)
		natural = max(natural, f.t.natural)
	}
	if natural > align {
		r.pack = align
	}
	digest := sha256.Sum256(key)
	r.id = fmt.Sprintf("%x", digest)
	if r.role != shaderStruct {
		r.layout = digest
	}
	if b.records[r.id] == nil {
		b.records[r.id] = r
	}
	align = min(align, natural)
	return &hostType{size: r.size, align: align, natural: align, label: r.base, id: r.id, record: b.records[r.id]}
}

// lowestBit gives the greatest alignment that an offset has.
func lowestBit(n uint32) uint32 { return cmp.Or(n&-n, 8) }
