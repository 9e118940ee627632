// Package aggregate is hash aggregation.
//
// Each worker first aggregates into a table of its own. Once that stops reducing the rows, or if an aggregate needs
// whole groups, the worker partitions its rows instead. The final phase then takes ranges of partitions in parallel,
// and merges the workers' groups with those rows.
package aggregate

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
)

// rowsPerPart keeps a final table within the processor's cache where it can.
const rowsPerPart = 1 << 14

// Operator gives the keys and then the results.
type Operator struct {
	Keys   []int
	Calls  []Call
	Layout partition.Layout
	Global bool // one row comes out even if none goes in
	// Repeatable makes the order of the groups, and their morsels, the same however the workers shared the input.
	Repeatable bool
	// InputRows and Groups are estimates, or 0.
	InputRows, Groups float64
	// KeyValues estimates how many whole numbers lie from the least to the greatest value of a lone key, or is 0.
	KeyValues float64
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
	input      *exec.Node
	holder     *exec.Holder
	inputTypes []types.Type
	keyTypes   []types.Type
	// positions is set if a column of exec.Positions is added to the input.
	positions bool
	// counts is set if the store is not partitioned, in the hope of a counting sort.
	counts bool
	// stateBytes is about what a new group takes beside its key.
	stateBytes int64
	store      *partition.Store
	partials   []*partial
}

// rows returns the store of the rows that no worker aggregated. The input is open by its first call.
func (r *run) rows() *partition.Store {
	if r.store == nil {
		layout := r.Layout.For(r.input)
		if r.counts {
			layout = partition.Whole
		}
		r.store = partition.NewStore(r.q.Env, r.holder, r.inputTypes, layout)
	}
	return r.store
}

// Open implements exec.Operator.
func (o *Operator) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	r := &run{Operator: o, q: q, input: n.Inputs[0], holder: n.Hold(q, "HashAggregate"), inputTypes: n.Inputs[0].Types(), keyTypes: n.Types()[:len(o.Keys)]}
	if r.positions = o.any(func(c *Call) bool { return c.aggregate().Positions }); r.positions {
		r.inputTypes = append(r.inputTypes, types.Long)
	}
	r.stateBytes, r.counts = o.measureState(), r.mayCount()
	partials, err := exec.Drain(q, r.input, r.newPartial)
	if err == nil {
		err = n.Timed(r.rows().Seal)
	}
	if err != nil {
		return nil, err
	}
	if r.counts {
		var grouped *partition.Grouped
		err := n.Timed(func() (err error) {
			grouped, err = r.sortByCounting()
			return err
		})
		if err != nil {
			return nil, err
		}
		if grouped != nil {
			return r.emitCounted(n, grouped), nil
		}
	}
	r.partials = slices.DeleteFunc(partials, func(p *partial) bool { return p.table.Len() == 0 })
	if len(r.partials) > 0 && r.store.Rows() == 0 && !o.Repeatable && (o.Layout.Merges || o.Global) && (len(r.partials) == 1 || r.isLight()) {
		n.Partitions = 1
		return r.unite(n)
	}
	if err := n.Timed(func() error { return q.Each(len(r.partials), r.publish) }); err != nil {
		return nil, err
	}
	parts, size := r.parts()
	if sizes := r.sizes(); len(sizes) > 1 {
		lo.Ternary(o.WholeGroups(), r.input, n).Sizes = sizes
	}
	n.Partitions = r.store.Visible(q.Env, parts, size)
	return exec.Produce(q.Env, parts, func() (func(int, expr.Emit) error, error) {
		f := &final{run: r}
		return func(part int, emit expr.Emit) error {
			return f.emitPart(part, parts, exec.InPartition(part*n.Partitions/parts, emit))
		}, f.start()
	}), nil
}

func (o *Operator) measureState() int64 {
	const groups, slotBytes = 16, 16
	size := int64(slotBytes)
	for i := range o.Calls {
		if newAccumulator := o.Calls[i].aggregate().New; newAccumulator != nil {
			states := newAccumulator()
			states.Grow(groups)
			size += states.Size() / groups
		}
	}
	return size
}

// groupsAtOnce is how many groups may be made or emitted in one go, as many calls make each of them large.
func (r *run) groupsAtOnce() int {
	return int(max(1, min(int64(r.q.BatchRows), r.q.BatchBytes/r.stateBytes)))
}

func (o *Operator) any(test func(*Call) bool) bool {
	for i := range o.Calls {
		if test(&o.Calls[i]) {
			return true
		}
	}
	return false
}

func (o *Operator) callsUser() bool {
	return o.any(func(c *Call) bool { return c.Traits&expr.User != 0 })
}

// parts returns into how many ranges of partitions the last phase is divided, and the size of all.
func (r *run) parts() (parts int, size int64) {
	rows, size, rowsEach := r.store.Rows(), r.store.Size(), rowsPerPart
	for _, p := range r.partials {
		rows, size = rows+p.groups.Rows(), size+p.groups.Size()
	}
	switch {
	case r.Repeatable:
		return r.store.Count, size
	case r.callsUser():
		rowsEach = partition.UserRows(rows)
	}
	return r.store.Parts(rows, rowsEach), size
}

// sizes returns the rows and partial groups in each partition.
func (r *run) sizes() []int64 {
	sizes := slices.Clone(r.store.Sizes())
	for _, p := range r.partials {
		for i, groups := range p.groups.Sizes() {
			sizes[i] += groups
		}
	}
	return sizes
}
