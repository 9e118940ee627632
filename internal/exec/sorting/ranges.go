package sorting

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
)

const (
	samplesPerRange = 32
	maxSample       = 1 << 16
)

// ranges divides rows by their keys.
type ranges struct {
	keys []rowsort.Key
	// columns are those that the keys are in. The sample has only them, and keys goes by their places there.
	columns []int
	sample  *vector.Batch
	// bounds has the last row of each range but the final one, and words their leading words.
	bounds []int32
	words  []uint64
	// spans, if rows that tie may be parted, has for each bound the number of those from it on that tie with it.
	spans []int
}

func chooseRanges(rows *partition.Part, keys []rowsort.Key, count int, partTies bool) (*ranges, error) {
	r := &ranges{keys: slices.Clone(keys)}
	for k, key := range keys {
		r.columns = append(r.columns, key.Column)
		r.keys[k].Column = k
	}
	var err error
	if r.sample, err = rows.Sample(min(count*samplesPerRange, maxSample), r.columns); err != nil {
		return nil, err
	}
	order := new(vector.Arena).Sequence(r.sample.Rows)
	new(rowsort.Sorter).Sort(r.sample, r.keys, order)
	words := new(rowsort.Leader).Words(r.sample, r.keys[0])
	for p := 1; p < count && len(order) > 0; p++ {
		bound := order[max(p*len(order)/count-1, 0)]
		r.bounds = append(r.bounds, bound)
		r.words = append(r.words, words[bound])
	}
	r.spans = make([]int, len(r.bounds)+1)
	for p := len(r.bounds) - 1; p >= 0 && partTies; p-- {
		r.spans[p] = 1
		if p+1 < len(r.bounds) && r.compare(r.sample, int(r.bounds[p]), p+1) == 0 {
			r.spans[p] += r.spans[p+1]
		}
	}
	return r, nil
}

// compare orders a row of the key columns against a bound.
func (r *ranges) compare(b *vector.Batch, row, bound int) int {
	return rowsort.Compare(r.keys, b, row, r.sample, int(r.bounds[bound]))
}

// assign sets each row's range. Rows of a key that fills several ranges are spread over them in input order, by
// progress, which is how far through the input b is, from 0 up to 1.
func (r *ranges) assign(out []int32, b *vector.Batch, words []uint64, progress float64) {
	for row, word := range words {
		p := 0
		for n := len(r.words); n > 0; n /= 2 {
			middle := p + n/2
			after := word > r.words[middle]
			if word == r.words[middle] {
				after = r.compare(b, row, middle) > 0
			}
			p += vector.Bit(after) * (n - n/2)
		}
		if span := r.spans[p]; span > 1 && word == r.words[p] && r.compare(b, row, p) == 0 {
			p += int(progress * float64(span))
		}
		out[row] = int32(p)
	}
}

// divide returns a store of the rows, in so many ranges. Without parallel, it runs on the calling goroutine.
func divide(rows *partition.Part, keys []rowsort.Key, count int, partTies, parallel bool) (*partition.Store, error) {
	r, err := chooseRanges(rows, keys, count, partTies)
	if err != nil {
		return nil, err
	}
	store := rows.NewStore(partition.Layout{Method: partition.ByCaller, Count: count})
	err = rows.EachMorsel(parallel, func(morsels int) expr.Emit {
		writer := store.NewWriter()
		var arena vector.Arena
		var leader rowsort.Leader
		return func(b *vector.Batch) error {
			arena.Reset()
			partitions := arena.Indices(b.Rows)
			r.assign(partitions, b.Pick(r.columns), leader.Words(b, keys[0]), float64(b.Morsel)/float64(morsels))
			return writer.Add(b, partitions)
		}
	})
	if err != nil {
		return nil, err
	}
	return store, store.Seal()
}
