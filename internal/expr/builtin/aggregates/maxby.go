package aggregates

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var chosenBy = []kit.Entry{
	chosenByEntry("max_by", "Returns expr from the row with the largest key, or the last of such rows.", 1),
	chosenByEntry("min_by", "Returns expr from the row with the smallest key, or the last of such rows.", -1),
}

func chosenByEntry(name, doc string, sign int) kit.Entry {
	return kit.Entry{
		Usage: name + "(expr, key)", Doc: doc, Params: kit.Params{kit.Any, kit.Orderable},
		Bind: func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
			value, key := args[0].Type(), args[1].Type()
			return callOf(name, value, &expr.Aggregate{Positions: true, New: func() expr.Accumulator {
				return &extremeRow{choices: newChoices(value), keys: newChoices(key), sign: sign}
			}}, args...), nil
		},
	}
}

// extremeRow keeps the value that has the most extreme key.
type extremeRow struct {
	choices
	keys      choices
	positions states[int64]
	sign      int
}

func (e *extremeRow) Grow(groups int) {
	e.choices.Grow(groups)
	e.keys.Grow(groups)
	e.positions.Grow(groups)
}

func (e *extremeRow) Size() int64 { return e.choices.Size() + e.keys.Size() + e.positions.Size() }

// offer reports whether the key has become the group's.
func (e *extremeRow) offer(group int32, keys *vector.Vector, row int, position int64) bool {
	if keys.IsNull(row) {
		return false
	}
	if e.keys.has(group) {
		if order := e.keys.compare(keys, row, group) * e.sign; order < 0 || order == 0 && position < e.positions.of[group] {
			return false
		}
	}
	e.keys.set(group, keys, row)
	e.positions.of[group] = position
	return true
}

func (e *extremeRow) Update(groups []int32, args []*vector.Vector) error {
	e.tidy()
	e.keys.tidy()
	positions := vector.Values[int64](args[2])
	for row, group := range slices.Backward(groups) { // From the back, a tie replaces nothing.
		if e.offer(group, args[1], row, positions[row]) {
			e.set(group, args[0], row)
		}
	}
	return nil
}

func (e *extremeRow) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*extremeRow)
	for i, source := range sources {
		if e.offer(groups[i], other.keys.values, int(other.keys.of[source]), other.positions.of[source]) {
			e.set(groups[i], other.values, int(other.of[source]))
		}
	}
	return nil
}
