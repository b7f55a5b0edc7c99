package packer

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	"github.com/shaderbuild/shaderbuild/link/pack"
)

// MaxBytes is the size of the largest pack.
const MaxBytes = 1<<31 - 1

// ErrTooLarge is the error for more than [MaxBytes].
var ErrTooLarge = errors.New("the pack would be larger than the limit of 2 GiB; use several modules")

// Join returns the pack of the batches' entries, which may come in any order.
func Join(batches []Batch, modules ...Linked) ([]byte, error) {
	c := contents{rows: make([]row, 0, 64*len(batches))}
	for _, batch := range batches {
		if err := c.add(batch); err != nil {
			return nil, err
		}
	}
	rows, err := sortRows(c.rows)
	if err != nil {
		return nil, err
	}
	size, linked := pack.HeaderSize, make([][]byte, len(modules))
	for i := range modules {
		if linked[i], err = modules[i].encode(rows); err != nil {
			return nil, err
		}
		size += len(linked[i])
	}
	for _, batch := range batches {
		size += len(batch)
	}
	out := append(make([]byte, 0, size+size/16), pack.Magic...)
	out = binary.LittleEndian.AppendUint32(out, pack.Version)
	out = append(out, make([]byte, pack.HeaderSize-len(out))...)
	lists := listWriter{first: make(map[string]int, len(rows))}
	for s := range pack.SectionCount {
		switch s {
		case pack.SectionKeys:
			out = appendKeys(out, rows)
		case pack.SectionTexts:
			out = lists.append(out, len(c.texts.list), func(i int) []byte { return []byte(c.texts.list[i]) })
		case pack.SectionShapes:
			out = c.shapes.append(out)
		case pack.SectionLinked:
			out = lists.append(out, len(modules), func(i int) []byte { return linked[i] })
		default:
			out = lists.append(out, len(rows), func(i int) []byte { return rows[i][s] })
		}
		if len(out) > MaxBytes {
			return nil, ErrTooLarge
		}
		binary.LittleEndian.PutUint32(out[pack.ChecksumEnd+4*s:], uint32(len(out)))
	}
	binary.LittleEndian.PutUint32(out[pack.ChecksumEnd-4:], crc32.ChecksumIEEE(out[pack.ChecksumEnd:]))
	return out, nil
}

func sortRows(rows []row) ([]*row, error) {
	sorted := make([]*row, len(rows))
	for i := range rows {
		sorted[i] = &rows[i]
	}
	slices.SortFunc(sorted, compareRows)
	for i := 1; i < len(sorted); i++ {
		if compareRows(sorted[i-1], sorted[i]) == 0 {
			return nil, fmt.Errorf("two entries of one module are named %q", textOf(sorted[i][pack.SectionNames]))
		}
	}
	return sorted, nil
}

func compareRows(a, b *row) int {
	return cmp.Or(bytes.Compare(a[pack.SectionNames], b[pack.SectionNames]), bytes.Compare(a[pack.SectionModules], b[pack.SectionModules]))
}

// appendKeys writes the hash and the index of each entry that has a source, sorted.
func appendKeys(out []byte, rows []*row) []byte {
	keys := make([]uint64, 0, len(rows))
	for i, r := range rows {
		if hash := r[pack.SectionKeys]; len(hash) == 4 {
			keys = append(keys, uint64(binary.LittleEndian.Uint32(hash))<<32|uint64(i))
		}
	}
	slices.Sort(keys)
	for _, key := range keys {
		out = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(out, uint32(key>>32)), uint32(key))
	}
	return out
}

// listWriter writes lists, as [pack.GroupSize] describes them.
type listWriter struct {
	first map[string]int // by the bytes of an item, the first index that has them
}

// append writes a list of count items. A list of only empty items takes no bytes.
func (w *listWriter) append(out []byte, count int, item func(i int) []byte) []byte {
	clear(w.first)
	start := len(out)
	out = binary.LittleEndian.AppendUint32(out, uint32(count))
	out = append(out, make([]byte, (count+pack.GroupSize-1)/pack.GroupSize*4)...)
	fresh := make([][]byte, 0, pack.GroupSize)
	for group := 0; group < count; group += pack.GroupSize {
		binary.LittleEndian.PutUint32(out[start+4+group/pack.GroupSize*4:], uint32(len(out)-start))
		fresh = fresh[:0]
		for i := group; i < min(group+pack.GroupSize, count); i++ {
			data := item(i)
			key := asString(data)
			tag := 2 * len(data)
			if equal, seen := w.first[key]; seen {
				tag = 2*equal + 1
			} else if len(data) > 0 {
				w.first[key] = i
				fresh = append(fresh, data)
			}
			out = binary.AppendUvarint(out, uint64(tag))
		}
		for _, data := range fresh {
			out = append(out, data...)
		}
	}
	if len(w.first) == 0 {
		return out[:start]
	}
	return out
}
