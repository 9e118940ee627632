package exec

import (
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
)

// Generate pairs each row with the rows that a generator makes of it.
type Generate struct {
	Call  *expr.Call
	Outer bool
	Keep  []int // the input's columns that go on, before the generator's
}

// Open implements Operator.
func (g *Generate) Open(q *Query, n *Node) (Stream, error) {
	return openThrough(q, n, g.Call.Args, func(next Consumer) (expr.Emit, error) {
		program, err := eval.Compile(q.Env, n.Inputs[0].Columns, g.Call.Args...)
		if err != nil {
			return nil, err
		}
		program.Feeds(g.Call)
		w := &generating{Generate: g, q: q, next: next, args: program}
		w.generate, err = g.Call.Impl.(*expr.Generator).New(q.Env)
		return func(b *vector.Batch) error { return program.Each(b, w.expand) }, err
	})
}

type generating struct {
	*Generate
	q        *Query
	next     Consumer
	args     *eval.Program
	generate expr.Generate
	arena    vector.Arena

	input *vector.Batch
	gauge vector.Gauge
	// unseen is the first input row that no output row has come from or passed.
	unseen int32
}

func (w *generating) expand(b *vector.Batch, args []*vector.Vector) error {
	w.input, w.unseen = b.Pick(w.Keep), 0
	w.gauge = vector.NewGauge(w.input)
	c := &expr.Context{Env: w.q.Env, Arena: w.args.Arena(), Origin: b.Origin, Type: w.Call.Result, Rows: b.Rows}
	var downstream error
	err := w.generate(c, c.Arena.FlattenAll(args), func(columns []*vector.Vector, parents []int32) error {
		downstream = w.emit(columns, parents, 0)
		return downstream
	})
	if downstream == nil {
		err = w.Call.Locate(err)
	}
	if err != nil || !w.Outer {
		return err
	}
	return w.emit(vector.New(w.Call.Result, 0).Children, nil, int32(b.Rows))
}

// emit pushes generated rows. For an outer generator it adds the input rows that made none, up to row end.
func (w *generating) emit(columns []*vector.Vector, parents []int32, end int32) error {
	var sources []int32
	if w.Outer {
		parents, sources = w.withBarrenRows(parents, end)
	}
	var to int
	for from := 0; from < len(parents); from = to {
		to = from + w.gauge.Fitting(parents[from:min(from+w.q.BatchRows, len(parents))], w.q.BatchBytes)
		w.arena.Reset()
		out := w.arena.TakeBatch(w.input, parents[from:to])
		for _, column := range columns {
			if w.Outer {
				out.Columns = append(out.Columns, w.arena.TakeOrNull(column, sources[from:to]))
			} else {
				out.Columns = append(out.Columns, column.Slice(from, to))
			}
		}
		if err := w.next.Push(out); err != nil {
			return err
		}
	}
	return nil
}

func (w *generating) withBarrenRows(parents []int32, end int32) (all, sources []int32) {
	fillTo := func(row int32) {
		for ; w.unseen < row; w.unseen++ {
			all, sources = append(all, w.unseen), append(sources, -1)
		}
	}
	for i, parent := range parents {
		fillTo(parent)
		all, sources, w.unseen = append(all, parent), append(sources, int32(i)), parent+1
	}
	fillTo(end)
	return all, sources
}
