package userfunc

import (
	"context"
	"reflect"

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
	result, err := f.resultType(b.Env(), body.described())
	if err != nil {
		return result, nil, err
	}
	if err := f.checkTimeout(body.signature); err != nil {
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
	return result, f.scalar(args, result, arguments.required, func(env *runenv.Env) (*caller, calling) {
		k := &batchKernel{body: body, arguments: arguments, write: write, direct: body.direct()}
		tier := "batch"
		if body.open.IsValid() {
			tier = "iterator"
			k.opened = &f.sharedIn(env.Outermost()).opened
		}
		k.caller = f.newCaller(env, tier)
		return k.caller, k.compute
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
	// opened is set for an Iterator, and lasts over the batches of a stream.
	opened *pool
}

func (k *batchKernel) compute(c *expr.Context, args []*vector.Vector) (outcome, error) {
	for i, arg := range args {
		// What the function can keep is frozen here, so that calls on several goroutines do not race to do it.
		if formOf(k.body.param(i)) != sliceForm || arg.Type.Contains(types.KindString) {
			arg.Freeze()
		}
	}
	size := min(k.caller.rowsPerCall(c.Env), c.Rows)
	parts := make([]*vector.Vector, (c.Rows+size-1)/size)
	k.caller.stats.Rows.Add(int64(c.Rows))
	failedCalls, err := k.caller.run(&job{calls: len(parts), loop: each(func(ctx context.Context, part int) (err error) {
		parts[part], err = k.call(ctx, args, part*size, min((part+1)*size, c.Rows))
		return err
	})})
	if err != nil {
		return outcome{}, err
	}
	var failedRows failures
	for part, cause := range failedCalls {
		if cause == nil {
			continue
		}
		parts[part] = vector.Null(c.Type, min(size, c.Rows-part*size))
		for row := range parts[part].Len {
			failedRows.set(c.Rows, part*size+row, cause)
		}
	}
	return outcome{c.Arena.Concat(c.Type, parts), failedRows}, nil
}

// invoke calls the function on rows from to to.
func (k *batchKernel) invoke(ctx context.Context, columns []*vector.Vector, from, to int) (*vector.Vector, error) {
	if k.direct != nil {
		return k.write(reflect.ValueOf(k.direct(series.Of(columns[0].Slice(from, to), k.caller.env.Zone))))
	}
	fn := k.body.fn
	if k.opened != nil {
		var err error
		if fn, err = k.opened.take(k.caller, k.body.open); err != nil {
			return nil, err
		}
		defer k.opened.put(fn)
	}
	args, err := k.arguments.read(ctx, columns, from, to)
	if err != nil {
		return nil, err
	}
	result, err := k.body.call(fn, args)
	if err != nil {
		return nil, err
	}
	return k.write(result)
}

func (k *batchKernel) call(ctx context.Context, columns []*vector.Vector, from, to int) (*vector.Vector, error) {
	v, err := k.invoke(ctx, columns, from, to)
	if err == nil && v.Len != to-from {
		return nil, fatal{errs.New("SCHEMA_MISMATCH_FOR_PANDAS_UDF",
			"it was given %d rows, but returned %d: the length must not change", to-from, v.Len)}
	}
	return v, err
}
