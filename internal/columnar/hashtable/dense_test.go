package hashtable_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/property"
)

func TestDenseNumbersAsATableDoes(t *testing.T) {
	for seed := range property.Seeds(t, 300) {
		r := rand.New(rand.NewPCG(seed, 0))
		span := pick[int64](r, 1, 40, 20_000, 1_000_000)
		low := pick(r, 0, -span/2, math.MinInt64, math.MaxInt64-span+1)
		keys, probes := vector.New(types.Long, 0), vector.New(types.Long, 0)
		for row := range 500 {
			key := low + r.Int64N(span)
			if vector.Append(keys, key); row > 0 && r.IntN(50) == 0 {
				keys.SetNull(row)
			}
			vector.Append(probes, pick(r, key, key+1, key-1, low-1, low+span, r.Int64()))
		}
		table, want, got := hashtable.New([]types.Type{types.Long}), make([]int32, 500), make([]int32, 500)
		table.Insert([]*vector.Vector{keys}, want)
		dense := hashtable.NewDense(keys, got, 1<<30)
		if dense == nil || dense.Len() != table.Len() || !slices.Equal(got, want) {
			t.Fatalf("seed %d: the keys have other numbers", seed)
		}
		table.NewFinder().Find([]*vector.Vector{probes}, want)
		if dense.Find([]*vector.Vector{probes}, got); !slices.Equal(got, want) {
			t.Fatalf("seed %d: found %v, want %v", seed, got, want)
		}
	}
}
