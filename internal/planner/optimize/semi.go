package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// pushSemiJoins moves a semi or anti join, which is a filter, below inner joins to the side that it reads.
func pushSemiJoins(_ *runenv.Env, n logical.Node) logical.Node {
	sizes := estimate.Estimator{}
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		semi, ok := n.(*logical.Join)
		if !ok || semi.Type != plan.LeftSemi && semi.Type != plan.LeftAnti || semi.Test != nil || semi.LeftHint != logical.NoHint ||
			anyHas(semi.Terms, expr.CanFail|expr.User|expr.Nondeterministic) {
			return n
		}
		return semiJoined(sizes, *semi, semi.Left)
	})
}

func anyHas(terms []expr.Expr, traits expr.Traits) bool {
	return slices.ContainsFunc(terms, func(term expr.Expr) bool { return expr.Has(term, traits) })
}

// semiJoined returns the rows of input that semi keeps. It stays above a join that is likely to drop rows for it.
func semiJoined(sizes estimate.Estimator, semi logical.Join, input logical.Node) logical.Node {
	if inner, ok := input.(*logical.Join); ok && inner.Type == plan.Inner && !anyHas(inner.Terms, expr.Nondeterministic) {
		moved := *inner
		for _, side := range []*logical.Node{&moved.Left, &moved.Right} {
			columns := logical.SetOf(slices.Concat((*side).Output(), semi.Right.Output()))
			if lo.EveryBy(semi.Terms, columns.Covers) && sizes.Of(*side).Rows <= sizes.Of(inner).Rows {
				*side = semiJoined(sizes, semi, *side)
				return &moved
			}
		}
	}
	semi.Left = input
	return &semi
}
