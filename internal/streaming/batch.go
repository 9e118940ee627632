package streaming

import (
	"cmp"
	"slices"
	"sync/atomic"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/embedded"
	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/streaming/checkpoint"
)

// batch is one micro-batch.
type batch struct {
	*stream
	env  *runenv.Env
	plan checkpoint.Plan

	steps  *embedded.Steps
	survey *survey
	// tables has the rows of each source, or nil.
	tables []datasource.Table
	shared map[*logical.Subplan]logical.Node

	inputRows, lateRows atomic.Int64
	outputRows          int64
}

func (s *stream) analyze(env *runenv.Env) (*embedded.Steps, *survey, error) {
	steps, err := s.Engine.Steps(env, s.Plan, s.Names)
	if err != nil {
		return nil, nil, err
	}
	found, err := surveyOf(steps.Relation(), s.Mode)
	return steps, found, err
}

func (b *batch) run() (err error) {
	b.env.Start = time.UnixMicro(b.plan.Time)
	if b.steps, b.survey, err = b.analyze(b.env); err != nil {
		return err
	}
	if found := b.survey.identity; !slices.Equal(found.Sources, b.identity.Sources) ||
		!slices.Equal(found.Operators, b.identity.Operators) {
		return errs.New("STREAM_CHECKPOINT_INCOMPATIBLE", "a table or view that the stream uses has changed, so that its state "+
			"no longer fits: it was that of %v, and would now be that of %v", b.identity.Operators, found.Operators)
	}
	if err := b.openSources(); err != nil {
		return err
	}
	output, err := b.compute()
	if err != nil {
		return err
	}
	if err := cmp.Or(b.Sink(b.env, output), b.env.Err()); err != nil {
		return err
	}
	return b.commit()
}

func (b *batch) openSources() (err error) {
	b.tables = make([]datasource.Table, len(b.sources))
	for i, span := range b.plan.Spans {
		if hasRows(span) && err == nil {
			b.tables[i], err = b.sources[i].Rows(b.env, span)
		}
	}
	return err
}

func (b *batch) compute() (output Output, err error) {
	relation := b.steps.Relation()
	root, err := b.resolve(relation.Plan)
	if err != nil {
		return output, err
	}
	output = Output{Batch: b.plan.Batch, IsReplay: b.pending != nil}
	if b.log != nil {
		output.Query = b.log.ID
	}
	output.Source, err = b.keep("MicroBatch", relation.Schema, func(emit expr.Emit) error {
		return b.steps.Run(root, relation.Columns, func(rows *vector.Batch) error {
			output.Rows += int64(rows.Rows)
			return emit(rows)
		})
	})
	if err != nil {
		return output, err
	}
	b.outputRows = output.Rows
	return output, b.steps.Finish()
}

// keep holds rows, on disk if need be, until the batch ends.
func (b *batch) keep(name string, schema []types.Field, produce func(expr.Emit) error) (datasource.Source, error) {
	source, err := b.Keeper.Keep(b.env, name, schema, produce)
	if err == nil {
		b.env.OnClose(func() error {
			b.Keeper.Free(source)
			return nil
		})
	}
	return source, err
}

// keptScan returns a plan that reads what produce emits.
func (b *batch) keptScan(name string, columns []*expr.Column, produce func(expr.Emit) error) (logical.Node, error) {
	schema := lo.Map(columns, func(c *expr.Column, _ int) types.Field { return types.Field{Name: c.Name, Type: c.Of} })
	source, err := b.keep(name, schema, produce)
	if err != nil {
		return nil, err
	}
	table, err := source.Open(b.env)
	return &logical.Scan{Source: name, Table: table, Columns: columns, Indices: lo.Range(len(columns))}, err
}

// resolve returns a plan without streams that gives n's rows of this batch. It runs the operators that have a state.
func (b *batch) resolve(n logical.Node) (_ logical.Node, err error) {
	switch n := n.(type) {
	case *logical.Scan:
		return b.resolveScan(n)
	case *logical.Reference:
		return b.resolveReference(n)
	}
	resolved := logical.MapInputs(n, func(input logical.Node) logical.Node {
		if err == nil {
			input, err = b.resolve(input)
		}
		return input
	})
	i := slices.IndexFunc(b.survey.operators, func(o *operator) bool { return o.node == n })
	if i < 0 || err != nil {
		return resolved, err
	}
	o := b.survey.operators[i]
	input := b.withoutLateRows(logical.Inputs(resolved)[0], o.lateBy)
	return b.keptScan(o.name, o.output(), func(emit expr.Emit) error { return o.run(b, input, b.states[i], emit) })
}

