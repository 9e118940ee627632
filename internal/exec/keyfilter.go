package exec

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// KeyFilter is a runtime filter: what a join knows of one key of its build side, for the operators under its probe side.
// The join fills it before it opens that side, and may leave it empty.
type KeyFilter struct {
	// ScanRows is the estimated size of the largest scan that can use it.
	ScanRows float64
	Keys     *hashtable.KeySet
	// Bounds hold for all the keys. Their Column is not set.
	Bounds []datasource.Filter
}

// Sieve is a KeyFilter on a column of an operator.
type Sieve struct {
	*KeyFilter
	Column int
	// Grouped is set if a grouping or a window lies between. That must then drop each group of which rows are missing.
	Grouped bool
}

// bounds returns the filters that a source may apply to a column of the given type.
func (s Sieve) bounds(t types.Type) []datasource.Filter {
	if s.Grouped && (s.Keys == nil || !s.Keys.IsExact()) {
		return nil
	}
	return lo.Filter(s.Bounds, func(f datasource.Filter, _ int) bool { return f.Values.Type.Equal(t) })
}

// sifted returns the stream without any row that fails one of the sieves.
func sifted(stream Stream, sieves []Sieve) Stream {
	for _, sieve := range sieves {
		if sieve.Keys == nil {
			continue
		}
		stream = stream.Through(func(next Consumer) (Consumer, error) {
			probe := hashtable.KeyProbe{Set: sieve.Keys}
			var arena vector.Arena
			return Step(next, func(b *vector.Batch) error {
				return PushSelected(next, &arena, b, probe.Select(b.Columns[sieve.Column]))
			}), nil
		})
	}
	return stream
}

// PushSelected passes on some rows of b, if there are any. It resets the arena.
func PushSelected(next Consumer, arena *vector.Arena, b *vector.Batch, selected []int32) error {
	switch len(selected) {
	case 0:
		return nil
	case b.Rows:
		return next.Push(b)
	}
	arena.Reset()
	return next.Push(arena.TakeBatch(b, selected))
}
