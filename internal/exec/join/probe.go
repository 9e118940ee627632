package join

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
)

// prober is one worker's side of a join.
type prober struct {
	*run
	table  *table
	finder interface {
		Find([]*vector.Vector, []int32)
	}
	terms, test *eval.Program
	emit        expr.Emit
	// perBatch lasts for a batch of probe rows, and perOutput for a batch of pairs.
	perBatch, perOutput vector.Arena

	input *vector.Batch
	gauge vector.Gauge // of input
	// For each probe row: whether it has a match, and whether Test was null for a pair of it.
	matched, unknown []bool
	// history, if the build side comes in several tables, has those marks for all the probe rows.
	history *history
}

type history struct {
	matched, unknown []bool
	next             int // the first row of the next batch
	isLastTable      bool
}

// isFinal reports whether a probe row that has no match now never will.
func (p *prober) isFinal() bool { return p.history == nil || p.history.isLastTable }

func (r *run) newProber(emit expr.Emit) (*prober, error) {
	p := &prober{run: r, emit: emit}
	var err error
	if len(r.Terms) > 0 {
		p.terms, err = eval.Compile(r.q.Env, r.Tested, r.Terms...)
	}
	if r.Test != nil && err == nil {
		p.test, err = eval.Compile(r.q.Env, r.Tested, r.Test)
	}
	return p, err
}

func (p *prober) use(t *table) {
	switch p.table = t; {
	case t.sortedKeys != nil:
		p.finder = &merger{table: t}
	case t.dense != nil:
		p.finder = t.dense
	default:
		p.finder = t.keys.NewFinder()
	}
}

func (p *prober) push(b *vector.Batch) error {
	p.perBatch.Reset()
	p.perOutput.Reset()
	p.input = b
	ids, nullKeys := p.lookUp()
	byKeysAlone := p.terms == nil && p.test == nil
	isUnique := p.table.starts == nil && p.history == nil
	if byKeysAlone && p.Pairs && isUnique && p.table.gauge.Fitting(ids, p.q.BatchBytes) == len(ids) {
		return p.emitUnique(ids)
	}
	if h := p.history; h != nil {
		p.matched, p.unknown, h.next = h.matched[h.next:h.next+b.Rows], h.unknown[h.next:h.next+b.Rows], h.next+b.Rows
	} else {
		p.matched, p.unknown = p.perBatch.Marks(b.Rows), p.perBatch.Marks(b.Rows)
	}
	if byKeysAlone && !p.Pairs && p.Build.Keep == None {
		for row, id := range ids {
			p.matched[row] = p.matched[row] || id >= 0
		}
	} else if err := p.eachPairs(ids); err != nil || p.Pairs {
		return err
	}
	if p.NullAware && p.table.rows.Rows > 0 {
		for row := range p.unknown {
			p.unknown[row] = p.unknown[row] || p.table.hasNullKey || nullKeys != nil && nullKeys[row]
		}
	}
	if !p.isFinal() {
		return nil
	}
	return p.emitProbeRows()
}

// lookUp returns the number of each row's key in the table, and marks the rows whose key cannot match for a null.
func (p *prober) lookUp() (ids []int32, nullKeys []bool) {
	keys := p.input.Pick(p.Probe.Keys).Columns
	ids = p.perBatch.Indices(p.input.Rows)
	p.finder.Find(keys, ids)
	for k, nullSafe := range p.NullSafe {
		if nullSafe {
			keys[k] = nil
		}
	}
	nullKeys = p.perBatch.AnyNull(keys)
	for row, null := range nullKeys {
		ids[row] |= -int32(vector.Bit(null))
	}
	return ids, nullKeys
}

// emitUnique is the common case of at most one match for each row.
func (p *prober) emitUnique(buildRows []int32) error {
	p.table.markMatched(buildRows)
	if p.Probe.Keep == Unmatched {
		return p.emit(p.gather(p.Output, nil, buildRows, true))
	}
	probeRows, n := p.perBatch.Indices(len(buildRows)), 0
	for row, id := range buildRows {
		probeRows[n], buildRows[n] = int32(row), id
		n += vector.Bit(id >= 0)
	}
	switch n {
	case 0:
		return nil
	case len(buildRows):
		return p.emit(p.gather(p.Output, nil, buildRows, false))
	}
	return p.emit(p.gather(p.Output, probeRows[:n], buildRows[:n], false))
}

