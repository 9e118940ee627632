// Package rowcodec turns single values of vectors into bytes and back, for the state of a stream. The bytes are part of the
// format of a checkpoint, which docs/checkpoints.md describes.
package rowcodec

import (
	"encoding/binary"
	"errors"
	"math"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// ErrDamaged says that bytes are not those of a value of the type.
var ErrDamaged = errors.New("a stored value does not have the form of its type")

// Append adds a value of a vector.
func Append(out []byte, v *vector.Vector, row int) []byte { return appendValue(out, v, row, false) }

// AppendKey adds a row so that keys which group together have the same bytes: all NaNs are one, and -0 is 0.
func AppendKey(out []byte, keys []*vector.Vector, row int) []byte {
	for _, v := range keys {
		out = appendValue(out, v, row, true)
	}
	return out
}

func appendValue(out []byte, v *vector.Vector, row int, isKey bool) []byte {
	if v.IsNull(row) {
		return append(out, 0)
	}
	out = append(out, 1)
	v, row = v.Resolve(row)
	switch t := v.Type; {
	case t.Kind == types.KindStruct:
		for _, field := range v.Children {
			out = appendValue(out, field, row, isKey)
		}
	case t.IsNested():
		start, end := v.Span(row)
		out = binary.AppendUvarint(out, uint64(end-start))
		for i := start; i < end; i++ {
			out = appendValue(out, v.Children[0], i, isKey)
		}
	case t.IsUnbounded():
		out = AppendBytes(out, v.Bytes(row))
	case isKey && t.Kind == types.KindDouble:
		out = binary.LittleEndian.AppendUint64(out, math.Float64bits(normal(vector.Values[float64](v)[row])))
	case isKey && t.Kind == types.KindFloat:
		out = binary.LittleEndian.AppendUint32(out, math.Float32bits(float32(normal(float64(vector.Values[float32](v)[row])))))
	default:
		out = append(out, v.Data[row*t.Width():(row+1)*t.Width()]...)
	}
	return out
}

func normal(x float64) float64 {
	switch {
	case math.IsNaN(x):
		return math.NaN()
	case x == 0:
		return 0
	}
	return x
}

// AppendBytes adds bytes with their length.
func AppendBytes(out, value []byte) []byte {
	return append(binary.AppendUvarint(out, uint64(len(value))), value...)
}

// CutBytes is the inverse of AppendBytes.
func CutBytes(in []byte) (value, rest []byte, err error) {
	length, size := binary.Uvarint(in)
	if size <= 0 || length > uint64(len(in)-size) {
		return nil, nil, ErrDamaged
	}
	return in[size : size+int(length)], in[size+int(length):], nil
}

// LoadRow adds a value to each of the flat vectors, and returns the bytes that follow.
func LoadRow(in []byte, columns []*vector.Vector) (rest []byte, err error) {
	for i := 0; i < len(columns) && err == nil; i++ {
		in, err = Load(in, columns[i])
	}
	return in, err
}

// Load adds a value to a flat vector, and returns the bytes that follow.
func Load(in []byte, v *vector.Vector) (rest []byte, err error) {
	switch {
	case len(in) == 0:
		return nil, ErrDamaged
	case in[0] == 0:
		v.AppendNull()
		return in[1:], nil
	}
	switch t, in := v.Type, in[1:]; {
	case t.Kind == types.KindStruct:
		rest, err = LoadRow(in, v.Children)
		v.EndRow()
	case t.IsNested():
		rest, err = loadList(in, v)
	case t.IsUnbounded():
		var value []byte
		value, rest, err = CutBytes(in)
		v.AppendBytes(value)
	case len(in) < t.Width():
		err = ErrDamaged
	default:
		v.Data, rest = append(v.Data, in[:t.Width()]...), in[t.Width():]
		v.EndRow()
	}
	return rest, err
}

func loadList(in []byte, v *vector.Vector) (rest []byte, err error) {
	count, size := binary.Uvarint(in)
	if size <= 0 {
		return nil, ErrDamaged
	}
	for rest = in[size:]; count > 0 && err == nil; count-- {
		rest, err = Load(rest, v.Children[0])
	}
	v.EndList()
	return rest, err
}
