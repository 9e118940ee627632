package hashtable

import (
	"encoding/binary"
	"unsafe"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Keys returns the keys numbered from to to, as flat vectors. -0 has become 0.
func (t *Table) Keys(arena *vector.Arena, from, to int) []*vector.Vector {
	return arena.FlattenAll(t.CodedKeys(arena, from, to))
}

// CodedKeys is Keys that may return text as a dictionary vector.
func (t *Table) CodedKeys(arena *vector.Arena, from, to int) []*vector.Vector {
	if t.oneWord {
		return []*vector.Vector{t.decodeWords(arena, from, to)}
	}
	cursors := make([]int, to-from)
	for i, start := range t.starts[from:to] {
		cursors[i] = 8 * (int(start) + 1)
	}
	in, keys := wordBytes(t.words), make([]*vector.Vector, len(t.types))
	for c, keyType := range t.types {
		switch {
		case t.interners != nil && t.interners[c] != nil:
			keys[c] = t.interners[c].decode(arena, getFixed[uint32](arena, types.Int, in, cursors))
		case keyType.IsFloating():
			keys[c] = floatsOfKeys(arena, keyType, getFixed[uint64](arena, types.Long, in, cursors))
		case keyType.Width() == 0:
			keys[c] = getStrings(arena, keyType, in, cursors)
		case keyType.Width() == 1:
			keys[c] = getFixed[uint8](arena, keyType, in, cursors)
		case keyType.Width() == 2:
			keys[c] = getFixed[uint16](arena, keyType, in, cursors)
		case keyType.Width() == 4:
			keys[c] = getFixed[uint32](arena, keyType, in, cursors)
		case keyType.Width() == 8:
			keys[c] = getFixed[uint64](arena, keyType, in, cursors)
		default:
			keys[c] = getFixed[int128.Int](arena, keyType, in, cursors)
		}
	}
	return keys
}

func (t *Table) decodeWords(arena *vector.Arena, from, to int) *vector.Vector {
	keyType, words := t.types[0], t.words[from:to]
	var out *vector.Vector
	if keyType.IsFloating() {
		out = floatsOfKeys(arena, keyType, vector.Of(types.Long, words...))
	} else {
		switch out = arena.New(keyType, len(words)); keyType.Width() {
		case 1:
			convert(vector.Values[uint8](out), words)
		case 2:
			convert(vector.Values[uint16](out), words)
		case 4:
			convert(vector.Values[uint32](out), words)
		default:
			copy(vector.Values[uint64](out), words)
		}
	}
	if null := int(t.nullID); null >= from && null < to {
		out.SetNull(null - from)
	}
	return out
}

func floatsOfKeys(arena *vector.Arena, t types.Type, keys *vector.Vector) *vector.Vector {
	out := arena.New(t, 0)
	for _, key := range vector.Values[uint64](keys) {
		appendFloat(out, key)
	}
	out.AddNulls(keys.Nulls)
	return out
}

func appendFloat(out *vector.Vector, key uint64) {
	if out.Type.Kind == types.KindFloat {
		vector.Append(out, float32(vector.FloatOfKey(key)))
	} else {
		vector.Append(out, vector.FloatOfKey(key))
	}
}

func getFixed[T any](arena *vector.Arena, t types.Type, in []byte, cursors []int) *vector.Vector {
	out := arena.New(t, len(cursors))
	values := vector.Values[T](out)
	for i, at := range cursors {
		cursors[i] += 1 + int(unsafe.Sizeof(values[0]))
		field := in[at:cursors[i]]
		if values[i] = *(*T)(unsafe.Pointer(&field[1])); field[0] != present {
			out.SetNull(i)
		}
	}
	return out
}

func getStrings(arena *vector.Arena, t types.Type, in []byte, cursors []int) *vector.Vector {
	out := arena.New(t, 0)
	for i, at := range cursors {
		size := int(in[at]) - 1
		if size == longString-1 {
			size = int(binary.LittleEndian.Uint32(in[at+1:]))
			at += 4
		}
		cursors[i] = at + 1 + max(size, 0)
		switch text := in[at+1 : cursors[i]]; {
		case size < 0:
			out.AppendNull()
		case t.IsNested():
			decodeNested(out, text)
		default:
			out.AppendBytes(text)
		}
	}
	return out
}

// decodeNested appends the value that in starts with, and returns the rest.
func decodeNested(out *vector.Vector, in []byte) []byte {
	if in[0] != present {
		out.AppendNull()
		return in[1:]
	}
	in = in[1:]
	switch out.Type.Storage() {
	case types.StoreFloat32, types.StoreFloat64:
		appendFloat(out, binary.LittleEndian.Uint64(in))
		return in[8:]
	case types.StoreBytes:
		end := 4 + binary.LittleEndian.Uint32(in)
		out.AppendBytes(in[4:end])
		return in[end:]
	case types.StoreList:
		n := binary.LittleEndian.Uint32(in)
		for in = in[4:]; n > 0; n-- {
			in = decodeNested(out.Children[0], in)
		}
		out.EndList()
	case types.StoreStruct:
		for _, child := range out.Children {
			in = decodeNested(child, in)
		}
		out.EndRow()
	default:
		width := out.Type.Width()
		out.Reserve(width)
		out.Data, in = append(out.Data, in[:width]...), in[width:]
		out.EndRow()
	}
	return in
}
