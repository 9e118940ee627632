package operators

import (
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

// maxScannedValues is the longest list that a comparison for each value searches faster than a set does.
const maxScannedValues = 8

func bindIn(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if len(args) == 1 {
		return expr.Bool(false), nil
	}
	args, err := comparableArgs(b, coerce.Common, args)
	if err != nil {
		return nil, err
	}
	op := inImpl(b, args).Op("in", types.Boolean)
	op.Relation = expr.In
	return expr.NewCall(op, args...), nil
}

func inImpl(b expr.Binder, args []expr.Expr) kit.Impl {
	t := args[0].Type()
	values := vector.New(t, 0)
	for _, arg := range args[1:] {
		value := b.Constant(arg)
		if value == nil || value.IsNull(0) {
			return kit.Kernel(expr.OwnNulls, scanValues)
		}
		values.AppendRow(value, 0)
	}
	switch {
	case values.Len <= maxScannedValues || t.IsNested():
		return kit.Kernel(expr.MaskNulls, scanValues)
	case t.Storage() == types.StoreBytes:
		return inSet(values, func(s string) string { return s })
	case t.IsFloating():
		return inSet(values, vector.FloatKey)
	case t.Storage() == types.StoreInt128:
		return inSet(values, func(x int128.Int) int128.Int { return x })
	}
	return inSet(values, func(x int64) int64 { return x })
}

func inSet[T any, K comparable](values *vector.Vector, key func(T) K) kit.Impl {
	set, reader := make(map[K]bool, values.Len), kit.Read[T](nil, values)
	for i := range values.Len {
		set[key(reader.At(i))] = true
	}
	return kit.Map1(func(x T) bool { return set[key(x)] })
}

func scanValues(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	x, out, equal := args[0], c.Result(), c.Arena.Marks(c.Rows)
	found := vector.Values[bool](out)
	for _, value := range args[1:] {
		if compare(c.Arena, equal, x, expr.Equal, value); value.Nulls != nil {
			for i := range equal {
				equal[i] = equal[i] && !value.IsNull(i)
			}
		}
		vector.Or(found, equal)
	}
	if nulls := c.Arena.AnyNull(args); nulls != nil && c.Nulls == nil {
		marks := out.NullMarks()
		for i, null := range nulls {
			marks[i] = null && !found[i] || x.IsNull(i)
		}
	}
	return out, nil
}
