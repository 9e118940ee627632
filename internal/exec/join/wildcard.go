package join

import (
	"maps"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// MaxWildcards is how many equalities a wildcard search takes.
const MaxWildcards = 64

// nullPattern has a bit for each of the wildcard columns that is null in a row.
type nullPattern uint64

func patternOf(b *vector.Batch, columns []int, row int) (pattern nullPattern) {
	for k, column := range columns {
		pattern |= nullPattern(vector.Bit(b.Columns[column].IsNull(row))) << k
	}
	return pattern
}

// wildcardIndex serves IN and NOT IN, to which a null on either side may equal anything. It divides the build rows by their
// nulls, and indexes each part by the columns that are null neither in it nor in the probe row.
type wildcardIndex struct {
	build           *vector.Batch
	keys, wildcards []Pair
	stopped         func() bool
	// patterns ascend, so that the rows without a null, which alone can make the test true, are found first.
	patterns []nullPattern
	rows     map[nullPattern][]int32

	mutex   sync.Mutex
	indexes map[wildcardPart]*keyIndex
}

type wildcardPart struct{ pattern, ignored nullPattern }

func newWildcardIndex(build *vector.Batch, keys, wildcards []Pair, stopped func() bool) *wildcardIndex {
	x := &wildcardIndex{
		build: build, keys: keys, wildcards: wildcards, stopped: stopped,
		rows: map[nullPattern][]int32{}, indexes: map[wildcardPart]*keyIndex{},
	}
	columns := lo.Map(wildcards, func(p Pair, _ int) int { return p.Build })
	for row := 0; row < build.Rows && !stopped(); row++ {
		pattern := patternOf(build, columns, row)
		x.rows[pattern] = append(x.rows[pattern], int32(row))
	}
	x.patterns = slices.Sorted(maps.Keys(x.rows))
	return x
}

// size allows for the indexes that are yet to be made.
func (x *wildcardIndex) size() int64 { return int64(x.build.Rows) * 4 * indexBytes }

func (x *wildcardIndex) indexOf(part wildcardPart) *keyIndex {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.indexes[part] == nil {
		compared := lo.Filter(x.wildcards, func(_ Pair, k int) bool { return part.ignored>>k&1 == 0 })
		x.indexes[part] = newKeyIndex(x.build, x.rows[part.pattern], append(compared, x.keys...), x.stopped)
	}
	return x.indexes[part]
}

type wildcardSearcher struct {
	*wildcardIndex
	columns []int
	// finders has, for the nulls of a probe row, a finder of each part. present is for those of the last row.
	finders map[nullPattern][]*keyFinder
	present []*keyFinder
	nulls   nullPattern
	probe   *vector.Batch
	found   []int32
}

func (x *wildcardIndex) newSearcher() searcher {
	columns := lo.Map(x.wildcards, func(p Pair, _ int) int { return p.Probe })
	return &wildcardSearcher{wildcardIndex: x, columns: columns, finders: map[nullPattern][]*keyFinder{}}
}

// start copies the batch, as finders know one by its address.
func (s *wildcardSearcher) start(probe *vector.Batch) { s.probe = new(*probe) }

func (s *wildcardSearcher) findersFor(nulls nullPattern) []*keyFinder {
	if s.present == nil || nulls != s.nulls {
		if s.finders[nulls] == nil {
			s.finders[nulls] = make([]*keyFinder, len(s.patterns))
		}
		s.present, s.nulls = s.finders[nulls], nulls
	}
	return s.present
}

func (s *wildcardSearcher) matches(row int, _ int32, most int) []int32 {
	s.found = s.found[:0]
	nulls := patternOf(s.probe, s.columns, row)
	finders := s.findersFor(nulls)
	for i, pattern := range s.patterns {
		if finders[i] == nil {
			finders[i] = s.indexOf(wildcardPart{pattern, pattern | nulls}).newFinder()
		}
		for _, match := range finders[i].rowsOf(s.probe, row) {
			s.found = append(s.found, match)
			if len(s.found) == most {
				return s.found
			}
		}
	}
	return s.found
}
