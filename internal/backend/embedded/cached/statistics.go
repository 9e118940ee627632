package cached

import (
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// HasBounds reports whether blocks know the range of a column. For text and long decimals, that would slow the fill.
func HasBounds(t types.Type) bool {
	return t.Storage() >= types.StoreInt32 && t.Storage() <= types.StoreFloat64
}

func boundsOf(column *vector.Vector, _ int) *vector.Vector {
	if !HasBounds(column.Type) {
		return nil
	}
	bounds := vector.New(column.Type, 0)
	bounds.AppendExtremes(column)
	return bounds.Freeze()
}

// isRuledOut reports whether no row of b can pass a filter, which has values and is on a column with bounds.
func (b *block) isRuledOut(f datasource.Filter) bool {
	bounds := b.bounds[f.Column]
	return bounds.Len == 0 || !f.MayHold(bounds.Slice(0, 1), bounds.Slice(1, 2))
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
		if bounds := b.bounds[column]; bounds != nil && bounds.Len > 0 {
			statistics.Widen(bounds, 0)
			statistics.Widen(bounds, 1)
		}
	}
	s.statistics.Store(column, statistics)
	return statistics
}
