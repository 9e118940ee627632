package sorting

import (
	"cmp"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// EmitShared passes on the rows of a part that is too large to leave to one worker, sorted. All threads sort its ranges
// ahead of emit, which they call one at a time.
func EmitShared(env *runenv.Env, rows *partition.Part, keys []rowsort.Key, emit expr.Emit) error {
	if len(keys) == 0 {
		return rows.Each(new(vector.Builder), emit)
	}
	done, isShared := rows.Share()
	if !isShared {
		return new(Worker).Emit(env, rows, keys, nil, emit)
	}
	defer done()
	count := min(partition.Count, max(rows.Rows/datasource.MorselRows, rangesFor(env, rows)))
	store, err := divide(rows, keys, count, true, true)
	if err != nil {
		return err
	}
	var refused error
	err = exec.DrainInOrder(&exec.Query{Env: env}, &exec.Node{Operator: sortedRanges{store, keys}}, func(b *vector.Batch) error {
		if refused = emit(b); refused != nil {
			return exec.ErrEnough // Whether it fails the action is for the caller's pipeline to say.
		}
		return nil
	})
	return cmp.Or(refused, err, store.Free())
}

// sortedRanges gives each of a store's ranges as a morsel.
type sortedRanges struct {
	store *partition.Store
	keys  []rowsort.Key
}

func (r sortedRanges) Open(q *exec.Query, _ *exec.Node) (exec.Stream, error) {
	return exec.Produce(q.Env, r.store.Count, func() (func(int, expr.Emit) error, error) {
		var worker Worker
		return func(p int, emit expr.Emit) error {
			return worker.Emit(q.Env, r.store.Part(p, r.store.Count), r.keys, nil, emit)
		}, nil
	}), nil
}
