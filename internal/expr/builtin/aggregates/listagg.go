package aggregates

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var listAggregates = []kit.Entry{{
	Usage: "listagg(expr[, delimiter])", Aliases: []string{"string_agg"},
	Doc:    "Joins the strings or binaries that are not null, in input order or in that of `WITHIN GROUP (ORDER BY ...)`.",
	Params: kit.Params{kit.StringOrBinary, kit.StringOrBinary}, Optional: 1,
	Display: func(name string, args []string) string { return kit.CallName(name, withDelimiter(args)) },
	DisplayWithinGroup: func(_ string, args, keys []string) string {
		return withinGroupName("listagg", withDelimiter(args), keys)
	},
	Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		if len(args) == 1 {
			return listOf(args[0], "", nil), nil
		}
		delimiter, err := kit.Constant(b, args, 1)
		switch {
		case err != nil:
			return nil, err
		case delimiter.IsNull(0):
			return listOf(args[0], "", nil), nil
		case delimiter.Type.Kind != args[0].Type().Kind:
			return nil, kit.Mismatch(b, "the values and the delimiter must have one type, but are %s", kit.TypeNames(args))
		}
		return listOf(args[0], string(delimiter.Bytes(0)), nil), nil
	},
}}

func withDelimiter(args []string) []string { return append(slices.Clip(args), "NULL")[:2] }

// listOf returns a call of the value, the delimiter, and then each key with its two directions.
func listOf(value expr.Expr, delimiter string, order []expr.SortKey) *expr.Call {
	args, keys := []expr.Expr{value, expr.String(delimiter)}, make([]rowsort.Key, len(order))
	for i, key := range order {
		keys[i] = rowsort.Key{Column: len(args), Descending: key.Descending, NullsFirst: key.NullsFirst}
		args = append(args, key.Expr, expr.Bool(key.Descending), expr.Bool(key.NullsFirst))
	}
	return callOf("listagg", value.Type(), &expr.Aggregate{
		NewReducer: reducing(value.Type(), func(r *reduction) error { return joinValues(r, delimiter, keys) }),
		Unframed:   order != nil,
		WithinGroup: func(_ expr.Binder, _ *expr.Call, order []expr.SortKey) (expr.Expr, error) {
			return listOf(value, delimiter, order), nil
		},
		Check: func(distinct bool) error {
			if distinct && order != nil && (len(order) > 1 || !expr.Same(order[0].Expr, value)) {
				return misusedWithinGroup("with DISTINCT, `listagg` can be ordered only by its values, as strings or binaries")
			}
			return nil
		},
	}, args...)
}

func joinValues(r *reduction, delimiter string, keys []rowsort.Key) error {
	r.withoutNulls()
	keys = slices.DeleteFunc(slices.Clone(keys), func(key rowsort.Key) bool { return r.Columns[key.Column].IsConstant() })
	values, out := r.Columns[0], r.out
	batch, order := &vector.Batch{Columns: r.Columns, Rows: values.Len}, r.arena.Sequence(values.Len)
	return r.each(func(start, end int32) {
		if start == end {
			out.AppendNull()
			return
		}
		rows := order[start:end]
		if len(keys) > 0 { // Groups with keys never overlap.
			r.sorter.Sort(batch, keys, rows)
		}
		out.Reserve(int(values.Offsets[end]-values.Offsets[start]) + (len(rows)-1)*len(delimiter))
		out.Data = append(out.Data, values.Bytes(int(rows[0]))...)
		for _, row := range rows[1:] {
			out.Data = append(append(out.Data, delimiter...), values.Bytes(int(row))...)
		}
		out.EndString()
	})
}
