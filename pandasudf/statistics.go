package pandasudf

import (
	"math"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// doubles returns numbers, or a mask as ones and zeros, with NaN for null. They are read-only.
func (s Series) doubles(operation string) ([]float64, error) {
	v := s.inner().Vector()
	switch {
	case v.Type.Kind == types.KindDouble && v.IsFlat() && !vector.AnyMark(v.Nulls):
		return vector.Values[float64](v), nil
	case v.Type.Kind == types.KindBoolean:
		s = s.with(v.As(types.Byte))
	}
	if err := s.need(operation, numbers).Err(); err != nil {
		return nil, err
	}
	return s.Float64s(), nil
}

// numeric returns numbers, or a mask as ones and zeros, as flat doubles with null for NaN.
func (s Series) numeric(operation string) (*vector.Vector, error) {
	if v := s.inner().Vector(); v.Type.Kind == types.KindDouble && v.IsFlat() {
		return series.WithoutNaN(v), nil
	}
	values, err := s.doubles(operation)
	return series.WithoutNaN(vector.Of(types.Double, values...)), err
}

// statistic returns an aggregate of the numbers, or NaN where that is null.
func (s Series) statistic(operation string, aggregate *series.Aggregate, constants ...float64) float64 {
	v, err := s.numeric(operation)
	if err == nil {
		v, err = aggregate.OfAll(v, constants...)
	}
	if series.Check(err); err != nil || v.IsNull(0) {
		return math.NaN()
	}
	return vector.Values[float64](v)[0]
}

var (
	total      = series.NewAggregate("sum", types.Double)
	longTotal  = series.NewAggregate("sum", types.Long)
	count      = series.NewAggregate("count", types.Double)
	mean       = series.NewAggregate("avg", types.Double)
	variance   = series.NewAggregate("var_samp", types.Double)
	least      = series.NewAggregate("min", types.Double)
	greatest   = series.NewAggregate("max", types.Double)
	percentile = series.NewAggregate("percentile", types.Double)
)

// Count returns how many rows are neither null nor NaN.
func (s Series) Count() int {
	v := s.missing().read()
	return v.Len - vector.CountMarks((*vector.Arena)(nil).AnyNull([]*vector.Vector{v}))
}

// Sum adds the numbers, or counts a mask's true rows. Like every statistic it skips null and NaN. An empty sum is 0.
func (s Series) Sum() float64 {
	if sum, ok := s.plainSum(); ok {
		return sum
	}
	sum := s.statistic("Sum", total)
	if math.IsNaN(sum) && s.Count() == 0 {
		return 0
	}
	return sum
}

// Mean returns the average, or NaN if there are no values.
func (s Series) Mean() float64 {
	if sum, ok := s.plainSum(); ok {
		return sum / float64(s.Len())
	}
	return s.statistic("Mean", mean)
}

// plainSum adds doubles among which none is to be skipped. For a small group, that is far cheaper than an aggregate.
func (s Series) plainSum() (sum float64, ok bool) {
	v := s.inner().Vector()
	if v.Type.Kind != types.KindDouble || !v.IsFlat() || vector.AnyMark(v.Nulls) {
		return 0, false
	}
	for _, x := range vector.Values[float64](v) {
		sum += x
	}
	return sum, !math.IsNaN(sum)
}

// Var returns the sample variance, or NaN if there are fewer than two values.
func (s Series) Var() float64 { return s.statistic("Var", variance) }

// Std returns the sample standard deviation, or NaN if there are fewer than two values.
func (s Series) Std() float64 { return math.Sqrt(s.statistic("Std", variance)) }

// Min returns the least number, or NaN if there are none.
func (s Series) Min() float64 { return s.statistic("Min", least) }

// Max returns the greatest number, or NaN if there are none.
func (s Series) Max() float64 { return s.statistic("Max", greatest) }

// Median is the quantile 0.5.
func (s Series) Median() float64 { return s.Quantile(0.5) }

// Quantile returns the value below which the share q, from 0 to 1, of the numbers lies. It interpolates linearly
// between two neighbours, and is NaN if there are no values.
func (s Series) Quantile(q float64) float64 {
	if !(q >= 0 && q <= 1) {
		series.Check(errs.New("INVALID_PARAMETER_VALUE", "a quantile must be from 0 to 1, but is %v", q))
		return math.NaN()
	}
	return s.statistic("Quantile", percentile, q)
}
