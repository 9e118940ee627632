package hashtable

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
)

func TestATableForGroupsNumbersAsAnyOther(t *testing.T) {
	words := New([]types.Type{types.String})
	for i := range 40 {
		word := vector.New(types.String, 0)
		word.AppendString(fmt.Sprint("word ", i))
		words.Insert([]*vector.Vector{word}, make([]int32, 1))
	}
	dict, skipped := words.Dictionary(), 0
	for seed := range property.Seeds(t, 300) {
		r := rand.New(rand.NewPCG(seed, 0))
		const rows = 200
		// Now and then a batch is flat, or has a wider range or a far value, and the table has to probe again.
		column := func(of types.Type, batch int) (v *vector.Vector) {
			if of.Kind == types.KindString {
				v = (*vector.Arena)(nil).NewCodes(dict, rows)
				for i := range rows {
					v.Codes()[i] = r.Int32N(int32(min(5+3*batch, dict.Len)))
				}
			} else {
				v = vector.New(of, 0)
				for range rows {
					vector.Append(v, r.Int64N(int64(9+batch))<<(40*vector.Bit(r.IntN(5000) == 0)))
				}
			}
			if r.IntN(4) == 0 {
				v.SetNull(r.IntN(rows))
			}
			if r.IntN(12) == 0 {
				return (*vector.Arena)(nil).Flatten(v)
			}
			return v
		}
		keyTypes := [][]types.Type{{types.String}, {types.Long}, {types.String, types.Long}}[seed%3]
		plain, table, want, got := New(keyTypes), New(keyTypes), make([]int32, rows), make([]int32, rows)
		table.ForGroups = true
		for batch := range 30 {
			var keys []*vector.Vector
			for _, of := range keyTypes {
				keys = append(keys, column(of, batch))
			}
			plain.Insert(keys, want)
			table.Insert(keys, got)
			if skipped += table.unslotted; r.IntN(8) == 0 {
				table.NewFinder().Find(keys, got)
			}
			if !slices.Equal(got, want) {
				t.Fatalf("seed %d, batch %d: got %v, want %v", seed, batch, got, want)
			}
		}
	}
	if skipped == 0 {
		t.Error("every key got a slot")
	}
}
