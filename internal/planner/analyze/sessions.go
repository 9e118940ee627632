package analyze

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

func isSession(e expr.Expr) bool {
	call, ok := e.(*expr.Call)
	return ok && call.Name == "session_window" && call.Origin == nil
}

// mergeSessions makes the key that is a session_window, if there is one, hold the whole session of each row. On its own it
// is only the row's time with the gap after it.
func (b *block) mergeSessions(keys []item, hasSets bool) error {
	sessions, others := lo.FilterReject(keys, func(key item, _ int) bool { return isSession(key.value) })
	switch {
	case len(sessions) == 0:
		return nil
	case len(sessions) > 1 || hasSets:
		return errs.New("UNSUPPORTED_FEATURE", "a grouping takes one session_window, and then no grouping sets")
	}
	key := sessions[0].value
	own := b.column("_session", key)
	start := b.column("_start", b.mustCall("getitem", own, expr.String("start")))
	end := b.column("_end", b.mustCall("getitem", own, expr.String("end")))
	partition := lo.Map(others, func(other item, _ int) *expr.Column { return b.column(other.attribute.name, other.value) })
	b.node = logical.Filtered(b.flush(), b.mustCall(">", end, start))

	if logical.IsStream(b.node) {
		// A stream merges the sessions itself, with those of earlier batches.
		b.defined[expr.Hash(key)] = []logical.Definition{{Column: own, Expr: key}}
		b.session = own
		return nil
	}
	order := []logical.SortKey{{Column: start}}
	reach := b.maximumOver(end, partition, order, logical.Bound{Kind: plan.Preceding, Rows: -1})
	joins := b.mustCall("<=", start, reach)
	opening := b.column("_opening", expr.NewCase(joins, expr.Null(start.Of), start))
	first := b.maximumOver(opening, partition, order, logical.Bound{Kind: plan.CurrentRow})
	last := b.maximumOver(end, append(partition, first), nil, logical.Bound{Kind: plan.UnboundedFollowing})

	whole := b.column("session_window", b.mustCall("named_struct", expr.String("start"), first, expr.String("end"), last))
	// From here on, the call stands for the whole session.
	b.defined[expr.Hash(key)] = []logical.Definition{{Column: whole, Expr: key}}
	return nil
}

// maximumOver adds the greatest value of a column, from the start of each row's partition to a bound.
func (b *block) maximumOver(of *expr.Column, partition []*expr.Column, order []logical.SortKey, to logical.Bound) *expr.Column {
	greatest := b.aggregation("max", of)
	call := logical.WindowCall{Column: greatest.Column, Call: greatest.Call, End: to}
	b.node = &logical.Window{Input: b.flush(), Partition: partition, Order: order, Functions: []logical.WindowCall{call}}
	return greatest.Column
}
