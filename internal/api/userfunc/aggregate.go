package userfunc

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// aggregateBody is a function from the columns of a group to one value.
type aggregateBody struct {
	*signature
	fn reflect.Value
}

// Aggregate returns an aggregate that sees whole groups.
func Aggregate(name, returnType string, fn any) *Function {
	s, err := valuedSignatureOf(fn)
	if err == nil {
		err = checkColumns(s)
	}
	return define(name, &aggregateBody{s, reflect.ValueOf(fn)}, err, fn).Returns(returnType)
}

// resultEncoder returns the type of the values that a function returns one at a time, and their encoder.
func (f *Function) resultEncoder(env *runenv.Env, goType reflect.Type) (types.Type, govalue.Encoder, error) {
	result, err := f.resultType(env, goType)
	if err != nil {
		return result, nil, err
	}
	encode, err := govalue.NewEncoder(goType, result)
	if err != nil {
		return result, nil, wrongResult(result, goType, err)
	}
	return result, func(a *vector.Arena, src govalue.Cells) (*vector.Vector, error) {
		v, err := encode(a, src)
		if err != nil {
			return nil, f.named(wrongResult(result, goType, err))
		}
		return v, nil
	}, nil
}

func (body *aggregateBody) bind(f *Function, b expr.Binder, args []expr.Expr) (types.Type, expr.Impl, error) {
	result, encode, err := f.resultEncoder(b.Env(), body.result)
	if err != nil {
		return result, nil, err
	}
	if err := cmp.Or(f.checkTimeout(body.signature), f.refuseRowOptions(true)); err != nil {
		return result, nil, err
	}
	arguments, err := newColumnArguments(body.signature, args, b.Env().Zone)
	if err != nil {
		return result, nil, err
	}
	return result, &expr.Aggregate{NewReducer: func(env *runenv.Env) (expr.Reducer, error) {
		return (&reducer{body, f.newCaller(env, "aggregate"), arguments, encode}).reduce, nil
	}}, nil
}

type reducer struct {
	body      *aggregateBody
	caller    *caller
	arguments *columnArguments
	encode    govalue.Encoder
}

func (r *reducer) reduce(all *expr.Groups) (*vector.Vector, error) {
	g := withoutNullRows(all, r.arguments.required)
	// A group without rows gives null without a call.
	var filled []int32
	for group, start := range g.Starts {
		if start < g.Ends[group] {
			filled = append(filled, int32(group))
		}
	}
	out := reflect.MakeSlice(reflect.SliceOf(r.body.result), len(filled), len(filled))
	call := r.callInto(out, g.Columns)
	r.caller.stats.Rows.Add(countRows(g, 0, len(g.Starts)))
	failed, err := r.caller.run(&job{
		calls: len(filled),
		loop: each(func(ctx context.Context, i int) error {
			return call(ctx, i, int(g.Starts[filled[i]]), int(g.Ends[filled[i]]))
		}),
		input: func(i int) []any { return keyOf(g, int(filled[i]), r.caller.env) },
	})
	if err != nil {
		return nil, err
	}
	cells := govalue.SliceCells(out)
	result, err := r.encode(nil, cells.Without(failed.marks()))
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(r.body.params, func(t reflect.Type) bool { return formOf(t) == seriesForm || formOf(t) == frameForm }) {
		result = series.WithoutNaN(result)
	}
	var fresh *vector.Arena
	result = r.caller.deliver(fresh, outcome{result, failed})
	if len(filled) < len(g.Starts) {
		result = fresh.Spread(result, filled, len(g.Starts))
	}
	if r.caller.tries {
		result = withNullFields(fresh, result)
	}
	return result.Freeze(), nil
}

// callInto returns what sets element i of out to the function's value for some rows. The two commonest signatures are
// called without reflection.
func (r *reducer) callInto(out reflect.Value, columns []*vector.Vector) func(ctx context.Context, i, from, to int) error {
	s, env := r.body.signature, r.caller.env
	if plain := len(s.params) == 1 && !s.context && !s.fails && !s.variadic && s.result.Kind() == reflect.Float64; plain {
		results := view[float64](out)
		switch column := columns[0]; {
		case formOf(s.params[0]) == seriesForm:
			fn := reinterpret[func(series.Series) float64](r.body.fn)
			return func(_ context.Context, i, from, to int) error {
				results[i] = fn(series.Of(column.Slice(from, to), env.Zone))
				return nil
			}
		case s.params[0] == reflect.TypeFor[[]float64]() && column.Type.Kind == types.KindDouble && column.IsFlat():
			fn := reinterpret[func([]float64) float64](r.body.fn)
			return func(_ context.Context, i, from, to int) error {
				results[i] = fn(slices.Clone(vector.Values[float64](column)[from:to]))
				return nil
			}
		}
	}
	return func(ctx context.Context, i, from, to int) error {
		args, err := r.arguments.read(ctx, columns, from, to)
		if err != nil {
			return err
		}
		result, err := s.call(r.body.fn, args)
		out.Index(i).Set(result)
		return err
	}
}

// withoutNullRows returns the groups without the rows that have a null in a required column.
func withoutNullRows(g *expr.Groups, required []bool) *expr.Groups {
	var fresh *vector.Arena
	present, partial := presentRows(fresh, g.Columns, required)
	if !partial {
		return g
	}
	moved := func(bounds []int32) []int32 {
		result := make([]int32, len(bounds))
		for i, bound := range bounds {
			at, _ := slices.BinarySearch(present, bound)
			result[i] = int32(at)
		}
		return result
	}
	kept := fresh.TakeBatch(&vector.Batch{Columns: g.Columns}, present).Freeze()
	return &expr.Groups{Columns: kept.Columns, Starts: moved(g.Starts), Ends: moved(g.Ends), Keys: g.Keys}
}

// countRows returns the rows in groups from to to.
func countRows(g *expr.Groups, from, to int) (rows int64) {
	for group := from; group < to; group++ {
		rows += int64(g.Ends[group] - g.Starts[group])
	}
	return rows
}

// keyOf returns the key of a group, or nil where there are no keys.
func keyOf(g *expr.Groups, group int, env *runenv.Env) []any {
	if len(g.Keys) == 0 {
		return nil
	}
	return govalue.Values(g.Keys, group, env.Zone)
}
