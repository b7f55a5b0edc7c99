package dxil

import (
	"fmt"
	"strings"

	"github.com/shaderbuild/shaderbuild/internal/base/round"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// structAnnotations gives, for each struct, a node with its size in a constant buffer and then a node for each member.
func (m *module) structAnnotations() map[*llvmType]metadata {
	const structsTag = 0
	annotations := map[*llvmType]metadata{}
	for _, index := range m.named["dx.typeAnnotations"] {
		list := at(m.metadata, index)
		if m.operand(list, 0).value != structsTag {
			continue
		}
		for i := 1; i+1 < len(list.operands); i += 2 {
			annotations[m.operand(list, i).t] = m.operand(list, i+1)
		}
		break
	}
	return annotations
}

// walker lays types out.
type walker struct {
	*module
	annotations map[*llvmType]metadata
	stepsLeft   int
	inRegisters packing
}

func (w *walker) step() bool {
	w.stepsLeft--
	return w.stepsLeft >= 0
}

// The tags of a member's annotation.
const (
	matrixTag    = 2
	offsetTag    = 3
	nameTag      = 6
	componentTag = 7
	resourceTag  = 10
)

func (w *walker) block(node metadata, r *Resource) spirv.Block {
	const strideTag = 1
	t := w.operand(node, 1).t
	for t != nil && (t.kind == pointerKind || t.kind == arrayKind) && w.step() {
		t = t.parts[0]
	}
	w.inRegisters = r.Kind != StructuredBuffer
	switch {
	case t == nil || t.kind != structKind || len(t.parts) == 0:
	case r.Kind == StructuredBuffer:
		element, _ := w.member(t, 0)
		stride, _ := w.tagged(w.operand(node, len(node.operands)-1), strideTag)
		wrapInArray(&element, 0, uint32(stride.value))
		element.Name = ""
		element.Size = 0
		return spirv.Block{Members: []spirv.Member{element}}
	case r.Kind == "constant_buffer" || r.Kind == "texture_buffer":
		members, size, _ := w.members(t)
		if len(members) == 1 && members[0].Name == r.Name && members[0].IsStruct() && members[0].Array == nil {
			return spirv.Block{TypeName: members[0].Type, Size: size, Members: members[0].Members} // ConstantBuffer<T>
		}
		return spirv.Block{TypeName: r.Name, Size: size, Members: members}
	}
	return spirv.Block{}
}

// members lays out a struct. It also gives where the last member ends, and the bytes of the widest scalar.
func (w *walker) members(t *llvmType) (list []spirv.Member, end, widest uint32) {
	widest = 1
	for i := 0; i < len(t.parts) && w.step(); i++ {
		annotation := w.operand(w.annotations[t], 1+i)
		if _, isResource := w.tagged(annotation, resourceTag); isResource {
			continue
		}
		m, align := w.member(t, i)
		m.Offset = round.Up(end, align)
		if w.inRegisters {
			offset, _ := w.tagged(annotation, offsetTag)
			m.Offset = uint32(offset.value)
		}
		if i == 0 && m.Name == m.Type {
			m.Name = "" // a base class, as in SPIR-V
		}
		list = append(list, m)
		end = max(end, m.Offset+m.Size)
		widest = max(widest, align)
	}
	return list, end, widest
}

// member gives all but the offset of a member of t, and the bytes of its widest scalar.
func (w *walker) member(t *llvmType, i int) (m spirv.Member, widest uint32) {
	annotation := w.operand(w.annotations[t], 1+i)
	name, _ := w.tagged(annotation, nameTag)
	m.Name = name.text
	var lengths []uint32
	element := t.parts[i]
	for ; element.kind == arrayKind && w.step(); element = element.parts[0] {
		lengths = append(lengths, element.size)
	}
	matrix, isMatrix := w.tagged(annotation, matrixTag)
	if element.kind == structKind && !isMatrix {
		m.Type = strings.TrimPrefix(strings.TrimPrefix(element.name, "hostlayout."), "struct.")
		m.Members, m.Size, widest = w.members(element)
		if !w.inRegisters {
			m.Size = round.Up(m.Size, widest)
		}
	} else {
		component, _ := w.tagged(annotation, componentTag)
		m.Shape = w.vector(element, component.value)
		m.Size = m.Shape.Rows * m.Shape.Bytes
		widest = m.Shape.Bytes
		if isMatrix && element.kind != structKind && len(lengths) > 0 {
			lengths = lengths[:len(lengths)-1] // the compiler has made the matrix an array of vectors
		}
		if isMatrix {
			w.makeMatrix(&m, matrix)
		}
		m.Type = m.Shape.String()
	}
	for level := len(lengths) - 1; level >= 0; level-- {
		wrapInArray(&m, lengths[level], w.inRegisters.stride(m.Size))
	}
	return m, widest
}

// vector gives the shape of a scalar or a vector, or that of the vectors in a matrix.
func (w *walker) vector(t *llvmType, component uint64) spirv.Shape {
	shape := spirv.Shape{Rows: 1, Columns: 1}
	for ; len(t.parts) > 0 && w.step(); t = t.parts[0] {
		if t.kind == vectorKind {
			shape.Rows = t.size
		}
	}
	const i16, i32, i64, f16, unormF64 = 2, 4, 6, 8, 16 // values of DXIL::ComponentType
	letter := "u"
	if component == i16 || component == i32 || component == i64 {
		letter = "i"
	} else if component >= f16 && component <= unormF64 {
		letter = "f"
	}
	shape.Bytes = max(1, t.size)
	shape.Scalar = spirv.Scalar(fmt.Sprint(letter, 8*shape.Bytes))
	return shape
}

// makeMatrix takes a node with the rows, the columns and the order. HLSL's rows are SPIR-V's columns.
func (w *walker) makeMatrix(m *spirv.Member, node metadata) {
	const columnMajor = 2
	m.Shape.Columns = uint32(w.operand(node, 0).value)
	m.Shape.Rows = uint32(w.operand(node, 1).value)
	m.RowMajor = w.operand(node, 2).value == columnMajor
	stored := m.Stored()
	m.Size = stored.Rows * stored.Bytes
	if stored.Rows > 1 && stored.Columns > 1 {
		m.MatrixStride = w.inRegisters.stride(m.Size)
		m.Size += (stored.Columns - 1) * m.MatrixStride
		return
	}
	// SPIR-V has no matrix of one row or one column. It is stored as a vector, or as an array of scalars.
	m.RowMajor = false
	m.Shape.Rows = stored.Rows
	m.Shape.Columns = 1
	if stored.Columns > 1 {
		wrapInArray(m, stored.Columns, w.inRegisters.stride(m.Size))
	}
}

// wrapInArray makes m an array of what it was. Its size ends with the last element.
func wrapInArray(m *spirv.Member, length, stride uint32) {
	if m.Array != nil {
		m.InnerStrides = append([]uint32{m.ArrayStride}, m.InnerStrides...)
	}
	m.Array = append([]uint32{length}, m.Array...)
	m.ArrayStride = stride
	m.Size += (max(length, 1) - 1) * stride
}
