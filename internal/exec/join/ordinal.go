package join

import (
	"math"
	"sort"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// ordinals gives values words that compare with those of a build column exactly as the values do.
type ordinals struct {
	// sorted has the column's values, if they do not fit in words. A word then counts the values below.
	sorted *vector.Vector
}

func newOrdinals(column *vector.Vector, stopped func() bool) ordinals {
	storage := column.Type.Storage()
	var fresh *vector.Arena
	column = fresh.Flatten(column)
	if storage < types.StoreInt128 || storage == types.StoreInt128 && lo.EveryBy(vector.Values[int128.Int](column), isShort) {
		return ordinals{}
	}
	order := fresh.Sequence(column.Len)
	(&rowsort.Sorter{Stopped: stopped}).Sort(&vector.Batch{Columns: []*vector.Vector{column}}, rowsort.Ascending(1), order)
	return ordinals{fresh.Take(column, order).Freeze()}
}

// isShort leaves the ends of the range for the probe values that are beyond it.
func isShort(x int128.Int) bool {
	return x.IsInt64() && int64(x.Lo) != math.MinInt64 && int64(x.Lo) != math.MaxInt64
}

// appendWords appends those of v's rows. The word of a null is arbitrary.
func (o ordinals) appendWords(words []uint64, leader *rowsort.Leader, v *vector.Vector) []uint64 {
	if o.sorted == nil && v.Type.Storage() != types.StoreInt128 {
		return append(words, leader.Words(&vector.Batch{Columns: []*vector.Vector{v}, Rows: v.Len}, rowsort.Key{})...)
	}
	for row := range v.Len {
		if o.sorted == nil {
			words = append(words, saturated(v.Unscaled(row)))
			continue
		}
		below, isThere := sort.Find(o.sorted.Len, func(i int) int { return vector.Compare(v, row, o.sorted, i) })
		words = append(words, uint64(2*below+vector.Bit(isThere)))
	}
	return words
}

func saturated(x int128.Int) uint64 {
	switch {
	case x.IsInt64():
		return x.Lo ^ 1<<63
	case x.Hi < 0:
		return 0
	}
	return math.MaxUint64
}

// interval is words from low to high, both included.
type interval struct{ low, high uint64 }

var (
	allWords = interval{0, math.MaxUint64}
	noWords  = interval{1, 0}
)

// where returns the part of the interval that stands in a relation to a word.
func (in interval) where(relation expr.Relation, word uint64) interval {
	switch {
	case relation == expr.Less && word == 0, relation == expr.Greater && word == math.MaxUint64:
		return noWords
	case relation == expr.Less:
		in.high = min(in.high, word-1)
	case relation == expr.LessOrEqual:
		in.high = min(in.high, word)
	case relation == expr.Greater:
		in.low = max(in.low, word+1)
	default:
		in.low = max(in.low, word)
	}
	return in
}
