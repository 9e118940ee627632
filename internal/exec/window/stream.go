package window

import (
	"fmt"
	"math"
	"slices"

	"sort"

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
	// wide aggregates a sliding frame that is longer than a stretch, so that the frames of a stretch share most rows.
	wide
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
	// step is the rows of a stretch.
	step int

	// held has the rows that wait, after the done ones that they may look back on.
	held     heldRows
	done     int // the rows that have been emitted
	runsDone int32
	longRuns []*longRun // those that are not done
}

// newStream returns nil if a call must see the partition whole.
func (w *worker) newStream(rows *partition.Part, emit expr.Emit) *stream {
	if rows.Rows > math.MaxInt32 {
		return nil
	}
	s := &stream{worker: w, all: rows, emit: emit, states: make([]expr.Accumulator, len(w.Calls))}
	s.held.types = rows.Types()
	rowWeight := rows.Weight(w.rowBytes()) / int64(rows.Rows)
	s.step = int(max(1, min(4*datasource.MorselRows, w.q.WorkingSet/4/rowWeight)))
	for i := range w.Calls {
		how, reach := wayOf(&w.Calls[i], s.step)
		if reach == nil {
			return nil
		}
		if how == running || how == whole {
			s.states[i] = newState(&w.Calls[i])
		}
		reach = &expr.Reach{
			Before: min(reach.Before, int64(rows.Rows)), After: min(reach.After, int64(rows.Rows)), Peers: reach.Peers,
		}
		s.ways = append(s.ways, how)
		s.reaches = append(s.reaches, *reach)
		s.reach.Before = max(s.reach.Before, reach.Before)
		s.reach.After = max(s.reach.After, reach.After)
		s.reach.Peers = s.reach.Peers || reach.Peers
	}
	return s
}

