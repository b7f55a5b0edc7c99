package spirv

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
)

// Structs that hold each other can describe more members than fit in memory.
const (
	maxMembers = 1 << 20
	maxDepth   = 255 // the specification's own limit
)

func (r *Reflector) block(id ID) Block {
	members, size := r.members(id, 0)
	return Block{r.name(whole(id)), size, members}
}

// countItem counts one more listed item, and reports whether it is within the limits.
func (r *Reflector) countItem(id ID, depth int) bool {
	r.itemsLeft--
	if r.itemsLeft < 0 || depth > maxDepth {
		r.fail(id, "the type has more than %d members or %d levels", maxMembers, maxDepth)
	}
	return r.err == nil
}

func (r *Reflector) members(id ID, depth int) (list []Member, size uint32) {
	t := r.m.Def(id)
	if t.Op() != OpTypeStruct {
		return nil, 0
	}
	for i := 2; i < len(t) && r.countItem(id, depth); i++ {
		member := r.member(target{id, uint32(i - 2)}, t[i], depth)
		size = max(size, member.Offset+member.Size)
		list = append(list, member)
	}
	return list, size
}

func (r *Reflector) member(at target, memberType ID, depth int) Member {
	element, lengths := r.arrayElement(memberType)
	member := Member{Name: r.name(at), Type: r.typeName(element), Array: lengths}
	member.Offset = r.distance(at, DecorationOffset, DecorationOffsetIdEXT)
	if r.m.Def(element).Op() == OpTypeStruct {
		member.Members, member.Size = r.members(element, depth+1)
	} else {
		member.Shape = r.shape(element)
		member.Size = member.Shape.Bytes * member.Shape.Rows
	}
	if shape := member.Shape; shape.Columns > 1 {
		member.MatrixStride, _ = r.decoration(at, DecorationMatrixStride)
		member.RowMajor = r.has(at, DecorationRowMajor)
		member.Size = member.MatrixStride * shape.Columns
		if member.RowMajor {
			member.Size = member.MatrixStride * shape.Rows
		}
	}
	if pointer := r.m.Def(element); pointer.Op() == OpTypePointer {
		pointee, lengths := r.arrayElement(pointer[3])
		member.PointsTo = r.typeName(pointee) + ArraySuffix(lengths)
		r.follow(element)
	}
	member.ArrayStride = r.stride(memberType)
	if lengths != nil {
		member.Size = member.ArrayStride * lengths[0]
		member.SizedBy = r.specIDs(nil, r.m.Def(memberType).Word(3))
		for range lengths[1:] {
			memberType = r.m.Def(memberType)[2]
			member.SizedBy = r.specIDs(member.SizedBy, r.m.Def(memberType).Word(3))
			member.InnerStrides = append(member.InnerStrides, r.stride(memberType))
		}
	}
	return member
}

// specIDs adds to list the ids of the specialization constants that a constant is computed from.
func (r *Reflector) specIDs(list []uint32, constant ID) []uint32 {
	if op := r.m.Def(constant).Op(); op != OpSpecConstant && op != OpSpecConstantOp {
		return list
	}
	seen := distinct.Set[ID]{}
	for queue := []ID{constant}; len(queue) > 0; queue = queue[1:] {
		id := queue[0]
		in := r.m.Def(id)
		if !in.Op().IsConstant() || !seen.Add(id) {
			continue
		}
		if specID, ok := r.decoration(whole(id), DecorationSpecId); ok && !slices.Contains(list, specID) {
			list = append(list, specID)
		}
		for i := 3; i < len(in); i++ {
			if r.m.isID[r.m.Offset(id)+i] {
				queue = append(queue, in[i])
			}
		}
	}
	return list
}

func (r *Reflector) stride(id ID) uint32 {
	return r.distance(whole(id), DecorationArrayStride, DecorationArrayStrideIdEXT)
}

// distance reads a number of bytes that either a literal or a constant gives.
func (r *Reflector) distance(t target, literal, constant Decoration) uint32 {
	if id, ok := r.decoration(t, constant); ok {
		return uint32(r.value(id))
	}
	bytes, _ := r.decoration(t, literal)
	return bytes
}

func isArray(t Inst) bool { return t.Op() == OpTypeArray || t.Op() == OpTypeRuntimeArray }

// arrayElement looks through any number of array types.
func (r *Reflector) arrayElement(id ID) (element ID, lengths []uint32) {
	for t := r.m.Def(id); isArray(t) && r.countItem(id, len(lengths)); t = r.m.Def(id) {
		id = t[2]
		lengths = append(lengths, uint32(r.value(t.Word(3))))
	}
	return id, lengths
}

// follow notes that memory is read as a type, which may be a pointer to yet more.
func (r *Reflector) follow(id ID) {
	if !r.isFollowed[id] {
		r.isFollowed[id] = true
		r.followed = append(r.followed, id)
	}
}

// followAddress notes the type as which an instruction reads memory that no variable declares.
// Pointers into a block, which come and go with edits to a function, are of no interest.
func (r *Reflector) followAddress(in Inst) {
	switch in.Op() {
	case OpConvertUToPtr, OpBitcast, OpBufferPointerEXT:
		t := r.m.Def(in[1])
		if t.Op() == OpTypePointer &&
			(in.Op() == OpBufferPointerEXT || StorageClass(t[2]) == StorageClassPhysicalStorageBuffer) {
			r.follow(in[1])
		}
	case OpUntypedAccessChainKHR,
		OpUntypedInBoundsAccessChainKHR,
		OpUntypedPtrAccessChainKHR,
		OpUntypedInBoundsPtrAccessChainKHR:
		if StorageClass(r.m.Def(in[1]).Word(2)) == StorageClassPhysicalStorageBuffer ||
			r.m.Def(in[4]).Op() == OpBufferPointerEXT {
			r.follow(in[3])
		}
	}
}

// pointees describes the structs behind all that was followed, and behind the pointers in those.
func (r *Reflector) pointees() []Pointee {
	var list []Pointee
	for next := 0; next < len(r.followed); next++ {
		id := r.followed[next]
		stride := r.stride(id)
		if t := r.m.Def(id); t.Op() == OpTypePointer {
			id = t[3]
		}
		for t := r.m.Def(id); isArray(t) && r.countItem(id, 0); t = r.m.Def(id) {
			stride = r.stride(id)
			id = t[2]
		}
		switch r.m.Def(id).Op() {
		case OpTypeStruct:
			list = append(list, Pointee{r.block(id), stride})
		case OpTypePointer:
			r.follow(id)
		}
	}
	order := func(a, b Pointee) int {
		return cmp.Or(compareBlocks(a.Block, b.Block), cmp.Compare(a.Stride, b.Stride))
	}
	slices.SortFunc(list, order)
	return slices.CompactFunc(list, func(a, b Pointee) bool { return order(a, b) == 0 })
}

// compareBlocks orders blocks by content. Ids depend on what else was linked, so they never decide an order.
func compareBlocks(a, b Block) int {
	if order := cmp.Or(cmp.Compare(a.TypeName, b.TypeName), cmp.Compare(a.Size, b.Size)); order != 0 {
		return order
	}
	return cmp.Compare(fmt.Sprint(a.Members), fmt.Sprint(b.Members))
}
