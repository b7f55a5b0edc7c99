// Package wire writes and reads protocol buffers field by field. Generated code
// would do the same, but it registers its types at every start of the program.
package wire

import (
	"iter"

	"google.golang.org/protobuf/encoding/protowire"
)

// Message is an encoded message. Its writers append, and leave out zero values as proto3 does.
// Its readers take a field that is missing or damaged for a zero value.
type Message []byte

// Bytes appends a field of bytes or a message.
func (m Message) Bytes(number protowire.Number, value []byte) Message {
	if len(value) == 0 {
		return m
	}
	return protowire.AppendBytes(protowire.AppendTag(m, number, protowire.BytesType), value)
}

// Text appends a string.
func (m Message) Text(number protowire.Number, value string) Message {
	if value == "" {
		return m
	}
	return m.Texts(number, value)
}

// Texts appends a repeated string, whose empty elements count.
func (m Message) Texts(number protowire.Number, values ...string) Message {
	for _, value := range values {
		m = protowire.AppendString(protowire.AppendTag(m, number, protowire.BytesType), value)
	}
	return m
}

// Int appends an integer or an enum.
func (m Message) Int(number protowire.Number, value int64) Message {
	if value == 0 {
		return m
	}
	return protowire.AppendVarint(protowire.AppendTag(m, number, protowire.VarintType), uint64(value))
}

// Bool appends a boolean.
func (m Message) Bool(number protowire.Number, value bool) Message {
	return m.Int(number, int64(protowire.EncodeBool(value)))
}

// values yields the encoded value of each field with this number and type.
func (m Message) values(number protowire.Number, kind protowire.Type) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for rest := m; len(rest) > 0; {
			n, k, size := protowire.ConsumeField(rest)
			if size < 0 {
				return
			}
			_, _, tag := protowire.ConsumeTag(rest)
			if n == number && k == kind && !yield(rest[tag:size]) {
				return
			}
			rest = rest[size:]
		}
	}
}

// All yields the elements of a repeated field of bytes, strings or messages.
func (m Message) All(number protowire.Number) iter.Seq[Message] {
	return func(yield func(Message) bool) {
		for encoded := range m.values(number, protowire.BytesType) {
			if value, _ := protowire.ConsumeBytes(encoded); !yield(value) {
				return
			}
		}
	}
}

// Get returns a field of bytes, a string or a message. It is nil only if the field is missing.
func (m Message) Get(number protowire.Number) (last Message) {
	for value := range m.All(number) {
		last = value
	}
	return last
}

// GetInt returns an integer, an enum or a boolean.
func (m Message) GetInt(number protowire.Number) int64 {
	var last uint64
	for encoded := range m.values(number, protowire.VarintType) {
		last, _ = protowire.ConsumeVarint(encoded)
	}
	return int64(last)
}
