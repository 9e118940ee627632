package optimize

import (
	"slices"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// maxFacts bounds what is carried for one column.
const maxFacts = 4

// facts has, for each column, comparisons with constants that hold unless it is null.
type facts map[*expr.Column][]expr.Expr

// inferFilters adds transitive predicates: if one side of a join's equality is compared with a constant, so is the other.
func inferFilters(_ pass, n logical.Node) logical.Node {
	known := facts{}
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Filter:
			for _, term := range n.Terms {
				if column := constrained(term); column != nil {
					known.add(column, term)
				}
			}
		case *logical.Project:
			for _, d := range n.Definitions {
				if source, ok := d.Expr.(*expr.Column); ok {
					known.carry(source, d.Column)
				}
			}
		case *logical.Join:
			known.carryAcross(n)
		}
		return n
	})
}

// constrained returns the column whose values a term narrows by comparing it with constants, or nil.
func constrained(term expr.Expr) (column *expr.Column) {
	for _, branch := range expr.Terms(term, expr.Or) {
		compared, relation, values, ok := expr.Comparison(branch)
		if !ok || values == nil || relation == expr.NotEqual || column != nil && compared != column {
			return nil
		}
		column = compared
	}
	return column
}

// add reports whether the fact is new.
func (known facts) add(column *expr.Column, fact expr.Expr) bool {
	if len(known[column]) == maxFacts || containsSame(known[column], fact) {
		return false
	}
	known[column] = append(known[column], fact)
	return true
}

// carry gives a column the facts of another, and returns those that are new.
func (known facts) carry(from, to *expr.Column) (added []expr.Expr) {
	for _, fact := range known[from] {
		fact = expr.Substitute(fact, map[*expr.Column]expr.Expr{from: to})
		if known.add(to, fact) {
			added = append(added, fact)
		}
	}
	return added
}

// carryAcross filters each side of n whose unmatched rows are dropped.
func (known facts) carryAcross(n *logical.Join) {
	if len(known) == 0 || n.Type == plan.FullOuter || logical.IsOrderSensitive(n) {
		return
	}
	right := logical.SetOf(n.Right.Output())
	for _, term := range n.Terms {
		l, r, ok := expr.EqualColumns(term)
		if !ok || right[l] == right[r] {
			continue
		}
		if right[l] {
			l, r = r, l
		}
		if n.Type != plan.RightOuter {
			n.Right = logical.Filtered(n.Right, known.carry(l, r)...)
		}
		if n.Type == plan.Inner || n.Type == plan.LeftSemi || n.Type == plan.RightOuter {
			n.Left = logical.Filtered(n.Left, known.carry(r, l)...)
		}
	}
}

func containsSame(exprs []expr.Expr, e expr.Expr) bool {
	return slices.ContainsFunc(exprs, func(other expr.Expr) bool { return expr.Same(e, other) })
}
