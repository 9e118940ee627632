// Package aggregates holds the aggregate functions.
package aggregates

import (
	"slices"
	"unsafe"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/expr/builtin/variants"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function {
	return kit.Functions(counts, sums, extremes, ends, chosenBy, folds, variances, shapes, pairStatistics, regressionParts,
		collectors, listAggregates, modes, percentiles, approximatePercentiles, approximateCounts, histograms, topKEntries,
		bitmapEntries, variants.Aggregates())
}

// newCall returns a call of an aggregate that has accumulators.
func newCall(name string, result types.Type, newAccumulator func() expr.Accumulator, args ...expr.Expr) *expr.Call {
	return callOf(name, result, &expr.Aggregate{New: newAccumulator}, args...)
}

func callOf(name string, result types.Type, impl *expr.Aggregate, args ...expr.Expr) *expr.Call {
	return expr.NewCall(&expr.Op{Name: name, Result: result, Impl: impl}, args...)
}

// states is the part of an accumulator that holds an S for each group. The zero S is the empty state.
type states[S any] struct{ of []S }

func (s *states[S]) Grow(groups int) {
	if more := groups - len(s.of); more > 0 {
		if groups > cap(s.of) {
			s.of = slices.Grow(s.of, max(more, len(s.of)))
		}
		s.of = s.of[:groups]
	}
}

func (s *states[S]) Size() int64 {
	var state S
	return int64(cap(s.of)) * int64(unsafe.Sizeof(state))
}
