package sorting

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Top is a Sort and a Limit that holds only rows that may yet be among the first.
type Top struct {
	Keys          []rowsort.Key
	Count, Offset int
}

// Open implements exec.Operator.
func (t *Top) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	width, memory := len(n.Columns), n.Hold(q, "TakeOrderedAndProject").Reservation
	n.Partitions = 1
	newLeaders := func() *leaders {
		// The position in the input is the last key, so that ties fall as in a full sort.
		keys := append(slices.Clip(t.Keys), rowsort.Key{Column: width})
		return &leaders{keys: keys, types: append(n.Types(), types.Long), wanted: t.Count + t.Offset, cutoff: math.MaxUint64, memory: memory}
	}
	workers, err := exec.Drain(q, n.Inputs[0], newLeaders)
	if err != nil {
		return nil, err
	}
	return exec.Produce(q.Env, 1, func() (func(int, expr.Emit) error, error) {
		return func(_ int, emit expr.Emit) error {
			all := newLeaders()
			for _, w := range workers {
				all.held = append(all.held, w.held...)
			}
			best := all.best()
			return datasource.EmitInPieces(q.Env, best.Slice(min(t.Offset, best.Rows), best.Rows).Pick(exec.FirstPositions(width)), emit)
		}, nil
	}), nil
}

// leaders is one worker's candidates.
type leaders struct {
	keys   []rowsort.Key
	types  []types.Type
	wanted int
	memory *memory.Reservation

	held []*vector.Batch
	rows int
	size int64
	// cutoff is the leading word of the last row wanted so far. Rows past it are out.
	cutoff    uint64
	positions exec.Positions
	leader    rowsort.Leader
	sorter    rowsort.Sorter
	arena     vector.Arena
}

func (l *leaders) Push(b *vector.Batch) error {
	l.arena.Reset()
	positions := l.arena.New(types.Long, b.Rows)
	l.positions.Fill(vector.Values[int64](positions), b)
	rows := l.arena.Indices(b.Rows)[:0]
	for row, word := range l.leader.Words(b, l.keys[0]) {
		if word <= l.cutoff {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	b = (*vector.Arena)(nil).TakeBatch(&vector.Batch{Columns: append(slices.Clip(b.Columns), positions)}, rows)
	if l.held = append(l.held, b.Freeze()); l.rows+b.Rows >= 2*l.wanted+256 {
		b = l.best()
		l.memory.Shrink(l.size)
		l.held, l.rows, l.size = []*vector.Batch{b}, 0, 0
		l.cutoff = l.leader.Words(b.Slice(b.Rows-1, b.Rows), l.keys[0])[0]
	}
	l.rows, l.size = l.rows+b.Rows, l.size+b.Size()
	return l.memory.Grow(b.Size())
}

func (*leaders) EndMorsel(int) error { return nil }

// best returns the wanted rows among those held, in order.
func (l *leaders) best() *vector.Batch {
	b := l.arena.ConcatBatches(l.types, l.held)
	order := l.arena.Sequence(b.Rows)
	l.sorter.Sort(b, l.keys, order)
	return (*vector.Arena)(nil).TakeBatch(b, order[:min(l.wanted, b.Rows)]).Freeze()
}
