// Package asof joins each row with the row of another relation that is closest to it in time.
//
// The right rows are indexed by key and time, and the left rows stream past them. If the right rows are too many for memory,
// both sides are partitioned by key. The rows of a key that is still too large are sorted, and merged.
package asof

import (
	"cmp"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
)

const (
	// indexRowBytes is what an index takes for each row while it is built.
	indexRowBytes = 20
	// mostIndexedBytes keeps a column within the reach of its offsets.
	mostIndexedBytes = 1<<31 - 1
)

// Side is the columns of an input.
type Side struct {
	Time         int
	Keys, Output []int
}

// Join gives the output columns of the left side, and then those of the right. logical.AsOfJoin says what it expects.
type Join struct {
	Left, Right Side
	Rule        plan.AsOfRule
	Tolerance   *vector.Vector
}

// Open implements exec.Operator.
func (j *Join) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	if n.Inputs[0].Types()[j.Left.Time].IsFloating() {
		return typed[float64]{j, q}.open(n)
	}
	return typed[int64]{j, q}.open(n)
}

// instant is how a time is stored.
type instant interface{ int64 | float64 }

// typed is one run of a Join.
type typed[T instant] struct {
	*Join
	q *exec.Query
}

func (j typed[T]) open(n *exec.Node) (exec.Stream, error) {
	holder := n.Hold(j.q, "an as-of join")
	right, err := partition.Gather(j.q, n.Inputs[1], holder, partition.Whole)
	if err != nil {
		return nil, err
	}
	weight := right.All().Weight(indexRowBytes)
	if right.IsSpilled() || weight > mostIndexedBytes || !holder.TryGrow(weight) {
		return j.partitioned(n, holder, right)
	}
	var newProbe func(expr.Emit) expr.Emit
	err = n.Timed(func() (err error) {
		newProbe, err = j.prepare(right)
		return err
	})
	if err != nil {
		return nil, err
	}
	stream, err := n.Inputs[0].Open(j.q)
	return stream.Through(func(next exec.Consumer) (exec.Consumer, error) {
		return exec.Step(next, newProbe(next.Push)), nil
	}), err
}

// prepare returns what joins one worker's left rows with right rows that are in memory.
func (j typed[T]) prepare(right *partition.Store) (func(expr.Emit) expr.Emit, error) {
	inOrder, err := j.asOrdered(right.All())
	if err != nil {
		return nil, err
	}
	if inOrder != nil {
		return inOrder.newProbe, nil
	}
	x, err := j.indexOfAll(right.All())
	return func(emit expr.Emit) expr.Emit { return j.newProber(emit).use(x).probe }, cmp.Or(err, right.Free())
}
