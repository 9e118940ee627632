package partition

import (
	"math"
	"math/bits"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

const (
	// Each value of the key's range is a place that rows are written to, and those must stay in the processor's cache.
	mostCountedValues = 1 << 17
	// leastRowsPerValue keeps the counts small beside the rows.
	leastRowsPerValue = 8
	// rangeMargin allows for a range that was estimated from a sample.
	rangeMargin = 1.25
	// stretchesPerWorker evens their loads out.
	stretchesPerWorker = 2
)

// SuitsCounting reports whether SortByCounting takes so many rows of some types, whose key's range has so many values.
func SuitsCounting(columnTypes []types.Type, key int, rows, values float64) bool {
	storage := columnTypes[key].Storage()
	return (storage == types.StoreInt32 || storage == types.StoreInt64) &&
		lo.EveryBy(columnTypes, func(t types.Type) bool { return t.Width() > 0 }) &&
		values <= mostCountedValues && leastRowsPerValue*values <= rows && rows <= math.MaxInt32
}

// Grouped is frozen rows in the order of a key, and otherwise in input order.
type Grouped struct {
	Rows *vector.Batch
	// Keys has a row for each group. Group g is rows Starts[g] to Starts[g+1].
	Keys   *vector.Vector
	Starts []int32
}

// counting is a counting sort, in which each worker takes a stretch of the rows.
type counting struct {
	*Store
	key int
	// A key's slot is its low bits, so the range need not be known before they are counted. That of null is mask + 1.
	mask int64
}

// tally is what a stretch of the rows has.
type tally struct {
	// slots first has their counts, and then where the next row of each goes.
	slots     []int32
	low, high int64
}

// SortByCounting groups the rows of a store of one partition by an integer key, whose range has about so many values. It needs no
// hashing, and one copy of the wanted columns; the others are null. It returns nil if the range is much wider or memory is short,
// and otherwise frees the store.
func (s *Store) SortByCounting(key int, values float64, wanted []int) (*Grouped, error) {
	if s.IsSpilled() || !SuitsCounting(s.types, key, float64(s.Rows()), values) {
		return nil, nil
	}
	c := &counting{Store: s, key: key, mask: 1<<bits.Len(uint(values*rangeMargin)) - 1}
	stretches := s.All().Divide(max(s.Rows()/(stretchesPerWorker*s.env.Threads)+1, int(c.mask)))
	rowBytes := lo.SumBy(wanted, func(column int) int64 { return int64(s.types[column].Width() + 1) })
	size := rowBytes*int64(s.Rows()) + 4*c.mask*int64(len(stretches))
	if !s.holder.TryGrow(size) {
		return nil, nil
	}
	tallies := make([]tally, len(stretches))
	rows := &vector.Batch{Rows: s.Rows(), Columns: make([]*vector.Vector, len(s.types))}
	// Clearing a new column takes about as long as counting, so they go on side by side.
	err := s.env.Each(len(s.types)+len(stretches), func(task int) error {
		if stretch := task - len(s.types); stretch >= 0 {
			return c.count(stretches[stretch], &tallies[stretch])
		}
		rows.Columns[task] = c.newColumn(task, slices.Contains(wanted, task))
		return nil
	})
	if err != nil {
		return nil, err
	}
	g := c.layOut(tallies)
	if g == nil {
		s.holder.Shrink(size)
		return nil, nil
	}
	err = s.env.Each(len(stretches), func(i int) error { return c.scatter(stretches[i], tallies[i].slots, wanted, rows) })
	if err != nil {
		return nil, err
	}
	g.Rows = rows.Freeze()
	return g, s.Free()
}

// eachKeys visits the batches of a stretch, with their keys as bigints.
func (c *counting) eachKeys(stretch *Part, visit func(arena *vector.Arena, b *vector.Batch, keys []int64, nulls []bool)) error {
	var arena vector.Arena
	for _, b := range stretch.Batches() {
		if err := c.env.Err(); err != nil {
			return err
		}
		arena.Reset()
		column := arena.Flatten(b.Columns[c.key])
		keys := column
		if column.Type.Storage() != types.StoreInt64 {
			keys = arena.New(types.Long, b.Rows)
			vector.ConvertNumbers(keys, column)
		}
		visit(&arena, b, vector.Values[int64](keys)[:b.Rows], column.Nulls)
	}
	return nil
}

func (c *counting) count(stretch *Part, t *tally) error {
	*t = tally{slots: make([]int32, c.mask+2), low: math.MaxInt64, high: math.MinInt64}
	return c.eachKeys(stretch, func(_ *vector.Arena, _ *vector.Batch, keys []int64, nulls []bool) {
		counts, mask, low, high := t.slots, c.mask, t.low, t.high
		for row, key := range keys {
			if nulls != nil && nulls[row] {
				counts[mask+1]++
				continue
			}
			counts[key&mask]++
			low, high = min(low, key), max(high, key)
		}
		t.low, t.high = low, high
	})
}

// layOut turns the counts into places. It returns nil if two keys may share a slot.
func (c *counting) layOut(tallies []tally) *Grouped {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for _, t := range tallies {
		low, high = min(low, t.low), max(high, t.high)
	}
	if high < low || uint64(high-low) > uint64(c.mask) {
		return nil
	}
	g := &Grouped{Starts: []int32{0}}
	var next int32
	place := func(slot int64) (hasRows bool) {
		start := next
		for _, t := range tallies {
			t.slots[slot], next = next, next+t.slots[slot]
		}
		if next > start {
			g.Starts = append(g.Starts, next)
		}
		return next > start
	}
	var found []int64
	for distance := range high - low + 1 {
		if key := low + distance; place(key & c.mask) {
			found = append(found, key)
		}
	}
	g.Keys = vector.New(c.types[c.key], len(found))
	vector.ConvertNumbers(g.Keys, vector.Of(types.Long, found...))
	if place(c.mask + 1) {
		g.Keys.AppendNull()
	}
	g.Keys.Freeze()
	return g
}

func (c *counting) newColumn(column int, isWanted bool) *vector.Vector {
	t := c.types[column]
	if !isWanted {
		return vector.Null(t, c.Rows())
	}
	v := vector.New(t, c.Rows())
	if slices.ContainsFunc(c.chunks, func(in *chunk) bool { return in.batch.Columns[column].Nulls != nil }) {
		v.NullMarks()
	}
	return v
}

func (c *counting) scatter(stretch *Part, cursors []int32, wanted []int, out *vector.Batch) error {
	return c.eachKeys(stretch, func(arena *vector.Arena, b *vector.Batch, keys []int64, nulls []bool) {
		places, mask := arena.Indices(len(keys)), c.mask
		for row, key := range keys {
			slot := key & mask
			if nulls != nil && nulls[row] {
				slot = mask + 1
			}
			places[row] = cursors[slot]
			cursors[slot]++
		}
		for _, column := range wanted {
			scatterColumn(out.Columns[column], arena.Flatten(b.Columns[column]), places)
		}
	})
}

func scatterColumn(out, in *vector.Vector, places []int32) {
	switch in.Type.Width() {
	case 1:
		scatterValues(vector.Values[int8](out), vector.Values[int8](in), places)
	case 2:
		scatterValues(vector.Values[int16](out), vector.Values[int16](in), places)
	case 4:
		scatterValues(vector.Values[int32](out), vector.Values[int32](in), places)
	case 8:
		scatterValues(vector.Values[int64](out), vector.Values[int64](in), places)
	default:
		scatterValues(vector.Values[int128.Int](out), vector.Values[int128.Int](in), places)
	}
	if in.Nulls != nil {
		scatterValues(out.Nulls, in.Nulls, places)
	}
}

func scatterValues[T any](out, values []T, places []int32) {
	for row, value := range values[:len(places)] {
		out[places[row]] = value
	}
}
