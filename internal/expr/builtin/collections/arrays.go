package collections

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var (
	arrayAndElement = kit.Params{kit.Typed(kit.Array), kit.Any}
	arrayAndSought  = kit.Params{kit.Typed(orderableArray), kit.Orderable}
)

var arrayEntries = []kit.Entry{
	{
		Usage: "array_contains(array, value)", Doc: "Whether the array has the value. It is null if it does not, but has a null.",
		Params: kit.Params{kit.Typed(orderableArray), kit.Typed(kit.Orderable)},
		Bind:   withElement(coerce.CommonWithoutStrings, returning(fixedType(types.Boolean), containsImpl)),
	},
	{
		Usage: "array_position(array, value)", Doc: "The position from 1 of the first element that equals the value, or 0.",
		Params: arrayAndSought,
		Bind:   withElement(coerce.Tightest, returning(fixedType(types.Long), positionImpl)),
	},
	{
		Usage: "array_remove(array, value)", Doc: "The array without the elements that equal the value.",
		Params: arrayAndSought, Bind: withElement(coerce.Tightest, returning(sameType, masked(remove))),
	},
	{
		Usage: "array_compact(array)", Doc: "The array without its nulls.", Params: oneArray,
		Bind: returning(sameType, masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
			return keeping(c, args[0], func(i int32, _ int) bool { return !args[0].Children[0].IsNull(int(i)) }), nil
		})),
	},
	{
		Usage: "array_append(array, value)", Doc: "The array with the value, which may be null, at its end.",
		Params: arrayAndElement, Bind: withElement(coerce.Tightest, insertAt(-1)),
	},
	{
		Usage: "array_prepend(array, value)", Doc: "The array with the value, which may be null, at its start.",
		Params: arrayAndElement, Bind: withElement(coerce.Tightest, insertAt(1)),
	},
	{
		Usage:  "array_insert(array, position, value)",
		Doc:    "The array with the value at a position from 1, or from the end if it is negative. Nulls fill any gap.",
		Params: kit.Params{kit.Typed(kit.Array), index, kit.Any}, Bind: withElement(coerce.Tightest, returning(sameType, insertImpl)),
	},
	{
		Usage: "array_repeat(value, count)", Doc: "An array that holds the value count times.",
		Params: kit.Params{kit.Any, kit.Exactly(types.Int)}, Bind: returning(types.Array, kit.Kernel(expr.OwnNulls, repeat).Failing(true)),
	},
	{
		Usage: "slice(array, start, length)", Doc: "Up to length elements from start, which counts from 1, or from the end if it is negative.",
		Params: kit.Params{kit.Array, kit.Int, kit.Int}, Bind: returning(sameType, masked(slice).Failing(true)),
	},
	{
		Usage: "flatten(arrays)", Doc: "Joins an array of arrays into one. It is null if one of them is.",
		Params: kit.Params{kit.Typed(arrayOf("an array of arrays", func(t types.Type) bool { return t.Kind == types.KindArray }))},
		Bind:   returning(types.Type.Elem, masked(flatten)),
	},
	{
		Usage:  "arrays_zip(array, ...)",
		Doc:    "An array of structs, each with the elements at one position. Nulls fill out the shorter arrays.",
		Params: oneArray, Optional: 1, Variadic: true, Bind: bindZip,
	},
	{
		Usage:  "array_join(array, delimiter[, nullReplacement])",
		Doc:    "Joins the elements as text, with the delimiter between them. Nulls are left out unless they have a replacement.",
		Params: kit.Params{kit.Of(types.Array(types.String)), kit.Exactly(types.String), kit.Exactly(types.String)}, Optional: 1,
		Result: types.String, Impl: kit.TextRows(join, nil),
	},
}

// withElement casts the first argument, an array, and the last to one type of element before it binds.
func withElement(rule coerce.Rule, bind kit.Bind) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		last := len(args) - 1
		element, ok := rule(args[0].Type().Elem(), args[last].Type(), b.Env().ANSI)
		if !ok {
			return nil, kit.Mismatch(b, "the array is %s, but the value is %s", args[0].Type().SQL(), args[last].Type().SQL())
		}
		params := slices.Repeat(anyValues, len(args))
		params[0], params[last] = kit.CastTo(types.Array(element)), kit.CastTo(element)
		args, err := kit.Convert(b, args, params...)
		if err != nil {
			return nil, err
		}
		return bind(b, args)
	}
}

func hasNull(c *expr.Context, list *vector.Vector, row int) bool {
	start, end := span(c, list, row)
	nulls := list.Children[0].Nulls
	return nulls != nil && vector.AnyMark(nulls[start:end])
}

var (
	containsImpl = kit.TryRows(func(c *expr.Context, args []*vector.Vector) func(int) (bool, bool) {
		found := locate(c, args[0], args[0].Children[0], args[1])
		return func(row int) (bool, bool) {
			return found[row] != absent, found[row] != absent || !hasNull(c, args[0], row)
		}
	}, nil)
	positionImpl = kit.TryRows(func(c *expr.Context, args []*vector.Vector) func(int) (int64, bool) {
		found := locate(c, args[0], args[0].Children[0], args[1])
		return func(row int) (int64, bool) {
			start, _ := span(c, args[0], row)
			return int64(max(found[row]-start+1, 0)), true
		}
	}, nil)
	insertImpl = lenient(2, insert).Failing(true)
)

