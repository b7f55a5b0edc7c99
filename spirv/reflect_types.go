package spirv

import "fmt"

// Structs that hold each other can describe more members than fit in memory.
const (
	maxMembers = 1 << 20
	maxDepth   = 255 // the specification's own limit
)

// Member is a field of a buffer, or of a struct inside one.
type Member struct {
	Name         string   `json:"name,omitempty"`
	Type         string   `json:"type"`   // of the element, for an array
	Offset       uint32   `json:"offset"` // from the start of the enclosing struct
	Size         uint32   `json:"size"`
	Array        []uint32 `json:"array,omitempty"`        // outermost first; 0 has no size
	ArrayStride  uint32   `json:"array_stride,omitempty"` // for a pointer, of what it points to
	MatrixStride uint32   `json:"matrix_stride,omitempty"`
	RowMajor     bool     `json:"row_major,omitempty"` // in SPIR-V's terms, the opposite of HLSL's
	Members      []Member `json:"members,omitempty"`
}

func (r *Reflector) block(id ID) Block {
	members, size := r.members(id, 0)
	return Block{r.name(whole(id)), size, members}
}

// spend reports whether one more item may be listed.
func (r *Reflector) spend(id ID, depth int) bool {
	if r.budget--; r.budget < 0 || depth > maxDepth {
		r.fail(id, "the type has more than %d members or %d levels", maxMembers, maxDepth)
	}
	return r.err == nil
}

func (r *Reflector) members(id ID, depth int) (list []Member, size uint32) {
	t := r.m.Def(id)
	if t.Op() != OpTypeStruct {
		return nil, 0
	}
	for i, memberType := range t[2:] {
		if !r.spend(id, depth) {
			break
		}
		at := target{id, uint32(i)}
		element, lengths := r.arrayElement(memberType)
		member := Member{Name: r.name(at), Type: r.typeName(element), Array: lengths}
		member.Offset, _ = r.decoration(at, DecorationOffset)
		switch e := r.m.Def(element); e.Op() {
		case OpTypeStruct:
			member.Members, member.Size = r.members(element, depth+1)
		case OpTypeMatrix:
			member.MatrixStride, _ = r.decoration(at, DecorationMatrixStride)
			_, member.RowMajor = r.decoration(at, DecorationRowMajor)
			member.Size = member.MatrixStride * e[3]
			if member.RowMajor {
				member.Size = member.MatrixStride * r.m.Def(e[2]).Word(3)
			}
		case OpTypeVector:
			member.Size = r.scalarSize(e[2]) * e[3]
		default:
			member.Size = r.scalarSize(element)
		}
		if member.ArrayStride, _ = r.decoration(whole(memberType), DecorationArrayStride); lengths != nil {
			member.Size = member.ArrayStride * lengths[0]
		}
		size = max(size, member.Offset+member.Size)
		list = append(list, member)
	}
	return list, size
}

// arrayElement looks through any number of array types.
func (r *Reflector) arrayElement(id ID) (element ID, lengths []uint32) {
	for t := r.m.Def(id); (t.Op() == OpTypeArray || t.Op() == OpTypeRuntimeArray) && r.spend(id, len(lengths)); t = r.m.Def(id) {
		id = t[2]
		lengths = append(lengths, uint32(r.value(t.Word(3))))
	}
	return id, lengths
}

func (r *Reflector) scalarSize(id ID) uint32 {
	switch t := r.m.Def(id); t.Op() {
	case OpTypeInt, OpTypeFloat:
		return t[2] / 8
	case OpTypePointer, OpTypeUntypedPointerKHR:
		return 8
	}
	return 4 // VkBool32
}

func (r *Reflector) scalarName(id ID) string {
	switch t := r.m.Def(id); {
	case t.Op() == OpTypeBool:
		return "bool"
	case t.Op() == OpTypeFloat:
		return fmt.Sprint("f", t[2])
	case t.Op() == OpTypeInt && t[3] != 0:
		return fmt.Sprint("i", t[2])
	case t.Op() == OpTypeInt:
		return fmt.Sprint("u", t[2])
	case t.Op() == OpTypePointer, t.Op() == OpTypeUntypedPointerKHR:
		return "pointer"
	}
	return "opaque"
}

// typeName spells a type the same way for every source language: "f32",
// "vec3<f32>", "mat4x3<f32>" (columns first), or a struct's own name.
func (r *Reflector) typeName(id ID) string {
	switch t := r.m.Def(id); t.Op() {
	case OpTypeVector:
		return fmt.Sprintf("vec%d<%s>", t[3], r.scalarName(t[2]))
	case OpTypeMatrix:
		column := r.m.Def(t[2])
		return fmt.Sprintf("mat%dx%d<%s>", t[3], column.Word(3), r.scalarName(column.Word(2)))
	case OpTypeStruct:
		if name := r.name(whole(id)); name != "" {
			return name
		}
		return "struct"
	}
	return r.scalarName(id)
}

// formats gives, by scalar type, the VkFormat of one component and the step to one more.
var formats = map[string][2]uint32{
	"u16": {74, 7}, "i16": {75, 7}, "f16": {76, 7},
	"u32": {98, 3}, "i32": {99, 3}, "f32": {100, 3},
	"u64": {110, 3}, "i64": {111, 3}, "f64": {112, 3},
}

func (r *Reflector) vertexInputs(name string, id ID, location *uint32, list *[]VertexInput, depth int) {
	t := r.m.Def(id)
	scalar, components := id, uint32(1)
	switch t.Op() {
	case OpTypeArray, OpTypeMatrix:
		count := uint64(t[3])
		if t.Op() == OpTypeArray {
			count = r.value(t[3])
		}
		for i := uint64(0); i < count && r.spend(id, depth); i++ {
			r.vertexInputs(name, t[2], location, list, depth+1)
		}
		return
	case OpTypeStruct:
		for i := 2; i < len(t) && r.spend(id, depth); i++ {
			r.vertexInputs(name, t[i], location, list, depth+1)
		}
		return
	case OpTypeVector:
		scalar, components = t[2], t[3]
	}
	format := formats[r.scalarName(scalar)]
	*list = append(*list, VertexInput{*location, name, r.typeName(id), format[0] + format[1]*(components-1)})
	*location += 1 + r.scalarSize(scalar)*components/17 // a location holds 16 bytes
}
