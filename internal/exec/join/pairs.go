package join

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// testPairs settles the pairs that the keys and the index leave.
func (p *prober) testPairs(ids []int32) error {
	p.gauge, p.unknownHere = p.gaugeOf(p.input, false), p.perBatch.Marks(len(ids))
	p.probeRows, p.buildRows = p.probeRows[:0], p.buildRows[:0]
	if p.searcher != nil {
		p.searcher.start(p.input)
	}
	if !p.Pairs && p.Build.Keep == None {
		return p.findFirstMatches(ids)
	}
	return p.findAllMatches(ids)
}

// candidates returns the build rows that may match a probe row. They may end after so many.
func (p *prober) candidates(ids []int32, row, most int) []int32 {
	switch id, t := ids[row], p.table; {
	case id < 0:
		return nil
	case p.searcher != nil:
		return p.searcher.matches(row, id, most)
	case t.starts == nil:
		return ids[row : row+1]
	default:
		return t.byKey[t.starts[id]:t.starts[id+1]]
	}
}

var noBuildRow = []int32{-1}

// findAllMatches tests every pair. In an outer join, a pair with no build row follows those of each probe row, and stands
// for it if none of them matches.
func (p *prober) findAllMatches(ids []int32) error {
	isOuter := p.Pairs && p.Probe.Keep == Unmatched && p.isFinal()
	for row, id := range ids {
		matches := p.candidates(ids, row, math.MaxInt)
		if !p.Pairs && len(matches) > 0 {
			matches = p.stillUnmatched(id, matches)
		}
		if err := p.addPairs(row, matches); err != nil {
			return err
		}
		if isOuter {
			if err := p.addPairs(row, noBuildRow); err != nil {
				return err
			}
		}
	}
	return p.settlePairs()
}

// stillUnmatched leaves out rows of a key that have a match, when all that counts is whether a build row has one.
func (p *prober) stillUnmatched(key int32, rows []int32) []int32 {
	isMatched := func(row int32) bool { return p.table.matched[row].Load() }
	switch {
	case p.terms == nil && isMatched(rows[0]):
		return nil
	case p.terms == nil || len(rows) <= fewMatches || p.searcher != nil:
		return rows
	case p.unmatched == nil:
		p.unmatched = map[int32][]int32{}
	}
	left, isKnown := p.unmatched[key]
	if !isKnown {
		left = slices.Clone(rows)
	}
	p.unmatched[key] = slices.DeleteFunc(left, isMatched)
	return p.unmatched[key]
}

// findFirstMatches tests a few pairs of each probe row, and then ever more of those that have no match yet.
func (p *prober) findFirstMatches(ids []int32) error {
	const first, growth = 2, 8
	open := p.perBatch.Sequence(len(ids))
	for from, to := 0, first; len(open) > 0; from, to = to, growth*to {
		left := open[:0]
		for _, row := range open {
			if p.matched[row] || p.unknownHere[row] && p.Wildcards != nil && p.searcher != nil {
				continue
			}
			matches := p.candidates(ids, int(row), to+1)
			if len(matches) > to {
				left = append(left, row)
			}
			if err := p.addPairs(int(row), matches[min(from, len(matches)):min(to, len(matches))]); err != nil {
				return err
			}
		}
		if err := p.settlePairs(); err != nil {
			return err
		}
		open = left
	}
	return nil
}

func (p *prober) addPairs(row int, matches []int32) error {
	for _, match := range matches {
		p.probeRows, p.buildRows = append(p.probeRows, int32(row)), append(p.buildRows, match)
		if len(p.buildRows) == p.q.BatchRows {
			if err := p.settlePairs(); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *prober) settlePairs() error {
	probeRows, buildRows := p.probeRows, p.buildRows
	p.probeRows, p.buildRows = probeRows[:0], buildRows[:0]
	return p.settle(probeRows, buildRows)
}

// settle takes pairs as many at a time as have room.
func (p *prober) settle(probeRows, buildRows []int32) error {
	for len(probeRows) > 0 {
		n := p.gauge.Fitting(probeRows, p.q.BatchBytes)
		n = p.table.gauge.Fitting(buildRows[:n], p.q.BatchBytes)
		if err := p.settleBatch(probeRows[:n], buildRows[:n]); err != nil {
			return err
		}
		probeRows, buildRows = probeRows[n:], buildRows[n:]
	}
	return nil
}

// settleBatch tests pairs, records the matches and, if pairs come out, emits them.
func (p *prober) settleBatch(probeRows, buildRows []int32) error {
	p.perOutput.Reset()
	passed, err := p.passing(probeRows, buildRows)
	if err != nil {
		return err
	}
	n := 0
	for i, row := range probeRows {
		keep := passed[i] || buildRows[i] < 0 && !p.matched[row]
		if passed[i] {
			if p.Single && p.matched[row] {
				return errs.New("SCALAR_SUBQUERY_TOO_MANY_ROWS", "a subquery that is used as a value gave more than one row")
			}
			p.matched[row] = true
		}
		probeRows[n], buildRows[n] = row, buildRows[i]
		n += vector.Bit(keep)
	}
	if p.table.markMatched(buildRows[:n]); !p.Pairs || n == 0 {
		return p.q.Err()
	}
	return p.emit(p.gather(p.Output, probeRows[:n], buildRows[:n], p.Probe.Keep == Unmatched))
}

// passing marks the pairs that match.
func (p *prober) passing(probeRows, buildRows []int32) ([]bool, error) {
	arena := &p.perOutput
	passed := arena.Marks(len(buildRows))
	for i, row := range buildRows {
		passed[i] = row >= 0
	}
	if p.terms == nil && p.test == nil {
		return passed, nil
	}
	pairs := arena.Where(passed, true)
	candidates := func() *vector.Batch {
		return p.gather(p.TestedFrom, arena.Pick(probeRows, pairs), arena.Pick(buildRows, pairs), false)
	}
	if p.terms != nil && len(pairs) > 0 {
		kept := pairs[:0]
		err := p.terms.EachSelection(candidates(), func(first int, _ *vector.Batch, selected []int32) error {
			for _, i := range selected {
				kept = append(kept, pairs[first+int(i)])
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
		pairs = kept
	}
	if p.test != nil && len(pairs) > 0 {
		kept, rest := pairs[:0], pairs
		err := p.test.Each(candidates(), func(rows *vector.Batch, results []*vector.Vector) error {
			for i, isTrue := range arena.Truth(results[0]) {
				row := probeRows[rest[i]]
				if results[0].IsNull(i) {
					p.unknown[row], p.unknownHere[row] = true, true
				}
				if isTrue {
					kept = append(kept, rest[i])
				}
			}
			rest = rest[rows.Rows:]
			return nil
		})
		if err != nil {
			return nil, err
		}
		pairs = kept
	}
	clear(passed)
	for _, pair := range pairs {
		passed[pair] = true
	}
	return passed, nil
}
