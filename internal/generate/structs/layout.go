package structs

import (
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/round"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// layout is a struct of a shader, with what compilers add to it taken away. Equal ones are one value.
type layout struct {
	name    string
	members []member // by offset
	digest  [32]byte
	end     uint32   // where its last byte ends; an array without a size counts as empty
	widest  uint32   // the bytes of its widest scalar
	sizedBy []string // the specialization constants in the lengths of its arrays, each with its default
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
	// rowMajor is in the terms of the source, which for HLSL are the opposite of SPIR-V's.
	rowMajor bool
	sizedBy  []string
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

// paddedSize gives the size that the struct has where nothing follows it closely. It is
// padded to its array stride, so that one type works alone and in arrays.
func (s strides) paddedSize(l *layout) uint32 {
	if len(s[l]) > 0 {
		return s[l][0]
	}
	last := &l.members[len(l.members)-1]
	size := last.extent()
	switch {
	case len(last.levels) > 0:
		size = last.levels[0].length * last.levels[0].stride
	case last.inner != nil:
		size = s.paddedSize(last.inner)
	case last.shape.Columns > 1:
		size = last.shape.Columns * last.stride
	}
	return round.Up(max(l.end, last.offset+size), l.widest)
}

// sameMembers reports whether one host struct can be both.
func sameMembers(a, b *layout) bool {
	return a == b || slices.EqualFunc(a.members, b.members, func(x, y member) bool {
		return x.name == y.name && x.offset == y.offset && x.shape == y.shape && x.stride == y.stride &&
			x.rowMajor == y.rowMajor && slices.Equal(x.levels, y.levels) &&
			(x.inner == nil || sameMembers(x.inner, y.inner))
	})
}

func (l *layout) hasRowMajor() bool {
	return slices.ContainsFunc(l.members, func(m member) bool {
		return m.rowMajor || m.inner != nil && m.inner.hasRowMajor()
	})
}

func (m *member) widest() uint32 {
	if m.inner != nil {
		return m.inner.widest
	}
	return m.shape.Bytes
}

// strides has, for each struct, the strides of the arrays of it that one shader declares, ascending.
// No shader's types depend on those of another.
type strides map[*layout][]uint32

func (s strides) note(l *layout, stride uint32) {
	if at, known := slices.BinarySearch(s[l], stride); !known && stride >= l.end && stride > 0 {
		s[l] = slices.Insert(s[l], at, stride)
	}
}

// noteInside notes the arrays in a struct. It passes over the structs in seen.
func (s strides) noteInside(l *layout, seen map[*layout]bool) {
	if seen[l] {
		return
	}
	seen[l] = true
	for i := range l.members {
		if m := &l.members[i]; m.inner != nil {
			if len(m.levels) > 0 {
				s.note(m.inner, m.levels[len(m.levels)-1].stride)
			}
			s.noteInside(m.inner, seen)
		}
	}
}
