package streaming

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/rowcodec"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// deduplication passes on the first row of each key.
type deduplication struct {
	*logical.Aggregate
	used  logical.Set
	times eventTimes
	// timeKey is the position of the event time among the keys, or -1.
	timeKey int
	// eventTime and delay are set if a key expires that long after its first row.
	eventTime *expr.Column
	delay     int64
}

func (s *survey) deduplication(n *logical.Aggregate, _ flow) (*operator, error) {
	d := &deduplication{Aggregate: n, used: s.used, times: s.times, timeKey: s.times.among(n.Keys)}
	o := &operator{name: "Deduplicate", shape: "by " + s.times.keyList(n.Keys), output: d.output, run: d.run}
	if !n.WithinWatermark {
		return o, nil
	}
	d.eventTime = s.times.column(d.inputsOf(n.Aggregations))
	if d.eventTime == nil {
		return nil, errs.New("UNSUPPORTED_FEATURE", "DropDuplicatesWithinWatermark needs the column of a WithWatermark before it")
	}
	o.name = "DeduplicateWithinWatermark"
	d.delay = s.times[d.eventTime].delay.Microseconds()
	return o, nil
}

// inputsOf returns the keys, and the columns that some aggregations take the first of.
func (d *deduplication) inputsOf(aggregations []logical.Aggregation) []*expr.Column {
	return slices.Concat(d.Keys, lo.Map(aggregations, func(a logical.Aggregation, _ int) *expr.Column {
		return a.Call.Args[0].(*expr.Column)
	}))
}

func (d *deduplication) wanted() []logical.Aggregation {
	return lo.Filter(d.Aggregations, func(a logical.Aggregation, _ int) bool { return d.used[a.Column] })
}

func (d *deduplication) output() []*expr.Column {
	return (&logical.Aggregate{Keys: d.Keys, Aggregations: d.wanted()}).Output()
}

func (d *deduplication) run(b *batch, input logical.Node, state *keyedState, emit expr.Emit) error {
	columns := d.inputsOf(d.wanted())
	passed := lo.Range(len(columns))
	admit, expire := d.admit, state.evict
	if d.eventTime != nil {
		columns = append(columns, d.eventTime)
		admit, expire = d.admitWithinWatermark, state.takeDue
	}
	// As in Spark, rows are late only by an event time that is still needed.
	input = b.withoutLateRows(input, d.times.column(columns))
	var key []byte
	err := b.steps.Run(input, columns, func(rows *vector.Batch) error {
		var firsts []int32
		for row := range rows.Rows {
			key = rowcodec.AppendKey(key[:0], rows.Columns[:len(d.Keys)], row)
			isFirst, err := admit(state, key, rows, row)
			if err != nil {
				return err
			}
			if isFirst {
				firsts = append(firsts, int32(row))
			}
		}
		if len(firsts) == 0 {
			return nil
		}
		return emit((*vector.Arena)(nil).TakeBatch(rows.Pick(passed), firsts).Freeze())
	})
	if err != nil {
		return err
	}
	return expire(b.plan.Watermark, func(key, _ []byte) error {
		if d.eventTime == nil {
			return nil
		}
		return state.putExpiring(key, nil, expr.Never)
	})
}

func (d *deduplication) admit(state *keyedState, key []byte, rows *vector.Batch, row int) (isFirst bool, err error) {
	time := timeOf(rows, d.timeKey, row)
	seen, err := state.get(time, key)
	if seen != nil || err != nil {
		return false, err
	}
	return true, state.put(time, key, []byte{}, true)
}

// admitWithinWatermark takes rows whose last column is the event time.
func (d *deduplication) admitWithinWatermark(
	state *keyedState, key []byte, rows *vector.Batch, row int,
) (isFirst bool, err error) {
	seen, _, err := state.getExpiring(key)
	if seen != nil || err != nil {
		return false, err
	}
	time := timeAt(lo.LastOrEmpty(rows.Columns), row)
	return true, state.putExpiring(key, []byte{}, min(time, expr.Never-d.delay)+d.delay)
}
