package join

import (
	"math"
	"math/bits"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// sortedMatches is up to how many matches of a range are put back in the order of the build side.
const sortedMatches = 64

// rangeIndex serves inequalities. It sorts the rows of each key by one build column, in which the bounds on that give a run.
// A bound on a second column, as when intervals overlap, is searched for within the run by a tree of maxima.
type rangeIndex struct {
	// ranges has those on the first column and then, if there is a tree, the one on the second.
	ranges   []Range
	onFirst  int
	ordinals [2]ordinals
	// rows are by key and then by words, without those that have a null. Key k has those from starts[k].
	rows, starts []int32
	words        []uint64
	// tree has at i the larger of 2i and 2i+1, and in its second half the second column's words, turned so that larger is better.
	tree []uint64
}

func newRangeIndex(t *table, ranges []Range, stopped func() bool) *rangeIndex {
	byColumn := lo.PartitionBy(ranges, func(r Range) int { return r.Build })
	slices.SortStableFunc(byColumn, func(a, b []Range) int { return len(b) - len(a) })
	x := &rangeIndex{ranges: byColumn[0], onFirst: len(byColumn[0]), starts: make([]int32, 1, len(t.starts))}
	if len(byColumn) > 1 {
		x.ranges = append(x.ranges, opposing(byColumn[0][0], slices.Concat(byColumn[1:]...)))
	}
	var fresh *vector.Arena
	columns := fresh.FlattenAll(t.rows.Pick([]int{x.ranges[0].Build, x.ranges[len(x.ranges)-1].Build}).Columns)
	sorter, nulls := rowsort.Sorter{Stopped: stopped}, fresh.AnyNull(columns)
	sorted, order := &vector.Batch{Columns: columns}, rowsort.Ascending(1)
	for key, start := range t.starts[:len(t.starts)-1] {
		for _, row := range t.byKey[start:t.starts[key+1]] {
			if nulls == nil || !nulls[row] {
				x.rows = append(x.rows, row)
			}
		}
		sorter.Sort(sorted, order, x.rows[x.starts[key]:])
		x.starts = append(x.starts, int32(len(x.rows)))
	}
	wordsOf := func(c int) []uint64 {
		x.ordinals[c] = newOrdinals(columns[c], stopped)
		return x.ordinals[c].appendWords(nil, new(rowsort.Leader), fresh.Take(columns[c], x.rows))
	}
	x.words = wordsOf(0)
	if len(byColumn) > 1 {
		x.plant(wordsOf(1))
	}
	return x
}

// opposing returns the first of the ranges that bounds its column from the other side than r does, which suits an interval.
func opposing(r Range, others []Range) Range {
	return lo.FindOrElse(others, others[0], func(other Range) bool { return other.isUpperBound() != r.isUpperBound() })
}

func (r Range) isUpperBound() bool { return r.Relation == expr.Less || r.Relation == expr.LessOrEqual }

func (x *rangeIndex) plant(words []uint64) {
	leaves := 1 << bits.Len(uint(len(words)))
	x.tree = make([]uint64, 2*leaves)
	turn := -uint64(vector.Bit(x.ranges[x.onFirst].isUpperBound()))
	for i, word := range words {
		x.tree[leaves+i] = word ^ turn
	}
	for i := leaves - 1; i > 0; i-- {
		x.tree[i] = max(x.tree[2*i], x.tree[2*i+1])
	}
}

func (x *rangeIndex) size() int64 {
	return int64(4*(len(x.rows)+len(x.starts)) + 8*(len(x.words)+len(x.tree)))
}

type rangeSearcher struct {
	*rangeIndex
	leader rowsort.Leader
	arena  vector.Arena
	// bounds has the words of the probe rows, for each range.
	bounds [][]uint64
	nulls  []bool
	found  []int32
}

func (x *rangeIndex) newSearcher() searcher {
	return &rangeSearcher{rangeIndex: x, bounds: make([][]uint64, len(x.ranges))}
}

func (s *rangeSearcher) start(probe *vector.Batch) {
	s.arena.Reset()
	columns := lo.Map(s.ranges, func(r Range, _ int) *vector.Vector { return probe.Columns[r.Probe] })
	for i, column := range columns {
		s.bounds[i] = s.ordinals[vector.Bit(i == s.onFirst)].appendWords(s.bounds[i][:0], &s.leader, column)
	}
	s.nulls = s.arena.AnyNull(columns)
}

func (s *rangeSearcher) matches(row int, key int32, most int) []int32 {
	wanted := allWords
	for i, r := range s.ranges[:s.onFirst] {
		wanted = wanted.where(r.Relation, s.bounds[i][row])
	}
	if s.nulls != nil && s.nulls[row] || wanted.low > wanted.high {
		return nil
	}
	from, to := int(s.starts[key]), int(s.starts[key+1])
	if wanted.low > 0 {
		from += countBelow(s.words[from:to], wanted.low)
	}
	if wanted.high < math.MaxUint64 {
		to = from + countBelow(s.words[from:to], wanted.high+1)
	}
	found := s.rows[from:to]
	if s.tree != nil {
		found = s.search(row, from, to, most)
	}
	if len(found) > 1 && len(found) <= sortedMatches && most == math.MaxInt {
		s.found = append(s.found[:0], found...)
		slices.Sort(s.found)
		return s.found
	}
	return found
}

func countBelow(words []uint64, bound uint64) int {
	count, _ := slices.BinarySearch(words, bound)
	return count
}

// search returns those of the rows from to to whose second column is within the probe row's bound, the last first.
func (s *rangeSearcher) search(row, from, to, most int) []int32 {
	s.found = s.found[:0]
	second := s.ranges[s.onFirst]
	wanted := allWords.where(second.Relation, s.bounds[s.onFirst][row])
	if wanted.low > wanted.high {
		return nil
	}
	least := wanted.low
	if second.isUpperBound() {
		least = ^wanted.high
	}
	for len(s.found) < most && to > from {
		to = s.lastBefore(to, least)
		if to >= from {
			s.found = append(s.found, s.rows[to])
		}
	}
	return s.found
}

// lastBefore returns the last position before end whose word in the tree is at least the given one, or -1.
func (s *rangeSearcher) lastBefore(end int, least uint64) int {
	leaves := len(s.tree) / 2
	node := leaves + end - 1
	for s.tree[node] < least {
		node >>= bits.TrailingZeros(uint(node)) // It is now a right child, or the root.
		if node == 1 {
			return -1
		}
		node--
	}
	for node < leaves {
		node = 2*node + vector.Bit(s.tree[2*node+1] >= least)
	}
	return node - leaves
}
