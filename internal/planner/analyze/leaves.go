package analyze

import (
	"fmt"
	"strconv"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/coerce"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

func (a *analyzer) rangeTable(n *unresolved.Range) (*scope, error) {
	if len(n.Args) < 1 || len(n.Args) > 4 {
		return nil, errs.New("WRONG_NUM_ARGS", "a range takes an end, or a start, an end, a step and partitions, not %d arguments", len(n.Args))
	}
	args := [4]int64{0, 0, 1, 1}
	for i, arg := range n.Args {
		if len(n.Args) == 1 {
			i = 1
		}
		value, err := a.constant(arg, "UNEXPECTED_INPUT_TYPE", "an argument of a range")
		if err == nil && value.Type.IsNumeric() {
			arg = &unresolved.Cast{Input: arg, To: types.Long}
		}
		if args[i], err = a.integer(arg, "UNEXPECTED_INPUT_TYPE", "an argument of a range"); err != nil {
			return nil, err
		}
	}
	table, err := memtable.Range(a.env, args[0], args[1], args[2], args[3])
	if err != nil {
		return nil, err
	}
	return scanOf(fmt.Sprintf("Range (%d, %d, step=%d, splits=%d)", args[0], args[1], args[2], args[3]), table), nil
}

func (a *analyzer) values(n *unresolved.Values) (*scope, error) {
	const class = "INVALID_INLINE_TABLE"
	schema, cells := make([]types.Field, len(n.Rows[0])), make([][]*vector.Vector, len(n.Rows[0]))
	for r, row := range n.Rows {
		if len(row) != len(schema) {
			return nil, errs.New(class, "row %d of VALUES has %d values, but the first has %d", r+1, len(row), len(schema))
		}
		for c, e := range row {
			value, err := a.constant(e, class, "a value in VALUES")
			if err != nil {
				return nil, err
			}
			common, ok := coerce.Common(schema[c].Type, value.Type, a.env.ANSI)
			if !ok {
				return nil, errs.New(class, "column %d of VALUES has both %s and %s", c+1, schema[c].Type.SQL(), value.Type.SQL())
			}
			schema[c].Type, cells[c] = common, append(cells[c], value)
		}
	}
	b := &vector.Batch{Rows: len(n.Rows)}
	for c := range schema {
		schema[c].Name = "col" + strconv.Itoa(c+1)
		if alias, ok := n.Rows[0][c].(*unresolved.Alias); ok {
			schema[c].Name = alias.Names[0]
		}
		column := vector.New(schema[c].Type, 0)
		for _, cell := range cells[c] {
			value, err := a.convert(cell, column.Type)
			if err != nil {
				return nil, err
			}
			column.AppendRow(value, 0)
		}
		b.Columns = append(b.Columns, column)
	}
	rows := memtable.New(memtable.AsPresent(schema), []*vector.Batch{b.Freeze()})
	return scanOf(rows.String(), rows.In(a.env)), nil
}

// convert casts a constant.
func (a *analyzer) convert(value *vector.Vector, to types.Type) (*vector.Vector, error) {
	e, err := cast.To(a.env, &expr.Literal{Value: value}, to)
	if err != nil {
		return nil, err
	}
	literal, err := eval.Constant(a.env, e)
	if err != nil {
		return nil, err
	}
	return literal.Value, nil
}
