package join

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Pruned is a column of a scan under the probe side, whose rows count only if it is among the build side's keys.
type Pruned struct {
	Scan        *exec.Scan
	Column, Key int
}

// pruneScans tells the probe side's scans the range of the table's keys.
func (r *run) pruneScans(t *table) {
	for _, target := range r.Pruned {
		key := t.rows.Columns[r.Build.Keys[target.Key]]
		low, high := extremeRows(key)
		for relation, row := range map[expr.Relation]int{expr.GreaterOrEqual: low, expr.LessOrEqual: high} {
			if row >= 0 {
				target.Scan.Prune(datasource.Filter{Column: target.Column, Relation: relation, Values: expr.NewLiteral(key.Repeat(row, 1)).Value})
			}
		}
	}
}

// extremeRows returns the rows of the least and the greatest key, or -1 if all are null.
func extremeRows(key *vector.Vector) (low, high int) {
	switch storage := key.Type.Storage(); {
	case !key.IsFlat():
	case storage == types.StoreInt32:
		return extremeIntegers(vector.Values[int32](key), key.Nulls)
	case storage == types.StoreInt64:
		return extremeIntegers(vector.Values[int64](key), key.Nulls)
	}
	low, high = -1, -1
	for row := range key.Len {
		switch {
		case key.IsNull(row):
		case low < 0:
			low, high = row, row
		case vector.Compare(key, row, key, low) < 0:
			low = row
		case vector.Compare(key, row, key, high) > 0:
			high = row
		}
	}
	return low, high
}

func extremeIntegers[T int32 | int64](keys []T, nulls []bool) (low, high int) {
	low, high = -1, -1
	for row, key := range keys {
		switch {
		case nulls != nil && nulls[row]:
		case low < 0:
			low, high = row, row
		case key < keys[low]:
			low = row
		case key > keys[high]:
			high = row
		}
	}
	return low, high
}
