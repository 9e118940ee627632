package files

import (
	"github.com/gleed/gleed/internal/int128"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// Convert returns v as a type to which its own is Convertible. v is flat, or a dictionary of text.
func Convert(arena *vector.Arena, v *vector.Vector, to types.Type) *vector.Vector {
	switch from := v.Type; {
	case from.Equal(to):
		return v
	case from.Kind == types.KindVoid:
		return arena.Flatten(vector.Null(to, v.Len))
	case from.IsNested():
		return convertNested(arena, v, to)
	case from.Storage() == to.Storage() && from.Scale == to.Scale:
		return v.As(to)
	}
	out := arena.New(to, v.Len)
	out.AddNulls(v.Nulls)
	switch v.Type.Storage() {
	case types.StoreInt8:
		convertNumbers(out, vector.Values[int8](v))
	case types.StoreInt16:
		convertNumbers(out, vector.Values[int16](v))
	case types.StoreInt32:
		convertNumbers(out, vector.Values[int32](v))
	case types.StoreInt64:
		convertNumbers(out, vector.Values[int64](v))
	case types.StoreFloat32:
		convertNumbers(out, vector.Values[float32](v))
	default:
		copy(out.Data, v.Data)
	}
	for range to.Scale - v.Type.Scale {
		timesTen(out)
	}
	return out
}

type number interface {
	int8 | int16 | int32 | int64 | float32 | float64
}

func convertNumbers[From number](out *vector.Vector, in []From) {
	switch out.Type.Storage() {
	case types.StoreInt16:
		castNumbers(vector.Values[int16](out), in)
	case types.StoreInt32:
		castNumbers(vector.Values[int32](out), in)
	case types.StoreInt64:
		castNumbers(vector.Values[int64](out), in)
	case types.StoreFloat64:
		castNumbers(vector.Values[float64](out), in)
	default:
		values := vector.Values[int128.Int](out)
		for i, x := range in {
			values[i] = int128.From(int64(x))
		}
	}
}

func castNumbers[From, To number](out []To, in []From) {
	for i, x := range in {
		out[i] = To(x)
	}
}

func timesTen(v *vector.Vector) {
	if v.Type.Storage() == types.StoreInt64 {
		values := vector.Values[int64](v)
		for i := range values {
			values[i] *= 10
		}
		return
	}
	values := vector.Values[int128.Int](v)
	for i, x := range values {
		twice := x.Add(x)
		fourTimes := twice.Add(twice)
		values[i] = fourTimes.Add(fourTimes).Add(twice)
	}
}

func convertNested(arena *vector.Arena, v *vector.Vector, to types.Type) *vector.Vector {
	out := arena.New(to, 0)
	out.Len = v.Len
	out.AddNulls(v.Nulls)
	if to.Kind != types.KindStruct {
		out.Offsets = append(out.Offsets[:0], v.Offsets...)
		out.Children[0] = Convert(arena, v.Children[0], to.Elem())
		return out
	}
	for i, position := range Match(types.Names(to.Fields), types.Names(v.Type.Fields)) {
		if position < 0 {
			out.Children[i] = arena.Flatten(vector.Null(to.Fields[i].Type, v.Len))
		} else {
			out.Children[i] = Convert(arena, v.Children[position], to.Fields[i].Type)
		}
	}
	return out
}
