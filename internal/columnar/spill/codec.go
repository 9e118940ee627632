// Package spill keeps batches compressed, in memory or in temporary files. The format lasts only as long as the process.
package spill

import (
	"encoding/binary"
	"errors"
	"hash/crc32"
	"unsafe"

	"github.com/klauspost/compress/s2"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// A block is a checksum, and then compressed: the number of rows, and each column's buffers. A buffer is its length
// and its bytes, padded so that the next is aligned, since decoded vectors point into the block.
const (
	checksumSize = 4
	alignment    = 8
)

var (
	castagnoli = crc32.MakeTable(crc32.Castagnoli)
	errCorrupt = errors.New("a block does not match its checksum")
)

// Encoder encodes batches for one goroutine.
type Encoder struct {
	plain, block []byte
	arena        vector.Arena
}

// Encode returns b as a block, which is valid until the next call. Dictionaries are flattened.
func (e *Encoder) Encode(b *vector.Batch) []byte {
	e.arena.Reset()
	e.plain = binary.NativeEndian.AppendUint64(e.plain[:0], uint64(b.Rows))
	for _, column := range b.Columns {
		e.putVector(e.arena.Flatten(column))
	}
	if size := checksumSize + s2.MaxEncodedLen(len(e.plain)); cap(e.block) < size {
		e.block = make([]byte, size+size/4)
	}
	compressed := s2.Encode(e.block[checksumSize:cap(e.block)], e.plain)
	binary.NativeEndian.PutUint32(e.block[:checksumSize], crc32.Checksum(compressed, castagnoli))
	return e.block[:checksumSize+len(compressed)]
}

// PlainSize returns the bytes that the last block takes when it is decoded.
func (e *Encoder) PlainSize() int { return len(e.plain) }

func (e *Encoder) putBuffer(data []byte) {
	e.plain = append(binary.NativeEndian.AppendUint64(e.plain, uint64(len(data))), data...)
	e.plain = append(e.plain, make([]byte, -len(data)&(alignment-1))...)
}

func (e *Encoder) putVector(v *vector.Vector) {
	e.putBuffer(vector.Of(types.Boolean, v.Nulls...).Data)
	if v.Offsets == nil {
		e.putBuffer(v.Data)
		for _, child := range v.Children {
			e.putVector(child)
		}
		return
	}
	sizes := e.arena.Indices(v.Len + 1) // They compress better than offsets.
	sizes[0] = 0
	for i, end := range v.Offsets[1:] {
		sizes[i+1] = end - v.Offsets[i]
	}
	e.putBuffer(vector.Of(types.Int, sizes...).Data)
	if first, end := int(v.Offsets[0]), int(v.Offsets[v.Len]); v.Children == nil {
		e.putBuffer(v.Data[first:end])
	} else {
		e.putVector(v.Children[0].Slice(first, end))
	}
}

// Decode returns the frozen batch of a block, without its Origin. It shares no memory with the block.
func Decode(block []byte, columnTypes []types.Type) (*vector.Batch, error) {
	if len(block) < checksumSize || crc32.Checksum(block[checksumSize:], castagnoli) != binary.NativeEndian.Uint32(block) {
		return nil, errCorrupt
	}
	plain, err := s2.Decode(nil, block[checksumSize:])
	if err != nil {
		return nil, err
	}
	d := decoder(plain)
	b := &vector.Batch{Rows: d.number(), Columns: make([]*vector.Vector, len(columnTypes))}
	for c, t := range columnTypes {
		b.Columns[c] = d.vector(t, b.Rows).Freeze()
	}
	return b, nil
}

type decoder []byte

func (d *decoder) number() int {
	n := binary.NativeEndian.Uint64(*d)
	*d = (*d)[8:]
	return int(n)
}

func buffer[T any](d *decoder) []T {
	var zero T
	size := d.number()
	if size == 0 {
		return nil
	}
	data := (*d)[:size]
	*d = (*d)[(size+alignment-1)&^(alignment-1):]
	return unsafe.Slice((*T)(unsafe.Pointer(&data[0])), size/int(unsafe.Sizeof(zero)))
}

func (d *decoder) vector(t types.Type, rows int) *vector.Vector {
	v := &vector.Vector{Type: t, Len: rows, Nulls: buffer[bool](d)}
	storage := t.Storage()
	if storage == types.StoreBytes || storage == types.StoreList {
		v.Offsets = buffer[int32](d)
		for i := range rows {
			v.Offsets[i+1] += v.Offsets[i]
		}
	}
	if storage == types.StoreList {
		v.Children = []*vector.Vector{d.vector(t.Elem(), int(v.Offsets[rows]))}
		return v
	}
	v.Data = buffer[byte](d)
	for _, f := range t.Fields {
		v.Children = append(v.Children, d.vector(f.Type, rows))
	}
	return v
}
