package aggregates

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gleed/gleed/internal/dev/property"
)

func TestSelectionAgreesWithSorting(t *testing.T) {
	random := property.Rand(t)
	var s selection
	for range 500 {
		values, spread := make([]float64, 1+random.IntN(600)), 1<<random.IntN(12)
		for i := range values {
			values[i] = float64(random.IntN(spread) - spread/2)
		}
		s.reset(values, nil)
		slices.Sort(values)
		for range 4 {
			n := random.IntN(len(values))
			for rank := n; rank < min(n+2, len(values)); rank++ {
				if got := s.nth(int64(rank)); got != values[rank] {
					t.Fatalf("rank %d of %v is %v, want %v", rank, values, got, values[rank])
				}
			}
		}
	}
}

func BenchmarkMedianOfAThousand(b *testing.B) {
	values := make([]float64, 1<<20)
	for i := range values {
		values[i] = rand.Float64()
	}
	var s selection
	for i := 0; b.Loop(); i = (i + 1000) % (len(values) - 1000) {
		s.reset(values[i:i+1000], nil)
		s.nth(499)
		s.nth(500)
	}
}
