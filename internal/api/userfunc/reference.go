package userfunc

import (
	"cmp"
	"encoding/json"
	"reflect"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
)

// Reference is a function as it travels to another run of the same program: its name, parameter and options.
type Reference struct {
	Name                     string
	Parameter                []byte // as JSON, for a factory
	Returns                  *types.Type
	Pure, NullOnError, Tries bool
	Retries, Concurrency     int
	BatchSize, Memoize       int
	Timeout                  time.Duration
	RateLimit                float64
	// Table and Schema are what a table function was given to Table with.
	Table  TableKind
	Schema string
}

// Reference returns how to make f from listed, which is the function of its name that every run has, or nil.
func (f *Function) Reference(listed *Function) (Reference, error) {
	r := Reference{
		Name: f.name, Returns: f.returns, Pure: f.pure, NullOnError: f.nullOnError, Tries: f.tries,
		Retries: f.retries, Concurrency: cap(f.limit), BatchSize: f.batchRows, Timeout: f.timeout,
	}
	if f.memo != nil {
		r.Memoize = f.memo.capacity
	}
	if f.rate != nil {
		r.RateLimit = f.rate.perSecond
	}
	var err error
	switch {
	case f.err != nil:
		return r, f.err
	case f.unnamed || f.name == "":
		err = errs.New("UNSUPPORTED_FEATURE", "on a cluster it needs a name: make it with groupby.Func or package udf, and list it in spark.Serve")
	case listed == nil:
		err = errs.New("UNSUPPORTED_FEATURE", "executors do not know it: list it in spark.Serve, as the first statement of main")
	case listed.identity != f.identity:
		err = errs.New("UNSUPPORTED_FEATURE", "spark.Serve lists another function of that name: use the one that it lists, and pass values with udf.Factory and Bind")
	case f.parameter.IsValid() && !listed.parameter.IsValid():
		r.Parameter, err = travelling(f.parameter)
	}
	return r, f.named(err)
}

func travelling(parameter reflect.Value) ([]byte, error) {
	arrived := reflect.New(parameter.Type())
	text, err := json.Marshal(parameter.Interface())
	if err == nil {
		err = json.Unmarshal(text, arrived.Interface())
	}
	if err == nil && !alike(parameter, arrived.Elem()) {
		err = errs.New("", "a part of it would be lost, such as a field that is not exported")
	}
	if err != nil {
		return nil, errs.New("UNSUPPORTED_FEATURE", "its parameter must travel to executors as JSON: %w", err)
	}
	return text, nil
}

// alike is reflect.DeepEqual that trusts types which encode themselves, and takes empty for nil.
func alike(a, b reflect.Value) bool {
	switch {
	case !a.IsValid() || !b.IsValid():
		return a.IsValid() == b.IsValid()
	case a.Type() != b.Type():
		return false
	case reflect.PointerTo(a.Type()).Implements(reflect.TypeFor[json.Marshaler]()):
		return true
	}
	same := true
	switch a.Kind() {
	case reflect.Pointer, reflect.Interface:
		return alike(a.Elem(), b.Elem())
	case reflect.Struct:
		for i := 0; same && i < a.NumField(); i++ {
			same = alike(a.Field(i), b.Field(i))
		}
	case reflect.Slice, reflect.Array:
		same = a.Len() == b.Len()
		for i := 0; same && i < a.Len(); i++ {
			same = alike(a.Index(i), b.Index(i))
		}
	case reflect.Map:
		same = a.Len() == b.Len()
		for entries := a.MapRange(); same && entries.Next(); {
			same = alike(entries.Value(), b.MapIndex(entries.Key()))
		}
	case reflect.Func:
		return a.IsNil()
	default:
		return a.Equal(b)
	}
	return same
}

// Resolve is the inverse of Function.Reference.
func (r Reference) Resolve(listed *Function) *Function {
	if listed == nil {
		return define(r.Name, nil, errs.New("UNSUPPORTED_FEATURE", "the program on the executors does not list it in spark.Serve"))
	}
	if r.Parameter != nil {
		listed = listed.Bind(encodedParameter(r.Parameter))
	}
	return listed.with(func(f *Function) error {
		f.options = options{
			returns: r.Returns, pure: r.Pure, nondeterministic: f.nondeterministic, nullOnError: r.NullOnError, tries: r.Tries,
			retries: r.Retries, batchRows: r.BatchSize, timeout: r.Timeout,
		}
		if r.Concurrency > 0 {
			f.limit = make(chan struct{}, r.Concurrency)
		}
		if r.Memoize > 0 {
			f.memo = newMemo(r.Memoize)
		}
		if r.RateLimit > 0 {
			f.rate = newRateLimiter(r.RateLimit)
		}
		return nil
	})
}

// encodedParameter is JSON for Bind to decode.
type encodedParameter []byte

func (p encodedParameter) MarshalJSON() ([]byte, error) { return p, nil }

// IsAggregate reports whether f makes one value of many rows.
func (f *Function) IsAggregate() bool {
	_, whole := f.body.(*aggregateBody)
	_, folds := f.body.(*foldBody)
	return whole || folds
}

// IsNondeterministic reports whether f has that option.
func (f *Function) IsNondeterministic() bool { return f.nondeterministic }

// Result returns the type of f's values, which does not depend on its arguments. For a function from one row to many
// it is that of AsLists, and columns is then a struct of the columns that it makes.
func (f *Function) Result(env *runenv.Env) (result types.Type, columns *types.Type, err error) {
	switch body := f.body.(type) {
	case *rowBody:
		result, err = f.resultType(env, body.result)
	case *batchBody:
		result, err = f.resultType(env, body.described())
	case *aggregateBody:
		result, err = f.resultType(env, body.result)
	case *foldBody:
		result, err = f.resultType(env, body.finish.result)
	case generatorBody:
		columns = new(types.Type)
		result, *columns, err = body.shape(env, f)
		result = types.Array(result)
		if f.tries {
			columns = nil
		}
	case nil:
	default:
		_, _, err = body.bind(f, expr.Binder(nil), nil) // It is not for calling, and says why.
	}
	return f.delivered(result), columns, cmp.Or(f.err, f.named(err))
}

// AsLists returns f or, if it makes rows, a scalar function that gives an array of them.
func (f *Function) AsLists(env *runenv.Env) *Function {
	generator, ok := f.body.(generatorBody)
	if !ok || f.tries {
		return f
	}
	return f.with(func(f *Function) error {
		lists, _, err := f.Result(env)
		f.body, f.returns = generator.rowBody, &lists
		return err
	})
}
