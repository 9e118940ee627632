package aggregates

import (
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var ends = []kit.Entry{
	endEntry("first(expr[, ignoreNulls])", "Returns the value of the first row, in input order.", false, "first_value", "any_value"),
	endEntry("last(expr[, ignoreNulls])", "Returns the value of the last row, in input order.", true, "last_value"),
}

func endEntry(usage, doc string, last bool, aliases ...string) kit.Entry {
	return kit.Entry{
		Usage: usage, Aliases: aliases, Doc: doc, Params: kit.Params{kit.Any, kit.Boolean}, Optional: 1,
		Display: func(name string, args []string) string { return kit.CallName(name, args[:1]) },
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			if len(args) == 1 {
				return endOf(args[0], last, false), nil
			}
			ignoreNulls, err := kit.Constant(b, args, 1)
			if err != nil {
				return nil, err
			}
			return endOf(args[0], last, !ignoreNulls.IsNull(0) && ignoreNulls.Integer(0) != 0), nil
		},
	}
}

func endOf(value expr.Expr, last, ignoreNulls bool) *expr.Call {
	name := "first"
	if last {
		name = "last"
	}
	return expr.NewCall(&expr.Op{Name: name, Result: value.Type(), Impl: &expr.Aggregate{
		Positions: true,
		New: func() expr.Accumulator {
			return &end{choices: newChoices(value.Type()), last: last, ignoreNulls: ignoreNulls}
		},
		IgnoringNulls: func(expr.Binder, *expr.Call) (expr.Expr, error) { return endOf(value, last, true), nil },
	}}, value, expr.Bool(ignoreNulls))
}

// end keeps the value with the lowest or the highest position.
type end struct {
	choices
	positions         states[int64]
	last, ignoreNulls bool
}

func (e *end) Grow(groups int) {
	e.choices.Grow(groups)
	e.positions.Grow(groups)
}

func (e *end) Size() int64 { return e.choices.Size() + e.positions.Size() }

func (e *end) offer(group int32, v *vector.Vector, row int, position int64) {
	if !e.has(group) || (position > e.positions.of[group]) == e.last {
		e.set(group, v, row)
		e.positions.of[group] = position
	}
}

func (e *end) Update(groups []int32, args []*vector.Vector) error {
	e.tidy()
	values, positions := args[0], vector.Values[int64](args[len(args)-1])
	for i := range groups {
		row := i
		if e.last { // From the back, a group's choice is replaced once in a batch.
			row = len(groups) - 1 - i
		}
		if !e.ignoreNulls || !values.IsNull(row) {
			e.offer(groups[row], values, row, positions[row])
		}
	}
	return nil
}

func (e *end) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	other := from.(*end)
	for i, source := range sources {
		if other.has(source) {
			e.offer(groups[i], other.values, int(other.of[source]), other.positions.of[source])
		}
	}
	return nil
}
