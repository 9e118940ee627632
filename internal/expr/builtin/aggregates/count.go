package aggregates

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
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
			return countOf(expr.NewCase(args[0], expr.Bool(true), expr.Null(types.Boolean))), nil
		},
	},
}

func countOf(args ...expr.Expr) *expr.Call {
	args = slices.DeleteFunc(slices.Clone(args), func(arg expr.Expr) bool {
		literal, ok := arg.(*expr.Literal)
		return ok && !literal.Value.IsNull(0)
	})
	impl := &expr.Aggregate{New: func() expr.Accumulator { return &counter{} }}
	impl.Stages = func(args []expr.Expr) expr.Stages { return oneStage(countOf(args...), totalCount) }
	return callOf("count", types.Long, impl, args...)
}

func totalCount(counts expr.Expr) *expr.Call {
	return newCall("sum", types.Long, func() expr.Accumulator { return &countAdder{} }, counts)
}

// countAdder is a sum that is 0 for no rows.
type countAdder struct{ counter }

func (c *countAdder) Update(groups []int32, args []*vector.Vector) error {
	for i, count := range vector.Values[int64](args[0]) {
		c.of[groups[i]] += count
	}
	return nil
}

func (c *countAdder) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	return c.counter.Merge(groups, &from.(*countAdder).counter, sources)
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
