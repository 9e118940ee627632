package userfunc

import (
	"context"
	"errors"
	"fmt"
	"reflect"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// rowLoop calls a row function for the cursor's rows. in has a Go slice for each argument, and out takes the results.
type rowLoop func(ctx context.Context, c *cursor, in []reflect.Value, out reflect.Value) error

// rowBody is a function from the values of one row to one value.
type rowBody struct {
	*signature
	loop      rowLoop
	reflected bool
}

// Row returns a row function of any signature.
func Row(name string, fn any) *Function {
	b, err := newRowBody(fn)
	return define(name, b, err, fn)
}

func newRowBody(fn any) (*rowBody, error) {
	s, err := valuedSignatureOf(fn)
	if err != nil {
		return nil, err
	}
	if loop := commonLoop(s, reflect.ValueOf(fn)); loop != nil {
		return &rowBody{signature: s, loop: loop}, nil
	}
	return &rowBody{s, reflectedLoop(s, reflect.ValueOf(fn)), true}, nil
}

// typedRow returns a row function whose loop the compiler made.
func typedRow(name string, fn any, loop rowLoop) *Function {
	s, err := valuedSignatureOf(fn)
	if err == nil && s.context {
		return Row(name, fn)
	}
	return define(name, &rowBody{signature: s, loop: loop}, err, fn)
}

func reflectedLoop(s *signature, fn reflect.Value) rowLoop {
	return func(ctx context.Context, c *cursor, in []reflect.Value, out reflect.Value) error {
		leading := s.arguments(ctx, len(in))
		for c.next() {
			args := leading
			for _, column := range in {
				args = append(args, column.Index(c.at))
			}
			result, err := s.call(fn, args)
			if err != nil {
				return err
			}
			out.Index(c.at).Set(result)
		}
		return nil
	}
}

func (r *rowBody) bind(f *Function, b expr.Binder, args []expr.Expr) (types.Type, expr.Impl, error) {
	result, err := f.resultType(b.Env(), r.result)
	if err != nil {
		return result, nil, err
	}
	impl, err := r.scalarOf(f, b, args, result, "row")
	return result, impl, err
}

func inArgument(i int, err error) error { return fmt.Errorf("argument %d: %w", i+1, err) }

func (r *rowBody) scalarOf(f *Function, b expr.Binder, args []expr.Expr, result types.Type, tier string) (*expr.Scalar, error) {
	if err := f.checkTimeout(r.signature); err != nil {
		return nil, err
	}
	encode, err := govalue.NewEncoder(r.result, result)
	if err != nil {
		return nil, wrongResult(result, r.result, err)
	}
	decoders, required := make([]govalue.Decoder, len(args)), make([]bool, len(args))
	for i, arg := range args {
		if decoders[i], err = govalue.NewDecoder(arg.Type(), r.param(i), b.Env().Zone); err != nil {
			return nil, inArgument(i, err)
		}
		required[i] = !govalue.HoldsNull(r.param(i))
	}
	return f.scalar(args, result, required, func(env *runenv.Env) (*caller, calling) {
		if r.reflected {
			env.Advise(fmt.Sprintf("Function `%s` is called through reflection, at about 200 ns a row; udf.Func1 to Func6 and Try1 to Try6 avoid that.", f.name))
		}
		k := &rowKernel{body: r, caller: f.newCaller(env, tier), decoders: decoders, encode: encode}
		k.buffers, k.in = make([]reflect.Value, len(args)+1), make([]reflect.Value, len(args))
		return k.caller, k.compute
	}), nil
}

// rowKernel lays a batch out as Go slices, runs the loop over them and reads the results back. Numbers need no
// copy either way.
type rowKernel struct {
	body     *rowBody
	caller   *caller
	decoders []govalue.Decoder
	encode   govalue.Encoder
	buffers  []reflect.Value // for each argument, and for the results
	in       []reflect.Value
}

// buffer returns n values of a type. They are zero, except that strings, which are always set whole, are arbitrary.
func (k *rowKernel) buffer(i int, element reflect.Type, n int) reflect.Value {
	if !k.buffers[i].IsValid() || k.buffers[i].Len() < n {
		k.buffers[i] = reflect.MakeSlice(reflect.SliceOf(element), n, n)
		return k.buffers[i]
	}
	reused := k.buffers[i].Slice(0, n)
	if element.Kind() != reflect.String {
		reused.Clear()
	}
	return reused
}

func (k *rowKernel) compute(c *expr.Context, args []*vector.Vector) (outcome, error) {
	calls := &job{calls: c.Rows, input: func(row int) []any { return govalue.Values(args, row, c.Env.Zone) }}
	if !k.decode(c, args) {
		if k.caller.tolerates() {
			return k.computeFitting(c, args)
		}
		return outcome{}, k.locate(calls, func(row int) error { return k.checkFit(args, row) })
	}
	var result *vector.Vector
	var out reflect.Value
	if govalue.SharesLayout(k.body.result, c.Type) {
		result = c.Result()
		out = govalue.ViewSlice(result, k.body.result)
	} else {
		out = k.buffer(len(args), k.body.result, c.Rows)
	}
	calls.loop = func(at *cursor) error { return k.body.loop(at.ctx, at, k.in, out) }
	k.caller.stats.Rows.Add(int64(c.Rows))
	failed, err := k.caller.run(calls)
	switch {
	case err != nil:
		return outcome{}, err
	case result == nil:
		return k.encodeResults(c, calls, out, failed)
	}
	result.AddNulls(failed.marks())
	return outcome{result, failed}, nil
}

// decode sets k.in, and reports whether all the arguments fit.
func (k *rowKernel) decode(c *expr.Context, args []*vector.Vector) bool {
	for i, arg := range args {
		param := k.body.param(i)
		if govalue.SharesLayout(param, arg.Type) {
			k.in[i] = govalue.ViewSlice(c.Arena.Flatten(arg), param)
			continue
		}
		k.in[i] = k.buffer(i, param, c.Rows)
		if k.decoders[i](arg, govalue.SliceCells(k.in[i])) != nil {
			return false
		}
	}
	return true
}

func (k *rowKernel) encodeResults(c *expr.Context, calls *job, out reflect.Value, failed failures) (outcome, error) {
	cells := govalue.SliceCells(out)
	values, err := k.encode(c.Arena, cells.Without(failed.marks()))
	if err == nil {
		return outcome{values, failed}, nil
	}
	checkResult := func(row int) error {
		if failed.of(row) != nil {
			return nil
		}
		if _, err := k.encode(nil, govalue.SliceCells(out.Slice(row, row+1))); err != nil {
			return wrongResult(c.Type, k.body.result, err)
		}
		return nil
	}
	if !k.caller.tries {
		return outcome{}, k.locate(calls, checkResult)
	}
	for row := range c.Rows {
		if err := checkResult(row); err != nil {
			k.caller.countNull(err)
			failed.set(c.Rows, row, err)
		}
	}
	values, err = k.encode(c.Arena, cells.Without(failed.marks()))
	return outcome{values, failed}, k.caller.named(err)
}

// checkFit returns why the arguments of a row do not fit the function's parameters, or nil.
func (k *rowKernel) checkFit(args []*vector.Vector, row int) error {
	for i, arg := range args {
		param := k.body.param(i)
		if govalue.SharesLayout(param, arg.Type) {
			continue
		}
		if err := k.decoders[i](arg.Slice(row, row+1), govalue.SliceCells(k.buffer(i, param, 1))); err != nil {
			return inArgument(i, err)
		}
	}
	return nil
}

// computeFitting is compute that gives null for the rows whose arguments do not fit.
func (k *rowKernel) computeFitting(c *expr.Context, args []*vector.Vector) (outcome, error) {
	var fitting []int32
	failed := make(failures, c.Rows)
	for row := range c.Rows {
		if failed[row] = k.checkFit(args, row); failed[row] == nil {
			fitting = append(fitting, int32(row))
			continue
		}
		k.caller.stats.Rows.Add(1)
		k.caller.countNull(failed[row])
	}
	switch len(fitting) {
	case 0:
		return outcome{vector.Null(c.Type, c.Rows), failed}, nil
	case c.Rows:
		return outcome{}, errs.New("INTERNAL_ERROR", "the arguments of `%s` fit row by row, but not together", k.caller.name)
	}
	called, err := calling(k.compute).onRows(c, args, fitting)
	if err != nil {
		return outcome{}, err
	}
	for i, cause := range called.failures {
		failed[fitting[i]] = cause
	}
	return outcome{c.Arena.Spread(called.values, fitting, c.Rows), failed}, nil
}

// locate repeats a conversion that failed, a row at a time, so that its error can carry the row.
func (k *rowKernel) locate(calls *job, convert func(row int) error) error {
	for row := range calls.calls {
		if err := convert(row); err != nil {
			return k.caller.describe(fatal{err}, calls, row)
		}
	}
	return k.caller.named(errChangedResult)
}

var errChangedResult = errors.New("a value that it returned was changed while it was read")
