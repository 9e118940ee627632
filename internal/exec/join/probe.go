package join

import (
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
	searcher    searcher // if the table has an index
	terms, test *eval.Program
	emit        expr.Emit
	// perBatch lasts for a batch of probe rows, and perOutput for a batch of pairs.
	perBatch, perOutput vector.Arena

	input *vector.Batch
	gauge vector.Gauge // of input
	// For each probe row: whether it has a match, and whether Test was null for a pair of it.
	matched, unknown []bool
	// unknownHere is unknown for the present table alone.
	unknownHere []bool
	// probeRows and buildRows are the pairs that wait to be tested.
	probeRows, buildRows []int32
	// unmatched has, for the crowded keys of a build side that is kept, the rows that were last seen without a match.
	unmatched map[int32][]int32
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
	p.table, p.searcher, p.unmatched = t, nil, nil
	if t.index != nil {
		p.searcher = t.index.newSearcher()
	}
	switch {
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
	} else if err := p.testPairs(ids); err != nil || p.Pairs {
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
