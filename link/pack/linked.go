package pack

import "encoding/binary"

// Linked returns a linked module, with the bytes of its .spv file. Only the packs in generated code hold theirs.
func (p *Pack) Linked(module string) (words []uint32, err error) {
	list := p.sections[SectionLinked]
	for i := 0; i < listLen(list); i++ {
		if name, data := cutText(listItem(list, i)); string(name) == module {
			for ; len(data) >= 4; data = data[4:] {
				words = append(words, binary.LittleEndian.Uint32(data))
			}
			return words, nil
		}
	}
	return nil, ErrMissing
}
