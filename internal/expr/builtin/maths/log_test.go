package maths

import (
	"math"
	"slices"
	"testing"

	"github.com/gleed/gleed/internal/dev/property"
)

func TestLogarithmsAreWithinAnULPOfTheLibrarys(t *testing.T) {
	random := property.Rand(t)
	values := []float64{1, math.E, 2, 0.6875, 1.375, math.MaxFloat64, smallestNormal, 5e-324, 0, math.Inf(1)}
	for range 200_000 {
		values = append(values, math.Float64frombits(random.Uint64N(0x7FF<<52)), 1+random.NormFloat64()/50, 0.5+random.Float64())
	}
	got := make([]float64, len(values))
	if logarithms(got, values) || got[0] != 0 || got[1] != 1 || got[2] != math.Ln2 {
		t.Errorf("got %v", got[:10])
	}
	for i, x := range values {
		if apart := int64(math.Float64bits(got[i]) - math.Float64bits(ln(x))); max(apart, -apart) > 1 {
			t.Fatalf("ln(%v) = %v, want %v", x, got[i], ln(x))
		}
	}
}

func TestLogarithmsDoNotDependOnTheirNeighbours(t *testing.T) {
	random := property.Rand(t)
	odd := []float64{0, -1, 5e-324, math.Inf(1), math.Inf(-1), math.NaN(), smallestNormal, math.MaxFloat64, 0.6875, 1.375, 1}
	for range 20_000 {
		values := make([]float64, random.IntN(30))
		for i := range values {
			values[i] = []float64{math.Float64frombits(random.Uint64N(0x7FF << 52)), 0.5 + random.Float64()}[i%2]
			if random.IntN(30) == 0 {
				values[i] = odd[random.IntN(len(odd))]
			}
		}
		got, want := make([]float64, len(values)), make([]float64, len(values))
		if logarithms(got, values) != logarithmsOneByOne(want, values) || slices.Compare(got, want) != 0 {
			t.Fatalf("for %v got %v, want %v", values, got, want)
		}
	}
}
