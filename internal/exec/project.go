package exec

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
)

// openThrough opens n's input and adds a step to it. exprs are what the step computes.
func openThrough(q *Query, n *Node, exprs []expr.Expr, newPush func(next Consumer) (expr.Emit, error)) (Stream, error) {
	stream, err := n.Inputs[0].Open(q)
	stream = Metered(q, n, stream, slices.ContainsFunc(exprs, func(e expr.Expr) bool { return expr.Has(e, expr.Batched) }))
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
			return program.Each(b, func(rows *vector.Batch, results []*vector.Vector) error {
				return next.Push(withColumns(rows, results).Pick(p.Output))
			})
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
		if len(f.Terms) == 0 { // The scan has applied them.
			return func(b *vector.Batch) error { return next.Push(b.Pick(f.Output)) }, nil
		}
		program, err := eval.Compile(q.Env, n.Inputs[0].Columns, f.Terms...)
		var arena vector.Arena
		pass := func(_ int, rows *vector.Batch, selected []int32) error {
			return PushSelected(next, &arena, rows.Pick(f.Output), selected)
		}
		return func(b *vector.Batch) error { return program.EachSelection(b, pass) }, err
	})
}
