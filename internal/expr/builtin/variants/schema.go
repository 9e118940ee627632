package variants

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

var schemaEntries = []kit.Entry{
	{
		Usage: "schema_of_variant(variant)", Doc: "The type of what a variant holds, with OBJECT for its objects.",
		Params: kit.Params{kit.Variant}, Result: types.String,
		Impl: kit.Text1(func(dst, stored []byte) []byte { return append(dst, schemaText(typeOf(variantvalue.Of(stored)))...) }),
	},
}

// Aggregates returns the family's entries that aggregate.
func Aggregates() []kit.Entry {
	return []kit.Entry{{
		Usage: "schema_of_variant_agg(variant)", Doc: "The type that holds all the variants, as schema_of_variant writes it.",
		Params: kit.Params{kit.Variant},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			impl := &expr.Aggregate{New: func() expr.Accumulator { return new(schemas) }}
			return expr.NewCall(&expr.Op{Name: b.Name(), Result: types.String, Impl: impl}, args...), nil
		},
	}}
}

func typeOf(v variantvalue.Value) types.Type {
	if v.Kind() < variantvalue.Object {
		return v.Type()
	}
	c := v.Container()
	if v.Kind() == variantvalue.Array {
		element := types.Void
		for i := range c.Len {
			element = merge(element, typeOf(c.At(i)))
		}
		return types.Array(element)
	}
	return types.Struct(lo.Times(c.Len, func(i int) types.Field {
		return types.Field{Name: string(c.Key(i)), Type: typeOf(c.At(i))}
	})...)
}

func merge(a, b types.Type) types.Type { return jsonvalue.MergeOr(a, b, types.Variant) }

func schemaText(t types.Type) string {
	switch t.Kind {
	case types.KindArray:
		return "ARRAY<" + schemaText(t.Elem()) + ">"
	case types.KindStruct:
		fields := lo.Map(t.Fields, func(f types.Field, _ int) string {
			return types.QuoteIfNeeded(f.Name) + ": " + schemaText(f.Type)
		})
		return "OBJECT<" + strings.Join(fields, ", ") + ">"
	}
	return t.SQL()
}

// schemas has the type of each group.
type schemas []types.Type

func (s *schemas) Grow(groups int) { *s = append(*s, make([]types.Type, max(0, groups-len(*s)))...) }

func (s *schemas) Update(groups []int32, args []*vector.Vector) error {
	for row, group := range groups {
		if !args[0].IsNull(row) {
			(*s)[group] = merge((*s)[group], typeOf(variantvalue.Of(args[0].Bytes(row))))
		}
	}
	return nil
}

func (s *schemas) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	for i, group := range groups {
		(*s)[group] = merge((*s)[group], (*from.(*schemas))[sources[i]])
	}
	return nil
}

func (s *schemas) Result(from, to int) (*vector.Vector, error) {
	return vector.OfStrings(lo.Map((*s)[from:to], func(t types.Type, _ int) string { return schemaText(t) })...), nil
}

func (s *schemas) Size() int64 {
	const usualBytes = 1 << 10
	return usualBytes * int64(len(*s))
}
