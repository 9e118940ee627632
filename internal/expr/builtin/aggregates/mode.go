package aggregates

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var modes = []kit.Entry{{
	Usage: "mode(expr[, deterministic])",
	Doc: "Returns the most frequent value, or the smallest of several. " +
		"`mode() WITHIN GROUP (ORDER BY expr)` returns the first of them in that order.",
	Params: kit.Params{kit.Any, kit.Exactly(types.Boolean)}, Optional: 2, Bind: bindMode,
	Display: func(name string, args []string) string {
		if len(args) == 2 && args[1] == "true" {
			return modeName(args[0], false)
		}
		return kit.CallName(name, args[:min(len(args), 1)])
	},
	DisplayWithinGroup: func(_ string, _, keys []string) string { return modeName(cutDirection(keys[0])) },
}}

// modeName shows the opposite direction, as Spark does.
func modeName(key string, descending bool) string {
	if !descending {
		key += " DESC"
	}
	return withinGroupName("mode", nil, []string{key})
}

func bindMode(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	switch len(args) {
	case 0:
		return awaitingKey("mode", func(_ expr.Binder, key expr.SortKey) (expr.Expr, error) {
			return modeOf(key.Expr, key.Descending), nil
		}), nil
	case 2:
		if deterministic := b.Constant(args[1]); deterministic == nil {
			return nil, errs.New("NON_FOLDABLE_ARGUMENT", "the second argument of `mode` must be a constant")
		} else if deterministic.IsNull(0) {
			return nil, kit.Mismatch(b, "argument 2 must not be null")
		}
	}
	return modeOf(args[0], false), nil
}

func modeOf(value expr.Expr, largest bool) *expr.Call {
	return callOf("mode", value.Type(), &expr.Aggregate{
		NewReducer: reducing(value.Type(), func(r *reduction) error { return findModes(r, largest) }),
		Check:      refuseDistinct("mode"),
		WithinGroup: func(expr.Binder, *expr.Call, []expr.SortKey) (expr.Expr, error) {
			return nil, misusedWithinGroup("`mode` takes either arguments or WITHIN GROUP")
		},
	}, value, expr.Bool(largest))
}

// tally counts the numbered values of a group.
type tally struct {
	values       *vector.Vector
	counts, rows []int32 // by number; the row is one that has the value
	largest      bool
}

// winner returns the number of the more frequent value.
func (t *tally) winner(a, b int32) int32 {
	order := int(t.counts[a] - t.counts[b])
	if order == 0 && a != b && t.counts[a] > 0 {
		if order = vector.Compare(t.values, int(t.rows[b]), t.values, int(t.rows[a])); t.largest {
			order = -order
		}
	}
	if order < 0 {
		return b
	}
	return a
}

func (t *tally) appendValue(out *vector.Vector, id int32) {
	if t.counts[id] == 0 {
		out.AppendNull()
	} else {
		out.AppendRow(t.values, int(t.rows[id]))
	}
}

func findModes(r *reduction, largest bool) error {
	keys := r.Columns[0]
	if keys.Type.IsFloating() { // Spark counts -0 apart from 0.
		keys = r.arena.New(types.Long, keys.Len)
		keys.AddNulls(r.Columns[0].Nulls)
		for row, value := range doubles(&r.arena, r.Columns[0]) {
			vector.Values[sortKey](keys)[row] = keyOf(value)
		}
	}
	ids, count := r.number(keys)
	count = max(count, 1)
	t := tally{values: r.Columns[0], counts: make([]int32, count), rows: r.arena.Indices(count), largest: largest}
	for row, id := range ids {
		t.rows[id] = int32(row)
	}
	if !r.overlaps() {
		leader := int32(0)
		return r.slide(func(row, change int32) {
			if t.counts[ids[row]] += change; change > 0 {
				leader = t.winner(leader, ids[row])
			}
		}, func() { t.appendValue(r.out, leader) })
	}
	// A leader may leave a frame, so the numbers play a tournament: node i holds the winner of nodes 2i and 2i+1.
	tree := r.arena.Indices(2 * count)
	copy(tree[count:], r.arena.Sequence(count))
	for node := count - 1; node > 0; node-- {
		tree[node] = tree[2*node]
	}
	return r.slide(func(row, change int32) {
		id := ids[row]
		t.counts[id] += change
		for node := (count + int(id)) / 2; node > 0; node /= 2 {
			winner := t.winner(tree[2*node], tree[2*node+1])
			if winner == tree[node] && winner != id {
				break
			}
			tree[node] = winner
		}
	}, func() { t.appendValue(r.out, tree[1]) })
}
