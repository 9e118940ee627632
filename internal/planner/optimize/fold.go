package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/plan/logical"
)

// foldConstants computes calls whose arguments are all literals, and drops the branches that a literal rules out.
// A call that fails stays, as no row may reach it.
func foldConstants(p pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		switch n := logical.MapExprs(n, p.fold).(type) {
		case *logical.Filter:
			return logical.Filtered(n.Input, conjuncts(n.Terms)...)
		case *logical.Join:
			n.Terms = conjuncts(n.Terms)
			return n
		default:
			return n
		}
	})
}

func (p pass) fold(e expr.Expr) expr.Expr {
	e = expr.MapChildren(e, p.fold)
	call, ok := e.(*expr.Call)
	switch {
	case !ok:
	case call.Impl == expr.And:
		return foldJunction(call, false, expr.NewAnd)
	case call.Impl == expr.Or:
		return foldJunction(call, true, expr.NewOr)
	case call.Impl == expr.Case:
		return foldCase(call)
	case lo.EveryBy(call.Args, expr.IsLiteral) && eval.IsConstant(call):
		if literal, err := eval.Constant(p.Env, call); err == nil {
			return literal
		}
	}
	return e
}

// foldJunction takes the value that settles an AND or an OR. The terms before that may still fail.
func foldJunction(call *expr.Call, decisive bool, join func(...expr.Expr) expr.Expr) expr.Expr {
	if !slices.ContainsFunc(call.Args, expr.IsLiteral) {
		return call
	}
	var kept []expr.Expr
	for _, term := range call.Args {
		if is(term, decisive) && !expr.AnyHas(kept, expr.CanFail) {
			return term
		}
		if !is(term, !decisive) {
			kept = append(kept, term)
		}
	}
	if len(kept) == 0 {
		return expr.Bool(!decisive)
	}
	return join(kept...)
}

func foldCase(call *expr.Call) expr.Expr {
	args := call.Args
	for len(args) > 1 && expr.IsLiteral(args[0]) {
		if is(args[0], true) {
			args = args[1:2]
		} else {
			args = args[2:]
		}
	}
	switch {
	case len(args) == len(call.Args):
		return call
	case len(args) == 1 && args[0].Type().Equal(call.Result):
		return args[0]
	}
	return expr.NewCall(call.Op, args...)
}

// conjuncts returns the terms of the ANDs among terms, without those that are true.
func conjuncts(terms []expr.Expr) []expr.Expr {
	flat := lo.FlatMap(terms, func(term expr.Expr, _ int) []expr.Expr { return expr.Terms(term, expr.And) })
	return slices.DeleteFunc(flat, func(term expr.Expr) bool { return is(term, true) })
}

// is reports whether a condition is a literal of the given value.
func is(condition expr.Expr, value bool) bool {
	literal, ok := condition.(*expr.Literal)
	return ok && !literal.Value.IsNull(0) && vector.Values[bool](literal.Value)[0] == value
}
