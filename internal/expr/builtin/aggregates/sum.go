package aggregates

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/decimal"
)

var summable = kit.Params{kit.OneOf(kit.Numeric, kit.DayTime, kit.YearMonth, epochSeconds).Wanting("numeric or an interval")}

// epochSeconds takes a timestamp, as Spark's sum and avg do.
var epochSeconds = kit.Param{Accept: func(t types.Type, _ bool) (types.Type, bool) {
	return types.Double, t.Kind == types.KindTimestamp
}}

var sums = []kit.Entry{
	{Usage: "sum(expr)", Doc: "Adds up the values.", Params: summable, Bind: total{name: "sum"}.bind},
	{Usage: "try_sum(expr)", Doc: "Is `sum` that gives null on overflow.", Params: summable, Bind: total{name: "try_sum", try: true}.bind},
	{Usage: "avg(expr)", Aliases: []string{"mean"}, Doc: "Returns the mean.", Params: summable, Bind: total{name: "avg", mean: true}.bind},
	{Usage: "try_avg(expr)", Doc: "Is `avg` that gives null on overflow.", Params: summable, Bind: total{name: "try_avg", mean: true, try: true}.bind},
}

// total is a sum or a mean. Integers and decimals are added exactly, so only a result can overflow.
type total struct {
	name            string
	mean, try, ansi bool
	input, result   types.Type
}

func (t total) bind(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t.input, t.result, t.ansi = args[0].Type(), args[0].Type(), b.Env().ANSI
	switch in := t.input; {
	case in.Kind == types.KindDecimal && t.mean:
		t.result = types.Decimal(min(in.Precision+4, types.MaxPrecision), min(in.Scale+4, types.MaxPrecision))
	case in.Kind == types.KindDecimal:
		t.result = types.Decimal(min(in.Precision+sumDigits, types.MaxPrecision), in.Scale)
	case in.Kind == types.KindDayTime && t.mean:
		t.result = types.DayTime
	case in.Kind == types.KindYearMonth && t.mean:
		t.result = types.YearMonth
	case in.IsFloating(), in.IsIntegral() && t.mean:
		t.result = types.Double
	case in.IsIntegral():
		t.result = types.Long
	}
	impl := &expr.Aggregate{New: t.newAccumulator}
	if t.hasStages() {
		impl.Stages = t.stages
	}
	return callOf(t.name, t.result, impl, args...), nil
}

func (t total) newAccumulator() expr.Accumulator {
	switch t.input.Storage() {
	case types.StoreInt8:
		return &adder[int8, int64]{total: t}
	case types.StoreInt16:
		return &adder[int16, int64]{total: t}
	case types.StoreInt32:
		return &adder[int32, int64]{total: t}
	case types.StoreFloat32:
		return &adder[float32, float64]{total: t}
	case types.StoreFloat64:
		return &adder[float64, float64]{total: t}
	}
	return &wideAdder{total: t, wraps: map[int32]int64{}}
}

// appendExact appends the result of an exact sum of count values. wrapped is set if the sum left 128 bits.
func (t *total) appendExact(out *vector.Vector, sum int128.Int, count int64, wrapped bool) error {
	fits, class := !wrapped, "ARITHMETIC_OVERFLOW"
	switch {
	case t.result.Kind == types.KindDouble:
		vector.Append(out, decimal.Float(sum, 0, 64)/float64(count))
		return nil
	case t.result.Kind == types.KindDecimal && t.mean && fits && sum.Fits(types.MaxPrecision):
		class = "NUMERIC_VALUE_OUT_OF_RANGE"
		sum, fits = decimal.Divide(sum, int128.From(count), t.input.Scale, t.result)
	case t.result.Kind == types.KindDecimal:
		fits = fits && sum.Fits(t.result.Precision)
	case t.mean:
		sum = decimal.Quotient(sum, int128.From(count), decimal.HalfUp)
	case t.ansi || t.try || t.result.IsInterval():
		fits = sum.IsInt64() && vector.Fits(int64(sum.Lo), t.result.Width())
	}
	switch {
	case !fits && (t.try || !t.ansi && !t.result.IsInterval()):
		out.AppendNull()
	case !fits:
		if t.result.IsInterval() {
			class = "INTERVAL_" + class
		}
		return errs.New(class, "%s does not fit in %s. Use try_%[1]s to get null", t.name, t.result.SQL())
	case t.result.Width() == 4:
		vector.Append(out, int32(sum.Lo))
	case t.result.Width() == 8:
		vector.Append(out, int64(sum.Lo))
	default:
		vector.Append(out, sum)
	}
	return nil
}

type partialSum[S any] struct {
	sum   S
	count int64
}

