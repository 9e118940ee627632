package logical

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Estimate is a guess at a relation's size.
type Estimate struct {
	Rows float64
	// Unfiltered is Rows if no filter had dropped any. It stands in for the number of distinct keys.
	Unfiltered float64
}

// Selectivity is the share of rows that filters are guessed to keep.
func (e Estimate) Selectivity() float64 { return e.Rows / max(e.Unfiltered, 1) }

// Estimator guesses sizes, and remembers them.
type Estimator map[Node]Estimate

// Bytes guesses the size of n's output.
func (known Estimator) Bytes(n Node) float64 {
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
func (known Estimator) Of(n Node) Estimate {
	e, ok := known[n]
	if !ok {
		e = known.guess(n)
		known[n] = e
	}
	return e
}

func (known Estimator) guess(n Node) Estimate {
	var e Estimate
	for _, input := range Inputs(n) {
		e.Rows += known.Of(input).Rows
		e.Unfiltered += known.Of(input).Unfiltered
	}
	switch n := n.(type) {
	case *Scan:
		rows, _ := n.Table.Estimate(n.Indices)
		return Estimate{float64(rows), float64(rows)}
	case *Filter:
		share := 1.0
		for _, term := range n.Terms {
			share *= selectivity(term)
		}
		e.Rows *= max(share, 0.02)
	case *Limit:
		e.Rows = min(e.Rows, float64(n.Count))
	case *Aggregate:
		if n.Global {
			return Estimate{1, 1}
		}
		return Estimate{e.Rows / 4, e.Unfiltered / 4}
	case *Join:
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
func joinEstimate(n *Join, left, right Estimate) Estimate {
	switch {
	case n.Type == unresolved.LeftSemi || n.Type == unresolved.LeftAnti:
		return Estimate{left.Rows / 2, left.Unfiltered}
	case n.Type == Single || n.Type == Mark:
		return left
	case len(n.Terms) == 0:
		return Estimate{left.Rows * right.Rows, left.Unfiltered * right.Unfiltered}
	}
	larger := max(left.Unfiltered, right.Unfiltered)
	if n.Type == unresolved.Inner {
		return Estimate{larger * left.Selectivity() * right.Selectivity(), larger}
	}
	return Estimate{max(left.Rows, right.Rows), larger}
}
