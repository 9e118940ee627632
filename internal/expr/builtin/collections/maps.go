package collections

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var mapEntries = []kit.Entry{
	{
		Usage: "map(key, value, ...)", Doc: "A map of the values, each after its key. A null or repeated key is an error.",
		Params: anyValues, Optional: 1, Variadic: true, Bind: bindMap,
	},
	{
		Usage: "map_from_arrays(keys, values)", Doc: "A map from two arrays of the same length.",
		Params: kit.Params{kit.Array, kit.Array},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return newMap(b, args[0].Type().Elem(), args[1].Type().Elem(), masked(mapFromArrays), args...)
		},
	},
	{
		Usage: "map_from_entries(entries)", Doc: "A map from an array of structs of a key and a value. It is null if one of them is.",
		Params: kit.Params{kit.Typed(arrayOf("an array of structs with two fields", func(t types.Type) bool {
			return t.Kind == types.KindStruct && len(t.Fields) == 2
		}))},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			fields := args[0].Type().Elem().Fields
			return newMap(b, fields[0].Type, fields[1].Type, masked(mapFromEntries), args...)
		},
	},
	{
		Usage: "map_concat(map, ...)", Doc: "The entries of all the maps. A repeated key is an error.",
		Params: kit.Params{kit.Typed(kit.Map)}, Optional: 1, Variadic: true, Bind: bindMapConcat,
	},
	{
		Usage: "map_keys(map)", Doc: "The keys, as an array.", Params: oneMap,
		Bind: returning(func(t types.Type) types.Type { return types.Array(t.Key()) }, fieldOfElements(0)),
	},
	{
		Usage: "map_values(map)", Doc: "The values, as an array.", Params: oneMap,
		Bind: returning(func(t types.Type) types.Type { return types.Array(t.Value()) }, fieldOfElements(1)),
	},
	{
		Usage: "map_entries(map)", Doc: "The entries, as an array of structs of key and value.", Params: oneMap,
		Bind: returning(func(t types.Type) types.Type { return types.Array(t.Elem()) }, kit.Relabel),
	},
	{
		Name: "sort_maps", Params: anyValues,
		Bind: returning(func(t types.Type) types.Type { return t }, masked(sortMaps)),
	},
	{
		Usage: "map_contains_key(map, key)", Doc: "Whether the map has the key.", Params: kit.Params{kit.Typed(kit.Map), kit.Typed(kit.Orderable)},
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			args, err := unifyKey(b, coerce.CommonWithoutStrings, args)
			if err != nil {
				return nil, err
			}
			return kit.Call("map_contains_key", types.Boolean, kit.TryRows(func(c *expr.Context, args []*vector.Vector) func(int) (bool, bool) {
				found := locate(c, args[0], args[0].Children[0].Children[0], args[1])
				return func(row int) (bool, bool) { return found[row] != absent, true }
			}, nil), args...), nil
		},
	},
}

// newMap binds a call that makes maps. It adds the check of their keys to impl, whose result is flat.
func newMap(b expr.Binder, key, value types.Type, impl kit.Impl, args ...expr.Expr) (expr.Expr, error) {
	if !key.Groupable() {
		return nil, kit.Mismatch(b, "a key cannot be or hold a map or a variant, but is %s", key.SQL())
	}
	return kit.Call(b.Name(), types.Map(key, value), kit.Kernel(impl.Nulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out, err := impl.Kernel(c, args)
		if err != nil {
			return nil, err
		}
		return out, checkKeys(c, out)
	}).Failing(true), args...), nil
}

// checkKeys refuses null and repeated keys.
func checkKeys(c *expr.Context, list *vector.Vector) error {
	keys := list.Children[0].Children[0]
	seen := number(c.Arena, keys).newSet(c.Arena)
	for row := range c.Rows {
		for i, end := span(c, list, row); i < end; i++ {
			if keys.IsNull(int(i)) {
				return errs.New("NULL_MAP_KEY", "a map's key cannot be null")
			}
			if !seen.add(i, row) {
				return errs.New("DUPLICATED_MAP_KEY", "the key %s occurs twice in a map", kit.Quote(keys, int(i)))
			}
		}
	}
	return nil
}

// withEntries returns maps with the offsets of a flat list.
func withEntries(c *expr.Context, list, keys, values *vector.Vector) *vector.Vector {
	return withElements(c, list, structOf(c.Arena, c.Type.Elem(), keys.Len, keys, values))
}

func bindMap(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if err := checkPairs(b, args); err != nil {
		return nil, err
	}
	var arrays []expr.Expr
	for side := range 2 {
		array, err := bindArray(b, lo.Filter(args, func(_ expr.Expr, i int) bool { return i%2 == side }))
		if err != nil {
			return nil, err
		}
		arrays = append(arrays, array)
	}
	return newMap(b, arrays[0].Type().Elem(), arrays[1].Type().Elem(), masked(mapFromArrays), arrays...)
}

func mapFromArrays(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	keys, values := packed(c, args[0]), packed(c, args[1])
	if !slices.Equal(keys.Offsets, values.Offsets) {
		return nil, errs.New("_LEGACY_ERROR_TEMP_2128", "a map needs as many keys as values, but the arrays differ in length")
	}
	return withEntries(c, keys, keys.Children[0], values.Children[0]), nil
}

// withoutNullElements returns a list that is also null where one of its elements is.
func withoutNullElements(c *expr.Context, list *vector.Vector) *vector.Vector {
	if list.Children[0].Nulls == nil {
		return list
	}
	marks := c.Arena.Marks(c.Rows)
	for row := range marks {
		marks[row] = hasNull(c, list, row)
	}
	return list.WithNulls(c.Arena, marks)
}

func mapFromEntries(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	whole := withoutNullElements(c, args[0])
	list := packed(c, whole)
	out := withEntries(c, list, list.Children[0].Children[0], list.Children[0].Children[1])
	out.AddNulls(whole.Nulls)
	return out, nil
}

func bindMapConcat(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if len(args) == 0 {
		return expr.NewLiteral(vector.New(types.Map(types.String, types.String), 1)), nil
	}
	args, err := kit.Unify(b, coerce.Common, args)
	if err != nil {
		return nil, err
	}
	return newMap(b, args[0].Type().Key(), args[0].Type().Value(), masked(concatenate), args...)
}

func sortMaps(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	return withSortedMaps(c.Arena, c.Arena.Flatten(args[0])), nil
}

// withSortedMaps returns a flat vector with the entries of each map within it in the order of their keys.
func withSortedMaps(a *vector.Arena, v *vector.Vector) *vector.Vector {
	if !v.Type.Contains(types.KindMap) {
		return v
	}
	out := a.New(v.Type, v.Len)
	out.AddNulls(v.Nulls)
	copy(out.Offsets, v.Offsets)
	for i, child := range v.Children {
		out.Children[i] = withSortedMaps(a, child)
	}
	if v.Type.Kind != types.KindMap {
		return out
	}
	keys := out.Children[0].Children[0]
	order := slices.Clone(a.Sequence(keys.Len))
	for row := range out.Len {
		start, end := out.Span(row)
		slices.SortFunc(order[start:end], func(x, y int32) int { return vector.Compare(keys, int(x), keys, int(y)) })
	}
	out.Children[0] = a.Take(out.Children[0], order)
	return out
}
