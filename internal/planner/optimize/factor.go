package optimize

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan/logical"
)

// factorDisjunctions turns (a AND b) OR (a AND c) into a, b OR c, so that a can be a join key or be pushed down.
func factorDisjunctions(p pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		switch n := n.(type) {
		case *logical.Filter:
			n.Terms = lo.FlatMap(n.Terms, factor)
		case *logical.Join:
			n.Terms = lo.Map(lo.FlatMap(n.Terms, factor), p.asNullSafeEquality)
		}
		return n
	})
}

func factor(term expr.Expr, _ int) []expr.Expr {
	branches := expr.Terms(term, expr.Or)
	if len(branches) < 2 || expr.Has(term, expr.Nondeterministic) {
		return []expr.Expr{term}
	}
	common := lo.Filter(expr.Terms(branches[0], expr.And), func(candidate expr.Expr, _ int) bool {
		return !expr.Has(candidate, expr.CanFail) &&
			lo.EveryBy(branches[1:], func(branch expr.Expr) bool { return containsSame(expr.Terms(branch, expr.And), candidate) })
	})
	if len(common) == 0 {
		return []expr.Expr{term}
	}
	var rests []expr.Expr
	for _, branch := range branches {
		rest := lo.Reject(expr.Terms(branch, expr.And), func(e expr.Expr, _ int) bool { return containsSame(common, e) })
		if len(rest) == 0 {
			return common
		}
		rests = append(rests, expr.NewAnd(rest...))
	}
	return append(common, expr.NewOr(rests...))
}

// asNullSafeEquality turns the term a = b OR (a IS NULL AND b IS NULL) into a <=> b, which is a join key.
func (p pass) asNullSafeEquality(term expr.Expr, _ int) expr.Expr {
	branches := expr.Terms(term, expr.Or)
	if len(branches) != 2 || expr.Has(term, expr.User|expr.Nondeterministic) {
		return term
	}
	for i, branch := range branches {
		equal, ok := branch.(*expr.Call)
		tests := expr.Terms(branches[1-i], expr.And)
		if ok && equal.Relation == expr.Equal && len(tests) == 2 && areNullTests(tests, equal.Args) {
			return builtin.NewBinder(p.Env, "").MustCall("<=>", equal.Args...)
		}
	}
	return term
}

func areNullTests(tests, operands []expr.Expr) bool {
	return testsNull(tests[0], operands[0]) && testsNull(tests[1], operands[1]) ||
		testsNull(tests[0], operands[1]) && testsNull(tests[1], operands[0])
}

// testsNull reports whether test is operand IS NULL, perhaps without a cast that the operand has for its comparison.
func testsNull(test, operand expr.Expr) bool {
	call, ok := test.(*expr.Call)
	if !ok || call.Relation != expr.IsNull {
		return false
	}
	return expr.Same(call.Args[0], operand) || expr.Same(call.Args[0], expr.Unwidened(operand))
}
