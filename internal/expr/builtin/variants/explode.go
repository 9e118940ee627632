package variants

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

var explodeEntries = []kit.Entry{
	{
		Usage: "variant_explode(input)", Params: kit.Params{kit.Variant}, Keywords: []string{"input"}, Bind: bindExplode(false),
		Doc: "A row of pos, key and value for each field of an object, or each element of an array, whose key is null.",
	},
	{
		Usage: "variant_explode_outer(input)", Params: kit.Params{kit.Variant}, Keywords: []string{"input"},
		Bind: bindExplode(true),
		Doc:  "variant_explode that gives a row of nulls where that gives none.",
	},
}

var memberType = types.Struct(
	types.Field{Name: "pos", Type: types.Int}, types.Field{Name: "key", Type: types.String},
	types.Field{Name: "value", Type: types.Variant},
)

func bindExplode(outer bool) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		impl := &expr.Generator{Outer: outer, New: func(*runenv.Env) (expr.Generate, error) { return explode, nil }}
		return expr.NewCall(&expr.Op{Name: b.Name(), Result: memberType, Impl: impl}, args...), nil
	}
}

// explode emits a batch at a time, as each member has a copy of the metadata.
func explode(c *expr.Context, args []*vector.Vector, emit func([]*vector.Vector, []int32) error) error {
	columns, parents := vector.New(memberType, 0).Children, []int32(nil)
	for row := range c.Rows {
		if args[0].IsNull(row) || variantvalue.Of(args[0].Bytes(row)).Kind() < variantvalue.Object {
			continue
		}
		members := variantvalue.Of(args[0].Bytes(row)).Container()
		for i := range members.Len {
			vector.Append(columns[0], int32(i))
			if members.Kind() == variantvalue.Object {
				columns[1].AppendBytes(members.Key(i))
			} else {
				columns[1].AppendNull()
			}
			columns[2].Data = members.At(i).Append(columns[2].Data)
			columns[2].EndString()
			if parents = append(parents, int32(row)); int64(len(columns[2].Data)) < c.Env.BatchBytes {
				continue
			}
			if err := emit(columns, parents); err != nil {
				return err
			}
			columns, parents = vector.New(memberType, 0).Children, nil
		}
	}
	return emit(columns, parents)
}
