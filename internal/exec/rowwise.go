package exec

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
)

// openThrough opens n's input and adds a step to it. If exprs call a batch function, small batches are joined first.
func openThrough(q *Query, n *Node, exprs []expr.Expr, newPush func(next Consumer) (expr.Emit, error)) (Stream, error) {
	stream, err := n.Inputs[0].Open(q)
	if slices.ContainsFunc(exprs, func(e expr.Expr) bool { return expr.Has(e, expr.Batched) }) {
		stream = Regroup(stream, n.Inputs[0].Types(), min(q.MaxRecordsPerBatch, q.BatchRows))
	}
	return stream.Through(func(next Consumer) (Consumer, error) {
		push, err := newPush(next)
		return Step(next, push), err
	}), err
}

// Project computes columns.
type Project struct {
	Exprs   []expr.Expr
	Defines []*expr.Column
	Output  []int // among the input's columns and then the new ones
}

// Open implements Operator.
func (p *Project) Open(q *Query, n *Node) (Stream, error) {
	return openThrough(q, n, p.Exprs, func(next Consumer) (expr.Emit, error) {
		program, err := eval.CompileDefinitions(q.Env, n.Inputs[0].Columns, p.Exprs, p.Defines)
		return func(b *vector.Batch) error {
			results, err := program.Eval(b)
			if err != nil {
				return err
			}
			return next.Push(withColumns(b, results).Pick(p.Output))
		}, err
	})
}

func withColumns(b *vector.Batch, more []*vector.Vector) *vector.Batch {
	return &vector.Batch{Columns: slices.Concat(b.Columns, more), Rows: b.Rows, Origin: b.Origin}
}

// Filter keeps the rows that pass its terms, and copies only the columns that are wanted.
type Filter struct {
	Terms  []expr.Expr
	Output []int
}

// Open implements Operator.
func (f *Filter) Open(q *Query, n *Node) (Stream, error) {
	return openThrough(q, n, f.Terms, func(next Consumer) (expr.Emit, error) {
		program, err := eval.Compile(q.Env, n.Inputs[0].Columns, f.Terms...)
		var arena vector.Arena
		return func(b *vector.Batch) error {
			rows, err := program.Select(b)
			if err != nil || len(rows) == 0 {
				return err
			}
			if b = b.Pick(f.Output); len(rows) < b.Rows {
				arena.Reset()
				b = arena.TakeBatch(b, rows)
			}
			return next.Push(b)
		}, err
	})
}

// Expand repeats each row with several sets of new values.
type Expand struct {
	Rows   [][]expr.Expr
	Output []int // as in Project
}

// Open implements Operator.
func (e *Expand) Open(q *Query, n *Node) (Stream, error) {
	exprs := slices.Concat(e.Rows...)
	return openThrough(q, n, exprs, func(next Consumer) (expr.Emit, error) {
		program, err := eval.Compile(q.Env, n.Inputs[0].Columns, exprs...)
		var arena vector.Arena
		return func(b *vector.Batch) error {
			results, err := program.Eval(b)
			if err != nil {
				return err
			}
			// Each input row's copies stay together, as in Spark.
			copies, width := make([]*vector.Batch, len(e.Rows)), len(e.Rows[0])
			for i := range copies {
				copies[i] = withColumns(b, results[i*width:(i+1)*width]).Pick(e.Output)
			}
			step := max(1, q.BatchRows/len(copies))
			for from := 0; from < b.Rows; from += step {
				arena.Reset()
				if err := next.Push(interleave(&arena, n.Types(), copies, from, min(from+step, b.Rows))); err != nil {
					return err
				}
			}
			return nil
		}, err
	})
}

// interleave returns row from of each batch, then the next row of each, and so on.
func interleave(arena *vector.Arena, columnTypes []types.Type, batches []*vector.Batch, from, to int) *vector.Batch {
	parts := make([]*vector.Batch, len(batches))
	for i, b := range batches {
		parts[i] = b.Slice(from, to)
	}
	joined := arena.ConcatBatches(columnTypes, parts)
	rows := arena.Indices(joined.Rows)[:0]
	for row := range to - from {
		for part := range parts {
			rows = append(rows, int32(part*(to-from)+row))
		}
	}
	joined.Origin = batches[0].Origin
	return arena.TakeBatch(joined, rows)
}

// Union appends its inputs, which have its columns.
type Union struct{}

// Open implements Operator.
func (Union) Open(q *Query, n *Node) (Stream, error) {
	var all Stream
	for _, input := range n.Inputs {
		stream, err := input.Open(q)
		if err != nil {
			return nil, err
		}
		before := n.Partitions
		all = all.Then(stream.Relabelled(func(partition int) int { return before + partition }))
		n.Partitions += input.Partitions
	}
	return all, nil
}

// Coalesce merges neighbouring partitions until there are at most Count. It moves no row.
type Coalesce struct{ Count int }

// Open implements Operator.
func (c Coalesce) Open(q *Query, n *Node) (Stream, error) {
	stream, err := n.Inputs[0].Open(q)
	before := n.Inputs[0].Partitions
	n.Partitions = min(c.Count, before)
	return stream.Relabelled(func(partition int) int { return partition * n.Partitions / before }), err
}

// Exchange stands for the gathering or partitioning that the operator above it does with its rows.
type Exchange struct{}

// Open implements Operator.
func (Exchange) Open(q *Query, n *Node) (Stream, error) { return n.Inputs[0].Open(q) }
