package exec

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// ErrEnough is what the receiver of DrainInOrder returns to end it early, without an error.
var ErrEnough = errors.New("no more rows are needed")

// Drain runs the pipeline that ends in n, and returns its sinks. newSink is called for one worker at a time.
func Drain[S Consumer](q *Query, n *Node, newSink func() S) ([]S, error) {
	var all, idle []S
	var mutex sync.Mutex
	err := q.drain(n, func() { idle = append(idle[:0], all...) }, func() Consumer {
		mutex.Lock()
		defer mutex.Unlock()
		if len(idle) == 0 {
			all = append(all, newSink())
			return all[len(all)-1]
		}
		sink := idle[0]
		idle = idle[1:]
		return sink
	}, func(work Work, morsel, _ int) error { return work(morsel) })
	return all, err
}

func (q *Query) drain(n *Node, startStage func(), newSink func() Consumer, run func(work Work, morsel, sequence int) error) error {
	n.drained = true
	stream, err := n.Open(q)
	first := 0
	for _, stage := range stream {
		if err != nil {
			break
		}
		startStage()
		q.report(func(p *profile.Progress) { *p = profile.Progress{Stage: p.Stage + 1, Total: stage.Morsels} })
		var enough atomic.Bool
		err = q.ParallelUntil(stage.Morsels, &enough, func() (func(int) error, error) {
			work, err := stage.NewWorker(newSink())
			return func(morsel int) error {
				defer q.report(func(p *profile.Progress) { p.Done++ })
				err := run(work, morsel, first+morsel)
				if errors.Is(err, ErrEnough) {
					enough.Store(true)
					return nil
				}
				return err
			}, err
		})
		if first += stage.Morsels; enough.Load() {
			break
		}
	}
	return err
}

// bufferPerWorker bounds the rows that wait for their turn.
const bufferPerWorker = 64 << 20

// DrainInOrder runs the pipeline that ends in n, and gives deliver its rows in order, frozen, one call at a time.
func DrainInOrder(q *Query, n *Node, deliver expr.Emit) error {
	return DrainOnDemand(q, n, nil, deliver)
}

// DrainOnDemand is DrainInOrder for a limit, unless the demand is nil. A morsel's error then counts only once the rows
// before it have been delivered and more are wanted.
func DrainOnDemand(q *Query, n *Node, demand *Demand, deliver expr.Emit) error {
	o := &orderer{q: q, deliver: deliver, waiting: map[int]*waitingMorsel{}, memory: q.Reserve("rows that wait for their turn")}
	defer o.memory.Release()
	o.limit = min(int64(q.Threads)*bufferPerWorker, q.MemoryLimit/8)
	o.changed.L = &o.mutex
	defer context.AfterFunc(q.Ctx, func() {
		o.mutex.Lock()
		defer o.mutex.Unlock()
		o.changed.Broadcast()
	})()
	err := q.drain(n, func() {}, func() Consumer { return o }, func(work Work, morsel, sequence int) error {
		if demand.IsSmall(q) {
			defer o.endWork()
			if err := o.awaitNeed(sequence); err != nil {
				return err
			}
		}
		err := work(morsel)
		if err == nil || demand == nil || errors.Is(err, ErrEnough) {
			return err
		}
		if err := o.update(sequence, func(m *waitingMorsel) { m.err = err }); err != nil {
			return err
		}
		return ErrEnough
	})
	if err != nil || errors.Is(o.stopped, ErrEnough) {
		return err
	}
	// An operator may have held back the morsels before one that failed.
	for _, morsel := range slices.Sorted(maps.Keys(o.waiting)) {
		o.stopped = cmp.Or(o.stopped, o.waiting[morsel].err)
	}
	return o.stopped
}

// orderer is the sink that all workers share. Whichever of them finds rows due delivers them.
type orderer struct {
	q       *Query
	deliver expr.Emit
	limit   int64
	memory  *memory.Reservation

	mutex      sync.Mutex
	changed    sync.Cond
	waiting    map[int]*waitingMorsel
	due        int
	buffered   int64
	delivering bool
	stopped    error
	// worked counts the morsels whose work has ended, under a small demand.
	worked int
}

// awaitNeed holds a morsel back until about half of those before it have not been enough.
func (o *orderer) awaitNeed(morsel int) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	for o.stopped == nil && morsel > 2*o.worked {
		if err := o.q.Err(); err != nil {
			return err
		}
		o.changed.Wait()
	}
	return o.stopped
}

func (o *orderer) endWork() {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	o.worked++
	o.changed.Broadcast()
}

type waitingMorsel struct {
	batches []*vector.Batch
	size    int64
	ended   bool
	err     error
}

func (o *orderer) Push(b *vector.Batch) error {
	b, size := b.Freeze(), b.Size()
	o.memory.Force(size)
	return o.update(b.Morsel, func(m *waitingMorsel) {
		m.batches, m.size = append(m.batches, b), m.size+size
		o.buffered += size
	})
}

func (o *orderer) EndMorsel(morsel int) error {
	return o.update(morsel, func(m *waitingMorsel) { m.ended = true })
}

// update changes a morsel's entry, delivers what is due, and then waits while too much is buffered.
func (o *orderer) update(morsel int, change func(*waitingMorsel)) error {
	o.mutex.Lock()
	defer o.mutex.Unlock()
	m := o.waiting[morsel]
	if m == nil {
		m = &waitingMorsel{}
		o.waiting[morsel] = m
	}
	change(m)
	if !o.delivering {
		o.deliverDue()
	}
	for o.stopped == nil && o.isFull() && len(m.batches) > 0 {
		if err := o.q.Err(); err != nil {
			return err
		}
		o.changed.Wait()
	}
	return o.stopped
}

// isFull allows less while the receiver is at work: if that is the slow side, more rows would only wait longer.
func (o *orderer) isFull() bool {
	return o.buffered > o.limit || o.delivering && o.buffered > o.limit/4 || o.buffered > o.q.BatchBytes && o.memory.IsShort()
}

func (o *orderer) deliverDue() {
	o.delivering = true
	for m := o.waiting[o.due]; m != nil && o.stopped == nil; m = o.waiting[o.due] {
		if len(m.batches) > 0 {
			batches, size := m.batches, m.size
			m.batches, m.size = nil, 0
			o.stopped = o.deliverUnlocked(batches)
			o.buffered -= size
			o.memory.Shrink(size)
		} else {
			o.stopped = m.err
			if !m.ended {
				break
			}
			delete(o.waiting, o.due)
			o.due++
		}
		o.changed.Broadcast()
	}
	o.delivering = false
	o.changed.Broadcast()
}

func (o *orderer) deliverUnlocked(batches []*vector.Batch) error {
	o.mutex.Unlock()
	defer o.mutex.Lock()
	for _, b := range batches {
		if err := o.deliver(b); err != nil {
			return err
		}
	}
	return nil
}
