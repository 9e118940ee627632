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

var pairStatistics = []kit.Entry{
	pairEntry("covar_pop", "Returns the population covariance", func(c comoments) (float64, bool) { return c.xy / c.count, c.count > 0 }),
	pairEntry("covar_samp", "Returns the sample covariance", func(c comoments) (float64, bool) { return c.xy / (c.count - 1), c.count > 1 }),
	{
		Usage: "corr(y, x)", Params: kit.Params{kit.Double, kit.Double},
		Doc: "Returns Pearson's correlation" + overPairs + " If one does not vary, that is a division by zero.",
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			ansi := b.Env().ANSI
			return newCall("corr", types.Double, func() expr.Accumulator { return &pairs{formula: comoments.correlation, mustVary: ansi} }, args...), nil
		},
	},
	pairEntry("regr_slope", "Returns the slope of the least-squares line", func(c comoments) (float64, bool) { return c.xy / c.xx, c.xx != 0 }),
	pairEntry("regr_intercept", "Returns the intercept of the least-squares line", func(c comoments) (float64, bool) {
		return c.meanY - c.xy/c.xx*c.meanX, c.xx != 0
	}),
	pairEntry("regr_r2", "Returns the coefficient of determination", func(c comoments) (float64, bool) {
		if c.yy == 0 {
			return 1, c.xx != 0
		}
		r, _ := c.correlation()
		return r * r, c.xx != 0
	}),
	pairEntry("regr_sxx", "Adds up the squared deviations of x", func(c comoments) (float64, bool) { return c.xx, c.count > 0 }),
	pairEntry("regr_syy", "Adds up the squared deviations of y", func(c comoments) (float64, bool) { return c.yy, c.count > 0 }),
	pairEntry("regr_sxy", "Adds up the products of the deviations", func(c comoments) (float64, bool) { return c.xy, c.count > 0 }),
}

const overPairs = ", over the rows in which neither argument is null."

var regressionParts = []kit.Entry{
	{
		Usage: "regr_count(y, x)", Doc: "Counts the rows in which neither number is null.", Params: kit.Params{kit.Numeric, kit.Numeric},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) { return countOf(args...), nil },
	},
	pairMeanEntry("regr_avgx", "Returns the mean of x", 1),
	pairMeanEntry("regr_avgy", "Returns the mean of y", 0),
}

func pairMeanEntry(name, doc string, averaged int) kit.Entry {
	return kit.Entry{
		Usage: name + "(y, x)", Doc: doc + overPairs, Params: kit.Params{kit.Numeric, kit.Numeric},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			paired, err := b.Call("isnotnull", args[1-averaged])
			if err != nil {
				return nil, err
			}
			return b.Call("avg", expr.NewCase(paired, args[averaged], expr.Null(args[averaged].Type())))
		},
	}
}

func pairEntry(name, doc string, formula func(comoments) (float64, bool)) kit.Entry {
	return kit.Entry{
		Usage: name + "(y, x)", Doc: doc + overPairs, Params: kit.Params{kit.Double, kit.Double},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return newCall(name, types.Double, func() expr.Accumulator { return &pairs{formula: formula} }, args...), nil
		},
	}
}

// comoments sums the products of the distances from the means.
type comoments struct{ count, meanX, meanY, xx, yy, xy float64 }

func (c comoments) correlation() (float64, bool) {
	scale := math.Sqrt(c.xx * c.yy)
	return c.xy / scale, c.count > 1 && scale != 0
}

type pairs struct {
	states[comoments]
	formula  func(comoments) (float64, bool)
	mustVary bool
	arena    vector.Arena
}

func (p *pairs) Update(groups []int32, args []*vector.Vector) error {
	p.arena.Reset()
	ys, xs, nulls := kit.Flat[float64](&p.arena, args[0]), kit.Flat[float64](&p.arena, args[1]), p.arena.AnyNull(args)
	for i, group := range groups {
		if c := &p.of[group]; nulls == nil || !nulls[i] {
			c.count++
			dx, dy := xs[i]-c.meanX, ys[i]-c.meanY
			c.meanX += dx / c.count
			c.meanY += dy / c.count
			c.xx += dx * (xs[i] - c.meanX)
			c.yy += dy * (ys[i] - c.meanY)
			c.xy += dy * (xs[i] - c.meanX)
		}
	}
	return nil
}

func (p *pairs) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*pairs).of
	for i, group := range groups {
		c, source := &p.of[group], other[sources[i]]
		if c.count == 0 {
			*c = source
		} else if source.count > 0 {
			dx, dy, share := source.meanX-c.meanX, source.meanY-c.meanY, source.count/(c.count+source.count)
			weight := c.count * share
			*c = comoments{
				c.count + source.count, c.meanX + dx*share, c.meanY + dy*share,
				c.xx + source.xx + dx*dx*weight, c.yy + source.yy + dy*dy*weight, c.xy + source.xy + dx*dy*weight,
			}
		}
	}
	return nil
}

func (p *pairs) Result(from, to int) (*vector.Vector, error) {
	if p.mustVary && slices.ContainsFunc(p.of[from:to], func(c comoments) bool { return c.count > 1 && c.xx*c.yy == 0 }) {
		return nil, errs.New("DIVIDE_BY_ZERO", "corr is undefined, as an argument does not vary. Turn ANSI mode off to get null")
	}
	return doubleResults(p.of[from:to], p.formula), nil
}
