// Package userfunc turns users' Go functions into registry entries and table functions, and calls them safely.
//
// A [Function] is a body, which knows one tier's signatures, and options. Every tier makes its calls through a
// caller, which is where panics, retries, limits on concurrency and counting live.
package userfunc

import (
	"cmp"
	"encoding/json"
	"fmt"
	"reflect"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// maxConcurrency bounds the goroutines that one function may ask for.
const maxConcurrency = 1 << 16

// Function is the underlying type of udf.Function. It is immutable.
type Function struct {
	name string
	body body
	options
	err     error
	entry   *expr.Function
	actions *sync.Map // from an *action.Env to its *shared

	// identity is shared by the functions that options and Bind make of one another.
	identity  *byte
	parameter reflect.Value // what Bind was given
	unnamed   bool
}

type options struct {
	returns          *types.Type
	pure             bool
	nondeterministic bool
	nullOnError      bool
	retries          int
	// limit has a place for each call that may be in flight. Functions derived from one another share it.
	limit       chan struct{}
	interpreted bool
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
	op := &expr.Op{Name: f.name, Result: result, Impl: impl, Traits: expr.User, Origin: f.entry}
	if _, isBatch := f.body.(*batchBody); isBatch {
		op.Traits |= expr.Batched
	}
	if f.nondeterministic {
		op.Traits |= expr.Nondeterministic
	}
	return expr.NewCall(op, args...), nil
}

// resultType returns the declared type or, if there is none, the one that a Go type stands for.
func (f *Function) resultType(goType reflect.Type) (types.Type, error) {
	if f.returns != nil {
		return *f.returns, nil
	}
	t, err := govalue.TypeOf(goType)
	if err != nil {
		return t, fmt.Errorf("its result needs a declared type: %w", err)
	}
	return t, nil
}

// wrongResult is the error for a result that is not what was declared.
func wrongResult(declared types.Type, returned any, cause error) error {
	return fmt.Errorf("it is declared to return %s, but returns %v: %w", declared, returned, cause)
}

// Returns declares the result's type. Empty text declares nothing.
func (f *Function) Returns(ddl string) *Function {
	return f.with(func(f *Function) error {
		if ddl == "" {
			return nil
		}
		t, err := types.Parse(ddl)
		f.returns = &t
		return err
	})
}

// Pure lets one call serve equal inputs.
func (f *Function) Pure() *Function {
	return f.with(func(f *Function) error {
		f.pure, f.nondeterministic = true, false
		return nil
	})
}

// Nondeterministic keeps filters and limits behind the function.
func (f *Function) Nondeterministic() *Function {
	return f.with(func(f *Function) error {
		f.pure, f.nondeterministic = false, true
		return nil
	})
}

// Concurrency sets the most calls in flight.
func (f *Function) Concurrency(n int) *Function {
	return f.with(func(f *Function) error {
		if n < 1 || n > maxConcurrency {
			return errs.New("INVALID_PARAMETER_VALUE", "Concurrency must be from 1 to %d, but is %d", maxConcurrency, n)
		}
		f.limit = make(chan struct{}, n)
		return nil
	})
}

// Retry sets how often a call that returned an error is made again.
func (f *Function) Retry(n int) *Function {
	return f.with(func(f *Function) error {
		if f.retries = n; n < 0 {
			return errs.New("INVALID_PARAMETER_VALUE", "Retry must not be negative, but is %d", n)
		}
		return nil
	})
}

// NullOnError makes a failed call give null.
func (f *Function) NullOnError() *Function {
	return f.with(func(f *Function) error {
		f.nullOnError = true
		return nil
	})
}

// refuseRecovery is for functions whose failed call leaves nothing to start again from.
func (f *Function) refuseRecovery(form string) error {
	if f.retries > 0 || f.nullOnError {
		return errs.New("UNSUPPORTED_FEATURE", "Retry and NullOnError do not apply to %s", form)
	}
	return nil
}

// factoryBody is a function that waits for its parameter.
type factoryBody struct{ build reflect.Value }

var errUnbound = errs.New("", "it is a factory: give it its parameter with Bind first")

func (factoryBody) arity() (int, int) { return 0, expr.Variadic }

func (factoryBody) bind(*Function, expr.Binder, []expr.Expr) (types.Type, expr.Impl, error) {
	return types.Void, nil, errUnbound
}

var functionType = reflect.TypeFor[*Function]()

// asFunction returns the Function that v is, if it is a *udf.Function.
func asFunction(v reflect.Value) (*Function, bool) {
	if !v.IsValid() || !v.CanConvert(functionType) {
		return nil, false
	}
	return v.Convert(functionType).Interface().(*Function).valid(), true
}

// Factory returns a function that Bind completes. build is a func(P) *udf.Function.
func Factory(name string, build any) *Function {
	s, err := signatureOf(build)
	if err == nil && (s.context || s.fails || s.variadic || len(s.params) != 1 || s.result == nil || !s.result.ConvertibleTo(functionType)) {
		err = s.unlike("func(P) *udf.Function")
	}
	return define(name, factoryBody{reflect.ValueOf(build)}, err)
}

// Bind builds a factory's function. It has the factory's name, and the options of both, the factory's first.
func (f *Function) Bind(param any) *Function {
	return f.with(func(f *Function) error {
		factory, ok := f.body.(factoryBody)
		if !ok {
			return errs.New("", "Bind needs a function from udf.Factory that is not bound yet")
		}
		arg, err := parameter(param, factory.build.Type().In(0))
		if err != nil {
			return err
		}
		var built *Function
		if err := protect(func() error {
			built, _ = asFunction(factory.build.Call([]reflect.Value{arg})[0])
			return built.err
		}); err != nil {
			return failure("its factory failed", err)
		}
		if !f.pure && !f.nondeterministic {
			f.pure, f.nondeterministic = built.pure, built.nondeterministic
		}
		f.body, f.parameter, f.interpreted, f.nullOnError = built.body, arg, built.interpreted, f.nullOnError || built.nullOnError
		f.returns, f.retries, f.limit = cmp.Or(f.returns, built.returns), cmp.Or(f.retries, built.retries), cmp.Or(f.limit, built.limit)
		return nil
	})
}

// parameter returns value as type t. A value of another type goes by way of JSON, so that 2 serves as a float64.
func parameter(value any, t reflect.Type) (reflect.Value, error) {
	converted := reflect.New(t)
	if v := reflect.ValueOf(value); v.IsValid() && v.Type().AssignableTo(t) && v.Type() != reflect.TypeFor[encodedParameter]() {
		converted.Elem().Set(v)
		return converted.Elem(), nil
	}
	text, err := json.Marshal(value)
	if err == nil {
		err = json.Unmarshal(text, converted.Interface())
	}
	if err != nil {
		return reflect.Value{}, errs.New("DATATYPE_MISMATCH", "its parameter is a %s, but Bind got a %T: %w", t, value, err)
	}
	return converted.Elem(), nil
}
