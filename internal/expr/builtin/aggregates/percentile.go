package aggregates

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var (
	percentagesParam = kit.OneOf(kit.Double, kit.Of(types.Array(types.Double)))

	percentiles = []kit.Entry{
		{
			Usage: "median(expr)", Doc: "Returns the middle value, or the mean of the two in the middle.", Params: summable,
			Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
				return quantile{name: "median", unframed: true}.bind(b, args[0], expr.Double(0.5), expr.Int(1))
			},
		},
		{
			Usage: "percentile(expr, percentage[, frequency])",
			Doc: "Returns the exact percentile, interpolated between values, at a percentage from 0 to 1 or at each of an array of them. " +
				"A row counts frequency times.",
			Params: kit.Params{summable[0], percentagesParam, kit.Integral}, Defaults: []*expr.Literal{expr.Int(1)},
			Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
				return quantile{name: "percentile"}.bind(b, args...)
			},
		},
		orderedPercentileEntry("percentile_cont", "Is `percentile` of expr, in either direction.", false),
		orderedPercentileEntry("percentile_disc", "Returns the first value at which the given share of the values is reached.", true),
	}
)

func orderedPercentileEntry(name, doc string, discrete bool) kit.Entry {
	return kit.Entry{
		Usage: name + "(percentage) WITHIN GROUP (ORDER BY expr)", Doc: doc, Params: kit.Params{percentagesParam},
		DisplayWithinGroup: func(name string, args, keys []string) string {
			key, descending := cutDirection(keys[0])
			if descending {
				key += " DESC"
			}
			return withinGroupName(name, args, []string{key})
		},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return awaitingKey(name, func(b expr.Binder, key expr.SortKey) (expr.Expr, error) {
				values, err := kit.Convert(b, []expr.Expr{key.Expr}, summable...)
				if err != nil {
					return nil, err
				}
				q := quantile{name: name, discrete: discrete, descending: key.Descending, unframed: true, check: refuseDistinct(name)}
				return q.bind(b, values[0], args[0], expr.Int(1), expr.Bool(key.Descending))
			}), nil
		},
	}
}

// percentages is the argument that says which percentiles are wanted.
type percentages struct {
	shares  []float64
	isArray bool
}

func readPercentages(b expr.Binder, arg expr.Expr) (percentages, error) {
	value := b.Constant(arg)
	if value == nil || value.IsNull(0) {
		return percentages{}, kit.Mismatch(b, "the percentage must be a constant that is not null")
	}
	isArray := value.Type.Kind == types.KindArray
	if isArray {
		value = value.Children[0].Slice(value.Span(0))
	}
	shares := vector.Values[float64](value)[:value.Len]
	if vector.AnyMark(value.Nulls) || slices.ContainsFunc(shares, func(share float64) bool { return !(share >= 0 && share <= 1) }) {
		return percentages{}, kit.Mismatch(b, "a percentage must be from 0 to 1")
	}
	return percentages{shares, isArray}, nil
}

func (p percentages) resultOf(element types.Type) types.Type {
	if p.isArray {
		return types.Array(element)
	}
	return element
}

// appendResult appends the percentiles of a group of count values.
func (p percentages) appendResult(out *vector.Vector, count int64, at func(share float64) float64) {
	switch {
	case count == 0 || len(p.shares) == 0:
		out.AppendNull()
	case p.isArray:
		for _, share := range p.shares {
			appendDouble(out.Children[0], at(share))
		}
		out.EndList()
	default:
		appendDouble(out, at(p.shares[0]))
	}
}

// quantile is an exact percentile.
type quantile struct {
	percentages
	name                           string
	discrete, descending, unframed bool
	check                          func(distinct bool) error
}

// bind takes the values, the percentages and the frequencies.
func (q quantile) bind(b expr.Binder, args ...expr.Expr) (expr.Expr, error) {
	var err error
	if q.percentages, err = readPercentages(b, args[1]); err != nil {
		return nil, err
	}
	element := types.Double
	switch args[0].Type().Kind {
	case types.KindDayTime:
		element = types.DayTime
	case types.KindYearMonth:
		element = types.YearMonth
	}
	result := q.resultOf(element)
	return callOf(q.name, result, &expr.Aggregate{Unframed: q.unframed, Check: q.check, NewReducer: reducing(result, func(r *reduction) error {
		return q.reduce(r, r.Columns[2])
	})}, args...), nil
}

func (q quantile) reduce(r *reduction, frequencies *vector.Vector) error {
	values := doubles(&r.arena, r.Columns[0])
	if r.overlaps() || !frequencies.IsConstant() || frequencies.IsNull(0) || frequencies.Integer(0) != 1 {
		return q.slide(r, values, frequencies)
	}
	var s selection
	nulls := r.Columns[0].Nulls
	return r.each(func(start, end int32) {
		if nulls == nil {
			s.reset(values[start:end], nil)
		} else {
			s.reset(values[start:end], nulls[start:end])
		}
		if len(q.shares) > maxSelections {
			s.sort()
		}
		q.appendGroup(r.out, int64(len(s.keys)), s.nth)
	})
}

func (q quantile) slide(r *reduction, values []float64, frequencies *vector.Vector) error {
	weights := kit.Read[int64](&r.arena, frequencies)
	for row := range values {
		if weights.At(row) < 0 && !frequencies.IsNull(row) && !r.Columns[0].IsNull(row) {
			return errs.New("NEGATIVE_VALUES_IN_FREQUENCY_EXPRESSION", "the frequency of a percentile must not be negative, but is %d", weights.At(row))
		}
	}
	tree := newRankTree(r, values)
	return r.slide(func(row, change int32) {
		if !frequencies.IsNull(int(row)) {
			tree.add(row, int64(change)*weights.At(int(row)))
		}
	}, func() { q.appendGroup(r.out, tree.total, tree.nth) })
}

// appendGroup takes a function that gives the value with n smaller ones before it.
func (q quantile) appendGroup(out *vector.Vector, count int64, nth func(n int64) float64) {
	at := func(position float64) float64 {
		n := min(kit.Saturate(position), count-1)
		if q.descending {
			n = count - 1 - n
		}
		return nth(n)
	}
	q.appendResult(out, count, func(share float64) float64 {
		if q.discrete {
			return at(max(math.Ceil(float64(count)*share)-1, 0))
		}
		// The conversions keep the compiler from fusing operations, which would round differently.
		position := float64(float64(count-1) * share)
		below, above := math.Floor(position), math.Ceil(position)
		low, high := at(below), at(above)
		if below == above || low == high {
			return low
		}
		return float64((above-position)*low) + float64((position-below)*high)
	})
}
