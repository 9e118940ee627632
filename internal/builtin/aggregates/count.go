package aggregates

import (
	"slices"

	"github.com/gleed/gleed/internal/builtin/kit"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

var counts = []kit.Entry{
	{
		Usage: "count(expr[, expr...])", Doc: "Counts the rows in which no argument is null. `count(*)` counts all rows.",
		Params: kit.Params{kit.Any}, Variadic: true,
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) { return countOf(args...), nil },
	},
	{
		Usage: "count_if(condition)", Doc: "Counts the rows in which the condition is true.", Params: kit.Params{kit.Boolean},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return countOf(kit.Case(args[0], expr.Bool(true), expr.Null(types.Boolean))), nil
		},
	},
}

func countOf(args ...expr.Expr) *expr.Call {
	args = slices.DeleteFunc(slices.Clone(args), func(arg expr.Expr) bool {
		literal, ok := arg.(*expr.Literal)
		return ok && !literal.Value.IsNull(0)
	})
	return newCall("count", types.Long, func() expr.Accumulator { return &counter{} }, args...)
}

type counter struct {
	states[int64]
	arena vector.Arena
}

func (c *counter) Update(groups []int32, args []*vector.Vector) error {
	c.arena.Reset()
	counts := c.of
	switch nulls := c.arena.AnyNull(args); {
	case len(counts) == 1:
		counts[0] += int64(len(groups) - vector.CountMarks(nulls))
	case nulls == nil:
		for _, group := range groups {
			counts[group]++
		}
	default:
		for i, group := range groups {
			counts[group] += int64(vector.Bit(!nulls[i]))
		}
	}
	return nil
}

func (c *counter) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*counter).of
	for i, group := range groups {
		c.of[group] += other[sources[i]]
	}
	return nil
}

func (c *counter) Result(from, to int) (*vector.Vector, error) {
	return vector.Of(types.Long, slices.Clone(c.of[from:to])...), nil
}
