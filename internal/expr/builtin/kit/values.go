package kit

import (
	"unsafe"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// Arg reads an argument by row.
type Arg[T any] struct {
	fixed vector.Reader[T]
	text  *vector.Vector
}

// Read returns a reader of a flat or constant vector. T is the storage type, or else: string or []byte, borrowed,
// for strings and binary; int64 for any integer; int128.Int for any integer or decimal; float64 for a float.
func Read[T any](a *vector.Arena, v *vector.Vector) Arg[T] {
	if v.Type.Storage() == types.StoreBytes {
		return Arg[T]{text: v}
	}
	var zero T
	if int(unsafe.Sizeof(zero)) > v.Type.Width() {
		v = widen(a, v, int(unsafe.Sizeof(zero)))
	}
	return Arg[T]{fixed: vector.Read[T](v)}
}

// At returns row i.
func (a *Arg[T]) At(i int) T {
	if a.text == nil {
		return a.fixed.At(i)
	}
	text := a.text.Bytes(i)
	return *(*T)(unsafe.Pointer(&text)) // A string is laid out as the start of a slice.
}

var longDecimal = types.Decimal(types.MaxPrecision, 0)

func widen(a *vector.Arena, v *vector.Vector, width int) *vector.Vector {
	if v.IsConstant() {
		return widen(a, v.Single(), width).Repeat(0, v.Len)
	}
	if v.Type.Width() < 8 {
		out := a.New(wideType(v.Type), v.Len)
		vector.ConvertNumbers(out, v)
		v = out
	}
	if width == 8 {
		return v
	}
	out := a.New(longDecimal, v.Len)
	wide := vector.Values[int128.Int](out)
	for i, x := range vector.Values[int64](v) {
		wide[i] = int128.From(x)
	}
	return out
}

func wideType(t types.Type) types.Type {
	if t.IsFloating() {
		return types.Double
	}
	return types.Long
}

// Output collects fixed-width results. R is the storage type or, as for Read, a wider one, which is cut to fit.
type Output[R any] struct {
	Values []R
	wide   *vector.Vector
	c      *expr.Context
}

// NewOutput returns space for the kernel's result.
func NewOutput[R any](c *expr.Context) Output[R] {
	var zero R
	t := c.Type
	switch width := int(unsafe.Sizeof(zero)); {
	case width == t.Width():
	case width == 8:
		t = wideType(t)
	default:
		t = longDecimal
	}
	wide := c.Arena.New(t, c.Rows)
	return Output[R]{vector.Values[R](wide), wide, c}
}

// Reject deals with a row that has no result: it returns the failure's error, or makes the row null.
func (o *Output[R]) Reject(fail Failure, args []*vector.Vector, row int) error {
	if fail != nil {
		return fail(args, row)
	}
	o.wide.SetNull(row)
	return nil
}

// Vector returns the result.
func (o *Output[R]) Vector() *vector.Vector {
	wide := o.wide
	if wide.Type.Width() == o.c.Type.Width() {
		return wide
	}
	if wide.Type.Storage() == types.StoreInt128 {
		wide = o.c.Arena.New(types.Long, wide.Len)
		low := vector.Values[uint64](wide)
		for i, x := range vector.Values[int128.Int](o.wide) {
			low[i] = x.Lo
		}
	}
	out := o.c.Result()
	vector.ConvertNumbers(out, wide)
	out.AddNulls(o.wide.Nulls)
	return out
}

// Saturate converts as Java does: toward zero, to the nearest end of the range if outside it, and NaN to 0.
func Saturate(f float64) int64 {
	switch {
	case f != f:
		return 0
	case f >= 1<<63:
		return 1<<63 - 1
	}
	return int64(max(f, -1<<63))
}
