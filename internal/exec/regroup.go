package exec

import (
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Regroup joins small batches into full ones for a batch function, and keeps their order. Neighbouring morsels that
// are small altogether become one, under the number of the first; the others are then empty.
func Regroup(q *Query, stream Stream, columnTypes []types.Type) Stream {
	return RegroupTo(stream, columnTypes, min(q.MaxRecordsPerBatch, q.BatchRows), q.BatchBytes)
}

// RegroupTo is Regroup for batches that are full at half of the given rows, or at maxBytes.
func RegroupTo(stream Stream, columnTypes []types.Type, rows int, maxBytes int64) Stream {
	var regrouped Stream
	first := 0
	for _, stage := range stream {
		shared := &smallMorsels{target: rows, maxBytes: maxBytes, next: first, end: first + stage.Morsels, ended: map[int]*run{}}
		first += stage.Morsels
		regrouped = append(regrouped, Stream{stage}.Through(func(next Consumer) (Consumer, error) {
			return &regrouper{next: next, types: columnTypes, shared: shared}, nil
		})...)
	}
	return regrouped
}

// run is frozen rows that wait to become a batch.
type run struct {
	batches []*vector.Batch
	rows    int
	size    int64
	morsels []int // that end once the rows have been pushed
}

func (r *run) add(b *vector.Batch) {
	r.batches, r.rows, r.size = append(r.batches, b), r.rows+b.Rows, r.size+b.FlatSize()
}

func (s *smallMorsels) isFull(r *run) bool { return 2*r.rows >= s.target || r.size >= s.maxBytes }

// smallMorsels joins a stage's small morsels in order, whichever workers they come from.
type smallMorsels struct {
	target   int
	maxBytes int64

	mutex     sync.Mutex
	next, end int
	// ended has the morsels after next that have ended: a small one's rows, or nil for one that was passed on.
	ended map[int]*run
	// started has those that are being passed on.
	started []int
	open    *run
}

// update records a change, and returns the runs that are then complete.
func (s *smallMorsels) update(change func()) (complete []*run) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	change()
	closeRun := func() {
		if s.open != nil {
			complete, s.open = append(complete, s.open), nil
		}
	}
	for small, ok := s.ended[s.next]; ok; small, ok = s.ended[s.next] {
		delete(s.ended, s.next)
		s.next++
		if small == nil || s.open != nil && small.rows > 0 && small.batches[0].Partition != s.open.batches[0].Partition {
			closeRun()
		}
		if small == nil {
			continue
		}
		if s.open == nil {
			s.open = &run{}
		}
		for _, b := range small.batches {
			s.open.add(b)
		}
		s.open.morsels = append(s.open.morsels, small.morsels...)
		if s.open.rows == 0 || s.isFull(s.open) {
			closeRun()
		}
	}
	// A morsel that is being passed on may wait for its turn downstream, so the rows before it must not wait for it.
	if s.next == s.end || slices.Contains(s.started, s.next) {
		closeRun()
	}
	return complete
}

type regrouper struct {
	next   Consumer
	types  []types.Type
	shared *smallMorsels

	held    run
	started bool // rows of the present morsel have been passed on
	arena   vector.Arena
}

func (r *regrouper) Push(b *vector.Batch) error {
	target := r.shared.target
	if r.held.rows > 0 && r.held.rows+b.Rows > target {
		if err := r.flush(); err != nil {
			return err
		}
	}
	if r.held.rows == 0 && 2*b.Rows >= target {
		return r.pass(b)
	}
	r.held.add(b.Freeze())
	if r.shared.isFull(&r.held) {
		return r.flush()
	}
	return nil
}

func (r *regrouper) pass(b *vector.Batch) error {
	if !r.started {
		r.started = true
		if err := r.pushRuns(r.shared.update(func() { r.shared.started = append(r.shared.started, b.Morsel) })); err != nil {
			return err
		}
	}
	return r.next.Push(b)
}

func (r *regrouper) join(rows *run, arena *vector.Arena) *vector.Batch {
	joined := arena.ConcatBatches(r.types, rows.batches)
	joined.Origin = rows.batches[0].Origin
	return joined
}

func (r *regrouper) flush() error {
	r.arena.Reset()
	joined := r.join(&r.held, &r.arena)
	r.held = run{}
	return r.pass(joined)
}

func (r *regrouper) pushRuns(runs []*run) error {
	for _, complete := range runs {
		if complete.rows > 0 {
			if err := r.next.Push(r.join(complete, nil)); err != nil {
				return err
			}
		}
		for _, morsel := range complete.morsels {
			if err := r.next.EndMorsel(morsel); err != nil {
				return err
			}
		}
	}
	return nil
}

func (r *regrouper) EndMorsel(morsel int) error {
	var small *run
	if !r.started {
		small = &run{r.held.batches, r.held.rows, r.held.size, []int{morsel}}
	} else if err := r.endLarge(morsel); err != nil {
		return err
	}
	r.held, r.started = run{}, false
	return r.pushRuns(r.shared.update(func() {
		r.shared.ended[morsel] = small
		r.shared.started = slices.DeleteFunc(r.shared.started, func(started int) bool { return started == morsel })
	}))
}

func (r *regrouper) endLarge(morsel int) error {
	if r.held.rows > 0 {
		if err := r.flush(); err != nil {
			return err
		}
	}
	return r.next.EndMorsel(morsel)
}
