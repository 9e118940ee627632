package aggregates_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// summarize runs a call on the values in three parts, and merges them. No state may exceed maxSize.
func summarize(t *testing.T, values []int64, maxSize int64, name string, constants ...expr.Expr) *vector.Vector {
	call, err := bind(name, append([]expr.Expr{expr.NewColumn("x", types.Long)}, constants...)...)
	check(t, err)
	merged := accumulate(t, call, 1, nil, vector.New(types.Long, 0))
	for part := range slices.Chunk(values, len(values)/3+1) {
		partial := accumulate(t, call, 1, nil, vector.New(types.Long, 0))
		for batch := range slices.Chunk(part, 4096) {
			check(t, partial.Update(make([]int32, len(batch)), []*vector.Vector{vector.Of(types.Long, batch...)}))
		}
		check(t, merged.Merge([]int32{0}, partial, []int32{0}))
		if size := max(partial.Size(), merged.Size()); size > maxSize || size == 0 {
			t.Fatalf("a state of %s takes %d bytes, want at most %d", name, size, maxSize)
		}
	}
	return resultOf(t, merged, 0)
}

func sequence(n int) []int64 {
	values := make([]int64, n)
	for i := range values {
		values[i] = int64(i)
	}
	return values
}

func TestApproximatePercentilesKeepTheirBounds(t *testing.T) {
	const rows = 1_000_000
	shares := []float64{0, 0.001, 0.1, 0.25, 0.5, 0.77, 0.999, 1}
	list := vector.New(types.Array(types.Double), 0)
	list.Children[0] = vector.Of(types.Double, shares...)
	list.EndList()
	shuffled, descending := sequence(rows), sequence(rows)
	rand.New(rand.NewPCG(1, 2)).Shuffle(rows, func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	slices.Reverse(descending)
	for name, values := range map[string][]int64{"ascending": sequence(rows), "descending": descending, "shuffled": shuffled} {
		for _, accuracy := range []int32{100, 10000} {
			result := summarize(t, values, 4<<20, "percentile_approx", expr.NewLiteral(list), expr.Int(accuracy))
			for i, share := range shares {
				if got := result.Children[0].Integer(i); math.Abs(float64(got)-share*rows) > rows/float64(accuracy)+1 {
					t.Errorf("%s, at accuracy %d: percentile %v is %d", name, accuracy, share, got)
				}
			}
		}
	}
}

func TestApproximateCountsKeepTheirBounds(t *testing.T) {
	for deviation, maxSize := range map[float64]int64{0.05: 1 << 10, 0.01: 17 << 10} {
		for count := 10; count < 1_000_000; count += count / 2 {
			got := summarize(t, sequence(count), maxSize, "approx_count_distinct", expr.Double(deviation)).Integer(0)
			if math.Abs(float64(got)/float64(count)-1) > 3*deviation {
				t.Errorf("at deviation %v, %d values count as %d", deviation, count, got)
			}
		}
	}
}

func TestSketchesOfFewValuesAreSmall(t *testing.T) {
	const groups = 1000
	x := expr.NewColumn("x", types.Long)
	for name, constant := range map[string]float64{"approx_count_distinct": 0.01, "percentile_approx": 0.5} {
		call, err := bind(name, x, expr.Double(constant))
		check(t, err)
		states := accumulate(t, call, groups, (*vector.Arena)(nil).Sequence(groups), vector.Of(types.Long, sequence(groups)...))
		if size := states.Size() / groups; size > 100 {
			t.Errorf("%s takes %d bytes for a group of one row", name, size)
		}
	}
}
