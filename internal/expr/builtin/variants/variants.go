// Package variants holds the functions of the variant type.
package variants

import (
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return kit.Functions(entries, explodeEntries, schemaEntries) }

var entries = []kit.Entry{
	{
		Usage: "parse_json(json)", Doc: "Reads JSON as a variant. It is an error if it is malformed, or has a key twice.",
		Params: kit.Params{kit.String}, Result: types.Variant, Impl: parseJSON(true),
	},
	{
		Usage: "try_parse_json(json)", Doc: "parse_json that gives null in place of an error.",
		Params: kit.Params{kit.String}, Result: types.Variant, Impl: parseJSON(false),
	},
	{
		Usage: "variant_get(variant, path[, type])", Params: getParams, Optional: 1, Bind: bindGet(true), Display: withoutType,
		Doc: "The part of a variant at a path: $, followed by any of .name, ['name'] and [0]. It is null if there is none. " +
			"With a type, it is cast to that. In SQL, v:a.b[0] is the part at $.a.b[0].",
	},
	{
		Usage: "try_variant_get(variant, path[, type])", Params: getParams, Optional: 1, Bind: bindGet(false),
		Display: withoutType,
		Doc:     "variant_get that gives null for what cannot be cast.",
	},
	{
		Usage: "is_variant_null(variant)", Doc: "Whether a variant is JSON's null. It is false for SQL's null.",
		Params: kit.Params{kit.Variant}, Result: types.Boolean, Impl: kit.Kernel(expr.OwnNulls, isVariantNull),
	},
	{
		Usage: "to_variant_object(value)", Doc: "A struct, a map or an array as a variant. Structs and maps become objects.",
		Params: kit.Params{kit.Where("a struct, a map with strings as keys, or an array", isContainer, types.Array(types.Void))},
		Result: types.Variant, Impl: cast.ToVariant().Failing(true),
	},
}

var getParams = kit.Params{kit.Variant, kit.String, kit.String}

func isContainer(t types.Type) bool { return t.IsNested() && variantvalue.Holds(t) }

func withoutType(name string, args []string) string { return kit.CallName(name, args[:2]) }

func parseJSON(strict bool) kit.Impl {
	return kit.PerWorker(func() kit.Impl {
		var parser jsonvalue.Variants
		return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) (err error) {
			if out.Data, err = parser.Parse(out.Data, args[0].Bytes(row)); err == nil {
				out.EndString()
			} else if !strict {
				out.AppendNull()
				return nil
			}
			return err
		}).Failing(strict)
	})
}

func isVariantNull(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out := c.Result()
	for row := range c.Rows {
		vector.Values[bool](out)[row] = !args[0].IsNull(row) && variantvalue.Of(args[0].Bytes(row)).Kind() == variantvalue.Null
	}
	return out, nil
}

func bindGet(strict bool) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (_ expr.Expr, err error) {
		to := types.Variant
		if len(args) == 3 {
			ddl, ok := kit.ConstantString(b, args[2])
			if !ok {
				return nil, kit.Mismatch(b, "the type must be a constant string")
			}
			if to, err = types.Parse(ddl); err != nil {
				return nil, err
			}
		}
		if !variantvalue.Holds(to) {
			return nil, kit.Mismatch(b, "a variant cannot be cast to %s", to.SQL())
		}
		path, isConstant := kit.ConstantString(b, args[1])
		if _, err := variantvalue.ParsePath(path); isConstant && err != nil {
			return nil, err
		}
		canFail := !isConstant || strict && to.Kind != types.KindVariant && to.Kind != types.KindString
		env := b.Env()
		impl := kit.PerWorker(func() kit.Impl { return get(cast.NewVariantReader(env, strict)).Failing(canFail) })
		return kit.Call(b.Name(), to, impl, args[:2]...), nil
	}
}

func get(reader *cast.VariantReader) kit.Impl {
	written, path := "$", variantvalue.Path(nil)
	return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) error {
		if text := args[1].Str(row); text != written {
			parsed, err := variantvalue.ParsePath(text)
			if err != nil {
				return err
			}
			written, path = strings.Clone(text), parsed
		}
		if part, ok := path.Find(variantvalue.Of(args[0].Bytes(row))); ok {
			return reader.Append(out, part)
		}
		out.AppendNull()
		return nil
	})
}
