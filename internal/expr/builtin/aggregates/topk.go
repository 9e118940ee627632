package aggregates

import (
	"slices"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var topKEntries = []kit.Entry{{
	Usage: "approx_top_k(value[, k[, maxItemsTracked]])", Bind: bindTopK,
	Doc:      "The k most frequent values, null among them, as structs of item and count. The counts are exact.",
	Params:   kit.Params{kit.Where("a simple value", isCountable, types.Void), kit.Int, kit.Int},
	Defaults: []*expr.Literal{expr.Int(5), expr.Int(10_000)},
}}

func isCountable(t types.Type) bool { return t.Orderable() && !t.IsNested() }

func bindTopK(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	k, isConstant := kit.ConstantInt(b, args[1])
	tracked, _ := kit.ConstantInt(b, args[2])
	if !isConstant || k < 1 || tracked < k {
		return nil, kit.Mismatch(b, "k must be a positive constant, and maxItemsTracked one that is no less")
	}
	result := types.Array(types.Struct(types.Field{Name: "item", Type: args[0].Type()},
		types.Field{Name: "count", Type: types.Long}))
	impl := &expr.Aggregate{NewReducer: func(env *runenv.Env) (expr.Reducer, error) {
		return func(g *expr.Groups) (*vector.Vector, error) {
			out := vector.New(result, 0)
			for group, start := range g.Starts {
				if err := env.Err(); err != nil {
					return nil, err
				}
				appendTop(out, g.Columns[0], int(start), int(g.Ends[group]), int(k))
			}
			return out, nil
		}, nil
	}}
	return expr.NewCall(&expr.Op{Name: b.Name(), Result: result, Impl: impl}, args...), nil
}

// appendTop puts values that are equally frequent in their own order.
func appendTop(out, values *vector.Vector, start, end, k int) {
	type frequency struct{ row, count int }
	positions, counted := map[string]int{}, []frequency(nil)
	var key []byte
	for row := start; row < end; row++ {
		key = append(key[:0], byte(vector.Bit(values.IsNull(row))))
		if !values.IsNull(row) {
			key = appendStored(key, values, row)
		}
		position, isKnown := positions[string(key)]
		if !isKnown {
			position = len(counted)
			positions[string(key)], counted = position, append(counted, frequency{row: row})
		}
		counted[position].count++
	}
	slices.SortFunc(counted, func(a, b frequency) int {
		if a.count != b.count {
			return b.count - a.count
		}
		return vector.Compare(values, a.row, values, b.row)
	})
	entries := out.Children[0]
	for _, f := range counted[:min(k, len(counted))] {
		entries.Children[0].AppendRow(values, f.row)
		vector.Append(entries.Children[1], int64(f.count))
		entries.EndRow()
	}
	out.EndList()
}

func appendStored(dst []byte, v *vector.Vector, row int) []byte {
	if width := v.Type.Width(); width > 0 {
		return append(dst, v.Data[row*width:][:width]...)
	}
	return append(dst, v.Bytes(row)...)
}
