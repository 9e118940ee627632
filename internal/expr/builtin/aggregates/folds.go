package aggregates

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var folds = []kit.Entry{
	bitEntry("bit_and", "Returns the bitwise AND of the values.", func(a, b int64) int64 { return a & b }),
	bitEntry("bit_or", "Returns the bitwise OR of the values.", func(a, b int64) int64 { return a | b }),
	bitEntry("bit_xor", "Returns the bitwise exclusive OR of the values.", func(a, b int64) int64 { return a ^ b }),
	{
		Usage: "product(expr)", Doc: "Multiplies the values, as doubles.", Params: kit.Params{kit.Double},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return newCall("product", types.Double, func() expr.Accumulator {
				return newFolder[float64](types.Double, func(a, b float64) float64 { return a * b })
			}, args...), nil
		},
	},
}

func bitEntry(name, doc string, combine func(a, b int64) int64) kit.Entry {
	return kit.Entry{
		Usage: name + "(expr)", Doc: doc, Params: kit.Params{kit.Integral},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			t := args[0].Type()
			return newCall(name, t, func() expr.Accumulator {
				switch t.Kind {
				case types.KindByte:
					return newFolder[int8](t, combine)
				case types.KindShort:
					return newFolder[int16](t, combine)
				case types.KindInt:
					return newFolder[int32](t, combine)
				}
				return newFolder[int64](t, combine)
			}, args...), nil
		},
	}
}

// folder combines values of type T by an operation on the wider W, in any order.
type folder[T, W vector.Number] struct {
	bests[T]
	combine func(a, b W) W
}

func newFolder[T, W vector.Number](t types.Type, combine func(a, b W) W) expr.Accumulator {
	return &folder[T, W]{bests[T]{result: t}, combine}
}

func (f *folder[T, W]) add(group int32, value T) {
	if s := f.of[group]; s.seen {
		value = T(f.combine(W(s.value), W(value)))
	}
	f.of[group] = best[T]{value, true}
}

func (f *folder[T, W]) Update(groups []int32, args []*vector.Vector) error {
	for i, value := range vector.Values[T](args[0])[:len(groups)] {
		if !args[0].IsNull(i) {
			f.add(groups[i], value)
		}
	}
	return nil
}

func (f *folder[T, W]) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*folder[T, W]).of
	for i, source := range sources {
		if other[source].seen {
			f.add(groups[i], other[source].value)
		}
	}
	return nil
}
