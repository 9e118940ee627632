package aggregate

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
)

// mayCount reports whether the whole groups that some call needs are likely to be best made by a counting sort. The rows are then
// kept as they come, and are partitioned only if the estimates prove wrong.
func (r *run) mayCount() bool {
	const rowCopies = 4
	rowBytes := lo.SumBy(r.inputTypes, types.Type.Width)
	return r.KeyValues > 0 && r.Layout.Merges && !r.Repeatable &&
		r.any(func(c *Call) bool { return c.aggregate().New == nil }) &&
		partition.SuitsCounting(r.inputTypes, r.Keys[0], r.InputRows, r.KeyValues) &&
		rowCopies*r.InputRows*float64(rowBytes) < float64(r.q.MemoryLimit)
}

// callColumns returns the columns of the input that the calls read.
func (r *run) callColumns() (columns []int) {
	for _, c := range r.Calls {
		for _, arg := range c.Args {
			if arg.Constant == nil {
				columns = append(columns, arg.Column)
			}
		}
		if c.Filter >= 0 {
			columns = append(columns, c.Filter)
		}
	}
	if r.positions {
		columns = append(columns, len(r.inputTypes)-1)
	}
	return lo.Uniq(columns)
}

// sortByCounting returns nil, with the rows in their partitions, if they do not suit it after all.
func (r *run) sortByCounting() (grouped *partition.Grouped, err error) {
	grouped, err = r.store.SortByCounting(r.Keys[0], r.KeyValues, r.callColumns())
	if grouped == nil && err == nil {
		r.store, err = r.store.Moved(r.Layout)
	}
	return grouped, err
}

// emitCounted divides the groups into ranges, for the workers to take.
func (r *run) emitCounted(n *exec.Node, g *partition.Grouped) exec.Stream {
	rowsEach := rowsPerPart
	if r.callsUser() {
		rowsEach = partition.UserRows(g.Rows.Rows)
	}
	bounds := []int{0}
	for first := 0; first < g.Keys.Len; {
		next, _ := slices.BinarySearch(g.Starts, int32(min(int(g.Starts[first])+rowsEach, g.Rows.Rows)))
		first = min(next, first+r.groupsAtOnce())
		bounds = append(bounds, first)
	}
	parts := len(bounds) - 1
	n.Partitions = r.Layout.Visible(r.q.Env, parts, r.store.Size())
	return exec.Produce(r.q.Env, parts, func() (func(int, expr.Emit) error, error) {
		f := &final{run: r}
		return func(part int, emit expr.Emit) error {
			return f.emitGroups(g, bounds[part], bounds[part+1], exec.InPartition(part*n.Partitions/parts, emit))
		}, f.start()
	})
}

// emitGroups aggregates the groups from one up to another.
func (f *final) emitGroups(g *partition.Grouped, from, to int, emit expr.Emit) error {
	s := f.states
	s.reset()
	f.part.Reset()
	s.insert([]*vector.Vector{g.Keys.Slice(from, to)}, f.part.Indices(to-from))
	rows := g.Rows.Slice(int(g.Starts[from]), int(g.Starts[to]))
	starts := lo.Map(g.Starts[from:to+1], func(start int32, _ int) int32 { return start - g.Starts[from] })
	var ids []int32
	if f.any(func(c *Call) bool { return !c.takesGroupsAsTheyAre() }) {
		ids = f.groupNumbers(starts)
	}
	for first := 0; first < len(ids); first += f.q.BatchRows {
		end := min(first+f.q.BatchRows, len(ids))
		if err := cmp.Or(s.accumulate(rows.Slice(first, end), ids[first:end]), f.q.Err()); err != nil {
			return err
		}
	}
	s.account()
	reduced, err := f.reduce(rows, ids, starts)
	if err != nil {
		return err
	}
	return s.emit(reduced, emit)
}

func (c *Call) takesGroupsAsTheyAre() bool {
	return c.aggregate().New == nil && c.Filter < 0 && !c.Distinct
}

// groupNumbers returns that of each row.
func (f *final) groupNumbers(starts []int32) []int32 {
	ids := f.part.Indices(int(lo.LastOrEmpty(starts)))
	for group, end := range starts[1:] {
		for row := starts[group]; row < end; row++ {
			ids[row] = int32(group)
		}
	}
	return ids
}
