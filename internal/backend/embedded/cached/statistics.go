package cached

import (
	"sync/atomic"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// longestBound is the most bytes of text that a block keeps to know its range.
const longestBound = 1 << 10

// HasBounds reports whether blocks know the range of a column.
func HasBounds(t types.Type) bool {
	return t.Storage() >= types.StoreInt32 && t.Storage() <= types.StoreBytes && t.Orderable()
}

// isQuickToBound is false for text and long decimals. Their range would slow the fill, so it waits until a filter wants it.
func isQuickToBound(t types.Type) bool { return HasBounds(t) && t.Storage() <= types.StoreFloat64 }

func boundsOf(column *vector.Vector) *vector.Vector {
	bounds := vector.New(column.Type, 0)
	bounds.AppendExtremes(column)
	if bounds.Size() > longestBound {
		return unbounded
	}
	return bounds.Freeze()
}

// unbounded stands for bounds that are too long to keep.
var unbounded = new(vector.Vector)

// setQuickBounds comes before the block is shared.
func (b *block) setQuickBounds(columns []*vector.Vector) {
	b.bounds = make([]atomic.Pointer[vector.Vector], len(columns))
	for c, column := range columns {
		if isQuickToBound(column.Type) {
			b.bounds[c].Store(boundsOf(column))
		}
	}
}

// isRuledOut reports whether no row of b can pass a filter, which has values and is on a column with bounds.
func (s *Store) isRuledOut(b *block, f datasource.Filter) bool {
	bounds := b.bounds[f.Column].Load()
	if bounds == nil {
		column, err := s.read(b.contents.Load(), f.Column)
		if err != nil {
			return false // The scan will report it.
		}
		bounds = boundsOf(column)
		b.bounds[f.Column].Store(bounds)
	}
	return bounds != unbounded && (bounds.Len == 0 || !f.MayHold(bounds.Slice(0, 1), bounds.Slice(1, 2)))
}

// Statistics describes a column by the bounds of the blocks, and by a sample of those in memory.
func (s *Store) Statistics(column int) datasource.Statistics {
	if known, ok := s.statistics.Load(column); ok {
		return known.(datasource.Statistics)
	}
	var parts []*vector.Vector
	var rows int64
	for _, b := range s.blocks {
		if vectors := b.contents.Load().vectors; vectors != nil {
			parts, rows = append(parts, vectors[column]), rows+int64(b.rows)
		}
	}
	statistics := datasource.Sample(parts, rows)
	if rows < s.rows && statistics.Distinct > float64(rows)/2 {
		statistics.Distinct = 0 // The other blocks will have other values.
	}
	for _, b := range s.blocks {
		if bounds := b.bounds[column].Load(); isQuickToBound(s.types[column]) && bounds.Len > 0 {
			statistics.Widen(bounds, 0)
			statistics.Widen(bounds, 1)
		}
	}
	s.statistics.Store(column, statistics)
	return statistics
}
