package aggregates

import (
	"math"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var variances = []kit.Entry{
	varianceEntry("var_samp", "Returns the sample variance.", spread{lost: 1}, "variance"),
	varianceEntry("var_pop", "Returns the population variance.", spread{}),
	varianceEntry("stddev_samp", "Returns the sample standard deviation.", spread{lost: 1, root: true}, "stddev", "std"),
	varianceEntry("stddev_pop", "Returns the population standard deviation.", spread{root: true}),
}

func varianceEntry(name, doc string, kind spread, aliases ...string) kit.Entry {
	return kit.Entry{
		Usage: name + "(expr)", Aliases: aliases, Doc: doc, Params: kit.Params{kit.Double},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return newCall(name, types.Double, func() expr.Accumulator { return &spread{lost: kind.lost, root: kind.root} }, args...), nil
		},
	}
}

// deviation is Welford's state: squares sums the squared distances from the mean.
type deviation struct{ count, mean, squares float64 }

type spread struct {
	states[deviation]
	lost float64 // degrees of freedom
	root bool
}

func (s *spread) Update(groups []int32, args []*vector.Vector) error {
	values, nulls := vector.Values[float64](args[0])[:len(groups)], args[0].Nulls
	if len(s.of) == 1 && nulls == nil && len(values) >= twoPassValues {
		s.of[0].merge(deviationOf(values))
		return nil
	}
	for i, group := range groups {
		if d := &s.of[group]; nulls == nil || !nulls[i] {
			d.count++
			delta := values[i] - d.mean
			step := delta / d.count
			d.mean += step
			d.squares += delta * (delta - step)
		}
	}
	return nil
}

func (s *spread) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*spread).of
	for i, group := range groups {
		s.of[group].merge(other[sources[i]])
	}
	return nil
}

func (d *deviation) merge(other deviation) {
	if d.count == 0 {
		*d = other
	} else if other.count > 0 {
		delta := other.mean - d.mean
		step := delta / (d.count + other.count)
		*d = deviation{d.count + other.count, d.mean + step*other.count, d.squares + other.squares + delta*step*d.count*other.count}
	}
}

// twoPassValues is from how many values of one group two passes beat a division for each.
const twoPassValues = 32

// deviationOf measures from the first value, so that equal values have no spread at all.
func deviationOf(values []float64) deviation {
	var sum, squares float64
	for _, x := range values {
		sum += x - values[0]
	}
	mean := values[0] + sum/float64(len(values))
	for _, x := range values {
		squares += (x - mean) * (x - mean)
	}
	return deviation{float64(len(values)), mean, squares}
}

func (s *spread) Result(from, to int) (*vector.Vector, error) {
	return doubleResults(s.of[from:to], func(d deviation) (float64, bool) {
		variance := d.squares / (d.count - s.lost)
		if s.root {
			return math.Sqrt(variance), d.count > s.lost
		}
		return variance, d.count > s.lost
	}), nil
}