func (b *batch) resolveScan(n *logical.Scan) (logical.Node, error) {
	pending, isStream := n.Table.(datasource.Pending)
	if !isStream {
		return n, nil
	}
	table := b.tables[slices.Index(b.survey.sources, pending.Stream)]
	if table == nil {
		return &logical.Empty{Columns: n.Columns}, nil
	}
	scan := &logical.Scan{Source: n.Source, Files: n.Files, Table: table, Columns: n.Columns, Counter: &b.inputRows}
	for _, index := range n.Indices {
		wanted := pending.Fields[index]
		found := slices.IndexFunc(table.Schema(), func(f types.Field) bool { return f.Name == wanted.Name })
		if found < 0 || !table.Schema()[found].Type.Equal(wanted.Type) {
			return nil, errs.New("STREAM_SCHEMA_CHANGED", "%s no longer has the column `%s` of type %s: "+
				"call ReadStream again, and restart the stream", pending.Stream, wanted.Name, wanted.Type.SQL())
		}
		scan.Indices = append(scan.Indices, found)
	}
	return scan, nil
}

// resolveReference computes a subplan of a stream once, since that moves its watermarks and changes its states.
func (b *batch) resolveReference(n *logical.Reference) (logical.Node, error) {
	if !b.survey.subplans[n.Subplan].readsStream {
		return n, nil
	}
	if b.shared[n.Subplan] == nil {
		plan, err := b.resolve(n.Subplan.Plan)
		if err != nil {
			return nil, err
		}
		columns := b.survey.used.Among(plan.Output())
		scan, err := b.keptScan("Shared", columns, func(emit expr.Emit) error { return b.steps.Run(plan, columns, emit) })
		if err != nil {
			return nil, err
		}
		b.shared = lo.Assign(b.shared, map[*logical.Subplan]logical.Node{n.Subplan: scan})
	}
	scan, renaming := *b.shared[n.Subplan].(*logical.Scan), n.Renaming()
	scan.Columns = lo.Map(scan.Columns, func(c *expr.Column, _ int) *expr.Column {
		return cmp.Or(renaming[c], logical.Renewed(c))
	})
	return &scan, nil
}

func (b *batch) commit() error {
	commit := checkpoint.Commit{Batch: b.plan.Batch, Watermark: b.plan.Watermark}
	for i, n := range b.survey.watermarks {
		reached, err := watermarkOf(n)
		if err != nil {
			return err
		}
		commit.NextWatermarks = append(commit.NextWatermarks, max(reached, b.last.NextWatermarks[i]))
	}
	for _, k := range b.states {
		if err := k.store.Flush(); err != nil {
			return err
		}
		commit.States = append(commit.States, checkpoint.State{Keys: k.count})
	}
	if b.log != nil {
		if err := b.log.WriteCommit(b.env, commit, b.stores()); err != nil {
			return err
		}
	}
	b.last, b.pending = commit, nil
	for i, span := range b.plan.Spans {
		if err := b.sources[i].advance(span); err != nil {
			return err
		}
	}
	return nil
}

// watermarkOf returns what the rows that have passed n allow. As in Spark, it has whole milliseconds.
func watermarkOf(n *logical.Observe) (int64, error) {
	results := n.Tally.Results.Load()
	if results == nil {
		return noWatermark, nil
	}
	latest, err := (*results)()
	if err != nil || latest[0].IsNull(0) {
		return noWatermark, err
	}
	const microsPerMilli = 1000
	micros := latest[0].Integer(0)
	reached := micros - calendar.FloorMod(micros, microsPerMilli) - n.Delay.Microseconds()
	if reached > micros {
		return noWatermark, nil // It has wrapped around.
	}
	return reached, nil
}

func (b *batch) report(duration time.Duration, err error) Report {
	r := Report{Env: b.env, Err: err, Progress: Progress{
		Batch: b.plan.Batch, Time: time.UnixMicro(b.plan.Time), Duration: duration,
		InputRows: b.inputRows.Load(), OutputRows: b.outputRows, LateRows: b.lateRows.Load(),
		Lag: lo.SumBy(b.sources, (*source).Lag),
	}}
	if b.steps != nil {
		r.Operators = b.steps.Profile()
	}
	if b.plan.Watermark != noWatermark {
		r.Watermark = time.UnixMicro(b.plan.Watermark).UTC()
	}
	for _, k := range b.states {
		r.StateKeys += k.count
		r.StateBytes += k.store.Size()
	}
	return r
}
