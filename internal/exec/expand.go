package exec

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
)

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
		expand := func(b *vector.Batch, results []*vector.Vector) error {
			// Each input row's copies stay together, as in Spark.
			copies, width := make([]*vector.Batch, len(e.Rows)), len(e.Rows[0])
			var size int64
			for i := range copies {
				copies[i] = withColumns(b, results[i*width:(i+1)*width]).Pick(e.Output)
				size += copies[i].FlatSize()
			}
			step := max(1, min(q.BatchRows/len(copies), int(int64(b.Rows)*q.BatchBytes/max(size, 1))))
			for from := 0; from < b.Rows; from += step {
				arena.Reset()
				if err := next.Push(interleave(&arena, n.Types(), copies, from, min(from+step, b.Rows))); err != nil {
					return err
				}
			}
			return nil
		}
		return func(b *vector.Batch) error { return program.Each(b, expand) }, err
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
