package pandasudf

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/series"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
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

// present returns the numbers that are not missing. They are read-only.
func (s Series) present(operation string) []float64 {
	values, err := s.doubles(operation)
	series.Check(err)
	for _, x := range values {
		if x != x {
			return slices.DeleteFunc(slices.Clone(values), math.IsNaN)
		}
	}
	return values
}

// sum adds in halves, which is both more exact and faster than adding in a row.
func sum(values []float64) float64 {
	if half := len(values) / 2; half > 64 {
		return sum(values[:half]) + sum(values[half:])
	}
	var a, b, c, d float64
	for ; len(values) >= 4; values = values[4:] {
		a, b, c, d = a+values[0], b+values[1], c+values[2], d+values[3]
	}
	for _, x := range values {
		a += x
	}
	return a + b + (c + d)
}

// Count returns how many rows are neither null nor NaN.
func (s Series) Count() int {
	v := s.missing().read()
	return v.Len - vector.CountMarks((*vector.Arena)(nil).AnyNull([]*vector.Vector{v}))
}

// Sum adds the numbers, or counts a mask's true rows. Like every statistic it skips null and NaN. An empty sum is 0.
func (s Series) Sum() float64 { return sum(s.present("Sum")) }

// Mean returns the average, or NaN if there are no values.
func (s Series) Mean() float64 {
	values := s.present("Mean")
	return sum(values) / float64(len(values))
}

// Var returns the sample variance, or NaN if there are fewer than two values.
func (s Series) Var() float64 { return variance(s.present("Var")) }

// Std returns the sample standard deviation, or NaN if there are fewer than two values.
func (s Series) Std() float64 { return math.Sqrt(variance(s.present("Std"))) }

func variance(values []float64) float64 {
	if len(values) < 2 {
		return math.NaN()
	}
	n := float64(len(values))
	mean := sum(values) / n
	var squares, drift float64 // drift is the rounding error of the mean, n times
	for _, x := range values {
		squares, drift = squares+(x-mean)*(x-mean), drift+(x-mean)
	}
	return max(squares-drift*drift/n, 0) / (n - 1)
}

// Min returns the least number, or NaN if there are none.
func (s Series) Min() float64 { return extreme(s.present("Min"), slices.Min) }

// Max returns the greatest number, or NaN if there are none.
func (s Series) Max() float64 { return extreme(s.present("Max"), slices.Max) }

func extreme(values []float64, pick func([]float64) float64) float64 {
	if len(values) == 0 {
		return math.NaN()
	}
	return pick(values)
}

// Median is the quantile 0.5.
func (s Series) Median() float64 { return s.Quantile(0.5) }

// Quantile returns the value below which the share q, from 0 to 1, of the numbers lies. It interpolates linearly
// between two neighbours, and is NaN if there are no values.
func (s Series) Quantile(q float64) float64 {
	sorted := slices.Clone(s.present("Quantile"))
	if !(q >= 0 && q <= 1) {
		series.Check(errs.New("INVALID_PARAMETER_VALUE", "a quantile must be from 0 to 1, but is %v", q))
		return math.NaN()
	}
	if len(sorted) == 0 {
		return math.NaN()
	}
	slices.Sort(sorted)
	whole, fraction := math.Modf(q * float64(len(sorted)-1))
	low := sorted[int(whole)]
	if fraction == 0 || low == sorted[int(whole)+1] {
		return low
	}
	return low + (sorted[int(whole)+1]-low)*fraction
}
