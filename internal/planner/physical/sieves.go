package physical

import (
	"slices"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// maxSieves bounds the runtime filters on one column.
const maxSieves = 6

// sieves has the runtime filters for each column, which the joins above have made. They go down with the planner to the scans.
type sieves map[*expr.Column][]exec.Sieve

func (s sieves) add(column *expr.Column, more ...exec.Sieve) {
	for _, sieve := range more {
		isThere := slices.ContainsFunc(s[column], func(other exec.Sieve) bool { return other.KeyFilter == sieve.KeyFilter })
		if !isThere && len(s[column]) < maxSieves {
			s[column] = append(slices.Clip(s[column]), sieve)
		}
	}
}

// below returns the sieves for the inputs of n, whose own are s.
func (s sieves) below(n logical.Node) sieves {
	if len(s) == 0 || logical.IsOrderSensitive(n) {
		return sieves{}
	}
	switch n := n.(type) {
	case *logical.Scan, *logical.Filter, *logical.Sort, *logical.Expand, *logical.Generate, *logical.Union:
	case *logical.Project:
		for _, d := range slices.Backward(n.Definitions) {
			if source, ok := expr.Unwidened(d.Expr).(*expr.Column); ok {
				s.add(source, s[d.Column]...)
			}
		}
	case *logical.Join:
		s.carryAcross(n)
	case *logical.Aggregate:
		return s.grouped(n, n.Keys)
	case *logical.Window:
		return s.grouped(n, n.Partition)
	default:
		return sieves{}
	}
	return s
}

// carryAcross gives each side of a join's equalities the filters of the other.
func (s sieves) carryAcross(n *logical.Join) {
	if n.Type != plan.Inner && n.Type != plan.LeftSemi {
		return
	}
	for _, term := range n.Terms {
		if a, b, ok := expr.EqualColumns(term); ok {
			s.add(a, s[b]...)
			s.add(b, s[a]...)
		}
	}
}

func (s sieves) grouped(n logical.Node, keys []*expr.Column) sieves {
	below := sieves{}
	if logical.TraitsOf(n)&expr.User != 0 {
		return below // A user function must not see a part of a group.
	}
	for _, key := range keys {
		for _, sieve := range s[key] {
			sieve.Grouped = true
			below.add(key, sieve)
		}
	}
	return below
}

// on returns the sieves of some columns, by their positions.
func (s sieves) on(columns []*expr.Column) (placed []exec.Sieve) {
	for position, column := range columns {
		for _, sieve := range s[column] {
			sieve.Column = position
			placed = append(placed, sieve)
		}
	}
	return placed
}
