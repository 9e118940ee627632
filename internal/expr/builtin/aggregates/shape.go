package aggregates

import (
	"math"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var shapes = []kit.Entry{
	shapeEntry("skewness", "Returns the population skewness.", func(m moments) float64 {
		return math.Sqrt(m.count) * m.cubes / math.Sqrt(m.squares*m.squares*m.squares)
	}),
	shapeEntry("kurtosis", "Returns the population's excess kurtosis.", func(m moments) float64 {
		return m.count*m.fourths/(m.squares*m.squares) - 3
	}),
}

func shapeEntry(name, doc string, formula func(moments) float64) kit.Entry {
	return kit.Entry{
		Usage: name + "(expr)", Doc: doc + " It is null if the values do not vary.", Params: kit.Params{kit.Double},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return newCall(name, types.Double, func() expr.Accumulator { return &shape{formula: formula} }, args...), nil
		},
	}
}

// moments sums the powers of the distances from the mean.
type moments struct{ count, mean, squares, cubes, fourths float64 }

// add combines two samples by Pébay's formulas.
func (m *moments) add(other moments) {
	if other.count == 0 {
		return
	}
	a, b := m.count, other.count
	delta := other.mean - m.mean
	step := delta / (a + b)
	cross := delta * step * a * b
	if a == 0 {
		cross = delta - delta // Not a number, if the mean is not finite.
		*m = moments{b, other.mean, other.squares + cross, other.cubes, other.fourths}
		return
	}
	m.fourths += other.fourths + cross*step*step*(a*a-a*b+b*b) +
		6*step*step*(a*a*other.squares+b*b*m.squares) + 4*step*(a*other.cubes-b*m.cubes)
	m.cubes += other.cubes + cross*step*(a-b) + 3*step*(a*other.squares-b*m.squares)
	m.squares += other.squares + cross
	m.mean += step * b
	m.count += b
}

type shape struct {
	states[moments]
	formula func(moments) float64
}

func (s *shape) Update(groups []int32, args []*vector.Vector) error {
	for i, value := range vector.Values[float64](args[0])[:len(groups)] {
		if !args[0].IsNull(i) {
			s.of[groups[i]].add(moments{count: 1, mean: value})
		}
	}
	return nil
}

func (s *shape) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*shape).of
	for i, group := range groups {
		s.of[group].add(other[sources[i]])
	}
	return nil
}

func (s *shape) Result(from, to int) (*vector.Vector, error) {
	return doubleResults(s.of[from:to], func(m moments) (float64, bool) { return s.formula(m), m.squares != 0 }), nil
}

// doubleResults applies a formula, which reports whether it is defined, to each state.
func doubleResults[S any](of []S, formula func(S) (float64, bool)) *vector.Vector {
	out := vector.New(types.Double, len(of))
	values := vector.Values[float64](out)
	for i, state := range of {
		var defined bool
		if values[i], defined = formula(state); !defined {
			out.SetNull(i)
		}
	}
	return out
}
