package asof

import (
	"math"
	"sort"
	"sync"
	"sync/atomic"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
)

// mostNearRows is how many right rows a batch of left rows may span, and still be joined with a copy of just those.
const mostNearRows = 1 << 16

// ordered is right rows that have no keys and came in order of time. They stay in their batches: left rows that come in order too
// need only a few of them at a time.
type ordered[T instant] struct {
	typed[T]
	batches []*vector.Batch
	// firsts has the position of each batch's first row, and then the number of rows.
	firsts []int
	// whole is for left rows in no order.
	whole func() (*index[T], error)
}

// asOrdered returns nil unless the rows are such.
func (j typed[T]) asOrdered(right *partition.Part) (*ordered[T], error) {
	if len(j.Right.Keys) > 0 || right.Rows <= mostNearRows {
		return nil, nil
	}
	o := &ordered[T]{typed: j, batches: right.Batches(), firsts: []int{0}}
	o.whole = sync.OnceValues(func() (*index[T], error) { return j.indexOfAll(right) })
	for _, b := range o.batches {
		if !b.Columns[j.Right.Time].IsFlat() {
			b.Columns[j.Right.Time] = (*vector.Arena)(nil).Flatten(b.Columns[j.Right.Time]).Freeze()
		}
		o.firsts = append(o.firsts, o.firsts[len(o.firsts)-1]+b.Rows)
	}
	var isUnordered atomic.Bool
	err := j.q.ParallelUntil(len(o.batches), &isUnordered, func() (func(int) error, error) {
		return func(i int) error {
			if !isAscending(o.timesOf(i)) || i > 0 && o.lastTimeOf(i-1) > o.timesOf(i)[0] {
				isUnordered.Store(true)
			}
			return nil
		}, nil
	})
	if err != nil || isUnordered.Load() {
		return nil, err
	}
	return o, nil
}

func (o *ordered[T]) timesOf(batch int) []T {
	return vector.Values[T](o.batches[batch].Columns[o.Right.Time])[:o.batches[batch].Rows]
}

func (o *ordered[T]) lastTimeOf(batch int) T { return o.timesOf(batch)[o.batches[batch].Rows-1] }

// countBefore is that function over all the batches, for one time.
func (o *ordered[T]) countBefore(time T, orEqual bool) int {
	batch := sort.Search(len(o.batches)-1, func(i int) bool {
		return o.lastTimeOf(i) > time || !orEqual && o.lastTimeOf(i) == time
	})
	return o.firsts[batch] + gallop(o.timesOf(batch), 0, time, orEqual)
}

// near returns the rows that may match the times in a column, or nil if they are many.
func (o *ordered[T]) near(arena *vector.Arena, column *vector.Vector) *vector.Batch {
	times := vector.Values[T](column)[:column.Len]
	low, high := 0, len(times)-1
	if column.Nulls != nil || !isAscending(times) {
		low, high = column.Extremes()
	}
	if low < 0 || math.IsNaN(float64(times[high])) {
		return nil
	}
	from := max(o.countBefore(times[low], false)-1, 0)
	to := min(o.countBefore(times[high], true)+1, o.firsts[len(o.batches)])
	var pieces []*vector.Batch
	var size int64
	for i := sort.SearchInts(o.firsts, from+1) - 1; o.firsts[i] < to && to-from <= mostNearRows; i++ {
		pieces = append(pieces, o.batches[i].Slice(max(from-o.firsts[i], 0), min(to, o.firsts[i+1])-o.firsts[i]))
		size += pieces[len(pieces)-1].FlatSize()
	}
	if pieces == nil || size > o.q.WorkingSet/4 {
		return nil
	}
	return arena.ConcatBatches(vector.Types(pieces[0].Columns), pieces)
}

func (o *ordered[T]) newProbe(emit expr.Emit) expr.Emit {
	var arena vector.Arena
	p := o.newProber(emit)
	return func(b *vector.Batch) error {
		arena.Reset()
		if near := o.near(&arena, arena.Flatten(b.Columns[o.Left.Time])); near != nil {
			times := vector.Values[T](arena.Flatten(near.Columns[o.Right.Time]))
			p.use(&index[T]{output: near.Pick(o.Right.Output), starts: []int32{0, int32(near.Rows)}, times: times})
			return p.probe(b)
		}
		whole, err := o.whole()
		if err != nil {
			return err
		}
		p.use(whole)
		return p.probe(b)
	}
}

// isAscending is false if there is a NaN among other times.
func isAscending[T instant](times []T) bool {
	for i := 1; i < len(times); i++ {
		if inOrder := times[i] >= times[i-1]; !inOrder {
			return false
		}
	}
	return true
}
