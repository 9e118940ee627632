// Package grouping holds the data under groupby.Grouped, so that dataframe can make one.
package grouping

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Grouped is the underlying type of groupby.Grouped. It is immutable.
type Grouped[D any] struct {
	side unresolved.ApplySide
	sets [][]int
	wrap func(unresolved.Node) D

	pivot       unresolved.Expr
	pivotValues []unresolved.Expr
	err         error
}

// New groups input by keys. sets, if not nil, are the grouping sets of a rollup or cube. wrap makes a D of a plan.
func New[D any](input unresolved.Node, keys []unresolved.Expr, sets [][]int, wrap func(unresolved.Node) D) *Grouped[D] {
	return &Grouped[D]{side: unresolved.ApplySide{Input: input, Keys: keys}, sets: sets, wrap: wrap}
}

// OrderBy returns the grouping with an order within each group.
func (g Grouped[D]) OrderBy(order []unresolved.Expr) *Grouped[D] {
	g.side.Order = nil
	for _, e := range order {
		g.side.Order = append(g.side.Order, unresolved.Ordered(e))
	}
	return &g
}

// Pivot returns the grouping with a column to pivot on.
func (g Grouped[D]) Pivot(column unresolved.Expr, values []unresolved.Expr) *Grouped[D] {
	switch {
	case g.pivot != nil:
		g.err = errs.New("REPEATED_CLAUSE", "Pivot can be used only once in a grouping")
	case g.sets != nil:
		g.err = errs.New("UNSUPPORTED_FEATURE", "Pivot works after GroupBy, not after Rollup or Cube")
	}
	g.pivot, g.pivotValues = column, values
	return &g
}

// Fail returns a frame that fails with err.
func (g Grouped[D]) Fail(err error) D {
	return g.wrap(&unresolved.Failed{Leaf: unresolved.Leaf{Site: unresolved.Caller()}, Err: err})
}

// Aggregate returns a frame of the keys and the aggregates.
func (g Grouped[D]) Aggregate(aggregates []unresolved.Expr) D {
	if g.err != nil {
		return g.Fail(g.err)
	}
	from := unresolved.Unary{Site: unresolved.Caller(), Input: g.side.Input}
	if g.side.Order != nil {
		from.Input = &unresolved.Sort{Unary: from, Order: g.side.Order} // A group's rows reach an aggregate in input order.
	}
	if g.pivot != nil {
		return g.wrap(&unresolved.Pivot{Unary: from, Keys: g.side.Keys, Column: g.pivot, Values: g.pivotValues, Aggregates: aggregates})
	}
	return g.wrap(&unresolved.Aggregate{Unary: from, Keys: g.side.Keys, Sets: g.sets, Exprs: aggregates})
}

// Apply returns a frame of what a table function makes of each group, and of the other sides' group of the same key.
func (g Grouped[D]) Apply(function *expr.TableFunction, others ...*Grouped[D]) D {
	node := &unresolved.Apply{Leaf: unresolved.Leaf{Site: unresolved.Caller()}, Function: function, Grouped: true}
	for _, side := range append([]*Grouped[D]{&g}, others...) {
		switch {
		case side == nil || side.wrap == nil:
			return g.Fail(errs.New("", "the other side of CoGroup must come from GroupBy"))
		case side.pivot != nil || side.sets != nil:
			return g.Fail(errs.New("UNSUPPORTED_FEATURE", "a function is applied to groups after GroupBy, not after Pivot, Rollup or Cube"))
		case len(side.side.Keys) != len(g.side.Keys):
			return g.Fail(errs.New("", "the sides of CoGroup need the same number of keys, but have %d and %d", len(g.side.Keys), len(side.side.Keys)))
		}
		node.Sides = append(node.Sides, side.side)
	}
	return g.wrap(node)
}
