package join

import (
	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// sort numbers the table's keys in ascending order.
func (t *table) sort(arena *vector.Arena, keys []*vector.Vector, stopped func() bool) {
	order := rowsort.Ascending(len(keys))
	t.sortedKeys, t.byKey, t.starts = &vector.Batch{Columns: keys}, arena.Sequence(t.rows.Rows), arena.Indices(t.rows.Rows + 1)[:0]
	(&rowsort.Sorter{Stopped: stopped}).Sort(t.sortedKeys, order, t.byKey)
	for i, row := range t.byKey {
		if stopped() {
			return
		}
		if i == 0 || rowsort.Compare(order, t.sortedKeys, int(t.byKey[i-1]), t.sortedKeys, int(row)) != 0 {
			t.starts = append(t.starts, int32(i))
		}
	}
	t.starts = append(t.starts, int32(t.rows.Rows))
}

// merger finds the keys of probe rows that come in ascending order, by moving through a sorted table.
type merger struct {
	table *table
	at    int
}

func (m *merger) Find(keys []*vector.Vector, ids []int32) {
	t, order, probe := m.table, rowsort.Ascending(len(keys)), &vector.Batch{Columns: keys}
	for row := range ids {
		ids[row] = hashtable.Absent
		for ; m.at < len(t.starts)-1; m.at++ {
			if c := rowsort.Compare(order, t.sortedKeys, int(t.byKey[t.starts[m.at]]), probe, row); c >= 0 {
				if c == 0 {
					ids[row] = int32(m.at)
				}
				break
			}
		}
	}
}
