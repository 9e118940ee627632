package aggregates

import (
	"math"

	"github.com/gleed/gleed/internal/builtin/kit"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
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
		d, source := &s.of[group], other[sources[i]]
		if d.count == 0 {
			*d = source
		} else if source.count > 0 {
			delta := source.mean - d.mean
			step := delta / (d.count + source.count)
			*d = deviation{d.count + source.count, d.mean + step*source.count, d.squares + source.squares + delta*step*d.count*source.count}
		}
	}
	return nil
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
