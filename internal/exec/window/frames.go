package window

import (
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan"
)

// peerRuns returns where each run of rows that tie in the order starts, and then the number of rows.
func (w *worker) peerRuns() []int32 {
	if w.peers != nil {
		return w.peers
	}
	starts := w.arena.Marks(w.rows.Rows + 1)
	for _, row := range w.partitions {
		starts[row] = true
	}
	for _, key := range w.Order {
		markChanges(starts, w.rows.Columns[key.Column])
	}
	w.peers = w.arena.Where(starts, true)
	return w.peers
}

// markChanges marks the rows that differ from the one before.
func markChanges(marks []bool, v *vector.Vector) {
	if v.IsFlat() && v.Nulls == nil {
		switch v.Type.Storage() {
		case types.StoreInt32:
			markChangedValues(marks, vector.Values[int32](v))
			return
		case types.StoreInt64:
			markChangedValues(marks, vector.Values[int64](v))
			return
		case types.StoreFloat64:
			markChangedValues(marks, vector.Values[float64](v))
			return
		}
	}
	for row := 1; row < v.Len; row++ {
		marks[row] = marks[row] || vector.Compare(v, row-1, v, row) != 0
	}
}

func markChangedValues[T int32 | int64 | float64](marks []bool, values []T) {
	for row := 1; row < len(values); row++ {
		a, b := values[row-1], values[row]
		marks[row] = marks[row] || a != b && (a == a || b == b) // Two NaNs tie.
	}
}

// frames returns the first row of each row's frame, and the row after its last. Neither ever decreases.
func (w *worker) frames(c *Call) (starts, ends []int32) {
	starts, ends = w.edges(c.Start, c.Range, 0), w.edges(c.End, c.Range, 1)
	for row, start := range starts {
		ends[row] = max(ends[row], start)
	}
	return starts, ends
}

// edges returns where a bound lies for each row. past is 1 for the end of a frame, which is after its last row.
func (w *worker) edges(bound Bound, isRange bool, past int32) []int32 {
	edges, runs := w.arena.Indices(w.rows.Rows), w.partitions
	if isRange && bound.Kind == plan.CurrentRow {
		runs = w.peerRuns()
	}
	for r := range len(runs) - 1 {
		first, end := runs[r], runs[r+1]
		switch {
		case bound.Kind == plan.UnboundedPreceding || bound.Kind == plan.UnboundedFollowing || isRange && bound.Kind == plan.CurrentRow:
			for row := first; row < end; row++ {
				edges[row] = runs[r+int(past)]
			}
		case isRange:
			w.rangeEdges(edges, bound, first, end, int(past))
		default:
			for row := first; row < end; row++ {
				edges[row] = int32(min(max(int64(row+past)+bound.Rows, int64(first)), int64(end)))
			}
		}
	}
	return edges
}

// rangeEdges moves through a partition until the key reaches, or with past set passes, each row's value.
func (w *worker) rangeEdges(edges []int32, bound Bound, first, end int32, past int) {
	keys, values := w.rows.Pick([]int{bound.Key}), w.rows.Pick([]int{bound.Value})
	order := []rowsort.Key{{Descending: w.Order[0].Descending, NullsFirst: w.Order[0].NullsFirst}}
	edge := first
	for row := first; row < end; row++ {
		for edge < end && !w.q.Stopped() && rowsort.Compare(order, keys, int(edge), values, int(row)) < past {
			edge++
		}
		edges[row] = edge
	}
}
