package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// factorDisjunctions turns (a AND b) OR (a AND c) into a, b OR c, so that a can be a join key or be pushed down.
func factorDisjunctions(_ *runenv.Env, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Filter:
			n.Terms = lo.FlatMap(n.Terms, factor)
		case *logical.Join:
			n.Terms = lo.FlatMap(n.Terms, factor)
		}
		return n
	})
}

func factor(term expr.Expr, _ int) []expr.Expr {
	branches := expr.Terms(term, expr.Or)
	if len(branches) < 2 || expr.Has(term, expr.Nondeterministic) {
		return []expr.Expr{term}
	}
	among := func(terms []expr.Expr, e expr.Expr) bool {
		return slices.ContainsFunc(terms, func(other expr.Expr) bool { return expr.Same(e, other) })
	}
	common := lo.Filter(expr.Terms(branches[0], expr.And), func(candidate expr.Expr, _ int) bool {
		return !expr.Has(candidate, expr.CanFail) &&
			lo.EveryBy(branches[1:], func(branch expr.Expr) bool { return among(expr.Terms(branch, expr.And), candidate) })
	})
	if len(common) == 0 {
		return []expr.Expr{term}
	}
	var rests []expr.Expr
	for _, branch := range branches {
		rest := lo.Reject(expr.Terms(branch, expr.And), func(e expr.Expr, _ int) bool { return among(common, e) })
		if len(rest) == 0 {
			return common
		}
		rests = append(rests, expr.NewAnd(rest...))
	}
	return append(common, expr.NewOr(rests...))
}
