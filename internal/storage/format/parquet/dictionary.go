package parquet

import (
	"bytes"
	"hash/maphash"
	"math/bits"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

const (
	maxDictionaryEntries = 1 << 16
	maxDictionaryBytes   = 1 << 20
	// If nearly all of the first sampleValues are distinct, the dictionary would outgrow its limit.
	sampleValues = 4096
)

// dictionaryBuilder finds a chunk's distinct values. It gives up early where a dictionary would not pay.
type dictionaryBuilder struct {
	arena      vector.Arena
	entries    *vector.Vector
	maxEntries int
	slots      []int32 // open addressing: an entry's code plus one
	shift      uint
	seed       maphash.Seed

	// translated has, for each code of the input's dictionary, the chunk's code plus one.
	source     *vector.Vector
	translated []int32
}

// build gives the stripes their codes, and returns the dictionary. It returns nil if there is to be none.
func (d *dictionaryBuilder) build(t types.Type, stripes []stripe) *vector.Vector {
	total := 0
	for _, part := range stripes {
		total += part.values.Len
	}
	if total < 2 || t.Storage() == types.StoreBool {
		return nil
	}
	d.arena.Reset()
	d.entries, d.maxEntries, d.source, d.seed = d.arena.New(t, 0), min(total/2, maxDictionaryEntries), nil, maphash.MakeSeed()
	size := bits.Len(uint(4*d.maxEntries) | 1)
	d.slots, d.shift = resize(d.slots, 1<<size), uint(64-size)
	clear(d.slots)
	seen := 0
	for i := range stripes {
		part := &stripes[i]
		part.codes = d.arena.Indices(part.values.Len)
		if seen += part.values.Len; !d.add(part.codes, part.values) || seen >= sampleValues && d.entries.Len > seen-seen/32 {
			return nil
		}
	}
	return d.entries
}

func (d *dictionaryBuilder) isFull() bool {
	return d.entries.Len > d.maxEntries || len(d.entries.Data) > maxDictionaryBytes
}

// add finds the codes of values, and reports whether the dictionary had room.
func (d *dictionaryBuilder) add(codes []int32, values *vector.Vector) bool {
	if values.Dict != nil {
		return d.translate(codes, values)
	}
	return d.addRange(codes, values, 0)
}

// addRange is add for as many rows of a flat vector as there are codes.
func (d *dictionaryBuilder) addRange(codes []int32, values *vector.Vector, from int) bool {
	switch to := from + len(codes); values.Type.Storage() {
	case types.StoreInt8:
		return addIntegers(d, codes, vector.Values[uint8](values)[from:to])
	case types.StoreInt16:
		return addIntegers(d, codes, vector.Values[uint16](values)[from:to])
	case types.StoreInt32, types.StoreFloat32:
		return addIntegers(d, codes, vector.Values[uint32](values)[from:to])
	case types.StoreInt64, types.StoreFloat64:
		return addIntegers(d, codes, vector.Values[uint64](values)[from:to])
	}
	for i := range codes {
		if codes[i] = d.codeOf(values, from+i); d.isFull() {
			return false
		}
	}
	return true
}

// addIntegers compares bits, so that a float keeps its sign of zero and its kind of NaN.
func addIntegers[T uint8 | uint16 | uint32 | uint64](d *dictionaryBuilder, codes []int32, values []T) bool {
	slots, shift, entries := d.slots, d.shift&63, vector.Values[T](d.entries)
	for i, value := range values {
		slot := int(mix(uint64(value)) >> shift)
		for slots[slot] != 0 && entries[slots[slot]-1] != value {
			slot = (slot + 1) & (len(slots) - 1)
		}
		if slots[slot] == 0 {
			if vector.Append(d.entries, value); d.isFull() {
				return false
			}
			slots[slot], entries = int32(d.entries.Len), vector.Values[T](d.entries)
		}
		codes[i] = slots[slot] - 1
	}
	return true
}

func mix(x uint64) uint64 { return (x ^ x>>32) * 0x9e3779b97f4a7c15 }

func bytesAt(v *vector.Vector, i int) []byte {
	if v.Offsets != nil {
		return v.Bytes(i)
	}
	return v.Data[i*paddedDecimal : (i+1)*paddedDecimal]
}

// codeOf hashes text or a long decimal as bytes.
func (d *dictionaryBuilder) codeOf(v *vector.Vector, i int) int32 {
	value := bytesAt(v, i)
	slot := int(maphash.Bytes(d.seed, value) >> d.shift)
	for d.slots[slot] != 0 && !bytes.Equal(bytesAt(d.entries, int(d.slots[slot]-1)), value) {
		slot = (slot + 1) & (len(d.slots) - 1)
	}
	if d.slots[slot] == 0 {
		d.entries.AppendRow(v, i)
		d.slots[slot] = int32(d.entries.Len)
	}
	return d.slots[slot] - 1
}

// translate hashes each entry of the input's own dictionary once.
func (d *dictionaryBuilder) translate(codes []int32, values *vector.Vector) bool {
	if d.source != values.Dict {
		d.source, d.translated = values.Dict, resize(d.translated, values.Dict.Len)
		clear(d.translated)
	}
	for i, code := range values.Codes() {
		if d.translated[code] == 0 {
			if !d.addRange(codes[i:i+1], values.Dict, int(code)) {
				return false
			}
			d.translated[code] = codes[i] + 1
		}
		codes[i] = d.translated[code] - 1
	}
	return true
}
