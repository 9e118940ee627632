package join

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// anyOfIndex serves an OR of equalities, with an index for each branch.
type anyOfIndex []*keyIndex

func (x anyOfIndex) size() int64 { return lo.SumBy(x, (*keyIndex).size) }

type anyOfSearcher struct {
	finders []*keyFinder
	probe   *vector.Batch
	found   []int32
}

func (x anyOfIndex) newSearcher() searcher {
	return &anyOfSearcher{finders: lo.Map(x, func(branch *keyIndex, _ int) *keyFinder { return branch.newFinder() })}
}

// start copies the batch, as finders know one by its address.
func (s *anyOfSearcher) start(probe *vector.Batch) { s.probe = new(*probe) }

func (s *anyOfSearcher) matches(row int, _ int32, most int) []int32 {
	s.found = s.found[:0]
	for _, f := range s.finders {
		// The first column stands for all of the branch's: a null in another finds only rows that the condition then drops.
		if !s.probe.Columns[f.pairs[0].Probe].IsNull(row) {
			rows := f.rowsOf(s.probe, row)
			s.found = append(s.found, rows[:min(len(rows), most)]...)
		}
	}
	slices.Sort(s.found)
	s.found = slices.Compact(s.found)
	return s.found[:min(len(s.found), most)]
}
