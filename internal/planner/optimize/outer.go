package optimize

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// eliminateOuterJoins makes an outer join an inner one if the rows that it fills with nulls are dropped above it, and an
// anti join if only those are kept. The value of an uncorrelated subquery becomes a relation of one row likewise.
func eliminateOuterJoins(_ pass, n logical.Node) logical.Node { return tighten(n, logical.Set{}) }

// tighten takes the columns in which a null makes a row of no use.
func tighten(n logical.Node, rejected logical.Set) logical.Node {
	if logical.IsOrderSensitive(n) {
		return logical.MapInputs(n, tightenAfresh)
	}
	switch n := n.(type) {
	case *logical.Filter:
		if anti := asAntiJoin(n); anti != nil {
			return tighten(anti, rejected)
		}
		addRejected(rejected, n.Terms)
	case *logical.Project:
		for _, d := range slices.Backward(n.Definitions) {
			if rejected[d.Column] {
				addStrict(rejected, d.Expr)
			}
		}
	case *logical.Join:
		return tightenJoin(*n, rejected)
	case *logical.Aggregate:
		rejected = logical.SetOf(rejected.Among(n.Keys))
	case *logical.Sort:
	default:
		return logical.MapInputs(n, tightenAfresh)
	}
	return logical.MapInputs(n, func(input logical.Node) logical.Node { return tighten(input, rejected) })
}

func tightenAfresh(n logical.Node) logical.Node { return tighten(n, logical.Set{}) }

func tightenJoin(n logical.Join, rejected logical.Set) logical.Node {
	isRejected := func(side logical.Node) bool { return len(rejected) > 0 && len(rejected.Among(side.Output())) > 0 }
	keepsLeft := n.Type == plan.LeftOuter || n.Type == plan.FullOuter
	keepsRight := n.Type == plan.RightOuter || n.Type == plan.FullOuter
	switch {
	case keepsLeft || keepsRight:
		n.Type = outerType(keepsLeft && !isRejected(n.Right), keepsRight && !isRejected(n.Left))
	case n.Type == logical.Single && len(n.Terms) == 0 && !logical.HasAtMostOneRow(n.Left) && isRejected(n.Right):
		n.Type = plan.Inner
		if !logical.HasAtMostOneRow(n.Right) {
			n.Right = &logical.Join{Left: logical.OneRow(), Right: n.Right, Type: logical.Single}
		}
	}
	byTerms := logical.Set{}
	addRejected(byTerms, n.Terms)
	switch n.Type {
	case plan.Inner, plan.LeftSemi:
		maps.Copy(rejected, byTerms)
		n.Left, n.Right = tighten(n.Left, rejected), tighten(n.Right, rejected)
	case plan.RightOuter:
		n.Left, n.Right = tighten(n.Left, byTerms), tighten(n.Right, rejected)
	case plan.FullOuter:
		n.Left, n.Right = tightenAfresh(n.Left), tightenAfresh(n.Right)
	default:
		n.Left, n.Right = tighten(n.Left, rejected), tighten(n.Right, byTerms)
	}
	return &n
}

func outerType(keepsLeft, keepsRight bool) logical.JoinType {
	switch {
	case keepsLeft && keepsRight:
		return plan.FullOuter
	case keepsLeft:
		return plan.LeftOuter
	case keepsRight:
		return plan.RightOuter
	}
	return plan.Inner
}

// asAntiJoin rewrites a filter that keeps only the unmatched rows of a left outer join below it. Otherwise it returns nil.
func asAntiJoin(n *logical.Filter) logical.Node {
	join, ok := n.Input.(*logical.Join)
	if !ok || join.Type != plan.LeftOuter || logical.IsOrderSensitive(join) {
		return nil
	}
	right, presentInMatches := join.Right.Output(), logical.Set{}
	addRejected(presentInMatches, join.Terms)
	for i, term := range n.Terms {
		column, relation, _, ok := expr.Comparison(term)
		if ok && relation == expr.IsNull && presentInMatches[column] && slices.Contains(right, column) {
			anti := *join
			anti.Type = plan.LeftAnti
			// The right side keeps its columns' identities only within the join.
			renaming := logical.Renaming{}
			anti.Right = renaming.Plan(join.Right)
			anti.Terms = lo.Map(join.Terms, func(term expr.Expr, _ int) expr.Expr { return renaming.Known(term) })
			others := slices.Concat(n.Terms[:i], n.Terms[i+1:])
			return logical.Filtered(logical.Extended(&anti, logical.Nulls(right)...), others...)
		}
	}
	return nil
}

// addRejected adds the columns in which a null keeps one of the terms from being true.
func addRejected(set logical.Set, terms []expr.Expr) {
	for _, term := range terms {
		call, ok := term.(*expr.Call)
		switch {
		case ok && call.Impl == expr.And:
			addRejected(set, call.Args)
		case ok && call.Impl == expr.Or:
			maps.Copy(set, rejectedByAll(call.Args))
		case ok && (call.Relation == expr.IsNotNull || call.Relation == expr.In):
			addStrict(set, call.Args[0])
		default:
			addStrict(set, term)
		}
	}
}

func rejectedByAll(branches []expr.Expr) logical.Set {
	common := logical.Set{}
	addRejected(common, branches[:1])
	for i := 1; i < len(branches) && len(common) > 0; i++ {
		own := logical.Set{}
		addRejected(own, branches[i:i+1])
		maps.DeleteFunc(common, func(c *expr.Column, _ bool) bool { return !own[c] })
	}
	return common
}

// addStrict adds the columns in which a null makes e null.
func addStrict(set logical.Set, e expr.Expr) {
	switch e := e.(type) {
	case *expr.Column:
		set.Add(e)
	case *expr.Call:
		if scalar, ok := e.Impl.(*expr.Scalar); ok && scalar.Nulls != expr.OwnNulls {
			for _, arg := range e.Args {
				addStrict(set, arg)
			}
		}
	}
}
