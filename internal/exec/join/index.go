package join

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
)

// fewMatches is up to how many rows of a key are simply all tested.
const fewMatches = 16

// Narrowing is parts of a join's condition by which the rows of a key can be searched. At most one field is set. The
// join still tests the whole condition on what the search finds.
type Narrowing struct {
	// Ranges all hold.
	Ranges []Range
	// One of Alternatives holds, with all its equalities.
	Alternatives [][]Pair
	// Wildcards are the equalities of Test, which matter where each is true or null.
	Wildcards []Pair
}

// narrows reports whether there is something to search by.
func (n Narrowing) narrows() bool {
	return n.Ranges != nil || n.Alternatives != nil || n.Wildcards != nil
}

// Pair is a column of each side.
type Pair struct{ Build, Probe int }

// Range says that the build column is less than the probe column, or stands in another inequality to it.
type Range struct {
	Pair
	Relation expr.Relation
}

// index searches the build rows. Workers share it.
type index interface {
	newSearcher() searcher
	size() int64
}

// searcher is one worker's side of an index.
type searcher interface {
	start(probe *vector.Batch)
	// matches returns the build rows that may match a probe row, whose key has the given number. They come in the same
	// order each time, and may end after so many. They last until the next call.
	matches(row int, key int32, most int) []int32
}

func (r *run) newIndex(t *table) index {
	keys := lo.Map(r.Build.Keys, func(build, k int) Pair { return Pair{build, r.Probe.Keys[k]} })
	switch {
	case r.Ranges != nil:
		return newRangeIndex(t, r.Ranges, r.q.Stopped)
	case r.Alternatives != nil:
		return anyOfIndex(lo.Map(r.Alternatives, func(own []Pair, _ int) *keyIndex {
			return newKeyIndex(t.rows, nil, slices.Concat(own, keys), r.q.Stopped)
		}))
	case r.Wildcards != nil:
		return newWildcardIndex(t.rows, keys, r.Wildcards, r.q.Stopped)
	}
	return nil
}

// keyIndex has some of the build rows by the values of some columns, in which null equals null.
type keyIndex struct {
	pairs        []Pair
	keys         *hashtable.Table
	rows, starts []int32
}

// newKeyIndex indexes the given rows or, if those are nil, all.
func newKeyIndex(build *vector.Batch, rows []int32, pairs []Pair, stopped func() bool) *keyIndex {
	var fresh *vector.Arena
	keys := build.Pick(lo.Map(pairs, func(p Pair, _ int) int { return p.Build }))
	if rows != nil {
		keys = fresh.TakeBatch(keys, rows)
	}
	x := &keyIndex{pairs: pairs, keys: hashtable.New(vector.Types(keys.Columns))}
	x.keys.Stopped = stopped
	ids := fresh.Indices(keys.Rows)
	x.keys.Insert(keys.Columns, ids)
	x.rows, x.starts = partition.ByGroup(fresh, ids, x.keys.Len())
	if rows != nil {
		x.rows = fresh.Pick(rows, x.rows)
	}
	return x
}

func (x *keyIndex) size() int64 { return x.keys.Size() + 4*int64(len(x.rows)+len(x.starts)) }

// keyFinder is one worker's side of a keyIndex.
type keyFinder struct {
	*keyIndex
	finder *hashtable.Finder
	// ids has the key of each row of the batch.
	ids   []int32
	batch *vector.Batch
}

func (x *keyIndex) newFinder() *keyFinder { return &keyFinder{keyIndex: x, finder: x.keys.NewFinder()} }

// rowsOf returns the build rows that equal a row of b. It looks up all of b the first time.
func (f *keyFinder) rowsOf(b *vector.Batch, row int) []int32 {
	if f.batch != b {
		f.batch, f.ids = b, slices.Grow(f.ids[:0], b.Rows)[:b.Rows]
		f.finder.Find(lo.Map(f.pairs, func(p Pair, _ int) *vector.Vector { return b.Columns[p.Probe] }), f.ids)
	}
	if id := f.ids[row]; id >= 0 {
		return f.rows[f.starts[id]:f.starts[id+1]]
	}
	return nil
}
