package exec

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/memory"
	"github.com/gleed/gleed/internal/profile"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// Operator is what a node does. It refers to its inputs' columns by position.
type Operator interface {
	Open(q *Query, n *Node) (Stream, error)
}

// Node is an operator in a plan, with the counters of its one run.
type Node struct {
	Operator Operator
	Inputs   []*Node
	Columns  []*expr.Column
	// Describe returns the node's text. It is not called unless somebody asks.
	Describe func() profile.Operator

	memory *memory.Reservation
	// drained is set if the node ends a pipeline.
	drained bool
	rows    atomic.Int64
	// Nanoseconds: in its workers, consumers included; in those consumers; and in Timed.
	running, pushing, apart atomic.Int64
}

// Types returns the types of the node's columns.
func (n *Node) Types() []types.Type { return expr.Types(n.Columns) }

// Memory returns the node's share of the budget. The first call comes before its workers start.
func (n *Node) Memory(q *Query, holder string) *memory.Reservation {
	if n.memory == nil {
		n.memory = q.Reserve(holder)
	}
	return n.memory
}

// Timed runs work that is the node's own, outside any pipeline.
func (n *Node) Timed(work func() error) error {
	start := time.Now()
	defer func() { n.apart.Add(int64(time.Since(start))) }()
	return work()
}

// Open returns the node's rows.
func (n *Node) Open(q *Query) (Stream, error) {
	stream, err := n.Operator.Open(q, n)
	measured := make(Stream, len(stream))
	for i, stage := range stream {
		measured[i] = Stage{stage.Morsels, func(next Consumer) (Work, error) {
			work, err := stage.NewWorker(&meter{n, next})
			return func(morsel int) error {
				defer addSince(&n.running, time.Now())
				return work(morsel)
			}, err
		}}
	}
	return measured, err
}

func addSince(nanos *atomic.Int64, start time.Time) { nanos.Add(int64(time.Since(start))) }

type meter struct {
	node *Node
	next Consumer
}

func (m *meter) Push(b *vector.Batch) error {
	m.node.rows.Add(int64(b.Rows))
	defer addSince(&m.node.pushing, time.Now())
	return m.next.Push(b)
}

func (m *meter) EndMorsel(morsel int) error {
	defer addSince(&m.node.pushing, time.Now())
	return m.next.EndMorsel(morsel)
}

// Profile returns the plan under n, with what has been measured.
func (n *Node) Profile() *profile.Operator {
	described := n.Describe()
	own := n.running.Load() - n.pushing.Load() + n.apart.Load()
	for _, input := range n.Inputs {
		described.Inputs = append(described.Inputs, input.Profile())
		described.RowsIn += input.rows.Load()
		if own += input.pushing.Load(); !input.drained {
			own -= input.running.Load()
		}
	}
	described.Time, described.RowsOut = time.Duration(max(own, 0)), n.rows.Load()
	if n.memory != nil {
		described.PeakMemory = n.memory.Peak()
	}
	return &described
}

// Query is one run of a plan.
type Query struct {
	*action.Env

	mutex    sync.Mutex
	progress profile.Progress
	scanned  atomic.Int64
}

// Progress returns how far the run has come.
func (q *Query) Progress() profile.Progress {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	progress := q.progress
	progress.Rows, progress.Elapsed = q.scanned.Load(), time.Since(q.Start)
	return progress
}

func (q *Query) report(change func(*profile.Progress)) {
	q.mutex.Lock()
	defer q.mutex.Unlock()
	change(&q.progress)
}
