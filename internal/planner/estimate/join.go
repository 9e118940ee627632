package estimate

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// Key is the two sides of an equality in a join.
type Key struct{ Left, Right *Column }

// Matching guesses the share of all pairs of rows in which the keys are equal.
func Matching(keys []Key) float64 {
	// Keys between the same two tables are parts of one key, which has no more values than those have rows.
	type composite struct {
		left, right          logical.Node
		values, widest, most float64
	}
	var composites []composite
	share := 1.0
	for _, key := range keys {
		share *= max((1-key.Left.NullShare)*(1-key.Right.NullShare), equalShare)
		i := slices.IndexFunc(composites, func(c composite) bool {
			return c.left == key.Left.Table && c.right == key.Right.Table
		})
		if i < 0 {
			i = len(composites)
			most := math.Sqrt(key.Left.TableRows * key.Right.TableRows) // Either may be the table in which it is unique.
			composites = append(composites, composite{left: key.Left.Table, right: key.Right.Table, values: 1, most: most})
		}
		values := key.values()
		composites[i].values *= values
		composites[i].widest = max(composites[i].widest, values)
	}
	for _, c := range composites {
		share /= max(min(c.values, c.most), c.widest)
	}
	return share
}

// sparseness is how much wider than its number of values the range of a key is taken to be at most.
const sparseness = 4

// values guesses among how many values the keys of both sides were drawn.
func (k Key) values() float64 {
	narrow, wide := k.Left, k.Right
	if narrow.Domain > wide.Domain {
		narrow, wide = wide, narrow
	}
	switch {
	case wide.Distinct <= narrow.Domain:
		// A filter on a wide table, such as a year of a calendar, is taken to aim at the values that the other has.
		return narrow.Domain
	case wide.Guessed && !wide.HasRange:
		return narrow.Domain // Knowing nothing of it, the smaller table is taken to have all the keys.
	case wide.Guessed || wide.Domain < wide.TableRows && narrow.Guessed:
		return max(narrow.Domain, wide.Domain/sparseness)
	}
	return wide.Domain
}

// split returns the keys of a join, and the share of the pairs with equal keys that pass its other terms.
func (e *Estimator) split(n *logical.Join) (keys []Key, share float64) {
	right, lookup := logical.SetOf(n.Right.Output()), e.In(n.Right, n.Left)
	var others []expr.Expr
	for _, term := range n.Terms {
		if l, r, ok := logical.EquiKey(term, right); ok {
			keys = append(keys, Key{Of(l, lookup), Of(r, lookup)})
		} else {
			others = append(others, term)
		}
	}
	return keys, Selectivity(others, lookup)
}

// Growth guesses how many rows a join gives for each row of its left side.
func (e *Estimator) Growth(n *logical.Join) float64 {
	if n.Type == logical.Single || n.Type == logical.Mark {
		return 1
	}
	keys, share := e.split(n)
	matches := e.Rows(n.Right) * Matching(keys) * share
	matched := min(matches, 1)
	for _, key := range keys {
		matched = min(matched, key.Right.Distinct/key.values())
	}
	switch n.Type {
	case plan.LeftSemi:
		return matched
	case plan.LeftAnti:
		return max(1-matched, otherShare)
	case plan.LeftOuter, plan.FullOuter:
		return matches + 1 - matched
	}
	return matches
}

func (e *Estimator) joinRows(n *logical.Join) float64 {
	rows := atLeastOne(e.Rows(n.Left), e.Growth(n))
	if n.Type == plan.RightOuter || n.Type == plan.FullOuter {
		return max(rows, e.Rows(n.Right))
	}
	return rows
}

func (e *Estimator) joined(n *logical.Join, column *expr.Column) *Column {
	if column == n.Marker {
		return unknown(n, e.Rows(n), column.Of)
	}
	both := e.In(n.Right, n.Left)
	found := both(column)
	if found == nil {
		return nil
	}
	c := *found.within(e.Rows(n))
	if n.Type != plan.Inner && n.Type != plan.LeftSemi {
		return &c
	}
	for _, term := range n.Terms {
		if a, b, ok := expr.EqualColumns(term); ok && (a == column || b == column) {
			key := Key{both(a), both(b)}
			c.Distinct = min(c.Distinct, key.Left.Distinct, key.Right.Distinct)
			c.Domain, c.NullShare = min(c.Domain, key.values()), 0
		}
	}
	return &c
}
