// Package sparkhash hashes columns exactly as Spark's hash and xxhash64 do.
package sparkhash

import (
	"encoding/binary"
	"math"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

const seed = 42

// Murmur3 sets hashes[i] to the hash of row i of the columns, which have any encoding. The arena may be nil.
func Murmur3(arena *vector.Arena, hashes []int32, columns ...*vector.Vector) {
	hashRows(arena, hashes, columns)
}

// XXH64 is Murmur3 for xxhash64.
func XXH64(arena *vector.Arena, hashes []int64, columns ...*vector.Vector) {
	hashRows(arena, hashes, columns)
}

// Murmur3Long hashes the eight little-endian bytes of x, starting from h.
func Murmur3Long(x uint64, h uint32) uint32 { return uint32(ofLong(x, int32(h))) }

func hashRows[H hash](arena *vector.Arena, hashes []H, columns []*vector.Vector) {
	for i := range hashes {
		hashes[i] = seed
	}
	for _, column := range columns {
		mix(hashes, arena.Flatten(column), 0)
	}
}

// mix hashes row from+i of a flat vector with hashes[i] as the seed. A null leaves the seed as it is.
func mix[H hash](hashes []H, v *vector.Vector, from int) {
	if v.Nulls == nil {
		mixValues(hashes, v, from)
		return
	}
	nulls := v.Nulls[from : from+len(hashes)]
	for start := 0; start < len(nulls); start++ {
		end := start
		for end < len(nulls) && !nulls[end] {
			end++
		}
		if end > start {
			mixValues(hashes[start:end], v, from+start)
		}
		start = end
	}
}

func mixValues[H hash](hashes []H, v *vector.Vector, from int) {
	switch v.Type.Storage() {
	case types.StoreBool, types.StoreInt8:
		mixInts(hashes, vector.Values[int8](v)[from:])
	case types.StoreInt16:
		mixInts(hashes, vector.Values[int16](v)[from:])
	case types.StoreInt32:
		mixInts(hashes, vector.Values[int32](v)[from:])
	case types.StoreInt64:
		for i, x := range vector.Values[uint64](v)[from:][:len(hashes)] {
			hashes[i] = ofLong(x, hashes[i])
		}
	case types.StoreFloat32:
		for i, x := range vector.Values[float32](v)[from:][:len(hashes)] {
			hashes[i] = ofInt(floatBits(x), hashes[i])
		}
	case types.StoreFloat64:
		for i, x := range vector.Values[float64](v)[from:][:len(hashes)] {
			hashes[i] = ofLong(doubleBits(x), hashes[i])
		}
	case types.StoreInt128:
		mixWide(hashes, v, from)
	case types.StoreBytes:
		for i := range hashes {
			hashes[i] = ofBytes(v.Bytes(from+i), hashes[i])
		}
	case types.StoreList:
		for i := range hashes {
			for element, end := v.Span(from + i); element < end; element++ {
				mix(hashes[i:i+1], v.Children[0], element)
			}
		}
	case types.StoreStruct:
		for _, field := range v.Children {
			mix(hashes, field, from)
		}
	}
}

func mixInts[H hash, T int8 | int16 | int32](hashes []H, values []T) {
	for i, x := range values[:len(hashes)] {
		hashes[i] = ofInt(uint32(x), hashes[i])
	}
}

func mixWide[H hash](hashes []H, v *vector.Vector, from int) {
	if v.Type.Kind == types.KindCalendarInterval {
		for i, x := range vector.Values[types.Calendar](v)[from:][:len(hashes)] {
			hashes[i] = ofInt(uint32(x.Months), ofLong(uint64(x.Micros), hashes[i])) // Spark leaves the days out.
		}
		return
	}
	// A long decimal is hashed as its shortest big-endian two's complement.
	var buffer [16]byte
	for i, x := range vector.Values[int128.Int](v)[from:][:len(hashes)] {
		binary.BigEndian.PutUint64(buffer[:], uint64(x.Hi))
		binary.BigEndian.PutUint64(buffer[8:], x.Lo)
		digits := buffer[:]
		for len(digits) > 1 && int8(digits[0]) == int8(digits[1])>>7 {
			digits = digits[1:]
		}
		hashes[i] = ofBytes(digits, hashes[i])
	}
}

// floatBits gives every NaN the bits of Java's, and -0 those of 0.
func floatBits(x float32) uint32 {
	if x != x {
		return 0x7fc00000
	}
	return math.Float32bits(x + 0)
}

func doubleBits(x float64) uint64 {
	if x != x {
		return 0x7ff8000000000000
	}
	return math.Float64bits(x + 0)
}
