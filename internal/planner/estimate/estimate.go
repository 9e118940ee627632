// Package estimate guesses the sizes of logical plans, for the optimizer and the physical planner.
package estimate

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// Size is a guess at a relation's size.
type Size struct {
	Rows float64
	// Unfiltered is Rows if no filter had dropped any. It stands in for the number of distinct keys.
	Unfiltered float64
}

// Selectivity is the share of rows that filters are guessed to keep.
func (e Size) Selectivity() float64 { return e.Rows / max(e.Unfiltered, 1) }

// Estimator guesses sizes, and remembers them.
type Estimator map[logical.Node]Size

// Bytes guesses the size of n's output.
func (known Estimator) Bytes(n logical.Node) float64 {
	width := 1
	for _, column := range n.Output() {
		width += guessWidth(column.Of)
	}
	return known.Of(n).Rows * float64(width)
}

func guessWidth(t types.Type) int {
	if t.Storage() == types.StoreBytes {
		return 20
	}
	width := t.Width()
	for _, f := range t.Fields {
		width += guessWidth(f.Type)
	}
	return width
}

// Of returns the guess for n.
func (known Estimator) Of(n logical.Node) Size {
	e, ok := known[n]
	if !ok {
		e = known.guess(n)
		known[n] = e
	}
	return e
}

func (known Estimator) guess(n logical.Node) Size {
	var e Size
	for _, input := range logical.Inputs(n) {
		e.Rows += known.Of(input).Rows
		e.Unfiltered += known.Of(input).Unfiltered
	}
	switch n := n.(type) {
	case *logical.Scan:
		rows, _ := n.Table.Estimate(n.Indices)
		return Size{float64(rows), float64(rows)}
	case *logical.Filter:
		share := 1.0
		for _, term := range n.Terms {
			share *= selectivity(term)
		}
		e.Rows *= max(share, 0.02)
	case *logical.Limit:
		e.Rows = min(e.Rows, float64(n.Count))
	case *logical.Aggregate:
		if n.Global {
			return Size{1, 1}
		}
		return Size{e.Rows / 4, e.Unfiltered / 4}
	case *logical.Join:
		return joinEstimate(n, known.Of(n.Left), known.Of(n.Right))
	}
	return e
}

func selectivity(term expr.Expr) float64 {
	if call, ok := term.(*expr.Call); ok {
		switch call.Relation {
		case expr.Equal, expr.NullSafeEqual, expr.In, expr.IsNull:
			return 0.2
		case expr.IsNotNull, expr.NotEqual:
			return 0.9
		}
	}
	return 0.5
}

// joinEstimate assumes that the smaller table's key is unique.
func joinEstimate(n *logical.Join, left, right Size) Size {
	switch {
	case n.Type == plan.LeftSemi || n.Type == plan.LeftAnti:
		return Size{left.Rows / 2, left.Unfiltered}
	case n.Type == logical.Single || n.Type == logical.Mark:
		return left
	case len(n.Terms) == 0:
		return Size{left.Rows * right.Rows, left.Unfiltered * right.Unfiltered}
	}
	larger := max(left.Unfiltered, right.Unfiltered)
	if n.Type == plan.Inner {
		return Size{larger * left.Selectivity() * right.Selectivity(), larger}
	}
	return Size{max(left.Rows, right.Rows), larger}
}
