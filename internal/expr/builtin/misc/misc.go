// Package misc holds random numbers, and functions of the row's place and the session.
package misc

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function {
	return kit.Functions(places, sessionEntries, bitmapEntries, randoms)
}

var places = []kit.Entry{
	{
		Usage: "spark_partition_id()", Doc: "Returns the number of the row's partition.", Display: kit.UpperCase,
		Bind: ofOrigin("spark_partition_id", types.Int, func(o vector.Origin) *vector.Vector { return vector.Of(types.Int, int32(o.Partition)) }),
	},
	{
		Usage: "input_file_name()", Doc: "Returns the path of the file that the row was read from, or an empty string.",
		Bind: ofOrigin("input_file_name", types.String, func(o vector.Origin) *vector.Vector { return vector.OfStrings(o.File) }),
	},
	{
		Usage: "monotonically_increasing_id()", Doc: "Returns unique numbers that increase with the rows, with gaps.",
		Bind: func(expr.Binder, []expr.Expr) (expr.Expr, error) {
			return perMorsel("monotonically_increasing_id", types.Long, func(morsel int) func() int64 {
				next := int64(morsel) << 33
				return func() int64 {
					next++
					return next - 1
				}
			}), nil
		},
	},
	{Name: "replicate_rows", Params: kit.Params{kit.Long}, Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
		impl := &expr.Generator{New: func(*runenv.Env) (expr.Generate, error) { return replicate, nil }}
		return expr.NewCall(&expr.Op{Name: "replicate_rows", Result: types.Struct(), Impl: impl}, args...), nil
	}},
}

func nondeterministic(name string, result types.Type, newKernel func() expr.Kernel, args ...expr.Expr) expr.Expr {
	impl := &expr.Scalar{Nulls: expr.OwnNulls, NewKernel: func(*runenv.Env) (expr.Kernel, error) { return newKernel(), nil }}
	return expr.NewCall(&expr.Op{Name: name, Result: result, Impl: impl, Traits: expr.Nondeterministic}, args...)
}

func ofOrigin(name string, result types.Type, value func(vector.Origin) *vector.Vector) kit.Bind {
	kernel := func(c *expr.Context, _ []*vector.Vector) (*vector.Vector, error) {
		return value(c.Origin).Repeat(0, c.Rows), nil
	}
	return func(expr.Binder, []expr.Expr) (expr.Expr, error) {
		return nondeterministic(name, result, func() expr.Kernel { return kernel }), nil
	}
}

// perMorsel returns a call that draws its values from a sequence for each morsel, so that they do not depend on
// which worker takes it, or on the size of batches. T is a fixed-width value, or bytes that the next one may replace.
func perMorsel[T any](name string, result types.Type, start func(morsel int) func() T, args ...expr.Expr) expr.Expr {
	return nondeterministic(name, result, func() expr.Kernel {
		var next func() T
		var morsel int
		return func(c *expr.Context, _ []*vector.Vector) (*vector.Vector, error) {
			if next == nil || morsel != c.Origin.Morsel {
				next, morsel = start(c.Env.Sequence(c.Origin.Morsel)), c.Origin.Morsel
			}
			if nextText, ok := any(next).(func() []byte); ok {
				out := c.Builder()
				for range c.Rows {
					out.AppendBytes(nextText())
				}
				return out, nil
			}
			out := c.Result()
			for i, values := 0, vector.Values[T](out); i < len(values); i++ {
				values[i] = next()
			}
			return out, nil
		}
	}, args...)
}

// replicate repeats each row as many times as its argument says, and adds no column.
func replicate(c *expr.Context, args []*vector.Vector, emit func([]*vector.Vector, []int32) error) error {
	parents := c.Arena.Indices(c.Env.BatchRows)[:0]
	for row, times := range vector.Values[int64](args[0]) {
		for ; times > 0; times-- {
			if parents = append(parents, int32(row)); len(parents) == c.Env.BatchRows {
				if err := emit(nil, parents); err != nil {
					return err
				}
				parents = parents[:0]
			}
		}
	}
	return emit(nil, parents)
}
