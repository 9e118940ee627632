package window

import (
	"fmt"
	"math"
	"slices"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// way is how a call is computed when its partition comes in stretches.
type way uint8

const (
	// nearby needs only some rows around each row, or where the stretch stands.
	nearby way = iota
	// running aggregates from the partition's start, and carries its state from stretch to stretch.
	running
	// whole aggregates the partition in a pass of its own.
	whole
)

// stream computes a partition that is too large for memory, a stretch of its sorted rows at a time.
type stream struct {
	*worker
	all  *partition.Part
	emit expr.Emit
	ways []way
	// reaches has each call's, and reach takes in all of them.
	reaches []expr.Reach
	reach   expr.Reach
	states  []expr.Accumulator

	// held is rows that wait, after the done ones that they may look back on.
	held   vector.Builder
	done   int
	before expr.Stretch
}

// newStream returns nil if a call must see the partition whole.
func (w *worker) newStream(rows *partition.Part, emit expr.Emit) *stream {
	s := &stream{worker: w, all: rows, emit: emit, states: make([]expr.Accumulator, len(w.Calls))}
	for i := range w.Calls {
		how, reach := wayOf(&w.Calls[i])
		if reach == nil || rows.Rows > math.MaxInt32 {
			return nil
		}
		if how != nearby {
			s.states[i] = w.Calls[i].Impl.(*expr.Aggregate).New()
			s.states[i].Grow(1)
		}
		s.ways, s.reaches = append(s.ways, how), append(s.reaches, *reach)
		s.reach = expr.Reach{Before: max(s.reach.Before, reach.Before), After: max(s.reach.After, reach.After), Peers: s.reach.Peers || reach.Peers}
	}
	return s
}

func wayOf(c *Call) (way, *expr.Reach) {
	if function, ok := c.Impl.(*expr.WindowFunction); ok && !function.Framed {
		return nearby, function.Reach
	}
	aggregate, _ := c.Impl.(*expr.Aggregate)
	fromStart, toEnd := c.Start.Kind == plan.UnboundedPreceding, c.End.Kind == plan.UnboundedFollowing
	switch {
	case !c.Range && !fromStart && !toEnd:
		return nearby, &expr.Reach{Before: max(0, -c.Start.Rows), After: max(0, c.End.Rows)}
	case aggregate == nil || aggregate.New == nil || !fromStart:
	case toEnd && !aggregate.Positions:
		return whole, &expr.Reach{}
	case c.End.Kind == plan.CurrentRow:
		return running, &expr.Reach{Peers: c.Range}
	}
	return nearby, nil
}

func (s *stream) run() error {
	if slices.Contains(s.ways, whole) {
		if err := s.all.Each(&s.builder, s.addToWholes); err != nil {
			return err
		}
	}
	s.held.Reset(s.all.Types(), 0)
	step := min(datasource.MorselRows, s.all.RowsIn(partition.WorkingSet(s.q.Env)/2))
	next, most := step, s.all.RowsIn(s.q.MemoryLimit/2)
	err := sorting.EmitShared(s.q.Env, s.all, s.Order, func(b *vector.Batch) error {
		if s.held.Add(b, 0, b.Rows); s.held.Rows < next {
			return nil
		}
		if s.held.Rows > max(most, 4*step+s.q.BatchRows) {
			what := fmt.Sprintf("a window's frame, or run of ties, of %d rows", s.held.Rows)
			return memory.TooLarge(what, 2*s.all.Size/int64(s.all.Rows)*int64(s.held.Rows), s.q.MemoryLimit)
		}
		err := s.advance(s.ready())
		next = s.held.Rows + max(step, s.held.Rows/2)
		return err
	})
	if err != nil {
		return err
	}
	return s.advance(s.held.Rows)
}

func (s *stream) addToWholes(b *vector.Batch) error {
	s.arena.Reset()
	groups := s.arena.Indices(b.Rows)
	clear(groups)
	for i, how := range s.ways {
		if how == whole {
			if err := s.states[i].Update(groups, s.Calls[i].Args.Of(&s.arena, b)); err != nil {
				return err
			}
		}
	}
	return nil
}

// ready returns up to which of the held rows all that they need is there.
func (s *stream) ready() int {
	rows, end := s.held.Batch(), s.held.Rows-int(s.reach.After)
	if s.reach.Peers {
		for end = min(end, rows.Rows-1); end > s.done && rowsort.Compare(s.Order, rows, end-1, rows, end) == 0; {
			end--
		}
	}
	return end
}

// advance emits the held rows up to end, and drops those that no later row looks back on.
func (s *stream) advance(end int) error {
	if end <= s.done {
		return nil
	}
	rows := s.held.Batch().Freeze()
	s.arena.Reset()
	out := rows.Slice(s.done, end)
	out.Columns = slices.Clip(out.Columns)
	for i := range s.Calls {
		result, err := s.computeStretch(i, rows, end)
		if err != nil {
			return err
		}
		out.Columns = append(out.Columns, result)
	}
	if s.before.RowsBefore += int32(out.Rows); s.reach.Peers {
		s.lookAt(rows, s.done, end)
		s.before.RunsBefore += int32(len(s.peerRuns()) - 1)
	}
	keep := max(0, end-int(s.reach.Before))
	s.held.Reset(s.all.Types(), 0)
	s.held.Add(rows, keep, rows.Rows)
	s.done = end - keep
	return datasource.EmitInPieces(s.q.Env, out.Pick(s.Output), s.emit)
}

func (s *stream) lookAt(rows *vector.Batch, from, to int) {
	s.rows, s.partitions, s.peers, s.around = rows.Slice(from, to), []int32{0, int32(to - from)}, nil, s.before
	s.around.RowsAfter = int32(s.all.Rows-s.rows.Rows) - s.before.RowsBefore
}

func (s *stream) computeStretch(call int, rows *vector.Batch, end int) (*vector.Vector, error) {
	from, to := max(0, s.done-int(s.reaches[call].Before)), min(rows.Rows, end+int(s.reaches[call].After))
	s.lookAt(rows, from, to)
	switch s.ways[call] {
	case whole:
		total, err := s.states[call].Result(0, 1)
		if err != nil {
			return nil, err
		}
		return total.Repeat(0, to-from), nil
	case running:
		return s.aggregate(call, s.Calls[call].Args.Of(&s.arena, s.rows), s.states[call])
	}
	result, err := s.compute(call)
	if err != nil {
		return nil, err
	}
	return result.Slice(s.done-from, end-from), nil
}
