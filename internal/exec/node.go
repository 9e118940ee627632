package exec

import (
	"math"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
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

	// Steps, if set, describes what the operator does to its rows first, last step first, as operators of their own.
	Steps func() []profile.Operator
	// Estimate, if set, returns the rows that the planner expects.
	Estimate func() float64
	// Sieves are applied to all the rows that the operator gives.
	Sieves []Sieve
	// Demand is set on a limit, and on those operators below it that call a user function.
	Demand *Demand
	// Partitions is how many users see. Unless the planner knows, Open sets it; the default is the first input's.
	Partitions int
	// Sizes is the rows in each partition that the operator above made of the node's.
	Sizes []int64

	holder *Holder
	// drained is set if the node ends a pipeline.
	drained bool
	rows    atomic.Int64
	// Nanoseconds: in its workers, consumers included; in those consumers; and in Timed.
	running, pushing, apart atomic.Int64
}

// Types returns the types of the node's columns.
func (n *Node) Types() []types.Type { return expr.Types(n.Columns) }

// Holder is an operator's share of the budget, and of the disk.
type Holder struct {
	*memory.Reservation
	Spilled atomic.Int64
	// Sharing is set while all threads help one worker with spilled rows.
	Sharing atomic.Bool
}

// Hold returns the node's Holder. name says in errors what it holds.
func (n *Node) Hold(q *Query, name string) *Holder {
	n.holder = &Holder{Reservation: q.Reserve(name)}
	return n.holder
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
	stream = sifted(stream, n.Sieves)
	if n.Partitions == 0 {
		if n.Partitions = 1; len(n.Inputs) > 0 {
			n.Partitions = max(1, n.Inputs[0].Partitions)
		}
	}
	measured := make(Stream, len(stream))
	for i, stage := range stream {
		measured[i] = Stage{stage.Morsels, func(next Consumer) (Work, error) {
			work, err := stage.NewWorker(&meter{node: n, env: q.Env, next: next})
			return func(morsel int) error {
				defer addSince(&n.running, time.Now())
				return work(morsel)
			}, err
		}}
	}
	return measured, err
}

// CountPartitions returns the node's Partitions. It opens the node only if the plan does not tell.
func (n *Node) CountPartitions(q *Query) (int, error) {
	switch n.Operator.(type) {
	case *Project, *Filter:
		return n.Inputs[0].CountPartitions(q)
	}
	if n.Partitions > 0 {
		return n.Partitions, nil
	}
	_, err := n.Open(q)
	return n.Partitions, err
}

func addSince(nanos *atomic.Int64, start time.Time) { nanos.Add(int64(time.Since(start))) }

// meter is on the way out of every operator. It counts the rows, and holds to two rules for all that follows: a batch is
// not too large even if it is flattened, and none comes once the action has stopped.
type meter struct {
	node     *Node
	env      *runenv.Env
	next     Consumer
	splitter vector.Splitter
}

func (m *meter) Push(b *vector.Batch) error {
	m.node.rows.Add(int64(b.Rows))
	defer addSince(&m.node.pushing, time.Now())
	// Producers go by averages, so a batch that is a little too large is not worth cutting.
	return m.splitter.Each(b, 2*m.env.BatchBytesOf(len(b.Columns)), func(piece *vector.Batch) error {
		if err := m.env.Err(); err != nil {
			return err
		}
		return m.next.Push(piece)
	})
}

func (m *meter) EndMorsel(morsel int) error {
	defer addSince(&m.node.pushing, time.Now())
	return m.next.EndMorsel(morsel)
}

func (n *Node) described() profile.Operator {
	described := n.Describe()
	if n.Estimate != nil {
		described.EstimatedRows = math.Round(n.Estimate())
	}
	return described
}

// Explain returns the plan under n, with each operator's steps.
func (n *Node) Explain() *profile.Operator {
	described := n.described()
	last := &described
	if n.Steps != nil {
		for _, step := range n.Steps() {
			step.EstimatedRows = described.EstimatedRows
			last.Inputs = []*profile.Operator{&step}
			last = &step
		}
	}
	for _, input := range n.Inputs {
		last.Inputs = append(last.Inputs, input.Explain())
	}
	return &described
}

// Profile returns the plan under n, with what has been measured.
func (n *Node) Profile() *profile.Operator {
	described := n.described()
	own := n.running.Load() - n.pushing.Load() + n.apart.Load()
	for _, input := range n.Inputs {
		described.Inputs = append(described.Inputs, input.Profile())
		described.RowsIn += input.rows.Load()
		if own += input.pushing.Load(); !input.drained {
			own -= input.running.Load()
		}
	}
	described.Time, described.RowsOut = time.Duration(max(own, 0)), n.rows.Load()
	if described.PartitionRows = n.Sizes; n.holder != nil {
		described.PeakMemory, described.SpilledBytes = n.holder.Peak(), n.holder.Spilled.Load()
	}
	return &described
}
