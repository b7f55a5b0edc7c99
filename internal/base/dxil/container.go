package dxil

import (
	"bytes"
	"encoding/binary"
)

// Container is DXIL as compilers write it. All numbers are 32 bits, little-endian.
//
//	"DXBC", a signature of 16 bytes, the version, the size, the number of parts, the offset of each
//	each part: a name of four letters, its size, its data
//
// Reads past the end give zeros, so a damaged container has no parts.
type Container []byte

// Word reads a number.
func (c Container) Word(offset int) int {
	if offset < 0 || offset > len(c)-4 {
		return 0
	}
	return int(binary.LittleEndian.Uint32(c[offset:]))
}

// Slice returns nil for a stretch that is not all there.
func (c Container) Slice(offset, size int) Container {
	if offset < 0 || size < 0 || offset > len(c) || size > len(c)-offset {
		return nil
	}
	return c[offset : offset+size]
}

// Text reads a string that ends with a zero.
func (c Container) Text(offset int) string {
	text, _, _ := bytes.Cut(c.Slice(offset, len(c)-offset), []byte{0})
	return string(text)
}

func (c Container) isWhole() bool {
	return bytes.HasPrefix(c, []byte("DXBC")) && c.Word(24) == len(c)
}

// Part returns the data of a part, or nil.
func (c Container) Part(name string) Container {
	if !c.isWhole() {
		return nil
	}
	for i := range min(c.Word(28), len(c)/4) {
		if at := c.Word(32 + 4*i); string(c.Slice(at, 4)) == name {
			return c.Slice(at+8, c.Word(at+4))
		}
	}
	return nil
}
