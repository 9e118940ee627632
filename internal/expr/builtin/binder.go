package builtin

import (
	"fmt"
	"strconv"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/eval"
)

// Binder binds one call. It implements expr.Binder.
type Binder struct {
	env      *runenv.Env
	name     string
	argNames []string
	// Declare, if set, is what the planner knows of nulls.
	Declare func(expr.Expr) types.Field
}

// NewBinder returns the binder of a call by the given name. argNames may be shorter than the arguments.
func NewBinder(env *runenv.Env, name string, argNames ...string) *Binder {
	return &Binder{env: env, name: name, argNames: argNames}
}

// Bind checks the number and kind of the arguments, and binds f to them.
func (b *Binder) Bind(f *expr.Function, args []expr.Expr) (expr.Expr, error) {
	if len(args) < f.MinArgs || len(args) > f.MaxArgs {
		return nil, errs.New("WRONG_NUM_ARGS", "`%s` takes %s arguments, but got %d", b.name, arity(f), len(args))
	}
	for _, arg := range args {
		if _, isLambda := arg.(*expr.OpenLambda); isLambda && !f.Lambdas {
			return nil, errs.New("INVALID_LAMBDA_FUNCTION_CALL", "`%s` does not take a lambda", b.name)
		}
	}
	return f.Bind(b, args)
}

func arity(f *expr.Function) string {
	switch f.MaxArgs {
	case f.MinArgs:
		return strconv.Itoa(f.MinArgs)
	case expr.Variadic:
		return fmt.Sprintf("%d or more", f.MinArgs)
	}
	return fmt.Sprintf("%d to %d", f.MinArgs, f.MaxArgs)
}

// Env returns the action.
func (b *Binder) Env() *runenv.Env { return b.env }

// Name returns the name by which the function was called.
func (b *Binder) Name() string { return b.name }

// ArgName returns the column name or alias of argument i, or "".
func (b *Binder) ArgName(i int) string {
	if i < len(b.argNames) {
		return b.argNames[i]
	}
	return ""
}

// Cast converts e as CAST does.
func (b *Binder) Cast(e expr.Expr, to types.Type) (expr.Expr, error) { return cast.To(b.env, e, to) }

// Call binds a built-in.
func (b *Binder) Call(name string, args ...expr.Expr) (expr.Expr, error) {
	f, err := Lookup(name)
	if err != nil {
		return nil, err
	}
	return NewBinder(b.env, name).Bind(f, args)
}

// Constant evaluates e, or returns nil if it is not constant or fails.
func (b *Binder) Constant(e expr.Expr) *vector.Vector {
	if !eval.IsConstant(e) {
		return nil
	}
	literal, err := eval.Constant(b.env, e)
	if err != nil {
		return nil
	}
	return literal.Value
}

// Declared returns the type of e, with NOT NULL wherever that is known to hold.
func (b *Binder) Declared(e expr.Expr) types.Field {
	if b.Declare == nil {
		return types.Field{Type: e.Type()}
	}
	return b.Declare(e)
}

// MustCall is Call for the planner's own expressions, whose types it has checked. The action recovers a panic.
func (b *Binder) MustCall(name string, args ...expr.Expr) expr.Expr {
	e, err := b.Call(name, args...)
	if err != nil {
		panic(errs.Wrap(err))
	}
	return e
}
