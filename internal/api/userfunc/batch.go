package userfunc

import (
	"reflect"
	"sync"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// batchBody is a function from columns to a column of the same length.
type batchBody struct {
	*signature
	fn   reflect.Value
	open reflect.Value // if valid, it makes the functions to call
}

// Batch returns an elementwise batch function.
func Batch(name, returnType string, fn any) *Function {
	s, err := signatureOf(fn)
	if err == nil {
		err = checkBatch(s)
	}
	return define(name, &batchBody{signature: s, fn: reflect.ValueOf(fn)}, err, fn).Returns(returnType)
}

// Iterator returns a batch function that open sets up.
func Iterator(name, returnType string, open any) *Function {
	s, err := signatureOf(open)
	if err == nil {
		if t := s.goType; !s.context || len(s.params) > 0 || !s.fails || t.NumOut() != 3 || t.Out(0).Kind() != reflect.Func ||
			!t.Out(1).ConvertibleTo(reflect.TypeFor[func() error]()) {
			err = s.unlike("func(context.Context) (fn F, close func() error, err error)")
		} else {
			s = signatureOfType(t.Out(0))
			err = checkBatch(s)
		}
	}
	return define(name, &batchBody{signature: s, open: reflect.ValueOf(open)}, err, open).Returns(returnType)
}

func checkBatch(s *signature) error {
	if !isColumn(s.result) {
		return s.unlike("a function that returns a Series, a Frame, an arrow.Array or a slice, and perhaps an error")
	}
	return checkColumns(s)
}

// described returns the Go type that says what one value of the result is.
func (body *batchBody) described() reflect.Type {
	if formOf(body.result) == sliceForm {
		return body.result.Elem()
	}
	return body.result
}

func (body *batchBody) bind(f *Function, b expr.Binder, args []expr.Expr) (types.Type, expr.Impl, error) {
	result, err := f.resultType(body.described())
	if err != nil {
		return result, nil, err
	}
	arguments, err := newColumnArguments(body.signature, args, b.Env().Zone)
	if err != nil {
		return result, nil, err
	}
	write, err := newWriter(body.result, result, b.Env().Zone)
	if err != nil {
		return result, nil, err
	}
	return result, f.scalar(args, arguments.required, func(env *runenv.Env) expr.Kernel {
		tier := "batch"
		if body.open.IsValid() {
			tier = "iterator"
		}
		return (&batchKernel{body, f.newCaller(env, tier), arguments, write, body.direct()}).compute
	}), nil
}

// direct returns the function as one that is called without reflection, if it has the commonest signature, or else nil.
func (body *batchBody) direct() func(series.Series) series.Series {
	isPlain := body.fn.IsValid() && len(body.params) == 1 && !body.context && !body.fails && !body.variadic
	if !isPlain || formOf(body.params[0]) != seriesForm || formOf(body.result) != seriesForm {
		return nil
	}
	return reinterpret[func(series.Series) series.Series](body.fn)
}

type batchKernel struct {
	body      *batchBody
	caller    *caller
	arguments *columnArguments
	write     writer
	direct    func(series.Series) series.Series
}

func (k *batchKernel) compute(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	for i, arg := range args {
		// What the function can keep is frozen here, so that calls on several goroutines do not race to do it.
		if formOf(k.body.param(i)) != sliceForm || arg.Type.Contains(types.KindString) {
			arg.Freeze()
		}
	}
	size := min(c.Env.MaxRecordsPerBatch, c.Rows)
	parts := make([]*vector.Vector, (c.Rows+size-1)/size)
	k.caller.stats.Rows.Add(int64(c.Rows))
	_, err := k.caller.run(&job{calls: len(parts), loop: each(func(part int) (err error) {
		parts[part], err = k.call(args, part*size, min((part+1)*size, c.Rows))
		return err
	})})
	if err != nil {
		return nil, err
	}
	for part, v := range parts {
		if v == nil {
			parts[part] = vector.Null(c.Type, min(size, c.Rows-part*size))
		}
	}
	return c.Arena.Concat(c.Type, parts), nil
}

// invoke calls the function on rows from to to.
func (k *batchKernel) invoke(columns []*vector.Vector, from, to int) (*vector.Vector, error) {
	if k.direct != nil {
		return k.write(reflect.ValueOf(k.direct(series.Of(columns[0].Slice(from, to), k.caller.env.Zone))))
	}
	fn := k.body.fn
	if k.body.open.IsValid() {
		var err error
		if fn, err = k.caller.opened.take(k.caller, k.body.open); err != nil {
			return nil, err
		}
		defer k.caller.opened.put(fn)
	}
	args, err := k.arguments.read(k.caller.env.Ctx, columns, from, to)
	if err != nil {
		return nil, err
	}
	result, err := k.body.call(fn, args)
	if err != nil {
		return nil, err
	}
	return k.write(result)
}

func (k *batchKernel) call(columns []*vector.Vector, from, to int) (*vector.Vector, error) {
	v, err := k.invoke(columns, from, to)
	if err == nil && v.Len != to-from {
		return nil, fatal{errs.New("SCHEMA_MISMATCH_FOR_PANDAS_UDF",
			"it was given %d rows, but returned %d: the length must not change", to-from, v.Len)}
	}
	return v, err
}

// pool holds the functions that an Iterator opened during one action. There is at most one for each worker, wherever
// in the plan it is called, and each serves one call at a time.
type pool struct {
	once sync.Once
	// idle holds the functions not in use, and unopened a token for each that may still be opened.
	idle     chan reflect.Value
	unopened chan struct{}
}

func (p *pool) take(c *caller, open reflect.Value) (reflect.Value, error) {
	p.once.Do(func() {
		p.idle, p.unopened = make(chan reflect.Value, c.env.Threads), make(chan struct{}, c.env.Threads)
		for range c.env.Threads {
			p.unopened <- struct{}{}
		}
	})
	select {
	case fn := <-p.idle:
		return fn, nil
	default:
	}
	select {
	case fn := <-p.idle:
		return fn, nil
	case <-p.unopened:
		return p.open(c, open)
	case <-c.env.Ctx.Done():
		return reflect.Value{}, c.env.Err()
	}
}

func (p *pool) put(fn reflect.Value) { p.idle <- fn }

func (p *pool) open(c *caller, open reflect.Value) (fn reflect.Value, err error) {
	defer func() {
		if !fn.IsValid() {
			p.unopened <- struct{}{}
		}
	}()
	var results []reflect.Value
	err = protect(func() error {
		results = open.Call([]reflect.Value{reflect.ValueOf(c.env.Ctx)})
		err, _ := reflect.TypeAssert[error](results[2])
		return err
	})
	if err != nil {
		// A function that cannot be set up must not become a column of nulls.
		return reflect.Value{}, fatal{failure("its set-up failed", err)}
	}
	if !results[1].IsNil() {
		c.env.OnClose(func() error {
			if err := protect(reinterpret[func() error](results[1])); err != nil {
				return c.named(failure("its close failed", err))
			}
			return nil
		})
	}
	if results[0].IsNil() {
		return reflect.Value{}, fatal{errs.New("NOT_CALLABLE", "its set-up returned a nil function")}
	}
	return results[0], nil
}
