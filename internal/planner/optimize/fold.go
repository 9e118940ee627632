package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/plan/logical"
)

// foldConstants computes calls whose arguments are all literals. One that fails stays, as no row may reach it.
func foldConstants(env *runenv.Env, n logical.Node) logical.Node {
	var fold func(e expr.Expr) expr.Expr
	fold = func(e expr.Expr) expr.Expr {
		e = expr.MapChildren(e, fold)
		if call, ok := e.(*expr.Call); ok && lo.EveryBy(call.Args, isLiteral) && eval.IsConstant(call) {
			if literal, err := eval.Constant(env, call); err == nil {
				return literal
			}
		}
		return e
	}
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		n = logical.MapExprs(n, fold)
		if filter, ok := n.(*logical.Filter); ok {
			return logical.Filtered(filter.Input, slices.DeleteFunc(filter.Terms, isTrue)...)
		}
		return n
	})
}

func isLiteral(e expr.Expr) bool {
	_, ok := e.(*expr.Literal)
	return ok
}

func isTrue(e expr.Expr) bool {
	literal, ok := e.(*expr.Literal)
	return ok && !literal.Value.IsNull(0) && vector.Values[bool](literal.Value)[0]
}
