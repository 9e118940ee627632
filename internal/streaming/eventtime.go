package streaming

import (
	"slices"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/plan/logical"
)

// eventTime describes a column that a watermark applies to: the one that WithWatermark named, or a time window over it.
type eventTime struct {
	delay time.Duration
	// window has the lengths of a tumbling or sliding window.
	window string
}

type eventTimes map[*expr.Column]*eventTime

// track adds the event times among the columns that n makes.
func (t eventTimes) track(n logical.Node) {
	switch n := n.(type) {
	case *logical.Observe:
		if n.Delay != nil {
			t[n.EventTime()] = &eventTime{delay: *n.Delay}
		}
	case *logical.Project:
		for _, d := range n.Definitions {
			t.derive(d.Column, d.Expr)
		}
	case *logical.Generate:
		t.derive(n.Columns[0], n.Call)
	case *logical.Reference:
		for i, source := range n.Sources {
			t.derive(n.Columns[i], source)
		}
	case *logical.Union:
		for _, sources := range n.Sources {
			for i, source := range sources {
				t.derive(n.Columns[i], source)
			}
		}
	case *logical.Aggregate:
		if n.Deduplicates {
			for _, a := range n.Aggregations {
				t.derive(a.Column, a.Call.Args[0])
			}
		}
	}
}

func (t eventTimes) derive(c *expr.Column, e expr.Expr) {
	if found := t.of(e); found != nil {
		t[c] = found
	}
}

func (t eventTimes) of(e expr.Expr) (found *eventTime) {
	call, isCall := e.(*expr.Call)
	switch {
	case !isCall:
		column, _ := e.(*expr.Column)
		return t[column]
	case call.Origin != nil:
	case call.Name == "window":
		if inner := t.of(call.Args[0]); inner != nil {
			found = &eventTime{delay: inner.delay, window: argumentList(call.Args[1:])}
		}
	case call.Name == "session_window" || call.Name == "window_time":
		expr.EachColumn(call, func(c *expr.Column) {
			if t[c] != nil {
				found = &eventTime{delay: t[c].delay}
			}
		})
	}
	return found
}

// among returns the position of the event time among some columns, or -1. A window comes before the time that it is made of.
func (t eventTimes) among(columns []*expr.Column) int {
	window := slices.IndexFunc(columns, func(c *expr.Column) bool { return t[c] != nil && c.Of.Kind == types.KindStruct })
	if window >= 0 {
		return window
	}
	return slices.IndexFunc(columns, func(c *expr.Column) bool { return t[c] != nil })
}

// column is among that returns the column, or nil.
func (t eventTimes) column(columns []*expr.Column) *expr.Column {
	if position := t.among(columns); position >= 0 {
		return columns[position]
	}
	return nil
}

// keyList describes the keys of a state.
func (t eventTimes) keyList(keys []*expr.Column) string {
	return "(" + strings.Join(lo.Map(keys, func(c *expr.Column, _ int) string {
		if t[c] == nil {
			return argumentList([]expr.Expr{c})
		}
		return strings.TrimSpace("event time " + c.Of.String() + " " + t[c].window)
	}), ", ") + ")"
}

// timeAt returns an event time, which for a window is its end. Null never passes.
func timeAt(v *vector.Vector, row int) int64 {
	if v.IsNull(row) {
		return expr.Never
	}
	v, row = v.Resolve(row)
	if v.Type.Kind == types.KindStruct {
		return timeAt(v.Children[1], row)
	}
	return vector.Values[int64](v)[row]
}

// withoutLateRows drops and counts the rows whose event time, if there is one, the watermark of the batch before had reached.
func (b *batch) withoutLateRows(input logical.Node, eventTime *expr.Column) logical.Node {
	if eventTime == nil || b.plan.LateWatermark == noWatermark {
		return input
	}
	op := kit.Kernel(expr.OwnNulls, b.markTimely).Op("is_not_late", types.Boolean)
	op.Traits |= expr.Nondeterministic // It counts, so it must see each row once.
	return logical.Filtered(input, expr.NewCall(op, eventTime))
}

func (b *batch) markTimely(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	column, out := c.Arena.Flatten(args[0]), c.Result()
	times := column
	if column.Type.Kind == types.KindStruct {
		times = c.Arena.Flatten(column.Children[1])
	}
	isTimely, watermark := vector.Values[bool](out)[:c.Rows], b.plan.LateWatermark
	for row, time := range vector.Values[int64](times)[:c.Rows] {
		isTimely[row] = time > watermark
	}
	if column.Nulls != nil {
		vector.Or(isTimely, column.Nulls[:c.Rows])
	}
	b.lateRows.Add(int64(c.Rows - vector.CountMarks(isTimely)))
	return out, nil
}
