package packer

import (
	"encoding/binary"
	"unsafe"
)

func appendNumbers(out []byte, numbers ...uint32) []byte {
	for _, n := range numbers {
		out = binary.AppendUvarint(out, uint64(n))
	}
	return out
}

// appendItem writes some bytes after their size.
func appendItem(out, item []byte) []byte {
	return append(appendNumbers(out, uint32(len(item))), item...)
}

// items reads what [appendItem] and [appendNumbers] wrote.
type items struct {
	rest    []byte
	damaged bool
}

func (in *items) number() uint32 {
	number, size := binary.Uvarint(in.rest)
	if size <= 0 {
		*in = items{damaged: true}
		return 0
	}
	in.rest = in.rest[size:]
	return uint32(number)
}

func (in *items) next() (item []byte) {
	size := in.number()
	if uint64(size) > uint64(len(in.rest)) {
		*in = items{damaged: true}
		return nil
	}
	item, in.rest = in.rest[:size], in.rest[size:]
	return item
}

// textOf takes the NUL off an item of text.
func textOf(item []byte) []byte { return item[:max(0, len(item)-1)] }

// asString views bytes that no longer change.
func asString(data []byte) string { return unsafe.String(unsafe.SliceData(data), len(data)) }
