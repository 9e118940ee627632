package join

import (
	"sync/atomic"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/partition"
)

// table is build rows, indexed by key.
type table struct {
	rows  *vector.Batch
	keys  *hashtable.Table
	dense *hashtable.Dense // in place of keys, where they suit it
	// Key k has the rows byKey[starts[k]:starts[k+1]]. Both are nil if keys are unique: key k is then row k.
	byKey, starts []int32
	matched       []atomic.Bool // if the build side keeps rows
	sortedKeys    *vector.Batch // in place of keys, for a merge
	hasNullKey    bool
	// index, if set, narrows the rows of a key.
	index index
	// gauge measures the columns that are copied for a match, as one large row may match many.
	gauge vector.Gauge
}

// newTable indexes the rows, for so many probe rows. It reuses the memory of old, which may be nil. If the action
// stops, the index is incomplete.
func (r *run) newTable(arena *vector.Arena, old *table, rows *vector.Batch, probeRows int) *table {
	t := &table{rows: rows}
	keys := rows.Pick(r.Build.Keys).Columns
	if old != nil {
		t.keys = old.keys
		t.keys.Reset()
	} else {
		t.keys = hashtable.New(vector.Types(keys))
	}
	t.keys.Stopped = r.q.Stopped
	if r.Method == SortMerge {
		t.sort(arena, keys, r.q.Stopped)
	} else {
		ids := arena.Indices(rows.Rows)
		if count := t.number(keys, ids, r.NullSafe, probeRows); count < rows.Rows && !r.q.Stopped() {
			t.byKey, t.starts = partition.ByGroup(arena, ids, count)
		}
	}
	if r.narrows() && !r.q.Stopped() && partition.Largest(t.starts) > min(fewMatches, r.q.BatchRows) {
		t.index = r.newIndex(t)
	}
	if r.Build.Keep != None {
		t.matched = make([]atomic.Bool, t.rows.Rows)
	}
	t.hasNullKey = r.NullAware && vector.AnyMark(keys[0].Nulls)
	return t
}

// number indexes the keys, sets ids to their numbers, and returns how many differ.
func (t *table) number(keys []*vector.Vector, ids []int32, nullSafe []bool, probeRows int) int {
	if len(keys) == 1 && !nullSafe[0] {
		if t.dense = hashtable.NewDense(keys[0], ids, probeRows); t.dense != nil {
			return t.dense.Len()
		}
	}
	t.keys.Insert(keys, ids)
	return t.keys.Len()
}

func (t *table) size() int64 {
	size := t.rows.Size() + t.keys.Size() + t.dense.Size() + 4*int64(len(t.byKey)+len(t.starts)+len(t.matched))
	if t.index != nil {
		size += t.index.size()
	}
	for _, column := range t.rows.Columns {
		if column.Dict != nil {
			size += column.Dict.Size()
		}
	}
	return size
}

func (t *table) markMatched(rows []int32) {
	if t.matched == nil {
		return
	}
	for _, row := range rows {
		if row >= 0 && !t.matched[row].Load() {
			t.matched[row].Store(true)
		}
	}
}
