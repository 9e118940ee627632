package estimate

import (
	"cmp"
	"math"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

// The shares of the rows that pass a term of which the statistics say nothing.
const (
	equalShare = 0.05
	otherShare = 1.0 / 3
)

// filtering is what some terms do to a relation.
type filtering struct {
	lookup Lookup
	share  float64
	// narrowed has the columns that were compared with constants, and shares how many rows each of them let through.
	narrowed map[*expr.Column]*Column
	shares   map[*expr.Column]float64
}

func newFiltering(terms []expr.Expr, lookup Lookup) *filtering {
	f := &filtering{lookup: lookup, share: 1, narrowed: map[*expr.Column]*Column{}, shares: map[*expr.Column]float64{}}
	for _, term := range terms {
		f.add(term)
	}
	return f
}

// Selectivity guesses the share of a relation's rows that pass the terms.
func Selectivity(terms []expr.Expr, lookup Lookup) float64 { return newFiltering(terms, lookup).share }

func (e *Estimator) filtering(n *logical.Filter) *filtering {
	if e.filters[n] == nil {
		e.filters[n] = newFiltering(n.Terms, e.In(n.Input))
	}
	return e.filters[n]
}

func (e *Estimator) filtered(n *logical.Filter, column *expr.Column) *Column {
	if e.Column(n.Input, column) == nil {
		return nil
	}
	f := e.filtering(n)
	c := *f.column(column)
	own := cmp.Or(f.shares[column], 1)
	// A value stays unless the other terms drop all its rows.
	rowsEach := max(e.Rows(n.Input)*own/c.Distinct, 1)
	c.Distinct = max(c.Distinct*-math.Expm1(rowsEach*math.Log1p(-min(f.share/own, 1))), 1)
	return c.within(e.Rows(n))
}

func (f *filtering) column(c *expr.Column) *Column {
	if narrowed := f.narrowed[c]; narrowed != nil {
		return narrowed
	}
	return Of(c, f.lookup)
}

func (f *filtering) add(term expr.Expr) {
	column, relation, values, ok := expr.Comparison(term)
	if !ok {
		f.share *= f.shareOf(term)
		return
	}
	c := *f.column(column)
	share := max(c.narrow(relation, values), 1/c.TableRows)
	f.narrowed[column], f.shares[column] = &c, cmp.Or(f.shares[column], 1)*share
	f.share *= share
}

// narrow leaves c with the values that stand in a relation to constants, and returns their share of the rows.
func (c *Column) narrow(relation expr.Relation, values []*vector.Vector) float64 {
	if relation == expr.IsNull {
		share := c.NullShare
		if share == 0 && c.Guessed {
			share = equalShare
		}
		c.NullShare, c.Distinct, c.Domain = 1, 1, 1
		return share
	}
	share := 1.0
	switch {
	case relation == expr.NotEqual:
		share = 1 - c.shareOfEach()/2
	case relation.IsInequality():
		share = c.cut(relation, values[0])
	case relation != expr.IsNotNull:
		share = min(float64(len(values))*c.shareOfEach(), 1)
		c.HasRange = false
		for _, value := range values {
			c.Widen(value, 0)
		}
	}
	present := 1 - c.NullShare
	c.NullShare, c.Distinct, c.Domain = 0, max(c.Distinct*share, 1), max(c.Domain*share, 1)
	return present * share
}

// shareOfEach returns the share of the rows that have one value.
func (c *Column) shareOfEach() float64 {
	if c.Guessed {
		return max(1/c.Distinct, equalShare)
	}
	return 1 / c.Distinct
}

// cut ends the range at a value, and returns the share of it that is left.
func (c *Column) cut(relation expr.Relation, value *vector.Vector) float64 {
	bound, ok := datasource.Number(value, 0)
	if !ok || !c.HasRange {
		return otherShare
	}
	gap := step(value.Type)
	before := c.High - c.Low + gap
	switch relation {
	case expr.Less:
		c.High = min(c.High, bound-gap)
	case expr.LessOrEqual:
		c.High = min(c.High, bound)
	case expr.Greater:
		c.Low = max(c.Low, bound+gap)
	default:
		c.Low = max(c.Low, bound)
	}
	if c.Low > c.High {
		c.Low = c.High
		return 0
	}
	if share := (c.High - c.Low + gap) / before; share <= 1 {
		return share
	}
	return 1 // The range was one point, or too wide for a float.
}

// shareOf returns the share of the rows that pass a term, which does not compare a column with constants.
func (f *filtering) shareOf(term expr.Expr) float64 {
	call, ok := term.(*expr.Call)
	switch {
	case !ok:
		return 0.5
	case call.Impl == expr.And || call.Impl == expr.MayHold:
		return Selectivity(call.Args, f.column)
	case call.Impl == expr.Or:
		share := 0.0
		for _, branch := range call.Args {
			share += (1 - share) * Selectivity([]expr.Expr{branch}, f.column)
		}
		return share
	case call.Name == "not" && call.Origin == nil:
		return max(1-Selectivity(call.Args, f.column), equalShare)
	}
	switch call.Relation {
	case expr.Equal, expr.NullSafeEqual, expr.In:
		each := min(Of(call.Args[0], f.column).shareOfEach(), Of(call.Args[1], f.column).shareOfEach())
		return min(each*float64(len(call.Args)-1), 1)
	case expr.IsNull:
		return equalShare
	case expr.NotEqual, expr.IsNotNull:
		return 1 - equalShare
	}
	return otherShare
}
