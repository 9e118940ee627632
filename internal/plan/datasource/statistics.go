package datasource

import (
	"math/rand/v2"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/decimal"
)

// Statistician is a Table that knows something of its columns' values without a pass over them.
type Statistician interface {
	Statistics(column int) Statistics
}

// Statistics describes a column, for the planner's estimates. It may be wrong: no answer depends on it.
type Statistics struct {
	// Low and High are the least and the greatest value as Number gives them, if HasRange is set.
	Low, High float64
	HasRange  bool
	// NullShare is the share of the rows that are null.
	NullShare float64
	// Distinct is about how many values differ, or 0 if that is not known.
	Distinct float64
}

// Widen makes the range take in row i of v, if that is a number.
func (s *Statistics) Widen(v *vector.Vector, i int) {
	x, ok := Number(v, i)
	switch {
	case !ok:
	case s.HasRange:
		s.Low, s.High = min(s.Low, x), max(s.High, x)
	default:
		s.Low, s.High, s.HasRange = x, x, true
	}
}

// Number returns row i of v on a scale that keeps distances. It reports false for null, NaN, infinity and text.
func Number(v *vector.Vector, i int) (x float64, ok bool) {
	t := v.Type
	if v.IsNull(i) || t.IsUnbounded() || !t.Orderable() {
		return 0, false
	}
	v, i = v.Resolve(i)
	switch t.Kind {
	case types.KindFloat:
		x = float64(vector.Values[float32](v)[i])
	case types.KindDouble:
		x = vector.Values[float64](v)[i]
	default:
		x = decimal.Float(v.Unscaled(i), t.Scale, 64)
	}
	return x, x-x == 0
}

// sampleRows is how many rows Sample looks at.
const sampleRows = 2048

// Sample returns the statistics of a column in memory, from a few of its rows. The parts have so many rows in all.
func Sample(parts []*vector.Vector, rows int64) (s Statistics) {
	if rows == 0 || len(parts) == 0 || parts[0].Type.IsNested() {
		return s
	}
	var hasher hashtable.Hasher
	counts := map[uint64]int{}
	nulls, seen := 0, 0
	random := rand.New(rand.NewPCG(0, 0)) // An even stride could fall in step with the data.
	stride := int(max(1, rows/sampleRows))
	next := 0
	for _, part := range parts {
		var picked []int32
		for ; next < part.Len; next += 1 + random.IntN(2*stride-1) {
			seen++
			if part.IsNull(next) {
				nulls++
			} else {
				picked = append(picked, int32(next))
				s.Widen(part, next)
			}
		}
		next -= part.Len
		if len(picked) > 0 {
			for _, hash := range hasher.Hash([]*vector.Vector{(*vector.Arena)(nil).Take(part, picked)}, len(picked)) {
				counts[hash]++
			}
		}
	}
	s.NullShare = float64(nulls) / float64(max(seen, 1))
	s.Distinct = distinctAmong(counts, float64(rows)/float64(max(seen, 1)))
	return s
}

// distinctAmong estimates the values in all the rows from how often each came in a sample, by Chao's rule: those that
// came once or twice tell how many were missed. Each row of the sample stands for so many.
func distinctAmong(counts map[uint64]int, weight float64) float64 {
	var once, twice float64
	for _, count := range counts {
		once += float64(vector.Bit(count == 1))
		twice += float64(vector.Bit(count == 2))
	}
	missed := once * (weight - 1)
	if twice > 0 {
		missed = min(missed, once*once/(2*twice))
	}
	return float64(len(counts)) + missed
}
