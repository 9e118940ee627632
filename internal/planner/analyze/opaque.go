package analyze

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Binding looks into its arguments to simplify them, and twice that loses what the user wrote:
//
//   - NOT (k IS NULL) becomes k IS NOT NULL, in which the grouping key k IS NULL cannot be found.
//   - CAST(7 AS INT) becomes the literal 7, which beside a decimal has one digit and not ten.
//
// Such an argument is made opaque while its call is bound.

const opaqueName = "(opaque)"

// bindKeepingMeaning binds f to args, which are the values of written.
func (b *block) bindKeepingMeaning(
	binder *builtin.Binder, f *expr.Function, written []unresolved.Expr, args []expr.Expr,
) (expr.Expr, error) {
	if f.Lambdas {
		return binder.Bind(f, args)
	}
	hasDecimal := slices.ContainsFunc(args, func(arg expr.Expr) bool { return arg.Type().Kind == types.KindDecimal })
	var wrapped []expr.Expr
	hasKey := false
	for i, arg := range args {
		isKey := b.isComputedKey(arg)
		if isKey || hasDecimal && isComputedInteger(written[i], arg) {
			if wrapped == nil {
				wrapped = slices.Clone(args)
			}
			wrapped[i] = kit.Call(opaqueName, arg.Type(), kit.Relabel, arg)
		}
		hasKey = hasKey || isKey
	}
	if wrapped == nil {
		return binder.Bind(f, args)
	}
	if hasKey {
		// The whole call may be a key too, and that was bound as it is.
		if whole, err := binder.Bind(f, args); err != nil || b.isComputedKey(whole) {
			return whole, err
		}
	}
	bound, err := binder.Bind(f, wrapped)
	if err != nil {
		return nil, err
	}
	return unwrapOpaque(bound), nil
}

func (b *block) isComputedKey(e expr.Expr) bool {
	_, isCall := e.(*expr.Call)
	return isCall && expr.Has(e, expr.Variable) && b.keyPosition(e) >= 0
}

// isComputedInteger reports whether value is an integer literal that was not written as one.
func isComputedInteger(written unresolved.Expr, value expr.Expr) bool {
	_, wasLiteral := written.(*unresolved.Literal)
	_, isLiteral := value.(*expr.Literal)
	return isLiteral && !wasLiteral && value.Type().IsIntegral()
}

func unwrapOpaque(e expr.Expr) expr.Expr {
	if call, ok := e.(*expr.Call); ok && call.Name == opaqueName && call.Origin == nil {
		return call.Args[0]
	}
	return expr.MapChildren(e, unwrapOpaque)
}
