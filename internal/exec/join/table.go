package join

import (
	"sync/atomic"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/hashtable"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// table is build rows, indexed by key.
type table struct {
	rows *vector.Batch
	keys *hashtable.Table
	// Key k has the rows byKey[starts[k]:starts[k+1]]. Both are nil if keys are unique: key k is then row k.
	byKey, starts []int32
	matched       []atomic.Bool // if the build side keeps rows
	sortedKeys    *vector.Batch // in place of keys, for a merge
	hasNullKey    bool
	batchRows     int // how many of its rows make a batch
}

// newTable indexes the rows. It reuses the memory of old, which may be nil.
func (r *run) newTable(arena *vector.Arena, old *table, rows *vector.Batch) *table {
	t := &table{rows: rows, batchRows: exec.RowsPerBatch(r.q.Env, rows)}
	keys := rows.Pick(r.Build.Keys).Columns
	if old != nil {
		t.keys = old.keys
		t.keys.Reset()
	} else {
		t.keys = hashtable.New(vector.Types(keys))
	}
	if r.Method == SortMerge {
		t.sort(arena, keys)
	} else {
		ids := arena.Indices(rows.Rows)
		if t.keys.Insert(keys, ids); t.keys.Len() < rows.Rows {
			t.byKey, t.starts = partition.ByGroup(arena, ids, t.keys.Len())
		}
	}
	if r.Build.Keep != None {
		t.matched = make([]atomic.Bool, t.rows.Rows)
	}
	t.hasNullKey = r.NullAware && vector.AnyMark(keys[0].Nulls)
	return t
}

// shareStrings turns text columns into dictionaries of themselves, so that probing copies codes and not text.
// It freezes the rows, which workers then share.
func (t *table) shareStrings() {
	for i, column := range t.rows.Columns {
		if column.IsFlat() && column.Len > 0 && column.Type.Storage() == types.StoreBytes {
			coded := (*vector.Arena)(nil).NewCodes(column.Freeze().WithoutNulls(), column.Len)
			for row := range column.Len {
				coded.Codes()[row] = int32(row)
			}
			coded.AddNulls(column.Nulls)
			t.rows.Columns[i] = coded
		}
	}
	t.rows = t.rows.Freeze()
}

func (t *table) size() int64 {
	size := t.rows.Size() + t.keys.Size() + 4*int64(len(t.byKey)+len(t.starts)+len(t.matched))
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
