package sorting

import (
	"math"
	"slices"

	"errors"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
)

// Top is a Sort and a Limit that holds only rows that may yet be among the first. If even those are too large for
// memory, it spills and sorts them.
type Top struct {
	Keys          []rowsort.Key
	Count, Offset int
}

// Open implements exec.Operator.
func (t *Top) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	n.Partitions = 1
	// The position in the input is the last key, so that ties fall as in a full sort.
	width, columnTypes := len(n.Columns), append(n.Types(), types.Long)
	keys := append(slices.Clip(t.Keys), rowsort.Key{Column: width})
	holder := n.Hold(q, "TakeOrderedAndProject")
	store := partition.NewStore(q.Env, holder, columnTypes, partition.Whole)
	workers, err := exec.Drain(q, n.Inputs[0], func() *candidates {
		return &candidates{
			env: q.Env, keys: keys, types: columnTypes, wanted: t.Count + t.Offset, cutoff: math.MaxUint64,
			memory: holder.Reservation, overflow: store.NewWriter(),
		}
	})
	if err == nil {
		err = n.Timed(func() error { return q.Each(len(workers), func(w int) error { return workers[w].finish() }) })
	}
	if err == nil {
		err = store.Seal()
	}
	return exec.Produce(q.Env, 1, func() (func(int, expr.Emit) error, error) {
		return func(_ int, emit expr.Emit) error { return t.emitFirst(q.Env, store.All(), keys, emit) }, nil
	}), err
}

var errAllEmitted = errors.New("the first rows have been emitted")

func (t *Top) emitFirst(env *runenv.Env, rows *partition.Part, keys []rowsort.Key, emit expr.Emit) error {
	skip, wanted := t.Offset, t.Count
	err := new(Worker).Emit(env, rows, keys, exec.FirstPositions(len(rows.Types())-1), func(b *vector.Batch) error {
		from := min(skip, b.Rows)
		to := min(from+wanted, b.Rows)
		skip -= from
		wanted -= to - from
		err := emit(b.Slice(from, to))
		if err == nil && wanted == 0 {
			return errAllEmitted
		}
		return err
	})
	if errors.Is(err, errAllEmitted) {
		return nil
	}
	return err
}

// candidates is the rows of one worker that may be among the first.
type candidates struct {
	env      *runenv.Env
	keys     []rowsort.Key
	types    []types.Type
	wanted   int
	memory   *memory.Reservation
	overflow *partition.Writer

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

// spareRows keeps a small limit from sorting its candidates for every few rows.
const spareRows = 256

func (c *candidates) Push(b *vector.Batch) error {
	c.arena.Reset()
	positions := c.arena.New(types.Long, b.Rows)
	c.positions.Fill(vector.Values[int64](positions), b)
	rows := c.arena.Indices(b.Rows)[:0]
	for row, word := range c.leader.Words(b, c.keys[0]) {
		if word <= c.cutoff {
			rows = append(rows, int32(row))
		}
	}
	if len(rows) == 0 {
		return nil
	}
	numbered := &vector.Batch{Columns: append(slices.Clip(b.Columns), positions)}
	c.hold((*vector.Arena)(nil).TakeBatch(numbered, rows))
	isLarge := c.size > c.env.WorkingSet
	if c.rows >= 2*c.wanted+spareRows || isLarge && c.rows >= 2*c.wanted {
		c.keepBest()
	}
	if isLarge && c.size > c.env.WorkingSet/2 {
		return c.moveOut()
	}
	return nil
}

func (*candidates) EndMorsel(int) error { return nil }

func (c *candidates) hold(b *vector.Batch) {
	size := b.FlatSize()
	c.held = append(c.held, b.Freeze())
	c.rows += b.Rows
	c.size += size
	c.memory.Force(size)
}

func (c *candidates) release() (held []*vector.Batch) {
	c.memory.Shrink(c.size)
	held, c.held, c.rows, c.size = c.held, nil, 0, 0
	return held
}

// keepBest drops all but the wanted rows, of which there are enough.
func (c *candidates) keepBest() {
	all := c.arena.ConcatBatches(c.types, c.release())
	order := c.arena.Sequence(all.Rows)
	c.sorter.Sort(all, c.keys, order)
	best := (*vector.Arena)(nil).TakeBatch(all, order[:c.wanted])
	c.hold(best)
	c.cutoff = c.leader.Words(best.Slice(best.Rows-1, best.Rows), c.keys[0])[0]
}

// moveOut passes the rows to the store, from which the first of all are sorted.
func (c *candidates) moveOut() error {
	for _, b := range c.release() {
		if err := c.overflow.Push(b); err != nil {
			return err
		}
	}
	return nil
}

func (c *candidates) finish() error {
	if c.rows > c.wanted {
		c.keepBest()
	}
	return c.moveOut()
}
