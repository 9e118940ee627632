package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// propagateEmpty removes what is known to have no rows.
func propagateEmpty(_ pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		if hasNoRows(n) {
			return &logical.Empty{Columns: n.Output()}
		}
		switch n := n.(type) {
		case *logical.Union:
			return withoutEmptyBranches(n)
		case *logical.Join:
			return withoutEmptyRight(n)
		}
		return n
	})
}

func isEmpty(n logical.Node) bool {
	_, ok := n.(*logical.Empty)
	return ok
}

// neverHold reports whether a term is false or null, and none before it can fail.
func neverHold(terms []expr.Expr) bool {
	i := slices.IndexFunc(terms, func(term expr.Expr) bool { return expr.IsLiteral(term) && !is(term, true) })
	return i >= 0 && !expr.AnyHas(terms[:i], expr.CanFail)
}

func hasNoRows(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Filter:
		return isEmpty(n.Input) || neverHold(n.Terms)
	case *logical.Aggregate:
		return isEmpty(n.Input) && !n.Global
	case *logical.Project, *logical.Expand, *logical.Generate, *logical.Sort, *logical.Limit, *logical.Window, *logical.Union:
		return lo.EveryBy(logical.Inputs(n), isEmpty)
	case *logical.Join:
		switch n.Type {
		case plan.Inner, plan.LeftSemi:
			return isEmpty(n.Left) || isEmpty(n.Right) || neverHold(n.Terms)
		case plan.RightOuter:
			return isEmpty(n.Right)
		case plan.FullOuter:
			return isEmpty(n.Left) && isEmpty(n.Right)
		}
		return isEmpty(n.Left)
	}
	return false
}

func withoutEmptyBranches(n *logical.Union) logical.Node {
	n.Sources = lo.Filter(n.Sources, func(_ []*expr.Column, i int) bool { return !isEmpty(n.Inputs[i]) })
	n.Inputs = slices.DeleteFunc(n.Inputs, isEmpty)
	if len(n.Inputs) == 1 {
		return logical.Extended(n.Inputs[0], logical.Aliases(n.Columns, n.Sources[0])...)
	}
	return n
}

func withoutEmptyRight(n *logical.Join) logical.Node {
	if !isEmpty(n.Right) {
		return n
	}
	switch n.Type {
	case plan.LeftAnti:
		return n.Left
	case logical.Mark:
		return logical.Extended(n.Left, logical.Definition{Column: n.Marker, Expr: expr.Bool(false)})
	}
	return logical.Extended(n.Left, logical.Nulls(n.Right.Output())...)
}
