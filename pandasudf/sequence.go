package pandasudf

import (
	"cmp"
	"math"
	"slices"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// rearranged returns, for each row, the row of s that choose sets, or null for a negative one.
func (s Series) rearranged(choose func(v *vector.Vector, sources []int32)) Series {
	if s.Err() != nil {
		return s
	}
	v := s.read()
	sources := make([]int32, v.Len)
	choose(v, sources)
	return s.with((*vector.Arena)(nil).TakeOrNull(v, sources))
}

// Shift moves the values down by a number of rows, or up if that is negative, and leaves nulls behind. Like the other
// operations that depend on order it is meant for a group, since a batch starts anywhere.
func (s Series) Shift(rows int) Series {
	return s.rearranged(func(v *vector.Vector, sources []int32) {
		for i := range sources {
			if sources[i] = -1; rows <= i && rows > i-v.Len {
				sources[i] = int32(i - rows)
			}
		}
	})
}

// Diff returns each value less the one that lies a number of rows before it.
func (s Series) Diff(rows int) Series { return s.Sub(s.Shift(rows)) }

// FFill replaces a missing value with the last one before it.
func (s Series) FFill() Series { return s.fill(false) }

// BFill replaces a missing value with the next one after it.
func (s Series) BFill() Series { return s.fill(true) }

func (s Series) fill(backward bool) Series {
	return s.missing().rearranged(func(v *vector.Vector, sources []int32) {
		known := int32(-1)
		for i := range sources {
			if backward {
				i = v.Len - 1 - i
			}
			if !v.IsNull(i) {
				known = int32(i)
			}
			sources[i] = known
		}
	})
}

// derived returns the doubles that compute makes of s's. On both sides NaN stands for null.
func (s Series) derived(operation string, compute func(in, out []float64)) Series {
	in, err := s.doubles(operation)
	if err != nil {
		return failed(err)
	}
	out := make([]float64, len(in))
	compute(in, out)
	return s.with(vector.Of(types.Double, out...)).missing()
}

// Interpolate fills each gap with doubles on the line between its neighbours. As in pandas, a gap at the start stays,
// and one at the end repeats the last value.
func (s Series) Interpolate() Series {
	return s.derived("Interpolate", func(in, out []float64) {
		known := -1
		for i, x := range in {
			switch out[i] = x; {
			case x == x:
				for k := known + 1; k < i && known >= 0; k++ {
					out[k] = in[known] + (x-in[known])/float64(i-known)*float64(k-known)
				}
				known = i
			case known >= 0:
				out[i] = in[known]
			}
		}
	})
}

// CumSum returns the running sums: bigints for integers and masks, and otherwise doubles. A missing value stays
// missing, and the sum goes on after it.
func (s Series) CumSum() Series {
	if t := s.inner().Vector().Type; t.IsIntegral() || t.Kind == types.KindBoolean {
		return s.cumulative(longTotal, flat(s.Cast("bigint").read()), nil)
	}
	v, err := s.numeric("CumSum")
	return s.cumulative(total, v, err)
}

// CumMean returns the running means. A missing value stays missing, and the mean goes on after it.
func (s Series) CumMean() Series {
	v, err := s.numeric("CumMean")
	return s.cumulative(mean, v, err)
}

func (s Series) cumulative(aggregate *series.Aggregate, v *vector.Vector, err error) Series {
	if err != nil {
		return failed(err)
	}
	results, err := aggregate.OfLatest(v, v.Len)
	if err != nil {
		return failed(err)
	}
	return s.with(results.WithNulls(nil, v.Nulls)).missing()
}

// RollingSum returns, as doubles, the sum of each row and those before it in a window of so many rows. It is null where
// the window has fewer than minPeriods values, which is the window's size unless given.
func (s Series) RollingSum(window int, minPeriods ...int) Series {
	return s.rolling("RollingSum", window, minPeriods, total)
}

// RollingMean is [Series.RollingSum] for means.
func (s Series) RollingMean(window int, minPeriods ...int) Series {
	return s.rolling("RollingMean", window, minPeriods, mean)
}

func (s Series) rolling(operation string, window int, minPeriods []int, aggregate *series.Aggregate) Series {
	fewest := append(slices.Clip(minPeriods), window)[0]
	if s.Err() == nil && (window < 1 || fewest < 0 || fewest > window || len(minPeriods) > 1) {
		return failed(errs.New("INVALID_PARAMETER_VALUE", "Series.%s needs a window of at least 1, and at most one minPeriods from 0 to that, but got %d and %v",
			operation, window, minPeriods))
	}
	v, err := s.numeric(operation)
	if err != nil {
		return failed(err)
	}
	results, err := aggregate.OfLatest(v, window)
	counts, countErr := count.OfLatest(v, window)
	if err := cmp.Or(err, countErr); err != nil {
		return failed(err)
	}
	values := make([]float64, v.Len)
	for row, n := range vector.Values[int64](counts) {
		switch {
		case n < int64(fewest) || n == 0 && aggregate == mean:
			values[row] = math.NaN()
		case n > 0:
			values[row] = vector.Values[float64](results)[row]
		}
	}
	return s.with(vector.Of(types.Double, values...)).missing()
}

// Rank returns each value's place in ascending order, from 1, as doubles. As in pandas, equal values share the average
// of their places, and a missing value has none.
func (s Series) Rank() Series {
	if s = s.need("Rank", ordered).missing(); s.Err() != nil {
		return s
	}
	v := s.read()
	order := sortedRows([]*vector.Vector{v}, v.Len, false)
	ranks := vector.New(types.Double, v.Len)
	for first, end := 0, 0; first < v.Len; first = end {
		for end < v.Len && vector.Compare(v, int(order[first]), v, int(order[end])) == 0 {
			end++
		}
		for _, row := range order[first:end] {
			if vector.Values[float64](ranks)[row] = float64(first+end+1) / 2; v.IsNull(int(row)) {
				ranks.SetNull(int(row))
			}
		}
	}
	return s.with(ranks)
}

// sortedRows orders n rows by keys, with nulls last. Ties keep their order.
func sortedRows(columns []*vector.Vector, n int, descending bool) []int32 {
	var fresh *vector.Arena
	keys, order := make([]rowsort.Key, len(columns)), fresh.Sequence(n)
	for k := range keys {
		keys[k] = rowsort.Key{Column: k, Descending: descending}
	}
	new(rowsort.Sorter).Sort(&vector.Batch{Columns: fresh.FlattenAll(columns)}, keys, order)
	return order
}
