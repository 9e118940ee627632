// Package aggregate is hash aggregation.
//
// Each worker first aggregates into a table of its own. Once that stops reducing the rows, or if an aggregate needs
// whole groups, the worker partitions its rows instead. The final phase then takes ranges of partitions in parallel,
// and merges the workers' groups with those rows.
package aggregate

import (
	"slices"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/memory"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

const (
	// A worker's table is judged each time it has grown by this many groups.
	trialGroups = 1 << 18
	// rowsPerPart keeps a final table within the processor's cache where it can.
	rowsPerPart = 1 << 14
)

// Operator gives the keys and then the results.
type Operator struct {
	Keys   []int
	Calls  []Call
	Global bool // one row comes out even if none goes in
	// Repeatable makes the order of the groups, and their morsels, the same however the workers shared the input.
	Repeatable bool
}

// Call is one aggregate.
type Call struct {
	*expr.Op
	Args     exec.Arguments
	Distinct bool
	Filter   int // a boolean column, or negative
}

func (c *Call) aggregate() *expr.Aggregate { return c.Impl.(*expr.Aggregate) }

// needsWholeGroups reports whether states for parts of a group cannot be merged.
func (c *Call) needsWholeGroups() bool { return c.Distinct || c.aggregate().New == nil }

// run is the state that the workers share.
type run struct {
	*Operator
	q          *exec.Query
	memory     *memory.Reservation
	inputTypes []types.Type
	keyTypes   []types.Type
	// positions is set if a column of exec.Positions is added to the input.
	positions bool
	rows      *partition.Store
	partials  []*partial
}

// Open implements exec.Operator.
func (o *Operator) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	r := &run{Operator: o, q: q, memory: n.Memory(q, "HashAggregate"), inputTypes: n.Inputs[0].Types(), keyTypes: n.Types()[:len(o.Keys)]}
	r.rows = partition.NewStore(r.memory)
	if r.positions = o.any(func(c *Call) bool { return c.aggregate().Positions }); r.positions {
		r.inputTypes = append(r.inputTypes, types.Long)
	}
	partials, err := exec.Drain(q, n.Inputs[0], r.newPartial)
	if err != nil {
		return nil, err
	}
	r.rows.Seal()
	r.partials = slices.DeleteFunc(partials, func(p *partial) bool { return p.table.Len() == 0 })
	if len(r.partials) == 1 && r.rows.Rows() == 0 && !o.Repeatable {
		return r.streamOf(r.partials[0].states), nil
	}
	if err := n.Timed(func() error { return q.Each(len(r.partials), r.publish) }); err != nil {
		return nil, err
	}
	parts := r.parts()
	return exec.Produce(q.Env, parts, func() (func(int, expr.Emit) error, error) {
		f := &final{run: r, parts: parts}
		return f.emitPart, f.start()
	}), nil
}

func (o *Operator) any(test func(*Call) bool) bool {
	for i := range o.Calls {
		if test(&o.Calls[i]) {
			return true
		}
	}
	return false
}

func (r *run) parts() int {
	if len(r.Keys) == 0 {
		return 1
	}
	if r.Repeatable {
		return partition.Count
	}
	rows := r.rows.Rows()
	for _, p := range r.partials {
		rows += p.table.Len()
	}
	if r.any(func(c *Call) bool { return c.Traits&expr.User != 0 }) {
		return partition.Parts(rows, partition.UserRows)
	}
	return partition.Parts(rows, rowsPerPart)
}

// streamOf returns the groups of the only worker that has any.
func (r *run) streamOf(s *states) exec.Stream {
	return exec.Produce(r.q.Env, 1, func() (func(int, expr.Emit) error, error) {
		return func(_ int, emit expr.Emit) error { return s.emit(nil, emit) }, nil
	})
}

// partial is one worker's side of the first phase.
type partial struct {
	*states
	writer    *partition.Writer
	numbering exec.Positions
	// passing is set once rows go to the store instead of the table.
	passing   bool
	trialRows int
	trialEnd  int
	// groups holds the table's keys and their numbers, by partition.
	groups *partition.Store
}

func (r *run) newPartial() *partial {
	return &partial{states: r.newStates(), writer: r.rows.NewWriter(), passing: r.any((*Call).needsWholeGroups), trialEnd: trialGroups}
}

func (p *partial) Push(b *vector.Batch) error {
	p.arena.Reset()
	if p.positions {
		column := p.arena.New(types.Long, b.Rows)
		p.numbering.Fill(vector.Values[int64](column), b)
		b = &vector.Batch{Columns: append(slices.Clip(b.Columns), column), Rows: b.Rows, Origin: b.Origin}
	}
	if p.passing {
		return p.writer.AddHashed(b, p.Keys)
	}
	if err := p.update(b, p.arena.Indices(b.Rows)); err != nil {
		return err
	}
	if p.trialRows += b.Rows; p.table.Len() >= p.trialEnd {
		p.passing, p.trialRows, p.trialEnd = p.trialRows < 4*trialGroups, 0, p.table.Len()+trialGroups
	}
	return p.account()
}

func (*partial) EndMorsel(int) error { return nil }

// publish partitions a worker's groups.
func (r *run) publish(worker int) error {
	p := r.partials[worker]
	p.groups = partition.NewStore(r.memory)
	writer, keys := p.groups.NewWriter(), exec.FirstPositions(len(r.Keys))
	for from := 0; from < p.table.Len(); from += exec.MorselRows {
		to := min(from+exec.MorselRows, p.table.Len())
		p.arena.Reset()
		numbers := p.arena.New(types.Int, to-from)
		for i := range numbers.Len {
			vector.Values[int32](numbers)[i] = int32(from + i)
		}
		b := &vector.Batch{Columns: append(p.table.Keys(&p.arena, from, to), numbers), Rows: to - from}
		if err := writer.AddHashed(b, keys); err != nil {
			return err
		}
	}
	return nil
}
