package hashtable

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unsafe"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// A key is encoded so that equal keys have equal words. A lone key of up to 8 bytes is one word, and its nulls are
// kept apart. Otherwise each column adds a byte that is 0 for null and then, unless it is null, its value.
const (
	present    = 1
	longString = 255 // a string's first byte is its length plus 1, or this before a 4-byte length
)

// encoder encodes and hashes batches of keys. Its results are valid until its next call.
type encoder struct {
	arena  vector.Arena
	words  []uint64
	starts []int32 // row i is words starts[i] to starts[i+1], unless the key is one word
	nulls  []bool  // if the key is one word
	hashes []uint64
}

func isOneWord(keyTypes []types.Type) bool {
	return len(keyTypes) == 1 && keyTypes[0].Width() > 0 && keyTypes[0].Width() <= 8
}

func resize[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

func wordBytes(words []uint64) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(words))), 8*len(words))
}

func mix(a, b uint64) uint64 {
	hi, lo := bits.Mul64(a^b^0x2D358DCCAA6C78A5, 0x9E3779B97F4A7C15)
	return hi ^ lo
}

// finish spreads the bits of a mixed value, since partitions use the high ones and slots the low ones.
func finish(h uint64) uint64 {
	h *= 0xD6E8FEB86659FD93
	return h ^ h>>32
}

func hashWord(word uint64) uint64 { return finish(mix(0, word)) }

func hashWords(words []uint64) uint64 {
	var h uint64
	for _, word := range words {
		h = mix(h, word)
	}
	return finish(h)
}

func (e *encoder) encode(keys []*vector.Vector, rows int, oneWord bool) {
	e.arena.Reset()
	e.hashes = resize(e.hashes, rows)
	if oneWord {
		e.encodeWord(e.normalize(keys[0]))
		for i, word := range e.words {
			e.hashes[i] = hashWord(word)
		}
		return
	}
	columns := make([]*vector.Vector, len(keys))
	for i, key := range keys {
		columns[i] = e.normalize(key)
	}
	e.encodeColumns(columns, rows)
	for i := range e.hashes {
		e.hashes[i] = hashWords(e.words[e.starts[i]:e.starts[i+1]])
	}
}

// normalize returns a flat vector of integers or bytes whose rows are equal where v's are.
func (e *encoder) normalize(v *vector.Vector) *vector.Vector {
	v = e.arena.Flatten(v)
	var out *vector.Vector
	switch v.Type.Storage() {
	case types.StoreFloat32:
		out = floatKeys[float32](&e.arena, v)
	case types.StoreFloat64:
		out = floatKeys[float64](&e.arena, v)
	case types.StoreList, types.StoreStruct:
		out = e.nestedKeys(v)
	default:
		return v
	}
	out.AddNulls(v.Nulls)
	return out
}

func (e *encoder) nestedKeys(v *vector.Vector) *vector.Vector {
	if v.Type.Kind == types.KindStruct && lo.EveryBy(v.Children, isWordWithoutNulls) {
		return e.wordStructKeys(v)
	}
	out := e.arena.New(types.Binary, 0)
	for i := range v.Len {
		out.Data = appendNested(out.Data, v, i)
		out.EndString()
	}
	return out
}

func isWordWithoutNulls(v *vector.Vector) bool {
	return v.Type.Storage() == types.StoreInt64 && !vector.AnyMark(v.Nulls)
}

// wordStructKeys gives the bytes of appendNested a field at a time, for a struct such as a time window.
func (e *encoder) wordStructKeys(v *vector.Vector) *vector.Vector {
	const fieldBytes = 1 + 8
	out, size := e.arena.New(types.Binary, v.Len), 1+fieldBytes*len(v.Children)
	out.Reserve(size * v.Len)
	out.Data = out.Data[:size*v.Len]
	for row := range v.Len {
		out.Data[row*size], out.Offsets[row+1] = present, int32((row+1)*size)
	}
	for i, field := range v.Children {
		for row, word := range vector.Values[uint64](field)[:v.Len] {
			encoded := out.Data[row*size+1+i*fieldBytes:][:fieldBytes]
			encoded[0] = present
			binary.LittleEndian.PutUint64(encoded[1:], word)
		}
	}
	return out
}

func floatKeys[T float32 | float64](arena *vector.Arena, v *vector.Vector) *vector.Vector {
	out := arena.New(types.Long, v.Len)
	keys := vector.Values[uint64](out)
	for i, x := range vector.Values[T](v) {
		keys[i] = vector.FloatKey(float64(x))
	}
	return out
}

