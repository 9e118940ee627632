package asof

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
)

const (
	// none is the position of no match.
	none = -1
	// mostCursors bounds a worker's memory. Keys beyond it share cursors, which are only where a search starts.
	mostCursors = 1 << 16
)

// prober finds the matches of one worker's left rows.
type prober[T instant] struct {
	typed[T]
	*index[T]
	emit   expr.Emit
	finder *hashtable.Finder
	// cursors has where the last search for each key ended. Rows that come in order of time then need hardly a step.
	cursors []int32
	gauge   vector.Gauge
	arena   vector.Arena
}

// newProber returns one that must then be given its index.
func (j typed[T]) newProber(emit expr.Emit) *prober[T] { return &prober[T]{typed: j, emit: emit} }

// use returns p.
func (p *prober[T]) use(x *index[T]) *prober[T] {
	if p.index == x {
		return p
	}
	p.index, p.gauge = x, vector.NewGauge(x.output)
	p.cursors = make([]int32, min(len(x.starts), mostCursors))
	if len(p.Left.Keys) > 0 {
		p.finder = x.keys.NewFinder()
	}
	return p
}

func (p *prober[T]) probe(b *vector.Batch) error {
	p.arena.Reset()
	matches := p.arena.Indices(b.Rows)
	p.findKeys(b, matches)
	p.match(p.arena.Flatten(b.Columns[p.Left.Time]), matches)
	for from := 0; from < b.Rows; {
		to := from + p.fitting(matches[from:])
		out := b.Pick(p.Left.Output).Slice(from, to)
		for _, column := range p.output.Columns {
			out.Columns = append(out.Columns, p.arena.TakeOrNull(column, matches[from:to]))
		}
		if err := p.emit(out); err != nil {
			return err
		}
		if to < b.Rows {
			matches = slices.Clone(matches)
			p.arena.Reset()
		}
		from = to
	}
	return nil
}

// fitting returns for how many of the matches a batch has room. One large row may be the match of all.
func (p *prober[T]) fitting(matches []int32) int {
	if len(p.times) == 0 || !slices.ContainsFunc(p.output.Columns, func(v *vector.Vector) bool { return v.Type.IsUnbounded() }) {
		return len(matches)
	}
	rows := p.arena.Indices(len(matches))
	for i, row := range matches {
		rows[i] = max(row, 0)
	}
	return p.gauge.Fitting(rows, p.q.BatchBytes)
}

func (p *prober[T]) findKeys(b *vector.Batch, keys []int32) {
	if len(p.Left.Keys) == 0 || len(p.times) == 0 {
		clear(keys)
		return
	}
	p.finder.Find(b.Pick(p.Left.Keys).Columns, keys)
}

// match replaces the key of each row by its right row, or by none.
func (p *prober[T]) match(column *vector.Vector, keys []int32) {
	times := vector.Values[T](column)[:len(keys)]
	if column.Nulls != nil || column.Type.IsFloating() {
		for i, time := range times {
			if column.IsNull(i) || math.IsNaN(float64(time)) {
				keys[i] = hashtable.Absent
			}
		}
	}
	positions := p.closest(times, keys)
	if p.Tolerance != nil {
		tolerance := vector.Values[T](p.Tolerance)[0]
		for i, at := range positions {
			if at != none && distance(p.times[at], times[i]) > tolerance {
				positions[i] = none
			}
		}
	}
	copy(keys, positions)
	for i := 0; p.rows != nil && i < len(keys); i++ {
		if keys[i] != none {
			keys[i] = p.rows[keys[i]]
		}
	}
}

// closest returns, for each row, the position in the index that the rule picks, or none.
func (p *prober[T]) closest(times []T, keys []int32) []int32 {
	switch p.Rule.Toward {
	case plan.Backward:
		return p.seek(times, keys, !p.Rule.Strict, -1)
	case plan.Forward:
		return p.seek(times, keys, p.Rule.Strict, 0)
	}
	before, after := p.seek(times, keys, !p.Rule.Strict, -1), p.seek(times, keys, p.Rule.Strict, 0)
	for i, time := range times {
		if before[i] == none || after[i] != none && distance(p.times[after[i]], time) < distance(p.times[before[i]], time) {
			before[i] = after[i]
		}
	}
	return before
}

// seek finds for each row the first position of its key whose time is not before its own or, with orEqual, is after it. It
// returns those plus an offset, or none for one that is then not the key's.
func (p *prober[T]) seek(times []T, keys []int32, orEqual bool, offset int) []int32 {
	positions := p.arena.Indices(len(keys))
	for from := 0; from < len(keys); {
		key, to := keys[from], from+1
		for to < len(keys) && keys[to] == key {
			to++
		}
		run := positions[from:to]
		if key == hashtable.Absent {
			for i := range run {
				run[i] = none
			}
		} else {
			start := int(p.starts[key])
			own := p.times[start:p.starts[key+1]]
			countBefore(run, own, times[from:to], &p.cursors[key%mostCursors], orEqual)
			for i, count := range run {
				at := int(count) + offset
				run[i] = int32(start+at) | -int32(vector.Bit(uint(at) >= uint(len(own))))
			}
		}
		from = to
	}
	return positions
}
