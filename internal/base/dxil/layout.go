package dxil

import (
	"github.com/shaderbuild/shaderbuild/internal/base/round"
	"github.com/shaderbuild/shaderbuild/spirv"
)

// LayOut gives members the places that they have in a constant buffer of Direct3D, or else in a structured one.
// It is for the buffers that a container does not describe.
func LayOut(members []spirv.Member, isConstantBuffer bool) []spirv.Member {
	list, _, _ := packing(isConstantBuffer).layOut(members)
	return list
}

// packing is true in a constant buffer, where each element of an array starts a register of 16 bytes.
// In a structured buffer everything is aligned as its widest scalar.
type packing bool

const registerBytes = 16

func (inRegisters packing) stride(size uint32) uint32 {
	if inRegisters {
		return round.Up(size, registerBytes)
	}
	return size
}

// layOut also gives where the last member ends, and the bytes of the widest scalar.
func (inRegisters packing) layOut(members []spirv.Member) (list []spirv.Member, end, widest uint32) {
	widest = 1
	for _, declared := range members {
		m, align := inRegisters.sized(declared.Unwrapped())
		m.Offset = round.Up(end, align)
		isVector := !m.IsStruct() && m.Array == nil && m.Shape.Columns == 1
		if bool(inRegisters) && (!isVector || m.Offset%registerBytes+m.Size > registerBytes) {
			m.Offset = round.Up(end, registerBytes)
		}
		list = append(list, m)
		end = m.Offset + m.Size
		widest = max(widest, align)
	}
	return list, end, widest
}

// sized gives a member its size and its strides. It also gives the bytes of its widest scalar.
func (inRegisters packing) sized(m spirv.Member) (_ spirv.Member, widest uint32) {
	if m.IsStruct() {
		m.Members, m.Size, widest = inRegisters.layOut(m.Members)
		if !inRegisters {
			m.Size = round.Up(m.Size, widest)
		}
	} else {
		stored := m.Stored()
		widest = max(stored.Bytes, 1)
		m.Size = stored.Rows * stored.Bytes
		if stored.Columns > 1 {
			m.MatrixStride = inRegisters.stride(m.Size)
			m.Size += (stored.Columns - 1) * m.MatrixStride
		}
	}
	lengths := m.Array
	m.Array = nil
	m.InnerStrides = nil
	for level := len(lengths) - 1; level >= 0; level-- {
		wrapInArray(&m, lengths[level], inRegisters.stride(m.Size))
	}
	return m, widest
}