func (e *encoder) encodeWord(v *vector.Vector) {
	e.words, e.nulls = resize(e.words, v.Len), v.Nulls
	switch v.Type.Width() {
	case 1:
		convert(e.words, vector.Values[uint8](v))
	case 2:
		convert(e.words, vector.Values[uint16](v))
	case 4:
		convert(e.words, vector.Values[uint32](v))
	default:
		copy(e.words, vector.Values[uint64](v))
	}
	zeroNulls(e.words, v.Nulls)
}

func zeroNulls(words []uint64, nulls []bool) {
	for i, null := range nulls {
		words[i] &= uint64(vector.Bit(null)) - 1
	}
}

type unsigned interface {
	uint8 | uint16 | uint32 | uint64
}

func convert[To, From unsigned](out []To, values []From) {
	out = out[:len(values)]
	for i, value := range values {
		out[i] = To(value)
	}
}

func (e *encoder) encodeColumns(columns []*vector.Vector, rows int) {
	cursors, fixed := e.arena.Indices(rows), 0
	clear(cursors)
	for _, v := range columns {
		fixed += 1 + v.Type.Width()
		if v.Offsets == nil {
			continue
		}
		for i := range cursors {
			if size := v.Offsets[i+1] - v.Offsets[i]; !v.IsNull(i) {
				cursors[i] += size + 4*int32(vector.Bit(size+1 >= longString))
			}
		}
	}
	e.starts = resize(e.starts, rows+1)
	next := int32(0)
	for i, variable := range cursors {
		e.starts[i], cursors[i] = next, 8*next
		next += (int32(fixed) + variable + 7) >> 3
	}
	e.starts[rows] = next
	e.words = resize(e.words, int(next))
	clear(e.words)
	out := wordBytes(e.words)
	for _, v := range columns {
		switch v.Type.Width() {
		case 0:
			putStrings(out, cursors, v)
		case 1:
			putFixed[uint8](out, cursors, v)
		case 2:
			putFixed[uint16](out, cursors, v)
		case 4:
			putFixed[uint32](out, cursors, v)
		case 8:
			putFixed[uint64](out, cursors, v)
		default:
			putFixed[int128.Int](out, cursors, v)
		}
	}
}

func putFixed[T any](out []byte, cursors []int32, v *vector.Vector) {
	values, nulls := vector.Values[T](v)[:len(cursors)], v.Nulls
	for i, value := range values {
		at, size := cursors[i], 1+int32(unsafe.Sizeof(value))
		if cursors[i] += size; nulls == nil || !nulls[i] {
			field := out[at : at+size]
			field[0] = present
			*(*T)(unsafe.Pointer(&field[1])) = value
		}
	}
}

func putStrings(out []byte, cursors []int32, v *vector.Vector) {
	for i, at := range cursors {
		if v.IsNull(i) {
			cursors[i]++
			continue
		}
		text := v.Bytes(i)
		if out[at] = byte(min(len(text)+1, longString)); out[at] == longString {
			binary.LittleEndian.PutUint32(out[at+1:], uint32(len(text)))
			at += 4
		}
		cursors[i] = at + 1 + int32(copy(out[at+1:], text))
	}
}

// appendNested encodes row i of a flat vector.
func appendNested(out []byte, v *vector.Vector, i int) []byte {
	if v.IsNull(i) {
		return append(out, 0)
	}
	out = append(out, present)
	switch v.Type.Storage() {
	case types.StoreFloat32:
		return binary.LittleEndian.AppendUint64(out, vector.FloatKey(float64(vector.Values[float32](v)[i])))
	case types.StoreFloat64:
		return binary.LittleEndian.AppendUint64(out, vector.FloatKey(vector.Values[float64](v)[i]))
	case types.StoreBytes:
		return append(binary.LittleEndian.AppendUint32(out, uint32(len(v.Bytes(i)))), v.Bytes(i)...)
	case types.StoreList:
		start, end := v.Span(i)
		out = binary.LittleEndian.AppendUint32(out, uint32(end-start))
		for k := start; k < end; k++ {
			out = appendNested(out, v.Children[0], k)
		}
	case types.StoreStruct:
		for _, child := range v.Children {
			out = appendNested(out, child, i)
		}
	default:
		out = append(out, v.Data[i*v.Type.Width():(i+1)*v.Type.Width()]...)
	}
	return out
}
