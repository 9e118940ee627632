package fileschema

import (
	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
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
	switch {
	case to.Storage() != types.StoreInt128:
		vector.ConvertNumbers(out, v)
	case v.Type.Storage() == types.StoreInt128:
		copy(out.Data, v.Data)
	default:
		longs, values := v, vector.Values[int128.Int](out)
		if v.Type.Storage() != types.StoreInt64 {
			longs = arena.New(types.Long, v.Len)
			vector.ConvertNumbers(longs, v)
		}
		for i, x := range vector.Values[int64](longs) {
			values[i] = int128.From(x)
		}
	}
	if v.Type.Kind == types.KindDate {
		multiply(out, int128.From(calendar.MicrosPerDay))
	}
	if to.Scale > v.Type.Scale {
		multiply(out, int128.Pow10[to.Scale-v.Type.Scale])
	}
	return out
}

// multiply scales the unscaled values of decimals, whose type has room for the products.
func multiply(v *vector.Vector, factor int128.Int) {
	if v.Type.Storage() == types.StoreInt64 {
		values := vector.Values[int64](v)
		for i := range values {
			values[i] *= int64(factor.Lo)
		}
		return
	}
	values := vector.Values[int128.Int](v)
	for i, x := range values {
		values[i], _ = x.Mul(factor)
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