func wayOf(c *Call, step int) (way, *expr.Reach) {
	if function, ok := c.Impl.(*expr.WindowFunction); ok && !function.Framed {
		return nearby, function.Reach
	}
	aggregate, _ := c.Impl.(*expr.Aggregate)
	fromStart, toEnd := c.Start.Kind == plan.UnboundedPreceding, c.End.Kind == plan.UnboundedFollowing
	switch {
	case !c.Range && !fromStart && !toEnd:
		reach := &expr.Reach{Before: max(0, -c.Start.Rows), After: max(0, c.End.Rows)}
		if aggregate != nil && aggregate.New != nil && c.End.Rows/2-c.Start.Rows/2 > int64(step) {
			return wide, reach
		}
		return nearby, reach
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
	if err := s.checkReach(); err != nil {
		return err
	}
	if !s.reach.Peers {
		return sorting.EmitShared(s.q.Env, s.all, s.Order, s.take)
	}
	ties := newTieFinder(s)
	if err := sorting.EmitShared(s.q.Env, s.all, s.Order, ties.push); err != nil {
		return err
	}
	return ties.endRun()
}

// checkReach fails if the rows that a stretch must see do not fit. It lengthens the stretches to the reach of the calls
// that go over all of it for each.
func (s *stream) checkReach() error {
	rowSize, reach := s.all.Size/int64(s.all.Rows), min(s.reach.Before+s.reach.After, int64(s.all.Rows))
	need := 2 * reach * rowSize
	for i, how := range s.ways {
		own := min(s.reaches[i].Before+s.reaches[i].After, reach)
		if how == nearby && own > int64(s.step) && !slices.Contains(s.ways, wide) {
			s.step = int(own / 4)
		}
		if how == nearby {
			need += own * (rowSize + s.rowBytes()/int64(len(s.Calls)))
		}
	}
	if need > s.q.MemoryLimit && reach > int64(s.q.BatchRows) {
		return memory.TooLarge(fmt.Sprintf("a window's frame of %d rows", reach), need, s.q.MemoryLimit)
	}
	return nil
}

func (s *stream) addToWholes(b *vector.Batch) error {
	for i, how := range s.ways {
		if how != whole {
			continue
		}
		if err := addToState(&s.perBatch, s.states[i], &s.Calls[i], b, 0); err != nil {
			return err
		}
	}
	return nil
}

// take adds the next rows, and emits the stretches for which all that they need is there.
func (s *stream) take(b *vector.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	before := s.held.size
	defer func() { s.all.Account(s.held.size - before) }()
	s.held.add(b)
	ready, least := s.held.end-int(s.reach.After), s.step
	if s.held.end == s.all.Rows {
		ready, least = s.held.end, 1
	}
	for ready-s.done >= least {
		end := s.endOfStretch(ready)
		if end == s.done {
			break
		}
		if err := s.advance(end); err != nil {
			return err
		}
	}
	if s.done == s.all.Rows {
		s.held.dropBefore(s.done)
	}
	return nil
}

// endOfStretch returns where the next stretch ends, no later than ready. If calls need whole runs of ties, a stretch
// is either such runs or a part of a long one.
func (s *stream) endOfStretch(ready int) int {
	end := min(ready, s.done+s.step)
	if run := s.longRunAt(s.done); run != nil {
		return min(end, run.end)
	}
	if len(s.longRuns) > 0 && s.longRuns[0].start <= end {
		return s.longRuns[0].start
	}
	if !s.reach.Peers {
		return end
	}
	// The held rows end with a whole run, unless that is a long one.
	last := s.held.between(nil, end-1, end)
	for position, rows := range s.held.pieces(end, s.held.end) {
		end = position + sort.Search(rows.Rows, func(row int) bool { return rowsort.Compare(s.Order, last, 0, rows, row) != 0 })
		if end < position+rows.Rows {
			break
		}
	}
	if end > ready {
		return s.done
	}
	return end
}

func (s *stream) longRunAt(position int) *longRun {
	if len(s.longRuns) > 0 && s.longRuns[0].start <= position {
		return s.longRuns[0]
	}
	return nil
}

// advance emits the held rows up to end, and drops those that no later row looks back on.
func (s *stream) advance(end int) error {
	s.arena.Reset()
	rows, results := s.held.between(&s.arena, s.done, end), make([]result, len(s.Calls))
	for i := range s.Calls {
		err := s.q.Err()
		if err == nil {
			results[i], err = s.computeStretch(i, rows)
		}
		if err != nil {
			return s.Calls[i].Locate(err)
		}
	}
	switch run := s.longRunAt(s.done); {
	case run == nil && s.reach.Peers:
		s.lookAt(rows, s.done)
		s.runsDone += int32(len(s.peerRuns()) - 1)
	case run != nil && run.end == end:
		s.runsDone++
		s.longRuns = s.longRuns[1:]
	}
	s.done = end
	s.held.dropBefore(end - int(s.reach.Before))
	return s.emitWith(rows, results, s.emit)
}

// lookAt makes some rows the worker's. The first has the given position.
func (s *stream) lookAt(rows *vector.Batch, position int) {
	s.rows, s.partitions, s.peers = rows, []int32{0, int32(rows.Rows)}, nil
	end := position + rows.Rows
	s.around = expr.Stretch{RowsBefore: int32(position), RunsBefore: s.runsDone, RowsAfter: int32(s.all.Rows - end)}
	if run := s.longRunAt(s.done); run != nil {
		s.around.TiesBefore, s.around.TiesAfter = int32(position-run.start), int32(run.end-end)
	}
}

func (s *stream) computeStretch(call int, rows *vector.Batch) (result, error) {
	switch run := s.longRunAt(s.done); {
	case s.ways[call] == wide:
		return s.aggregateWide(&s.Calls[call], s.done+rows.Rows)
	case s.ways[call] == whole:
		return s.repeatState(call, rows.Rows)
	case s.ways[call] == running && run != nil && run.totals[call] != nil:
		if s.done == run.start {
			if err := s.states[call].Merge([]int32{0}, run.totals[call], []int32{0}); err != nil {
				return nil, err
			}
		}
		return s.repeatState(call, rows.Rows)
	case s.ways[call] == running:
		s.lookAt(rows, s.done)
		return s.aggregate(call, s.states[call])
	}
	from := max(0, s.done-int(s.reaches[call].Before))
	to := min(s.all.Rows, s.done+rows.Rows+int(s.reaches[call].After))
	if to-from > rows.Rows {
		rows = s.held.between(&s.arena, from, to)
	}
	s.lookAt(rows, from)
	values, err := s.compute(call)
	return shiftedResult{values, s.done - from}, err
}

func (s *stream) repeatState(call, rows int) (result, error) {
	total, err := s.states[call].Result(0, 1)
	if err != nil {
		return nil, err
	}
	return pick(total.Repeat(0, rows), nil), nil
}
