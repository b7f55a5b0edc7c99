package structs

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	"github.com/shaderbuild/shaderbuild/spirv"
)

// layout is a struct of a shader, with what compilers add to it taken away. Equal ones are one value.
type layout struct {
	name    string
	members []member // by offset
	digest  [32]byte
	end     uint32   // where its last byte ends; an array without a size counts as empty
	widest  uint32   // the bytes of its widest scalar
	strides []uint32 // of all arrays of it, ascending
}

// member is a field of a layout.
type member struct {
	name    string
	offset  uint32
	levels  []level     // its arrays, outermost first
	inner   *layout     // nil unless the element is a struct
	shape   spirv.Shape // as it is stored: a matrix is Columns vectors of Rows numbers
	stride  uint32      // of a matrix
	comment string
}

type level struct{ length, stride uint32 }

func (m *member) unsized() bool { return len(m.levels) > 0 && m.levels[0].length == 0 }

// extent gives the bytes from the start of the member to the end of its last scalar.
func (m *member) extent() uint32 {
	if m.unsized() {
		return 0
	}
	size := m.shape.Rows * m.shape.Bytes
	if m.inner != nil {
		size = m.inner.end
	} else {
		size += (m.shape.Columns - 1) * m.stride
	}
	for _, l := range m.levels {
		size += (l.length - 1) * l.stride
	}
	return size
}

// roomy gives the size that the struct has where nothing follows it closely. It is as long as
// the elements of arrays of it, so that one type serves alone and in arrays.
func (l *layout) roomy() uint32 {
	if len(l.strides) > 0 {
		return l.strides[0]
	}
	last := &l.members[len(l.members)-1]
	size := last.extent()
	switch {
	case len(last.levels) > 0:
		size = last.levels[0].length * last.levels[0].stride
	case last.inner != nil:
		size = last.inner.roomy()
	case last.shape.Columns > 1:
		size = last.shape.Columns * last.stride
	}
	return roundUp(max(l.end, last.offset+size), l.widest)
}

func (m *member) widest() uint32 {
	if m.inner != nil {
		return m.inner.widest
	}
	return m.shape.Bytes
}

// root is a block that a shader reads.
type root struct {
	*layout
	variable string
	size     uint32 // for push constants, what the pipeline's range asks for; else 0
}

// user is an entry point, with all that its variants read.
type user struct {
	name      string
	roots     []root
	constants [][]spirv.SpecConstant
}

type gathered struct {
	layouts map[[32]byte]*layout
	users   []*user // by name
}

func gather(sources []Source) *gathered {
	g := &gathered{layouts: map[[32]byte]*layout{}}
	known := map[*spirv.Reflection][]root{}
	for _, s := range slices.SortedFunc(slices.Values(sources), func(a, b Source) int { return strings.Compare(a.Name, b.Name) }) {
		if len(g.users) == 0 || g.users[len(g.users)-1].name != s.Name {
			g.users = append(g.users, &user{name: s.Name})
		}
		roots, ok := known[s.Reflection]
		if !ok {
			roots = g.roots(&s.Reflection.Layout)
			known[s.Reflection] = roots
		}
		u := g.users[len(g.users)-1]
		u.roots = append(u.roots, roots...)
		if len(s.Reflection.SpecConstants) > 0 {
			u.constants = append(u.constants, namedConstants(&s.Reflection.Layout))
		}
	}
	return g
}

func (g *gathered) roots(l *spirv.Layout) (roots []root) {
	add := func(b *spirv.Block, variable string, stride, size uint32) {
		if found := g.layout(cmp.Or(sourceName(b.TypeName), plain(variable)), b.Members); found != nil {
			found.noteStride(stride)
			roots = append(roots, root{found, plain(variable), size})
		}
	}
	for i := range l.Bindings {
		for _, view := range l.Bindings[i].Views() {
			if !isCounter(view.TypeName) {
				add(&view.Block, view.Name, 0, 0)
			}
		}
	}
	if l.PushConstants != nil {
		add(&l.PushConstants.Block, cmp.Or(l.PushConstants.Name, "PushConstants"), 0, l.PushConstants.HostSize())
	}
	if l.ShaderRecord != nil {
		add(l.ShaderRecord, "ShaderRecord", 0, 0)
	}
	for i := range l.Pointees {
		if p := &l.Pointees[i]; !spirv.IsWrapper(p.TypeName) {
			add(&p.Block, "", p.Stride, 0)
		}
	}
	return roots
}

// layout gives the one value for a struct, or nil if it has no bytes.
func (g *gathered) layout(name string, members []spirv.Member) *layout {
	l := &layout{name: cmp.Or(name, "Unnamed"), widest: 1}
	for i := range members {
		if m, ok := g.member(members[i].Unwrapped()); ok {
			l.members = append(l.members, m)
		}
	}
	if l.members == nil {
		return nil
	}
	slices.SortStableFunc(l.members, func(a, b member) int { return cmp.Compare(a.offset, b.offset) })
	key := []byte(l.name)
	for i := range l.members {
		m := &l.members[i]
		key = fmt.Appendf(key, "\n%q %d %v %d %q", m.name, m.offset, m.levels, m.stride, m.comment)
		if m.inner != nil {
			key = append(key, m.inner.digest[:]...)
		}
		l.end = max(l.end, m.offset+m.extent())
		if !m.unsized() {
			l.widest = max(l.widest, m.widest())
		}
	}
	l.digest = sha256.Sum256(key)
	if g.layouts[l.digest] == nil {
		g.layouts[l.digest] = l
	}
	return g.layouts[l.digest]
}

func (g *gathered) member(from spirv.Member) (_ member, ok bool) {
	m := member{name: from.Name, offset: from.Offset, shape: from.Stored(), stride: from.MatrixStride}
	for i, length := range from.Array {
		m.levels = append(m.levels, level{length, from.Stride(i)})
	}
	if from.IsStruct() {
		m.inner = g.layout(sourceName(from.Type), from.Members)
		if m.inner == nil {
			return m, false
		}
		if len(m.levels) > 0 {
			m.inner.noteStride(m.levels[len(m.levels)-1].stride)
		}
		m.name = cmp.Or(m.name, inheritedName(m))
		return m, true
	}
	m.comment = from.Type + spirv.ArraySuffix(from.Array)
	if from.RowMajor {
		m.comment += ", RowMajor in SPIR-V"
	}
	if from.PointsTo != "" {
		m.comment = "address of " + cmp.Or(sourceName(from.PointsTo), "a struct") + spirv.ArraySuffix(from.Array)
	}
	return m, true
}

func (l *layout) noteStride(stride uint32) {
	if at, known := slices.BinarySearch(l.strides, stride); !known && stride >= l.end && stride > 0 {
		l.strides = slices.Insert(l.strides, at, stride)
	}
}

// namedConstants gives each specialization constant a name.
func namedConstants(l *spirv.Layout) []spirv.SpecConstant {
	list := slices.Clone(l.SpecConstants)
	for i := range list {
		c := &list[i]
		for axis, id := range l.WorkgroupIDs {
			if c.Name == "" && id != nil && *id == c.ID {
				c.Name = "local_size_" + "xyz"[axis:axis+1]
			}
		}
		c.Name = cmp.Or(c.Name, fmt.Sprint("constant_", c.ID))
	}
	return list
}