// gather returns columns for pairs of rows. Nil probeRows are all of them. With gaps, a negative build row is null.
func (p *prober) gather(columns []Column, probeRows, buildRows []int32, gaps bool) *vector.Batch {
	out := &vector.Batch{Columns: make([]*vector.Vector, len(columns)), Rows: len(buildRows), Origin: p.input.Origin}
	for i, column := range columns {
		switch {
		case column.Build && gaps:
			out.Columns[i] = p.perOutput.TakeOrNull(p.table.rows.Columns[column.Position], buildRows)
		case column.Build:
			out.Columns[i] = p.perOutput.Take(p.table.rows.Columns[column.Position], buildRows)
		case probeRows == nil:
			out.Columns[i] = p.input.Columns[column.Position]
		default:
			out.Columns[i] = p.perOutput.Take(p.input.Columns[column.Position], probeRows)
		}
	}
	return out
}

// eachPairs settles the pairs with equal keys, a batch at a time. In an outer join, a pair with no build row follows
// those of each probe row, and stands for it if none of them matches.
func (p *prober) eachPairs(ids []int32) error {
	t, limit := p.table, p.q.BatchRows
	p.gauge = p.gaugeOf(p.input, false)
	probeRows, buildRows := p.perBatch.Indices(limit + 1)[:0], p.perBatch.Indices(limit + 1)[:0]
	outer, firstIsEnough := p.Pairs && p.Probe.Keep == Unmatched && p.isFinal(), !p.Pairs && p.Build.Keep == None
	for row, id := range ids {
		var matches []int32
		if id >= 0 {
			if matches = ids[row : row+1]; t.starts != nil {
				matches = t.byKey[t.starts[id]:t.starts[id+1]]
			}
			if !p.Pairs && p.terms == nil && t.matched != nil && t.matched[matches[0]].Load() {
				continue
			}
		}
		for more := true; more; more = len(matches) > 0 && (!firstIsEnough || !p.matched[row]) {
			n := min(len(matches), limit-len(buildRows))
			for _, match := range matches[:n] {
				probeRows, buildRows = append(probeRows, int32(row)), append(buildRows, match)
			}
			if matches = matches[n:]; outer && len(matches) == 0 {
				probeRows, buildRows = append(probeRows, int32(row)), append(buildRows, -1)
			}
			if len(buildRows) >= limit {
				if err := p.settle(probeRows, buildRows); err != nil {
					return err
				}
				probeRows, buildRows = probeRows[:0], buildRows[:0]
			}
		}
	}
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
				p.unknown[row] = p.unknown[row] || results[0].IsNull(i)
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

// emitProbeRows passes on what a semi, anti or mark join keeps of the probe side.
func (p *prober) emitProbeRows() error {
	p.perOutput.Reset()
	switch p.Probe.Keep {
	case None:
		return nil
	case Matched, Unmatched:
		rows := p.perOutput.Where(p.matched, p.Probe.Keep == Matched)
		if len(rows) == 0 {
			return nil
		}
		return p.emit(p.gather(p.Output, rows, rows, false))
	}
	marker := p.perOutput.New(types.Boolean, p.input.Rows)
	copy(vector.Values[bool](marker), p.matched)
	for row, unknown := range p.unknown {
		if unknown && !p.matched[row] {
			marker.SetNull(row)
		}
	}
	out := &vector.Batch{Rows: p.input.Rows, Origin: p.input.Origin}
	for _, column := range p.Output {
		if column.Position < 0 {
			out.Columns = append(out.Columns, marker)
		} else {
			out.Columns = append(out.Columns, p.input.Columns[column.Position])
		}
	}
	return p.emit(out)
}
