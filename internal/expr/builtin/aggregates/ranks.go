package aggregates

import (
	"math/bits"
	"slices"

	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// maxSelections is how many percentiles are found faster one by one than by sorting.
const maxSelections = 8

// selection finds the values of given ranks in a group, without sorting it.
type selection struct {
	keys []sortKey
	// placed is the position of a key that has no larger one before it and no smaller one after it, or -1.
	placed int
	sorted bool
}

func (s *selection) reset(values []float64, nulls []bool) {
	keys, count := slices.Grow(s.keys[:0], len(values))[:len(values)], 0
	for i, value := range values {
		keys[count] = keyOf(value)
		count += vector.Bit(nulls == nil || !nulls[i])
	}
	*s = selection{keys: keys[:count], placed: -1}
}

func (s *selection) sort() {
	slices.Sort(s.keys)
	s.sorted = true
}

func (s *selection) nth(rank int64) float64 {
	switch n := int(rank); {
	case s.sorted:
	case n > s.placed:
		place(s.keys[s.placed+1:], n-s.placed-1)
	case n < s.placed:
		place(s.keys[:s.placed], n)
	}
	s.placed = int(rank)
	return s.keys[rank].double()
}

// place moves the key of rank n to position n, with no larger one before it and no smaller one after it.
// After too many bad pivots it sorts, so it never takes more than O(n log n).
func place(keys []sortKey, n int) {
	if n == 0 {
		least := slices.Index(keys, slices.Min(keys))
		keys[0], keys[least] = keys[least], keys[0]
		return
	}
	for tries := 4 * bits.Len(uint(len(keys))); len(keys) > 8 && tries > 0; tries-- {
		a, b, c := keys[len(keys)/4], keys[len(keys)/2], keys[len(keys)/4*3]
		pivot := max(min(a, b), min(max(a, b), c))
		below := partition(keys, pivot)
		if n < below {
			keys = keys[:below]
			continue
		}
		if below == 0 { // The pivot is the least key, so split off its copies.
			if below = partition(keys, pivot+1); n < below {
				return
			}
		}
		keys, n = keys[below:], n-below
	}
	slices.Sort(keys)
}

// partition moves the keys below the pivot to the front, without branches, and counts them.
func partition(keys []sortKey, pivot sortKey) (below int) {
	for i, key := range keys {
		keys[i] = keys[below]
		keys[below] = key
		below += vector.Bit(key < pivot)
	}
	return below
}

// rankTree finds the values of given ranks in a changing set of weighted rows. It is a Fenwick tree over all rows, in order.
type rankTree struct {
	values        []float64
	order, places []int32
	sums          []int64
	total         int64
}

func newRankTree(r *reduction, values []float64) *rankTree {
	t := &rankTree{values: values, order: r.arena.Sequence(len(values)), places: r.arena.Indices(len(values)), sums: make([]int64, len(values)+1)}
	r.sorter.Sort(&vector.Batch{Columns: []*vector.Vector{vector.Of(types.Double, values...)}, Rows: len(values)}, []rowsort.Key{{}}, t.order)
	for place, row := range t.order {
		t.places[row] = int32(place)
	}
	return t
}

func (t *rankTree) add(row int32, weight int64) {
	t.total += weight
	for node := int(t.places[row]) + 1; node < len(t.sums); node += node & -node {
		t.sums[node] += weight
	}
}

func (t *rankTree) nth(rank int64) float64 {
	place := 0
	for step := 1 << (bits.Len(uint(len(t.order))) - 1); step > 0; step /= 2 {
		if next := place + step; next < len(t.order) && t.sums[next] <= rank {
			place, rank = next, rank-t.sums[next]
		}
	}
	return t.values[t.order[place]]
}
