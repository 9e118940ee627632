package operators

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var conditionalEntries = []kit.Entry{
	{
		Name: "when", Usage: "CASE WHEN cond THEN value ... [ELSE value] END", Params: anyTwo, Variadic: true,
		Doc:     "The value after the first condition that is true. A branch is computed only for the rows that take it.",
		Display: displayWhen, Bind: bindWhen,
	},
	{
		Name: "case", Usage: "CASE x WHEN match THEN value ... [ELSE value] END", Params: anyThree, Variadic: true,
		Doc: "The value after the first match that equals x.", Display: displayCase, Bind: bindCase("="),
	},
	{Name: "case<=>", Params: anyThree, Variadic: true, Bind: bindCase("<=>")},
	{Usage: "if(cond, a, b)", Doc: "a if cond is true, and otherwise b.", Params: anyThree, Display: around("(IF(", "))"), Bind: bindWhen},
	{Usage: "coalesce(a, ...)", Doc: "The first argument that is not null.", Params: anyOne, Variadic: true, Bind: bindCoalesce},
	{Usage: "nvl(a, b)", Aliases: []string{"ifnull"}, Doc: "b if a is null, and otherwise a.", Params: anyTwo, Bind: bindCoalesce},
	{Usage: "nvl2(x, a, b)", Doc: "a if x is not null, and otherwise b.", Params: anyThree, Bind: bindNvl2},
	{Usage: "nullif(a, b)", Doc: "Null if a equals b, and otherwise a.", Params: anyTwo, Bind: bindNullIf},
	{Usage: "nullifzero(x)", Doc: "Null if x is 0, and otherwise x.", Params: anyOne, Bind: withZero(bindNullIf)},
	{Usage: "zeroifnull(x)", Doc: "0 if x is null, and otherwise x.", Params: anyOne, Bind: withZero(bindCoalesce)},
	{Usage: "nanvl(a, b)", Doc: "b if a is NaN, and otherwise a.", Params: anyTwo, Bind: bindNanvl},
	{
		Usage: "raise_error(message)", Doc: "Fails the action, with the message, for any row that computes it.",
		Params: kit.Params{kit.String}, Display: around("raise_error(USER_RAISED_EXCEPTION, map(errorMessage, ", "))"),
		Result: types.Void, Impl: kit.Kernel(expr.OwnNulls, raiseError).Failing(true),
	},
	{
		Usage: "assert_true(cond[, message])", Doc: "Fails the action if cond is not true, and is null otherwise.",
		Params: kit.Params{kit.Boolean, kit.String}, Optional: 1, Bind: bindAssertTrue,
	},
	{
		Usage: "typeof(x)", Doc: "The name of x's type.", Params: anyOne,
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return expr.String(args[0].Type().String()), nil
		},
	},
}

func displayWhen(_ string, args []string) string {
	words := []string{"CASE"}
	for branch := range slices.Chunk(args, 2) {
		if len(branch) == 2 {
			words = append(words, "WHEN", branch[0], "THEN", branch[1])
		} else {
			words = append(words, "ELSE", branch[0])
		}
	}
	return strings.Join(words, " ") + " END"
}

func displayCase(name string, args []string) string {
	branches := slices.Clone(args[1:])
	for i := 0; i+1 < len(branches); i += 2 {
		branches[i] = "(" + args[0] + " = " + branches[i] + ")"
	}
	return displayWhen(name, branches)
}

func bindWhen(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if args = slices.Clone(args); len(args)%2 == 0 {
		args = append(args, expr.Null(types.Void))
	}
	var values []expr.Expr
	for branch := range slices.Chunk(args, 2) {
		values = append(values, branch[len(branch)-1])
	}
	values, err := kit.Unify(b, coerce.Common, values)
	if err != nil {
		return nil, err
	}
	for i, value := range values {
		if args[min(2*i+1, len(args)-1)] = value; 2*i+1 == len(args) {
			break
		}
		switch t := args[2*i].Type(); t.Kind {
		case types.KindBoolean:
		case types.KindVoid:
			args[2*i] = expr.Bool(false)
		default:
			return nil, kit.Mismatch(b, "condition %d must be BOOLEAN, but is %s", i+1, t.SQL())
		}
	}
	return expr.NewCase(args...), nil
}

func bindCase(equality string) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Let(args[0], func(x expr.Expr) (_ expr.Expr, err error) {
			branches := slices.Clone(args[1:])
			for i := 0; i+1 < len(branches); i += 2 {
				if branches[i], err = b.Call(equality, x, branches[i]); err != nil {
					return nil, err
				}
			}
			return bindWhen(b, branches)
		})
	}
}

func bindCoalesce(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	args, err := kit.Unify(b, coerce.Common, args)
	if err != nil {
		return nil, err
	}
	return expr.NewCall(&expr.Op{Name: "coalesce", Result: args[0].Type(), Impl: expr.Coalesce}, args...), nil
}

func withZero(bind kit.Bind) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return bind(b, []expr.Expr{args[0], expr.Int(0)})
	}
}

// choose returns then where the named predicate holds for its operands, and otherwise elsewhere.
func choose(b expr.Binder, then, otherwise expr.Expr, predicate string, operands ...expr.Expr) (expr.Expr, error) {
	condition, err := b.Call(predicate, operands...)
	if err != nil {
		return nil, err
	}
	return bindWhen(b, []expr.Expr{condition, then, otherwise})
}

func bindNvl2(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	return choose(b, args[1], args[2], "isnotnull", args[0])
}

func bindNullIf(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	return kit.Let(args[0], func(x expr.Expr) (expr.Expr, error) { return choose(b, expr.Null(x.Type()), x, "=", x, args[1]) })
}

func bindNanvl(b expr.Binder, args []expr.Expr) (_ expr.Expr, err error) {
	second := floating
	if args[1].Type().Kind == types.KindVoid {
		second = kit.Any
	}
	if args, err = kit.Convert(b, args, floating, second); err != nil {
		return nil, err
	}
	return kit.Let(args[0], func(x expr.Expr) (expr.Expr, error) { return choose(b, args[1], x, "isnan", x) })
}

func raiseError(_ *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	message := "null"
	if !args[0].IsNull(0) {
		message = args[0].Str(0)
	}
	return nil, errs.New("USER_RAISED_EXCEPTION", "%s", message)
}

func bindAssertTrue(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	var message expr.Expr = expr.String("the condition of assert_true is not true")
	if len(args) > 1 {
		message = args[1]
	}
	raise, err := b.Call("raise_error", message)
	if err != nil {
		return nil, err
	}
	return expr.NewCase(args[0], expr.Null(types.Void), raise), nil
}
