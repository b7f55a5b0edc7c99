package optimize

import (
	"github.com/shaderbuild/shaderbuild/internal/base/distinct"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// What dxc's front end makes is legal only once the passes have removed every copy of a handle or a pointer, and
// have found the constants that some instructions need. The check declines a result where they have not. With
// check_stage.go and check_layout.go it also declines what HLSL can say and only dxc's validator refuses.

// check also fills in e.uses.
func (m *module) check(e *entry) {
	seen := distinct.Set[id]{}
	m.walk(e.code.code, func(v id) {
		for _, operand := range m.args(v) {
			if m.op(operand) == spirv.OpVariable && m.has(operand, global) && seen.Add(operand) {
				e.uses = append(e.uses, operand)
			}
		}
		if m.holds(m.typeOf(v), handles|pointers|queries|unsized) {
			m.checkOpaqueResult(v)
		}
		if op := m.op(v); classes[op] > pure {
			m.checkOperands(v)
			m.checkStage(e, v)
		} else if op == spirv.OpCopyLogical && m.source.Version() < spirv.Version14 {
			decline(unexpected + "a logical copy is left")
		}
	})
}

func (m *module) checkOpaqueResult(v id) {
	t := m.typeOf(v)
	switch m.op(v) {
	case spirv.OpVariable:
		if !m.holds(m.pointee(v), handles|pointers|unsized) {
			return
		}
	case spirv.OpLoad:
		if !m.isAggregate(t) && m.holds(t, handles) {
			return
		}
	case spirv.OpAccessChain, spirv.OpPtrAccessChain, spirv.OpImageTexelPointer, spirv.OpSampledImage, spirv.OpImage,
		spirv.OpConvertUToAccelerationStructureKHR:
		return
	}
	decline("a resource cannot be traced to one variable, and is left in an %v", m.op(v))
}

func (m *module) checkOperands(v id) {
	op := m.op(v)
	operands := m.args(v)
	switch {
	case op == opLoop:
		m.checkContinue(m.construct(v))
	case op == spirv.OpStore:
		m.checkWritable(operands[0])
	case op == opInterpolate:
		if m.storageClass(m.typeOf(operands[2])) != spirv.StorageClassInput {
			decline("it interpolates what is no input")
		}
	case op == spirv.OpImageTexelPointer:
		m.checkTexelPointer(operands[0])
	case op >= spirv.OpAtomicLoad && op <= spirv.OpAtomicXor, op == spirv.OpAtomicFAddEXT,
		op == spirv.OpAtomicFMinEXT, op == spirv.OpAtomicFMaxEXT:
		m.checkAtomic(op, operands[0])
	case op == spirv.OpImageGather || op == spirv.OpImageSparseGather:
		m.needConstant(op, operands[2])
	case op == spirv.OpGroupNonUniformQuadSwap:
		m.needConstant(op, operands[2])
	case op == spirv.OpGroupNonUniformBroadcast || op == spirv.OpGroupNonUniformQuadBroadcast:
		if m.source.Version() < spirv.Version15 {
			m.needConstant(op, operands[2])
		}
	case op == spirv.OpEmitStreamVertex || op == spirv.OpEndStreamPrimitive:
		m.needConstant(op, operands[0])
	case op == spirv.OpRayQueryGetIntersectionTypeKHR, op > spirv.OpRayQueryGetRayFlagsKHR && len(operands) == 2 &&
		op <= spirv.OpRayQueryGetIntersectionWorldToObjectKHR:
		m.needConstant(op, operands[1])
	}
	if at := m.imageOperands(op, operands); at >= 0 && m.word(v, at)&imageOffset != 0 && m.fromDXC() {
		switch op {
		case spirv.OpImageGather, spirv.OpImageDrefGather, spirv.OpImageSparseGather, spirv.OpImageSparseDrefGather:
		default:
			decline("the texel offset of an %v is not constant", op)
		}
	}
}

func (m *module) needConstant(op spirv.Op, v id) {
	if !m.op(v).IsConstant() {
		decline("an operand of %v is not constant", op)
	}
}

// checkContinue makes sure that the continue arm of a loop is left only at its end. A called function may leave it.
func (m *module) checkContinue(loop *construct) {
	step := &loop.arms[1]
	if step.edges == 0 {
		return
	}
	code := step.code[:len(step.code)-1]
	if m.target(last(step.code)) == &loop.arms[0] && len(code) > 0 {
		if test := m.construct(last(code)); test != nil && m.exitSide(test) >= 0 {
			code = code[:len(code)-1]
		}
	}
	leaves := m.target(last(step.code)) == nil
	m.walk(code, func(v id) {
		m.spend(1)
		to := m.target(v)
		leaves = leaves || classes[m.op(v)] == terminator && (to == nil || to.owner.node <= loop.node)
	})
	if leaves {
		decline("a loop is left in the middle of its step")
	}
}

func (m *module) checkWritable(pointer id) {
	if m.has(m.root(pointer), immutable) || m.storageClass(m.typeOf(pointer)) == spirv.StorageClassInput ||
		m.storageClass(m.typeOf(pointer)) == spirv.StorageClassShaderRecordBufferKHR {
		decline("it writes to memory that is read-only")
	}
	if m.has(m.root(pointer), unwritten) {
		decline("it writes to a buffer that is read-only")
	}
}

func (m *module) checkAtomic(op spirv.Op, pointer id) {
	switch m.storageClass(m.typeOf(pointer)) {
	case spirv.StorageClassUniform,
		spirv.StorageClassWorkgroup,
		spirv.StorageClassImage,
		spirv.StorageClassStorageBuffer,
		spirv.StorageClassPhysicalStorageBuffer,
		spirv.StorageClassTaskPayloadWorkgroupEXT:
	default:
		decline("it has an atomic operation on memory that is not shared")
	}
	if op != spirv.OpAtomicLoad {
		m.checkWritable(pointer)
	}
}

func (m *module) checkTexelPointer(image id) {
	const r32f, r32i, r32ui, r64ui, r64i = 3, 24, 33, 40, 41
	switch m.word(m.pointee(image), 6) {
	case r32f, r32i, r32ui, r64ui, r64i:
	default:
		if m.fromDXC() {
			decline("it has an atomic operation on an image whose format allows none")
		}
	}
}

// checkGlobals looks at the types, constants and variables of the result.
func (m *module) checkGlobals(live []id) {
	for _, v := range live {
		t := m.typeOf(v)
		switch op := m.op(v); {
		case op == spirv.OpVariable:
			m.checkVariable(v)
		case m.holds(t, handles|pointers|queries|unsized):
			decline("it uses a resource that has no value")
		case op == spirv.OpTypeStruct && m.holds(v, handles|pointers|queries):
			decline("a struct that holds a resource is left")
		}
	}
	if m.fromDXC() {
		m.checkLayouts(live)
	}
}

func (m *module) checkVariable(v id) {
	t := m.pointee(v)
	if m.holds(t, pointers) {
		decline("a global variable holds a pointer")
	}
	if m.isDecorated(whole(v), spirv.DecorationBinding) && m.isArray(t) && m.isArray(m.arg(t, 0)) && m.fromDXC() {
		decline("an array of resources has several dimensions")
	}
	class := m.storageClass(m.typeOf(v))
	if m.holds(t, handles) && class != spirv.StorageClassUniformConstant {
		decline("a variable of the storage class %v holds a resource", class)
	}
}
