package pack

import "encoding/binary"

// HasCode reports whether the entry has SPIR-V.
func (e Entry) HasCode() bool { return len(e.item(SectionDeclarations)) > 0 }

// Code returns the entry's SPIR-V, exactly as it was packed.
func (e Entry) Code() ([]uint32, error) { return e.AppendCode(nil) }

// AppendCode is [Entry.Code] into the caller's memory.
func (e Entry) AppendCode(words []uint32) ([]uint32, error) {
	data := e.item(SectionDeclarations)
	if len(data) == 0 {
		return nil, ErrMissing
	}
	for ; len(data) >= 4; data = data[4:] {
		words = append(words, binary.LittleEndian.Uint32(data))
	}
	return words, nil
}
