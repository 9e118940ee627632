package aggregates

import (
	"bytes"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var extremes = []kit.Entry{
	{Usage: "min(expr)", Doc: "Returns the smallest value.", Params: kit.Params{kit.Orderable}, Bind: bindExtreme("min", false)},
	{Usage: "max(expr)", Doc: "Returns the largest value. NaN is larger than any number.", Params: kit.Params{kit.Orderable}, Bind: bindExtreme("max", true)},
	{
		Usage: "bool_and(expr)", Aliases: []string{"every"}, Doc: "Reports whether no value is false. It is null if all are null.",
		Params: kit.Params{kit.Boolean}, Bind: bindExtreme("min", false),
	},
	{
		Usage: "bool_or(expr)", Aliases: []string{"any", "some"}, Doc: "Reports whether a value is true. It is null if all are null.",
		Params: kit.Params{kit.Boolean}, Bind: bindExtreme("max", true),
	},
}

func bindExtreme(name string, largest bool) kit.Bind {
	var of func(values expr.Expr) *expr.Call
	of = func(values expr.Expr) *expr.Call {
		t := values.Type()
		return callOf(name, t, &expr.Aggregate{
			New:    func() expr.Accumulator { return newExtreme(t, largest) },
			Stages: func(args []expr.Expr) expr.Stages { return oneStage(of(args[0]), of) },
		}, values)
	}
	return func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) { return of(args[0]), nil }
}

func newExtreme(t types.Type, largest bool) expr.Accumulator {
	switch t.Storage() {
	case types.StoreBool, types.StoreInt8:
		return &numberExtreme[int8]{bests[int8]{result: t}, largest}
	case types.StoreInt16:
		return &numberExtreme[int16]{bests[int16]{result: t}, largest}
	case types.StoreInt32:
		return &numberExtreme[int32]{bests[int32]{result: t}, largest}
	case types.StoreInt64:
		return &numberExtreme[int64]{bests[int64]{result: t}, largest}
	case types.StoreFloat32:
		return &numberExtreme[float32]{bests[float32]{result: t}, largest}
	case types.StoreFloat64:
		return &numberExtreme[float64]{bests[float64]{result: t}, largest}
	}
	return &valueExtreme{choices: newChoices(t), sign: 1 - 2*vector.Bit(!largest)}
}

type best[T any] struct {
	value T
	seen  bool
}

// bests is the part of an accumulator whose state is its result.
type bests[T any] struct {
	states[best[T]]
	result types.Type
}

type numberExtreme[T vector.Number] struct {
	bests[T]
	largest bool
}

func above[T vector.Number](a, b T) bool {
	return a > b || a != a && b == b // NaN is above every number.
}

func (e *numberExtreme[T]) Update(groups []int32, args []*vector.Vector) error {
	values, nulls, of := vector.Values[T](args[0])[:len(groups)], args[0].Nulls, e.of
	if e.largest {
		for i, group := range groups {
			if s := &of[group]; (above(values[i], s.value) || !s.seen) && (nulls == nil || !nulls[i]) {
				*s = best[T]{values[i], true}
			}
		}
		return nil
	}
	for i, group := range groups {
		if s := &of[group]; (above(s.value, values[i]) || !s.seen) && (nulls == nil || !nulls[i]) {
			*s = best[T]{values[i], true}
		}
	}
	return nil
}

func (e *numberExtreme[T]) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*numberExtreme[T]).of
	for i, group := range groups {
		s, source := &e.of[group], other[sources[i]]
		if source.seen && (!s.seen || e.largest && above(source.value, s.value) || !e.largest && above(s.value, source.value)) {
			*s = source
		}
	}
	return nil
}

func (e *bests[T]) Result(from, to int) (*vector.Vector, error) {
	out := vector.New(e.result, to-from)
	values := vector.Values[T](out)
	for i, s := range e.of[from:to] {
		if values[i] = s.value; !s.seen {
			out.SetNull(i)
		}
	}
	return out, nil
}

// valueExtreme is min or max of any other type.
type valueExtreme struct {
	choices
	sign int
}

func (e *valueExtreme) offer(group int32, v *vector.Vector, row int) {
	if !v.IsNull(row) && (!e.has(group) || e.compare(v, row, group)*e.sign > 0) {
		e.set(group, v, row)
	}
}

func (e *valueExtreme) Update(groups []int32, args []*vector.Vector) error {
	e.tidy()
	v := args[0]
	if len(e.of) == 1 && v.Offsets != nil && v.Children == nil && v.IsFlat() {
		if row := extremeText(v, e.sign); row >= 0 {
			e.offer(0, v, row)
		}
		return nil
	}
	for row, group := range groups {
		e.offer(group, v, row)
	}
	return nil
}

// extremeText returns the row of the largest text, or with a negative sign the smallest, or -1 if all are null.
func extremeText(v *vector.Vector, sign int) int {
	best, bestPrefix, flip := -1, uint64(0), uint64(sign>>1)
	for row := range v.Len {
		prefix := v.Prefix(row) ^ flip
		if prefix >= bestPrefix && !v.IsNull(row) && (best < 0 || bytes.Compare(v.Bytes(row), v.Bytes(best)) == sign) {
			best, bestPrefix = row, prefix
		}
	}
	return best
}

func (e *valueExtreme) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*valueExtreme)
	for i, group := range groups {
		e.offer(group, other.values, int(other.of[sources[i]]))
	}
	return nil
}
