package exec

import (
	"math"
	"sync/atomic"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// Demand is how many rows a limit wants. The operators below it that call user functions start with that many, and stop as
// soon as the limit has enough, since each call may be slow or cost money.
type Demand struct {
	Rows int64
	// IsHeeded is set by the planner if there is such an operator.
	IsHeeded bool
	isMet    atomic.Bool
}

// Meet says that the limit has its rows.
func (d *Demand) Meet() { d.isMet.Store(true) }

// IsSmall reports whether less than a batch is wanted. d may be nil.
func (d *Demand) IsSmall(q *Query) bool { return d != nil && d.IsHeeded && d.Rows < int64(q.BatchRows) }

// gradually passes on the stream's rows in pieces that double in size, until the demand is met.
func (d *Demand) gradually(stream Stream) Stream {
	return stream.Through(func(next Consumer) (Consumer, error) {
		size := int(min(d.Rows, math.MaxInt32))
		return Step(next, func(b *vector.Batch) error {
			for from := 0; from < b.Rows; {
				if d.isMet.Load() {
					return ErrEnough
				}
				to := from + min(size, b.Rows-from)
				if err := next.Push(b.Slice(from, to)); err != nil {
					return err
				}
				size = max(size, 2*(to-from))
				from = to
			}
			return nil
		}), nil
	})
}

// Metered returns n's input for an operator that calls a user function on it. If that takes batches, small ones are joined.
func Metered(q *Query, n *Node, input Stream, takesBatches bool) Stream {
	if takesBatches && !n.Demand.IsSmall(q) {
		input = Regroup(q, input, n.Inputs[0].Types())
	}
	if n.Demand != nil {
		input = n.Demand.gradually(input)
	}
	return input
}