func remove(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	find := newFinder(args[0].Children[0], args[1])
	return keeping(c, args[0], func(i int32, row int) bool { return find(i, i+1, row) == absent }), nil
}

func insertAt(position int32) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(b.Name(), args[0].Type(), lenient(2, insert), args[0], expr.Int(position), args[1]), nil
	}
}

func insert(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	list, places, size := trimmed(c.Arena, args[0]), kit.Read[int64](c.Arena, args[1]), 0
	for row := range c.Rows {
		if start, end := span(c, list, row); !c.IsNull(row) {
			place := int(places.At(row))
			if place == 0 {
				return nil, errIndexOfZero()
			}
			size += max(int(end-start)+1, place, -place)
		}
	}
	p := newPool(c.Arena, c.Type.Elem(), list.Children[0], args[2])
	return gather(c, p.values, size, func(picked []int32, row int) []int32 {
		start, end := span(c, list, row)
		length, before := int(end-start), int(places.At(row))-1
		if before < 0 {
			before += length + 2
		}
		split := start + int32(min(max(before, 0), length))
		picked = appendRepeated(appendRange(picked, start, split), absent, before-length)
		return appendRange(appendRepeated(append(picked, p.at(1, row)), absent, -before), split, end)
	}), nil
}

func repeat(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	c.Nulls = c.Arena.AnyNull(args[1:])
	counts, size := vector.Read[int32](args[1]), 0
	for row := range c.Rows {
		size += int(max(counts.At(row), 0)) * vector.Bit(!c.IsNull(row))
	}
	out := gather(c, c.Arena.Flatten(args[0]), size, func(picked []int32, row int) []int32 {
		return appendRepeated(picked, int32(row), int(counts.At(row)))
	})
	out.AddNulls(c.Nulls)
	return out, nil
}

func slice(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	starts, lengths, size := vector.Read[int32](args[1]), vector.Read[int32](args[2]), 0
	for row := range c.Rows {
		switch start, end := span(c, args[0], row); {
		case c.IsNull(row):
		case starts.At(row) == 0:
			return nil, errs.New("INVALID_PARAMETER_VALUE", "`slice` cannot start at 0: the first element is at 1 and the last at -1")
		case lengths.At(row) < 0:
			return nil, errs.New("INVALID_PARAMETER_VALUE", "the length for `slice` is %d, but cannot be negative", lengths.At(row))
		default:
			size += int(min(end-start, lengths.At(row)))
		}
	}
	return gather(c, args[0].Children[0], size, func(picked []int32, row int) []int32 {
		start, end := span(c, args[0], row)
		skipped := starts.At(row) - 1
		if starts.At(row) < 0 {
			skipped = end - start + starts.At(row)
		}
		if skipped < 0 || skipped >= end-start {
			return picked
		}
		start += skipped
		return appendRange(picked, start, start+min(end-start, lengths.At(row)))
	}), nil
}

func flatten(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	outer, inner := withoutNullElements(c, args[0]), args[0].Children[0]
	out := c.Result()
	vector.Gather(out.Offsets, inner.Offsets, outer.Offsets)
	out.Children[0] = inner.Children[0]
	out.AddNulls(outer.Nulls)
	return out, nil
}

func bindZip(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	fields := make([]types.Field, len(args))
	for i, name := range fieldNames(b, args, "", 0) {
		fields[i] = types.Field{Name: name, Type: args[i].Type().Elem()}
	}
	return kit.Call("arrays_zip", types.Array(types.Struct(fields...)), masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		return zip(c, c.Type, args), nil
	}), args...), nil
}

// zip returns a packed array of structs of type t, with a field from each of the lists.
func zip(c *expr.Context, t types.Type, lists []*vector.Vector) *vector.Vector {
	out, size := c.Arena.New(t, c.Rows), 0
	for row := range c.Rows {
		var longest int32
		for _, list := range lists {
			start, end := span(c, list, row)
			longest = max(longest, end-start)
		}
		size += int(longest)
		out.Offsets[row+1] = int32(size)
	}
	fields := make([]*vector.Vector, len(lists))
	for i, list := range lists {
		checkSize(c, list.Children[0], size)
		picked := c.Arena.Indices(size)[:0]
		for row := range c.Rows {
			start, end := span(c, list, row)
			picked = appendRange(picked, start, end)
			picked = appendRepeated(picked, absent, int(out.Offsets[row+1])-len(picked))
		}
		fields[i] = take(c.Arena, list.Children[0], picked)
	}
	out.Children[0] = structOf(c.Arena, t.Elem(), size, fields...)
	return out
}

func join(c *expr.Context, args []*vector.Vector) func([]byte, int) ([]byte, bool) {
	elements := args[0].Children[0]
	return func(dst []byte, row int) ([]byte, bool) {
		var delimiter []byte
		for i, end := span(c, args[0], row); i < end; i++ {
			text := elements.Bytes(int(i))
			if elements.IsNull(int(i)) {
				if len(args) < 3 {
					continue
				}
				text = args[2].Bytes(row)
			}
			c.Arena.CheckSize(int64(kit.Offset(len(dst) + len(delimiter) + len(text))))
			dst, delimiter = append(append(dst, delimiter...), text...), args[1].Bytes(row)
		}
		return dst, true
	}
}
