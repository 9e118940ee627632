package govalue

import (
	"unsafe"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

func encodeText[G string | []byte](to types.Type) Encoder {
	return func(a *vector.Arena, src Cells) (*vector.Vector, error) {
		out, size := a.New(to, src.len), 0
		if values, ok := dense[string](&src); ok && to.Kind == types.KindString {
			fillText(out, values)
			return out, nil
		}
		ends := out.Offsets[1:]
		for i := range ends {
			if cell := src.at(i); cell != nil {
				size += len(*(*G)(cell))
			} else {
				out.SetNull(i)
			}
			ends[i] = int32(size)
		}
		out.Reserve(size)
		data := out.Data
		for i := range ends {
			if cell := src.at(i); cell != nil {
				data = append(data, *(*G)(cell)...)
			}
		}
		out.Data = data
		return out, nil
	}
}

func fillText(out *vector.Vector, values []string) {
	ends, size := out.Offsets[1:][:len(values)], 0
	for i, value := range values {
		size += len(value)
		ends[i] = int32(size)
	}
	out.Reserve(size)
	out.Data = out.Data[:size]
	data, start := unsafe.Pointer(unsafe.SliceData(out.Data)), 0
	for _, value := range values {
		switch n, from := len(value), unsafe.Pointer(unsafe.StringData(value)); {
		case n > 32 || 0 < n && n < 4:
			copy(out.Data[start:], value)
		case n > 16:
			copyEnds[[16]byte](unsafe.Add(data, start), from, n)
		case n >= 8:
			copyEnds[[8]byte](unsafe.Add(data, start), from, n)
		case n >= 4:
			copyEnds[[4]byte](unsafe.Add(data, start), from, n)
		}
		start += len(value)
	}
}

// copyEnds copies n bytes, which are from one to two Blocks, in two moves. That is faster than a call to copy.
func copyEnds[Block [4]byte | [8]byte | [16]byte](to, from unsafe.Pointer, n int) {
	last := n - len(*(*Block)(to))
	*(*Block)(to), *(*Block)(unsafe.Add(to, last)) = *(*Block)(from), *(*Block)(unsafe.Add(from, last))
}
