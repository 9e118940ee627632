package join

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

func (r *run) broadcast(built *partition.Store) (exec.Stream, error) {
	var t *table
	err := r.node.Timed(func() (err error) {
		if t, err = r.sharedTable(built.All()); err != nil {
			return err
		}
		r.holder.Force(t.size())
		return built.Free()
	})
	if err != nil {
		return nil, err
	}
	stream, err := r.probe.Open(r.q)
	r.node.Partitions = r.probe.Partitions
	stream = stream.Through(func(next exec.Consumer) (exec.Consumer, error) {
		p, err := r.newProber(next.Push)
		p.use(t)
		return exec.Step(next, p.push), err
	})
	if r.Build.Keep == None {
		return stream, err
	}
	morsels := (t.rows.Rows + datasource.MorselRows - 1) / datasource.MorselRows
	return stream.Then(exec.Produce(r.q.Env, morsels, func() (func(int, expr.Emit) error, error) {
		var arena vector.Arena
		return func(morsel int, emit expr.Emit) error {
			from := morsel * datasource.MorselRows
			to := min(from+datasource.MorselRows, t.rows.Rows)
			return r.emitBuildRows(&arena, t, from, to, exec.InPartition(r.node.Partitions-1, emit))
		}, nil
	})), err
}

// sharedTable loads and indexes the build side, with a worker for each column.
func (r *run) sharedTable(built *partition.Part) (*table, error) {
	each := r.q.Each
	if built.Rows < datasource.MorselRows {
		each = inTurn
	}
	rows := &vector.Batch{Columns: make([]*vector.Vector, len(built.Types())), Rows: built.Rows}
	err := each(len(rows.Columns), func(c int) (err error) {
		rows.Columns[c], err = built.LoadColumn(c)
		return err
	})
	if err != nil {
		return nil, err
	}
	var t *table
	coded := slices.Clone(rows.Columns)
	err = each(1+len(coded), func(task int) error {
		if task == 0 {
			return r.q.Compute(rows.Rows, func() error {
				t = r.newTable(nil, nil, rows, math.MaxInt32) // The probe rows are yet to come, and likely many.
				return r.q.Err()
			})
		}
		if r.isCopied(task-1, true) {
			coded[task-1] = withCodedText(coded[task-1])
		}
		return r.q.Err()
	})
	if err != nil {
		return nil, err
	}
	t.rows = (&vector.Batch{Columns: coded, Rows: rows.Rows}).Freeze()
	t.gauge = r.gaugeOf(t.rows, true)
	return t, nil
}

func inTurn(n int, run func(task int) error) (err error) {
	for task := 0; task < n && err == nil; task++ {
		err = run(task)
	}
	return err
}

func (r *run) isCopied(position int, isBuild bool) bool {
	column := Column{isBuild, position}
	return slices.Contains(r.Output, column) || slices.Contains(r.TestedFrom, column)
}

// withCodedText turns a text column into a dictionary, so that probing copies codes and not text.
func withCodedText(column *vector.Vector) *vector.Vector {
	if column.IsFlat() && column.Len > 0 && column.Type.Storage() == types.StoreBytes {
		return asDictionary(column)
	}
	return column
}

// asDictionary gives each row an entry of its own, unless the values are few.
func asDictionary(column *vector.Vector) *vector.Vector {
	const fewValues = 4096
	var fresh *vector.Arena
	values, codes := hashtable.New([]types.Type{column.Type}), fresh.Indices(column.Len)
	for from := 0; from < column.Len && values.Len() <= fewValues; from += fewValues {
		to := min(from+fewValues, column.Len)
		values.Insert([]*vector.Vector{column.Slice(from, to)}, codes[from:to])
	}
	entries := column.Freeze().WithoutNulls()
	if values.Len() <= fewValues {
		entries = values.Dictionary()
	} else {
		codes = fresh.Sequence(column.Len)
	}
	coded := fresh.NewCodes(entries, column.Len)
	copy(coded.Codes(), codes)
	coded.AddNulls(column.Nulls)
	return coded
}
