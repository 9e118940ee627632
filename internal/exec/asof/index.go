package asof

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// index has the right rows in the order of their key and time. Ties are in input order.
type index[T instant] struct {
	output *vector.Batch
	// keys numbers the keys. Key k has positions starts[k] to starts[k+1] of times and rows.
	keys   *hashtable.Table
	starts []int32
	times  []T
	// rows has the row of output for each position. It is nil if they are the same.
	rows []int32
}

// indexOfAll has all threads load the columns and number the keys.
func (j typed[T]) indexOfAll(right *partition.Part) (*index[T], error) {
	x := j.newIndex(right.Types())
	wanted := lo.Uniq(append([]int{j.Right.Time}, j.Right.Output...))
	loaded := &vector.Batch{Columns: make([]*vector.Vector, len(right.Types())), Rows: right.Rows}
	err := j.q.Each(1+len(wanted), func(task int) (err error) {
		if task == 0 {
			return x.group(right.Rows, func(visit expr.Emit) error {
				return right.Each(new(vector.Builder), visit)
			}, j.Right.Keys)
		}
		loaded.Columns[wanted[task-1]], err = right.LoadColumn(wanted[task-1])
		return err
	})
	if err != nil {
		return nil, err
	}
	return x, j.order(x, loaded, j.q.Each)
}

// indexOf is for a piece that one worker has loaded.
func (j typed[T]) indexOf(right *vector.Batch) (*index[T], error) {
	x := j.newIndex(vector.Types(right.Columns))
	if err := x.group(right.Rows, func(visit expr.Emit) error { return visit(right) }, j.Right.Keys); err != nil {
		return nil, err
	}
	return x, j.order(x, right, func(tasks int, run func(int) error) (err error) {
		for task := 0; task < tasks && err == nil; task++ {
			err = run(task)
		}
		return err
	})
}

func (j typed[T]) newIndex(columns []types.Type) *index[T] {
	return &index[T]{keys: hashtable.New(lo.Map(j.Right.Keys, func(c, _ int) types.Type { return columns[c] }))}
}

// group sets keys, starts and rows.
func (x *index[T]) group(rows int, eachBatch func(expr.Emit) error, keys []int) error {
	if len(keys) == 0 || rows == 0 {
		x.starts = []int32{0, int32(rows)}
		return nil
	}
	ids := make([]int32, 0, rows)
	err := eachBatch(func(b *vector.Batch) error {
		x.keys.Insert(b.Pick(keys).Columns, ids[len(ids):][:b.Rows])
		ids = ids[:len(ids)+b.Rows]
		return nil
	})
	if err == nil {
		x.rows, x.starts = partition.ByGroup(nil, ids, x.keys.Len())
	}
	return err
}

// order sets output and times, and sorts the rows of each key that are not in order yet.
func (j typed[T]) order(x *index[T], right *vector.Batch, each func(tasks int, run func(int) error) error) error {
	x.output = right.Pick(j.Right.Output)
	column := (*vector.Arena)(nil).Flatten(right.Columns[j.Right.Time])
	times := vector.Values[T](column)
	if x.rows == nil {
		if isAscending(times) {
			x.times = times
			return nil
		}
		x.rows = (*vector.Arena)(nil).Sequence(right.Rows)
	}
	x.times = make([]T, right.Rows)
	keys := len(x.starts) - 1
	tasks := min(keys, right.Rows/datasource.MorselRows+1)
	return each(tasks, func(task int) error {
		sorter := rowsort.Sorter{Stopped: j.q.Stopped}
		for key := task * keys / tasks; key < (task+1)*keys/tasks; key++ {
			rows, sorted := x.rows[x.starts[key]:x.starts[key+1]], x.times[x.starts[key]:x.starts[key+1]]
			gather(sorted, times, rows)
			if !isAscending(sorted) {
				sorter.Sort(&vector.Batch{Columns: []*vector.Vector{column}}, rowsort.Ascending(1), rows)
				gather(sorted, times, rows)
			}
		}
		return j.q.Err()
	})
}

func gather[T instant](out, times []T, rows []int32) {
	for i, row := range rows {
		out[i] = times[row]
	}
}
