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

func (j typed[T]) newProber(x *index[T], emit expr.Emit) *prober[T] {
	cursors := make([]int32, min(len(x.starts), mostCursors))
	return &prober[T]{typed: j, index: x, emit: emit, finder: x.keys.NewFinder(), cursors: cursors, gauge: vector.NewGauge(x.output)}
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
	for i, time := range vector.Values[T](column)[:len(keys)] {
		key := keys[i]
		keys[i] = none
		if key == hashtable.Absent || column.IsNull(i) || math.IsNaN(float64(time)) {
			continue
		}
		start, cursor := int(p.starts[key]), &p.cursors[key%mostCursors]
		times := p.times[start:p.starts[key+1]]
		at := p.closest(times, cursor, time)
		if at == none || p.Tolerance != nil && distance(times[at], time) > vector.Values[T](p.Tolerance)[0] {
			continue
		}
		keys[i] = int32(start + at)
	}
	if p.rows == nil {
		return
	}
	for i, position := range keys {
		if position != none {
			keys[i] = p.rows[position]
		}
	}
}

// closest returns the position among one key's times that the rule picks, or none.
func (p *prober[T]) closest(times []T, cursor *int32, time T) int {
	before, after := none, len(times)
	if p.Rule.Toward != plan.Forward {
		before = seek(times, cursor, time, !p.Rule.Strict) - 1
	}
	if p.Rule.Toward != plan.Backward {
		after = seek(times, cursor, time, p.Rule.Strict)
	}
	if after == len(times) || before != none && distance(times[before], time) <= distance(times[after], time) {
		return before
	}
	return after
}

// seek returns how many of the times are before the given one or, with orEqual, not after it. It moves the cursor there.
func seek[T instant](times []T, cursor *int32, time T, orEqual bool) int {
	passes := func(i int) bool { return times[i] < time || orEqual && times[i] == time }
	low := min(int(*cursor), len(times))
	high := low
	if low > 0 && !passes(low-1) {
		low = 0
	} else {
		for step := 1; high < len(times) && passes(high); step *= 2 {
			low, high = high+1, min(high+step, len(times))
		}
	}
	for low < high {
		if middle := int(uint(low+high) / 2); passes(middle) {
			low = middle + 1
		} else {
			high = middle
		}
	}
	*cursor = int32(low)
	return low
}

// distance returns the greatest int64 for one that is greater still.
func distance[T instant](a, b T) T {
	if a == b {
		return 0 // Also for infinities.
	}
	if d := max(a, b) - min(a, b); d > 0 {
		return d
	}
	return math.MaxInt64
}
