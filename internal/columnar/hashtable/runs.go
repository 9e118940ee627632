package hashtable

import (
	"bytes"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

const (
	// leastRunRows is the size from which a batch is searched for runs.
	leastRunRows = 64
	// longestRest bounds how many batches are not searched after one that had few runs.
	longestRest = 63
)

// runCache skips hashing for a row whose key repeats the last one, as it does for the lines of one order.
type runCache struct {
	arena          vector.Arena
	rest, lastRest int
}

// find fills ids and reports true, or reports false if too few rows repeat. f answers for the first row of each run.
func (c *runCache) find(keys []*vector.Vector, ids []int32, f *Finder) bool {
	if c.rest > 0 || len(ids) < leastRunRows {
		c.rest = max(c.rest-1, 0)
		return false
	}
	c.arena.Reset()
	starts := c.arena.Marks(len(ids))
	starts[0] = true
	for _, key := range keys {
		if !markChanges(starts, key) || 2*vector.CountMarks(starts) > len(starts) {
			c.lastRest = min(2*c.lastRest+1, longestRest)
			c.rest = c.lastRest
			return false
		}
	}
	c.lastRest = 0
	firsts := c.arena.Where(starts, true)
	found := c.arena.Indices(len(firsts))
	f.probe(c.arena.TakeAll(keys, firsts), found)
	run := -1
	for row, isStart := range starts {
		run += vector.Bit(isStart)
		ids[row] = found[run]
	}
	return true
}

// markChanges marks at least the rows that differ from the one before. It reports false if v holds lists.
func markChanges(marks []bool, v *vector.Vector) bool {
	switch width := v.Type.Width(); {
	case v.IsConstant():
		return true
	case v.Type.Kind == types.KindStruct && v.Dict == nil:
		for _, field := range v.Children {
			if !markChanges(marks, field) {
				return false
			}
		}
	case v.Type.IsNested():
		return false
	case v.Dict != nil || width == 4:
		markUnequal(marks, vector.Values[int32](v))
	case width == 1:
		markUnequal(marks, vector.Values[int8](v))
	case width == 2:
		markUnequal(marks, vector.Values[int16](v))
	case width == 8:
		markUnequal(marks, vector.Values[int64](v))
	case width == 16:
		markUnequal(marks, vector.Values[int128.Int](v))
	default:
		for i := 1; i < len(marks); i++ {
			marks[i] = marks[i] || !bytes.Equal(v.Bytes(i-1), v.Bytes(i))
		}
	}
	if v.Nulls != nil {
		markUnequal(marks, v.Nulls)
	}
	return true
}

func markUnequal[T comparable](marks []bool, values []T) {
	last := values[0]
	for i, value := range values[:len(marks)] {
		marks[i] = vector.Bit(marks[i])|vector.Bit(value != last) != 0
		last = value
	}
}
