package optimize

import (
	"cmp"
	"slices"

	"github.com/shaderbuild/shaderbuild/internal/base/round"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// Layout is a set of rules for the offsets and strides in buffers, from the Vulkan specification's section "Offset
// and Stride Assignment". HLSL can break them with packoffset, vk::offset and its own packing.
type Layout uint8

// The layouts, from the most lenient to the strictest.
const (
	LayoutAny Layout = iota
	LayoutScalar
	LayoutRelaxed
	LayoutStandard
)

type layoutCheck struct {
	*module
	extended bool // the rules for uniform buffers hold
	done     map[id]extent
}

// extent is the room that a type takes.
type extent struct{ size, alignment uint64 }

func (m *module) checkLayouts(live []id) {
	if m.options.Layout == LayoutAny {
		return
	}
	storage := layoutCheck{m, false, map[id]extent{}}
	uniform := layoutCheck{m, m.options.Layout != LayoutScalar, map[id]extent{}}
	for _, v := range live {
		t := m.typeOf(v)
		if m.op(v) != spirv.OpVariable {
			t = v
			if !m.isPointer(t) || m.storageClass(t) != spirv.StorageClassPhysicalStorageBuffer {
				continue
			}
		}
		block := m.elementOf(m.arg(t, 1))
		switch class := m.storageClass(t); {
		case m.op(block) != spirv.OpTypeStruct:
		case class == spirv.StorageClassUniform && m.isDecorated(whole(block), spirv.DecorationBlock):
			uniform.extentOf(block, target{})
		case class == spirv.StorageClassUniform, class == spirv.StorageClassStorageBuffer,
			class == spirv.StorageClassPushConstant, class == spirv.StorageClassPhysicalStorageBuffer,
			class == spirv.StorageClassShaderRecordBufferKHR:
			storage.extentOf(block, target{})
		}
	}
}

func badLayout() { decline("the layout of a buffer may break Vulkan's rules") }

func (c *layoutCheck) vector(scalar id, length int) extent {
	size := uint64(max(c.width(scalar)/8, 1))
	if c.options.Layout == LayoutScalar {
		return extent{size * uint64(length), size}
	}
	if length == 3 {
		return extent{3 * size, 4 * size}
	}
	return extent{size * uint64(length), size * uint64(length)}
}

func (c *layoutCheck) repeat(element extent, stride uint32, length int) extent {
	if c.extended {
		element.alignment = round.Up(element.alignment, 16)
	}
	if stride == 0 || uint64(stride)%element.alignment != 0 || uint64(stride) < element.size {
		badLayout()
	}
	return extent{uint64(stride)*uint64(max(length, 1)-1) + element.size, element.alignment}
}

// extentOf checks a type inside a member of a struct.
func (c *layoutCheck) extentOf(t id, member target) extent {
	switch c.op(t) {
	case spirv.OpTypeInt, spirv.OpTypeFloat, spirv.OpTypeVector:
		return c.vector(c.scalarOf(t), max(c.length(t), 1))
	case spirv.OpTypePointer:
		return extent{8, 8}
	case spirv.OpTypeMatrix:
		stride, _ := c.decoration(member, spirv.DecorationMatrixStride)
		column := c.arg(t, 0)
		if c.isDecorated(member, spirv.DecorationRowMajor) {
			return c.repeat(c.vector(c.scalarOf(column), c.length(t)), stride, c.length(column))
		}
		whole := c.repeat(c.extentOf(column, member), stride, c.length(t))
		return extent{uint64(stride) * uint64(c.length(t)), whole.alignment}
	case spirv.OpTypeArray, spirv.OpTypeRuntimeArray:
		stride, _ := c.decoration(whole(t), spirv.DecorationArrayStride)
		return c.repeat(c.extentOf(c.arg(t, 0), member), stride, c.length(t))
	case spirv.OpTypeStruct:
		if _, seen := c.done[t]; !seen {
			c.done[t] = c.members(t)
		}
		return c.done[t]
	}
	badLayout()
	return extent{}
}

func (c *layoutCheck) members(t id) extent {
	type placed struct {
		index  int
		offset uint64
	}
	var members []placed
	for i := range c.length(t) {
		offset, has := c.decoration(target{t, i}, spirv.DecorationOffset)
		if !has {
			badLayout()
		}
		members = append(members, placed{i, uint64(offset)})
	}
	slices.SortStableFunc(members, func(a, b placed) int { return cmp.Compare(a.offset, b.offset) })
	all := extent{0, 1}
	free := uint64(0)
	for _, member := range members {
		part := c.arg(t, member.index)
		e := c.extentOf(part, target{t, member.index})
		all.alignment = max(all.alignment, e.alignment)
		all.size = member.offset + e.size
		if c.options.Layout == LayoutRelaxed && c.isVector(part) {
			e.alignment = c.vector(c.arg(part, 0), 1).alignment
			if member.offset%16 != 0 && member.offset%16+e.size > 16 {
				badLayout()
			}
		}
		if member.offset < free || member.offset%e.alignment != 0 {
			badLayout()
		}
		free = all.size
		if c.options.Layout != LayoutScalar && c.isAggregate(part) {
			free = round.Up(free, e.alignment)
		}
	}
	if c.extended {
		all.alignment = round.Up(all.alignment, 16)
	}
	return all
}