// adder adds floats, and integers that are too small to overflow an int64.
type adder[T int8 | int16 | int32 | float32 | float64, S int64 | float64] struct {
	total
	states[partialSum[S]]
}

func (a *adder[T, S]) Update(groups []int32, args []*vector.Vector) error {
	values, nulls, sums := vector.Values[T](args[0])[:len(groups)], args[0].Nulls, a.of
	switch {
	case nulls != nil:
		for i, group := range groups {
			if s := &sums[group]; !nulls[i] {
				s.sum += S(values[i])
				s.count++
			}
		}
	case len(sums) == 1:
		sum := sums[0].sum
		for _, value := range values {
			sum += S(value)
		}
		sums[0] = partialSum[S]{sum, sums[0].count + int64(len(values))}
	default:
		for i, group := range groups {
			s := &sums[group]
			s.sum += S(values[i])
			s.count++
		}
	}
	return nil
}

func (a *adder[T, S]) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*adder[T, S]).of
	for i, group := range groups {
		s, source := &a.of[group], other[sources[i]]
		s.sum += source.sum
		s.count += source.count
	}
	return nil
}

func (a *adder[T, S]) Result(from, to int) (*vector.Vector, error) {
	if a.input.IsInterval() {
		return exactResults(&a.total, a.of[from:to], func(_ int, sum S) (int128.Int, bool) { return int128.From(int64(sum)), false })
	}
	out := vector.New(a.result, to-from)
	sums, means := vector.Values[S](out), vector.Values[float64](out)
	for i, s := range a.of[from:to] {
		switch {
		case s.count == 0:
			out.SetNull(i)
		case a.mean:
			means[i] = float64(s.sum) / float64(s.count)
		default:
			sums[i] = s.sum
		}
	}
	return out, nil
}

func exactResults[S any](t *total, sums []partialSum[S], widen func(i int, sum S) (int128.Int, bool)) (*vector.Vector, error) {
	out := vector.New(t.result, 0)
	out.Reserve(len(sums) * t.result.Width())
	for i, s := range sums {
		if s.count == 0 {
			out.AppendNull()
			continue
		}
		sum, wrapped := widen(i, s.sum)
		if err := t.appendExact(out, sum, s.count, wrapped); err != nil {
			return nil, err
		}
	}
	return out, nil
}

// wideAdder adds values of 64 and 128 bits.
type wideAdder struct {
	total
	states[partialSum[int128.Int]]
	// wraps counts how often a sum has gone round 128 bits, upwards less downwards. It is nearly always empty.
	wraps map[int32]int64
}

func (a *wideAdder) add(group int32, value int128.Int, count int64) {
	s := &a.of[group]
	sum := s.sum.Add(value)
	if (s.sum.Hi^sum.Hi)&(value.Hi^sum.Hi) < 0 {
		a.wraps[group] += 1 | value.Hi>>63
	}
	s.sum, s.count = sum, s.count+count
}

func (a *wideAdder) Update(groups []int32, args []*vector.Vector) error {
	nulls := args[0].Nulls
	if a.input.Storage() == types.StoreInt128 {
		for i, value := range vector.Values[int128.Int](args[0]) {
			if nulls == nil || !nulls[i] {
				a.add(groups[i], value, 1)
			}
		}
		return nil
	}
	values, sums := vector.Values[int64](args[0])[:len(groups)], a.of
	for i, group := range groups {
		if s := &sums[group]; nulls == nil || !nulls[i] {
			s.sum = s.sum.Add(int128.From(values[i]))
			s.count++
		}
	}
	return nil
}

func (a *wideAdder) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*wideAdder)
	for i, group := range groups {
		a.add(group, other.of[sources[i]].sum, other.of[sources[i]].count)
		if len(other.wraps) > 0 {
			a.wraps[group] += other.wraps[sources[i]]
		}
	}
	return nil
}

// shortSums returns the sums of decimals if all fit in 64 bits, and so in a wide result. Otherwise it returns nil.
func (a *wideAdder) shortSums(sums []partialSum[int128.Int]) *vector.Vector {
	if a.mean || a.result.Storage() != types.StoreInt128 || len(a.wraps) > 0 {
		return nil
	}
	out := vector.New(a.result, len(sums))
	values := vector.Values[int128.Int](out)
	for i, s := range sums {
		if !s.sum.IsInt64() {
			return nil
		}
		values[i] = s.sum
		if s.count == 0 {
			out.SetNull(i)
		}
	}
	return out
}

func (a *wideAdder) Result(from, to int) (*vector.Vector, error) {
	if out := a.shortSums(a.of[from:to]); out != nil {
		return out, nil
	}
	return exactResults(&a.total, a.of[from:to], func(i int, sum int128.Int) (int128.Int, bool) {
		return sum, len(a.wraps) > 0 && a.wraps[int32(from+i)] != 0
	})
}
