// Package userfunc turns users' Go functions into registry entries and table functions, and calls them safely.
//
// A [Function] is a body, which knows one tier's signatures, and options. Every tier makes its calls through a
// caller, which is where panics, retries, limits on concurrency and counting live.
package userfunc

import (
	"fmt"
	"reflect"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// Function is the underlying type of udf.Function. It is immutable.
type Function struct {
	name string
	body body
	options
	err     error
	entry   *expr.Function
	actions *sync.Map // from a *runenv.Env to its *shared

	// identity is shared by the functions that options and Bind make of one another.
	identity  *byte
	parameter reflect.Value // what Bind was given
	unnamed   bool
}

// body is a tier's way to bind a function.
type body interface {
	// arity returns the least and the most arguments.
	arity() (int, int)
	// bind returns the result's type and what computes it.
	bind(f *Function, b expr.Binder, args []expr.Expr) (types.Type, expr.Impl, error)
}

// define returns a function of the body, or one that fails with err wherever it is used.
func define(name string, b body, err error, code ...any) *Function {
	return Function{name: name, body: b, identity: new(byte)}.derive(func(f *Function) error {
		for _, fn := range code {
			f.interpreted = f.interpreted || isInterpreted(fn)
		}
		return err
	})
}

// derive returns a changed copy of f.
func (f Function) derive(change func(*Function) error) *Function {
	if f.err == nil {
		f.err = f.named(change(&f))
	}
	if f.err == nil && f.body == nil {
		f.err = errs.New("", "the zero udf.Function is not a function: start with udf.Func1, udf.New or pandasudf.Scalar")
	}
	f.actions = new(sync.Map)
	f.entry = &expr.Function{Name: f.name, MaxArgs: expr.Variadic, Bind: f.bindCall, Code: &f}
	if f.err == nil {
		f.entry.MinArgs, f.entry.MaxArgs = f.body.arity()
	}
	return &f
}

func (f *Function) with(change func(*Function) error) *Function {
	if f == nil {
		return Function{}.derive(change)
	}
	return f.derive(change)
}

// valid returns f or, for a nil or zero Function, one that fails.
func (f *Function) valid() *Function {
	if f != nil && f.entry != nil {
		return f
	}
	return f.with(func(*Function) error { return nil })
}

// named says that err is about f. Nil stays nil.
func (f *Function) named(err error) error {
	if err == nil {
		return nil
	}
	return errs.Wrap(fmt.Errorf("function `%s`: %w", f.name, err))
}

// Entry returns the function as the analyzer binds it.
func (f *Function) Entry() *expr.Function { return f.valid().entry }

// Err returns what is wrong with the function's signature or options, whatever its arguments.
func (f *Function) Err() error { return f.valid().err }

func (f *Function) bindCall(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if f.err != nil {
		return nil, f.err
	}
	result, impl, err := f.body.bind(f, b, args)
	if err != nil {
		return nil, f.named(err)
	}
	op := &expr.Op{Name: f.name, Result: f.delivered(result), Impl: impl, Traits: expr.User, Origin: f.entry}
	if _, isBatch := f.body.(*batchBody); isBatch {
		op.Traits |= expr.Batched
	}
	if f.nondeterministic {
		op.Traits |= expr.Nondeterministic
	}
	return expr.NewCall(op, args...), nil
}

// resultType returns the declared type or, if there is none, the one that a Go type stands for.
func (f *Function) resultType(env *runenv.Env, goType reflect.Type) (types.Type, error) {
	if f.returns != nil {
		return *f.returns, nil
	}
	t, err := govalue.InferenceIn(env).TypeOf(goType)
	if err != nil {
		return t, fmt.Errorf("its result needs a declared type: %w", err)
	}
	return t, nil
}

// wrongResult is the error for a result that is not what was declared.
func wrongResult(declared types.Type, returned any, cause error) error {
	return fmt.Errorf("it is declared to return %s, but returns %v: %w", declared, returned, cause)
}
