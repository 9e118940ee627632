package streaming

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/rowcodec"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// aggregation keeps a value for each group. The engine aggregates the rows of a batch, so only its groups are looked up.
type aggregation struct {
	*aggregates
	mode Mode
	// timeKey is the position of the key by which groups end, or -1.
	timeKey int
}

func (s *survey) aggregation(n *logical.Aggregate, _ flow) (*operator, error) {
	calls, err := newAggregates(n)
	if err != nil {
		return nil, err
	}
	a := &aggregation{aggregates: calls, mode: s.mode, timeKey: s.times.among(n.Keys)}
	o := &operator{name: "Aggregate", shape: "by " + s.times.keyList(n.Keys) + " of " + calls.shape, output: n.Output, run: a.run}
	switch {
	case s.mode == Complete:
		a.timeKey = -1
		o.shape += ", complete"
		o.ignoresWatermark = true
	case a.timeKey >= 0:
		o.lateBy = n.Keys[a.timeKey]
	case s.mode == Append:
		return nil, errs.New("STREAMING_OUTPUT_MODE", "append mode gives a group once the watermark has passed it, so an "+
			"aggregation needs WithWatermark, and that column or a window over it among its keys: or use update or complete mode")
	}
	if n.Session == nil {
		return o, nil
	}
	if s.mode == Update {
		return nil, errs.New("STREAMING_OUTPUT_MODE", "sessions merge, so update mode cannot say which row replaces which: "+
			"use append or complete mode")
	}
	if s.mode == Append && s.times[n.Session] == nil {
		return nil, errs.New("STREAMING_OUTPUT_MODE", "in append mode, a session_window must be over the column of WithWatermark")
	}
	if s.times[n.Session] != nil {
		o.lateBy = n.Session // Spark drops the late rows of sessions in complete mode too.
	}
	o.name, o.run = "SessionAggregate", newSessions(calls, s.mode).run
	return o, nil
}

func (a *aggregation) run(b *batch, input logical.Node, state *keyedState, emit expr.Emit) error {
	exported := a.exported(input)
	err := b.steps.Run(exported, exported.Output(), func(groups *vector.Batch) error {
		values, err := a.update(state, groups)
		if err != nil || a.mode != Update {
			return err
		}
		return a.emit(b.env, groups.Columns[:len(a.Keys)], values, emit)
	})
	if err != nil {
		return err
	}
	emitEntries := func(e *entries) error {
		keys, err := loadKeys(a.Keys, e.keys)
		if err != nil {
			return err
		}
		return a.emit(b.env, keys, e.values, emit)
	}
	switch a.mode {
	case Complete:
		return b.inBatches(state.each, emitEntries)
	case Update:
		return state.evict(b.plan.Watermark, func(_, _ []byte) error { return nil })
	}
	defer func() { state.withheld = state.count }()
	return b.inBatches(func(visit visitor) error { return state.evict(b.plan.Watermark, visit) }, emitEntries)
}

func loadKeys(columns []*expr.Column, keys [][]byte) ([]*vector.Vector, error) {
	vectors := emptyVectors(columns)
	for _, key := range keys {
		if _, err := rowcodec.LoadRow(key, vectors); err != nil {
			return nil, err
		}
	}
	return vectors, nil
}

// timeOf returns when the key of a row expires, given the position of its event time or -1.
func timeOf(rows *vector.Batch, timeKey, row int) int64 {
	if timeKey < 0 {
		return expr.Never
	}
	return timeAt(rows.Columns[timeKey], row)
}

// update merges some groups into those that are stored, and returns their values.
func (a *aggregation) update(state *keyedState, groups *vector.Batch) ([][]byte, error) {
	var copies slab
	var key, value []byte
	keys, values := make([][]byte, groups.Rows), make([][]byte, groups.Rows)
	// The groups in the rows that are known have a pair of values to merge.
	var known, ends []int
	var pairs [][]byte
	for row := range groups.Rows {
		key = rowcodec.AppendKey(key[:0], groups.Columns[:len(a.Keys)], row)
		value = a.appendValue(value[:0], groups, row)
		keys[row], values[row] = copies.copy(key), copies.copy(value)
		old, err := state.get(timeOf(groups, a.timeKey, row), key)
		if err != nil {
			return nil, err
		}
		if old != nil {
			pairs = append(pairs, copies.copy(old), values[row])
			known, ends = append(known, row), append(ends, len(pairs))
		}
	}
	merged, err := a.merge(pairs, ends)
	for row := 0; row < groups.Rows && err == nil; row++ {
		isNew := len(known) == 0 || known[0] != row
		if !isNew {
			values[row] = merged[0]
			known, merged = known[1:], merged[1:]
		}
		err = state.put(timeOf(groups, a.timeKey, row), keys[row], values[row], isNew)
	}
	return values, err
}
