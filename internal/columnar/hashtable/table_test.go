package hashtable_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// appendRandom adds one of a few values, so that keys repeat.
func appendRandom(r *rand.Rand, v *vector.Vector) {
	if r.IntN(6) == 0 {
		v.AppendNull()
		return
	}
	switch v.Type.Storage() {
	case types.StoreBool:
		vector.Append(v, r.IntN(2) == 0)
	case types.StoreInt16:
		vector.Append(v, int16(r.IntN(5)-2))
	case types.StoreInt64:
		vector.Append(v, pick[int64](r, 0, 1, -1, math.MinInt64, math.MaxInt64))
	case types.StoreFloat64:
		vector.Append(v, pick(r, 0, math.Copysign(0, -1), math.NaN(), math.Float64frombits(math.MaxUint64), -1.5, math.Inf(1)))
	case types.StoreInt128:
		vector.Append(v, int128.Int{Lo: r.Uint64N(2), Hi: r.Int64N(3) - 1})
	case types.StoreBytes:
		v.AppendString(strings.Repeat(pick(r, "\x00", "a"), pick(r, 0, 1, 7, 8, 253, 254, 255)))
	case types.StoreList:
		for range r.IntN(3) {
			appendRandom(r, v.Children[0])
		}
		v.EndList()
	default:
		for _, child := range v.Children {
			appendRandom(r, child)
		}
		v.EndRow()
	}
}

// inRuns returns as many rows, most of which repeat the one before.
func inRuns(r *rand.Rand, b *vector.Batch) *vector.Batch {
	rows := make([]int32, b.Rows)
	for i := 1; i < len(rows); i++ {
		rows[i] = rows[i-1] + pick[int32](r, 0, 0, 0, 1)
	}
	return (*vector.Arena)(nil).TakeBatch(b, rows)
}

func TestNumbersAreEqualExactlyWhereKeysAre(t *testing.T) {
	choices := []types.Type{
		types.Boolean, types.Short, types.Long, types.Double, types.Decimal(30, 2), types.String,
		types.Array(types.String), types.Struct(types.Field{Name: "a", Type: types.Double}, types.Field{Name: "b", Type: types.Array(types.Short)}),
		types.Struct(types.Field{Name: "start", Type: types.Timestamp}, types.Field{Name: "end", Type: types.Long}),
	}
	for seed := range property.Seeds(t, 200) {
		r := rand.New(rand.NewPCG(seed, 0))
		keys := &vector.Batch{Rows: 600}
		for range 1 + r.IntN(3) {
			column := vector.New(pick(r, choices...), 0)
			for range keys.Rows {
				appendRandom(r, column)
			}
			keys.Columns = append(keys.Columns, column)
		}
		if seed%2 == 0 {
			keys = inRuns(r, keys)
		}
		table, ids, found := hashtable.New(vector.Types(keys.Columns)), make([]int32, keys.Rows), make([]int32, keys.Rows)
		step := pick(r, 100, 100, 2) // Many short pieces have no nulls, which takes other paths.
		for from := 0; from < keys.Rows; from += step {
			table.Insert(keys.Slice(from, from+step).Columns, ids[from:from+step])
		}
		table.NewFinder().Find(keys.Columns, found)
		stored := table.Keys(nil, 0, table.Len())
		for row := range keys.Rows {
			for id := range table.Len() {
				equal := true
				for k := 0; k < len(stored) && equal; k++ {
					equal = vector.Compare(keys.Columns[k], row, stored[k], id) == 0
				}
				if equal != (ids[row] == int32(id)) || found[row] != ids[row] {
					t.Fatalf("seed %d, %v: row %d has the numbers %d and %d; equal to key %d: %t", seed, vector.Types(stored), row, ids[row], found[row], id, equal)
				}
			}
		}
	}
}
