package userfunc

import (
	"cmp"
	"context"
	"reflect"
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// foldBody is an aggregate made of three functions over a state.
type foldBody struct {
	add, merge, finish       *signature
	addFn, mergeFn, finishFn reflect.Value
	state                    reflect.Type
}

// Fold returns an aggregate that holds a state for each group, and not its rows.
func Fold(name, returnType string, add, merge, finish any) *Function {
	body, err := newFoldBody(add, merge, finish)
	return define(name, body, err, add, merge, finish).Returns(returnType)
}

func newFoldBody(add, merge, finish any) (b *foldBody, err error) {
	b = &foldBody{addFn: reflect.ValueOf(add), mergeFn: reflect.ValueOf(merge), finishFn: reflect.ValueOf(finish)}
	if b.add, err = valuedSignatureOf(add); err != nil {
		return nil, err
	}
	if b.merge, err = valuedSignatureOf(merge); err != nil {
		return nil, err
	}
	if b.finish, err = valuedSignatureOf(finish); err != nil {
		return nil, err
	}
	switch b.state = b.add.result; {
	case len(b.add.params) < 2 || b.add.params[0] != b.state:
		return nil, b.add.unlike("add to be func(S, ...slices) S")
	case !slices.Equal(b.merge.params, []reflect.Type{b.state, b.state}) || b.merge.result != b.state:
		return nil, b.merge.unlike("merge to be func(S, S) S, where S is " + b.state.String())
	case !slices.Equal(b.finish.params, []reflect.Type{b.state}):
		return nil, b.finish.unlike("finish to be func(S) R, where S is " + b.state.String())
	}
	b.add.params = b.add.params[1:]
	return b, checkColumns(b.add)
}

func (body *foldBody) arity() (int, int) {
	least, most := body.add.arity()
	return max(least, 1), most
}

func (body *foldBody) bind(f *Function, b expr.Binder, args []expr.Expr) (types.Type, expr.Impl, error) {
	if err := cmp.Or(f.refuseRecovery("Fold, whose state a failed call may have changed"), f.refuseRowOptions(true)); err != nil {
		return types.Void, nil, err
	}
	result, encode, err := f.resultEncoder(b.Env(), body.finish.result)
	if err != nil {
		return result, nil, err
	}
	env := b.Env()
	arguments, err := newColumnArguments(body.add, args, env.Zone)
	if err != nil {
		return result, nil, err
	}
	copyState := newCopier(body.state)
	return result, &expr.Aggregate{New: func() expr.Accumulator {
		c := f.newCaller(env, "fold")
		c.width = 1 // Two calls may be for one group.
		return &folder{foldBody: body, caller: c, arguments: arguments, encode: encode, copyState: copyState, states: reflect.New(reflect.SliceOf(body.state)).Elem()}
	}}, nil
}

// folder is the accumulator of a Fold.
type folder struct {
	*foldBody
	caller    *caller
	arguments *columnArguments
	encode    govalue.Encoder
	copyState func(reflect.Value) reflect.Value

	states reflect.Value // a slice
	used   []bool        // which states are not the empty one
	// counts is all zero between calls of Update.
	counts []int32
}

func (f *folder) Grow(groups int) {
	if more := groups - len(f.used); more > 0 {
		f.states.Grow(more)
		f.states.SetLen(groups)
		f.used, f.counts = append(f.used, make([]bool, more)...), append(f.counts, make([]int32, more)...)
	}
}

// arrange orders rows by their groups. Group touched[i] then has positions bounds[i] to bounds[i+1] of the order.
func (f *folder) arrange(groups, rows []int32) (order, touched, bounds []int32) {
	for _, row := range rows {
		if f.counts[groups[row]]++; f.counts[groups[row]] == 1 {
			touched = append(touched, groups[row])
		}
	}
	order, bounds = make([]int32, len(rows)), make([]int32, len(touched)+1)
	for i, group := range touched {
		bounds[i+1], f.counts[group] = bounds[i]+f.counts[group], bounds[i]
	}
	for _, row := range rows {
		order[f.counts[groups[row]]] = row
		f.counts[groups[row]]++
	}
	for _, group := range touched {
		f.counts[group] = 0
	}
	return order, touched, bounds
}

func (f *folder) Update(groups []int32, args []*vector.Vector) error {
	var fresh *vector.Arena
	rows, partial := presentRows(fresh, args, f.arguments.required)
	if !partial {
		rows = fresh.Sequence(len(groups))
	}
	order, touched, bounds := f.arrange(groups, rows)
	columns := fresh.TakeBatch(&vector.Batch{Columns: args}, order).Freeze().Columns
	f.caller.stats.Rows.Add(int64(len(order)))
	return f.callEach(len(touched), func(i int) error {
		state := f.states.Index(int(touched[i]))
		args, err := f.arguments.read(f.caller.env.Ctx, columns, int(bounds[i]), int(bounds[i+1]), state)
		if err != nil {
			return err
		}
		result, err := f.add.call(f.addFn, args)
		state.Set(result)
		f.used[touched[i]] = true
		return err
	})
}

func (f *folder) callEach(calls int, call func(i int) error) error {
	_, err := f.caller.run(&job{calls: calls, loop: each(func(_ context.Context, i int) error { return call(i) })})
	return err
}

func (f *folder) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*folder)
	return f.callEach(len(groups), func(i int) (err error) {
		if !other.used[sources[i]] {
			return nil
		}
		state, merged := f.states.Index(int(groups[i])), f.copyState(other.states.Index(int(sources[i])))
		if f.used[groups[i]] {
			merged, err = f.merge.call(f.mergeFn, append(f.merge.arguments(f.caller.env.Ctx, 2), state, merged))
		}
		state.Set(merged)
		f.used[groups[i]] = true
		return err
	})
}

func (f *folder) Result(from, to int) (*vector.Vector, error) {
	out := reflect.MakeSlice(reflect.SliceOf(f.finish.result), to-from, to-from)
	err := f.callEach(to-from, func(i int) error {
		result, err := f.finish.call(f.finishFn, append(f.finish.arguments(f.caller.env.Ctx, 1), f.copyState(f.states.Index(from+i))))
		out.Index(i).Set(result)
		return err
	})
	if err != nil {
		return nil, err
	}
	return f.encode(nil, govalue.SliceCells(out))
}

// Size leaves out whatever the states point to.
func (f *folder) Size() int64 {
	const bookkeeping = 5
	return int64(f.states.Cap()) * int64(f.state.Size()+bookkeeping)
}

// StateShape implements expr.Shaped.
func (f *folder) StateShape() (string, error) { return shapeOf(f.state) }

// AppendState implements expr.Portable. It adds nothing for the empty state.
func (f *folder) AppendState(out []byte, group int) ([]byte, error) {
	if !f.used[group] {
		return out, nil
	}
	return appendState(append(out, 1), f.states.Index(group).Addr())
}

// LoadState implements expr.Portable.
func (f *folder) LoadState(group int, state []byte) error {
	if f.used[group] = len(state) > 0; !f.used[group] {
		return nil
	}
	return loadState(state[1:], f.states.Index(group).Addr())
}
