// Package valuehash hashes plain values whole, so that a key cannot forget a field.
//
// Every field counts, exported or not, unless it has the tag hash:"-". That tag is for what cannot change a result,
// such as the place of a message. A pointer counts as what it points to. A value with a function or a channel
// in it is not plain, and neither is one that points to itself.
package valuehash

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"math"
	"reflect"
	"slices"
	"sync"
)

// Sum is a SHA-256.
type Sum = [sha256.Size]byte

// Of hashes some values.
func Of(values ...any) Sum { return new(Hasher).Of(values...) }

// Hasher hashes each thing that values point to only once, so those must not change while it is in use.
// It is safe for concurrent use.
type Hasher struct {
	pointees sync.Map // of a pointer to its Sum
}

// Of hashes some values.
func (h *Hasher) Of(values ...any) Sum {
	text := make([]byte, 0, 512)
	for _, value := range values {
		observer(value)
		text = h.encode(text, reflect.ValueOf(value))
	}
	return sha256.Sum256(text)
}

func (h *Hasher) encode(text []byte, v reflect.Value) []byte {
	switch kind := v.Kind(); {
	case kind == reflect.String:
		return append(binary.AppendUvarint(text, uint64(v.Len())), v.String()...)
	case kind == reflect.Bool && v.Bool():
		return append(text, 1)
	case kind == reflect.Bool, kind == reflect.Invalid:
		return append(text, 0)
	case v.CanInt():
		return binary.AppendVarint(text, v.Int())
	case v.CanUint():
		return binary.AppendUvarint(text, v.Uint())
	case v.CanFloat():
		return binary.AppendUvarint(text, math.Float64bits(v.Float()))
	case kind == reflect.Struct:
		for _, field := range fieldsOf(v.Type()) {
			text = h.encode(text, v.Field(field))
		}
		return text
	case kind == reflect.Array:
		return h.encodeItems(text, v)
	case kind == reflect.Func, kind == reflect.Chan:
	case v.IsNil(): // a nil list may mean "all", where an empty one means "none"
		return append(text, 0)
	case kind == reflect.Slice:
		return h.encodeItems(append(text, 1), v)
	case kind == reflect.Map:
		return h.encodeMap(append(text, 1), v)
	case kind == reflect.Interface:
		return h.encode(h.encode(append(text, 1), reflect.ValueOf(v.Elem().Type().String())), v.Elem())
	case kind == reflect.Pointer:
		sum := h.pointee(v)
		return append(append(text, 1), sum[:]...)
	}
	panic("valuehash: " + v.Type().String() + " is not plain data")
}

func (h *Hasher) encodeItems(text []byte, v reflect.Value) []byte {
	text = binary.AppendUvarint(text, uint64(v.Len()))
	if v.Type().Elem().Kind() == reflect.Uint8 && (v.Kind() == reflect.Slice || v.CanAddr()) {
		return append(text, v.Bytes()...)
	}
	for i := range v.Len() {
		if item := v.Index(i); item.Kind() == reflect.Uint8 {
			text = append(text, byte(item.Uint()))
		} else {
			text = h.encode(text, item)
		}
	}
	return text
}

func (h *Hasher) encodeMap(text []byte, v reflect.Value) []byte {
	var pairs [][]byte
	for key, value := range v.Seq2() {
		pairs = append(pairs, h.encode(h.encode(nil, key), value))
	}
	slices.SortFunc(pairs, bytes.Compare)
	return append(binary.AppendUvarint(text, uint64(len(pairs))), bytes.Join(pairs, nil)...)
}

func (h *Hasher) pointee(v reflect.Value) Sum {
	pointer := reflect.NewAt(v.Type().Elem(), v.UnsafePointer()).Interface() // v may be from an unexported field
	if sum, known := h.pointees.Load(pointer); known {
		return sum.(Sum)
	}
	sum := sha256.Sum256(h.encode(make([]byte, 0, 256), v.Elem()))
	h.pointees.Store(pointer, sum)
	return sum
}
