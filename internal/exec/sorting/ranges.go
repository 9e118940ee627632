package sorting

import (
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
	// bounds has the last row of each range but the final one, and words their leading words.
	bounds *vector.Batch
	words  []uint64
	// spans, if rows that tie may be parted, has for each bound the number of those from it on that tie with it.
	spans []int
}

func chooseRanges(rows *partition.Part, keys []rowsort.Key, count int, partTies bool) (*ranges, error) {
	sample, err := rows.Sample(min(count*samplesPerRange, maxSample))
	if err != nil {
		return nil, err
	}
	var arena vector.Arena
	order, chosen := arena.Sequence(sample.Rows), make([]int32, 0, count)
	new(rowsort.Sorter).Sort(sample, keys, order)
	for p := 1; p < count && sample.Rows > 0; p++ {
		chosen = append(chosen, order[max(p*sample.Rows/count-1, 0)])
	}
	r := &ranges{keys: keys, bounds: arena.TakeBatch(sample, chosen), spans: make([]int, len(chosen)+1)}
	r.words = new(rowsort.Leader).Words(r.bounds, keys[0])
	for p := len(chosen) - 1; p >= 0 && partTies; p-- {
		if r.spans[p] = 1; p+1 < len(chosen) && rowsort.Compare(keys, r.bounds, p, r.bounds, p+1) == 0 {
			r.spans[p] += r.spans[p+1]
		}
	}
	return r, nil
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
				after = rowsort.Compare(r.keys, b, row, r.bounds, middle) > 0
			}
			p += vector.Bit(after) * (n - n/2)
		}
		if span := r.spans[p]; span > 1 && word == r.words[p] && rowsort.Compare(r.keys, b, row, r.bounds, p) == 0 {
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
			r.assign(partitions, b, leader.Words(b, keys[0]), float64(b.Morsel)/float64(morsels))
			return writer.Add(b, partitions)
		}
	})
	if err != nil {
		return nil, err
	}
	return store, store.Seal()
}
