package userfunc

import (
	"context"
	"reflect"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/convert/row"
	"github.com/gleed/gleed/internal/expr"
)

// callsPerGoroutine is how many groups a round has at least for each call that Concurrency allows, so that few wait
// for its slowest.
const callsPerGoroutine = 4

// applier calls a table function for each group, in rounds of about a batch of input, and joins the results.
type applier struct {
	*table
	caller *caller
	// plain is the function, if it is a func(Frame) Frame, which is then called without reflection.
	plain   func(series.Frame) series.Frame
	results []series.Frame
	states  expr.KeyStates // nil outside a stream
	output  output
	// roundGroups bounds the next round by the size of the last one's results.
	roundGroups int
}

func newApplier(t *table, c *caller) *applier {
	a := &applier{table: t, caller: c, output: output{table: t, env: c.env, cleans: formOf(t.result) == frameForm}}
	hasNoExtras := t.state == nil && !t.context && !t.keyed && !t.fails
	if len(t.params) == 1 && hasNoExtras && formOf(t.params[0]) == frameForm && a.output.cleans {
		a.plain = reinterpret[func(series.Frame) series.Frame](t.fn)
	}
	return a
}

func (a *applier) apply(inputs []*expr.Groups, emit expr.Emit) error {
	for first, groups := 0, len(inputs[0].Starts); first < groups; {
		end, rows := first, int64(0)
		isFull := func() bool {
			hasBatch := rows >= int64(a.caller.env.BatchRows) && end-first >= callsPerGoroutine*a.caller.width
			return hasBatch || end-first >= max(a.roundGroups, a.caller.width)
		}
		for ; end < groups && !isFull(); end++ {
			for _, side := range inputs {
				rows += countRows(side, end, end+1)
			}
		}
		a.caller.stats.Rows.Add(rows)
		if err := a.round(inputs, first, end); err != nil {
			return err
		}
		before := a.output.size()
		for _, frame := range a.results {
			if err := a.output.add(frame, emit); err != nil {
				return err
			}
		}
		fitting := int64(end-first) * a.caller.env.BatchBytes / max(a.output.size()-before, 1)
		a.roundGroups = int(min(fitting, int64(max(a.roundGroups, stretchGrowth*(end-first)))))
		first = end
	}
	clear(a.results)
	return a.output.flush(emit)
}

// round sets a.results to those of groups first to end.
func (a *applier) round(inputs []*expr.Groups, first, end int) (err error) {
	var keys []row.Row
	if a.keyed {
		groups := (&vector.Batch{Columns: inputs[0].Keys}).Slice(first, end)
		if keys, err = govalue.Rows[row.Row](a.keys, groups, a.zone); err != nil {
			return a.caller.named(err)
		}
	}
	a.results = append(a.results[:0], make([]series.Frame, end-first)...)
	_, err = a.caller.run(&job{
		calls: end - first,
		input: func(i int) []any { return keyOf(inputs[0], first+i, a.caller.env) },
		loop: each(func(ctx context.Context, i int) error {
			var key []any
			if a.keyed {
				key = keys[i].Values()
			}
			frame, err := a.callGroup(ctx, inputs, first+i, key)
			if err == nil {
				a.results[i] = frame
			}
			return err
		}),
	})
	return err
}

func (a *applier) callGroup(ctx context.Context, inputs []*expr.Groups, group int, key []any) (series.Frame, error) {
	if g := inputs[0]; a.plain != nil {
		return a.conform(a.plain(series.FrameOf(a.inputs[0], g.Columns, int(g.Starts[group]), int(g.Ends[group]), a.zone)))
	}
	args := a.arguments(ctx, len(inputs)+2)
	if a.keyed {
		args = append(args, reflect.ValueOf(key))
	}
	var state reflect.Value
	if a.state != nil {
		var err error
		if state, err = a.loadState(inputs[0], group); err != nil {
			return series.Frame{}, err
		}
		args = append(args, state)
	}
	for side, g := range inputs {
		arg, err := a.readers[side](g.Columns, int(g.Starts[group]), int(g.Ends[group]))
		if err != nil {
			return series.Frame{}, unfit{err}
		}
		args = append(args, arg)
	}
	result, err := a.call(a.fn, args)
	if err != nil {
		return series.Frame{}, err
	}
	frame, err := a.frameOf(result)
	if err == nil && a.state != nil {
		err = a.storeState(inputs[0], group, state)
	}
	return frame, err
}

// output gathers frames of a table's schema into batches.
type output struct {
	table *table
	env   *runenv.Env
	// emitted is the bytes of all the batches so far.
	emitted  int64
	cleans   bool // NaN becomes null
	expected int  // the rows of the last batch
	arena    vector.Arena
	batch    vector.Batch
}

func (o *output) add(frame series.Frame, emit expr.Emit) error {
	for done := 0; done < frame.Len(); {
		if o.batch.Rows == 0 {
			o.start()
		}
		n := min(frame.Len()-done, o.env.BatchRows-o.batch.Rows)
		for c, v := range o.batch.Columns {
			column := frame.Column(c)
			v.AppendRange(column.Vector, column.First+done, column.First+done+n)
		}
		done += n
		o.batch.Rows += n
		if o.batch.Rows == o.env.BatchRows || o.batch.Size() >= o.env.BatchBytes {
			if err := o.flush(emit); err != nil {
				return err
			}
		}
	}
	return nil
}

// size returns the bytes of all that was added.
func (o *output) size() int64 {
	if o.batch.Rows == 0 {
		return o.emitted
	}
	return o.emitted + o.batch.Size()
}

func (o *output) start() {
	o.arena.Reset()
	o.batch.Columns = o.batch.Columns[:0]
	for _, field := range o.table.schema {
		v := o.arena.New(field.Type, 0)
		v.Reserve(o.expected * field.Type.Width())
		o.batch.Columns = append(o.batch.Columns, v)
	}
}

func (o *output) flush(emit expr.Emit) error {
	if o.batch.Rows == 0 {
		return nil
	}
	b := o.batch
	o.emitted += b.Size()
	o.expected, o.batch.Rows = b.Rows, 0
	if o.cleans {
		b.Columns = withoutNaN(b.Columns)
	}
	return emit(&b)
}
