package collections

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

var accessEntries = []kit.Entry{
	{
		Name: "getitem", Params: kit.Params{kit.Any, kit.Any}, Bind: bindGetItem,
		Display: func(_ string, args []string) string { return args[0] + "[" + args[1] + "]" },
	},
	{
		Usage: "get(array, index)", Doc: "The element at an index from 0, or null if there is none.",
		Params: kit.Params{kit.Typed(kit.Array), kit.Int},
		Bind:   returning(types.Type.Elem, elementImpl(fromZero, nil)),
	},
	{
		Usage: "element_at(collection, key)", Params: kit.Params{kit.Typed(arrayOrMap), kit.Any},
		Doc: "A map's value for a key, or an array's element at an index from 1, or from the end if it is negative. " +
			"In ANSI mode an index outside the array is an error.",
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) { return bindElementAt(b, args, b.Env().ANSI) },
	},
	{
		Usage: "try_element_at(collection, key)", Doc: "element_at that gives null for an index outside the array.",
		Params: kit.Params{kit.Typed(arrayOrMap), kit.Any},
		Bind:   func(b expr.Binder, args []expr.Expr) (expr.Expr, error) { return bindElementAt(b, args, false) },
	},
	{
		Usage: "size(collection)", Aliases: []string{"cardinality"}, Params: kit.Params{arrayOrMap},
		Doc: "The number of elements in an array or entries in a map. For null it is null, or -1 with ANSI mode off.",
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			size := kit.Call("size", types.Int, masked(sizes), args...)
			if b.Env().ANSI {
				return size, nil
			}
			return b.Call("coalesce", size, expr.Int(-1))
		},
	},
	{Usage: "array_size(array)", Doc: "The number of elements.", Params: oneArray, Result: types.Int, Impl: masked(sizes)},
}

func sizes(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	out, offsets := c.Result(), args[0].Offsets
	counts := vector.Values[int32](out)
	for i := range counts {
		counts[i] = offsets[i+1] - offsets[i]
	}
	return out, nil
}

func bindGetItem(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	base, name, named := args[0].Type(), "", false
	if args[1].Type().Kind == types.KindString {
		name, named = kit.ConstantString(b, args[1])
	}
	switch {
	case base.Kind == types.KindMap:
		args, err := kit.Convert(b, args, kit.Any, kit.Of(base.Key()))
		if err != nil {
			return nil, err
		}
		return bindMapValue(b, args)
	case base.Kind == types.KindStruct && named:
		return bindField(args, base, name)
	case base.Kind == types.KindStruct:
		return nil, errs.New("INVALID_EXTRACT_FIELD_TYPE", "a struct's field must be named by a constant string, not by a value of type %s", args[1].Type().SQL())
	case base.Kind != types.KindArray:
		return nil, errs.New("INVALID_EXTRACT_BASE_FIELD_TYPE", "cannot take a field or an item from %s: it must be a struct, an array or a map", base.SQL())
	case named && base.Elem().Kind == types.KindStruct:
		return bindField(args, base.Elem(), name)
	}
	args, err := kit.Convert(b, args, kit.Any, kit.Integral)
	if err != nil {
		return nil, err
	}
	return kit.Call("getitem", base.Elem(), elementImpl(fromZero, outside("INVALID_ARRAY_INDEX", "get").If(b.Env().ANSI)), args...), nil
}

// findField returns the position of the one field with the name, in any case.
func findField(t types.Type, name string) (int, error) {
	matches := func(f types.Field) bool { return strings.EqualFold(f.Name, name) }
	i, names := slices.IndexFunc(t.Fields, matches), types.Names(t.Fields)
	switch {
	case i < 0:
		return 0, errs.New("FIELD_NOT_FOUND", "there is no field `%s` among `%s`.%s", name, strings.Join(names, "`, `"), errs.Suggest(name, names))
	case slices.ContainsFunc(t.Fields[i+1:], matches):
		return 0, errs.New("AMBIGUOUS_REFERENCE_TO_FIELDS", "more than one field is named `%s`", name)
	}
	return i, nil
}

// bindField takes a field from a struct, or from each struct of an array.
func bindField(args []expr.Expr, structs types.Type, name string) (expr.Expr, error) {
	i, err := findField(structs, name)
	if err != nil {
		return nil, err
	}
	if args[0].Type().Kind == types.KindArray {
		return kit.Call("getitem", types.Array(structs.Fields[i].Type), fieldOfElements(i), args[0], expr.String(name)), nil
	}
	return kit.Call("getitem", structs.Fields[i].Type, masked(func(_ *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		return args[0].Children[i], nil
	}), args[0], expr.String(name)), nil
}

// fieldOfElements makes an array of one field of an array's structs or a map's entries.
func fieldOfElements(i int) kit.Impl {
	return masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		list := trimmed(c.Arena, args[0])
		return withElements(c, list, field(c.Arena, list.Children[0], i)), nil
	})
}

func bindMapValue(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t := args[0].Type()
	if !t.Key().Orderable() {
		return nil, kit.Mismatch(b, "keys of type %s cannot be compared", t.Key().SQL())
	}
	return kit.Call("getitem", t.Value(), masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		entries := args[0].Children[0].Children
		return take(c.Arena, entries[1], locate(c, args[0], entries[0], args[1])), nil
	}), args...), nil
}

func bindElementAt(b expr.Binder, args []expr.Expr, strict bool) (expr.Expr, error) {
	t := args[0].Type()
	if t.Kind == types.KindMap {
		args, err := unifyKey(b, coerce.Tightest, args)
		if err != nil {
			return nil, err
		}
		return bindMapValue(b, args)
	}
	args, err := kit.Convert(b, args, kit.Any, index)
	if err != nil {
		return nil, err
	}
	impl := elementImpl(fromOne, outside("INVALID_ARRAY_INDEX_IN_ELEMENT_AT", "try_element_at").If(strict))
	return kit.Call(b.Name(), t.Elem(), impl.Failing(true), args...), nil
}

// unifyKey casts a map and a key to look up in it to one type of key.
func unifyKey(b expr.Binder, rule coerce.Rule, args []expr.Expr) ([]expr.Expr, error) {
	t := args[0].Type()
	key, ok := rule(t.Key(), args[1].Type(), b.Env().ANSI)
	if !ok {
		return nil, kit.Mismatch(b, "the map's keys are %s, but the key is %s", t.Key().SQL(), args[1].Type().SQL())
	}
	return kit.Convert(b, args, kit.CastTo(types.Map(key, t.Value())), kit.CastTo(key))
}

// indexing says how an index counts.
type indexing bool

const (
	fromZero indexing = false
	fromOne  indexing = true // and from the end if it is negative
)

func errIndexOfZero() error {
	return errs.New("INVALID_INDEX_OF_ZERO", "the index is 0, but the first element is at 1 and the last at -1")
}

func outside(class, alternative string) kit.Failure {
	return func(args []*vector.Vector, row int) error {
		start, end := args[0].Span(row)
		return errs.New(class, "the index %d is outside an array of %d elements. %s gives null instead", args[1].Integer(row), end-start, alternative)
	}
}

func elementImpl(counting indexing, fail kit.Failure) kit.Impl {
	return masked(func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		indices, picked := kit.Read[int64](c.Arena, args[1]), c.Arena.Indices(c.Rows)
		for row := range picked {
			if picked[row] = absent; c.IsNull(row) {
				continue
			}
			start, end := args[0].Span(row)
			index := int(int32(indices.At(row))) // Spark cuts a bigint index to an int.
			switch {
			case counting == fromZero:
			case index == 0:
				return nil, errIndexOfZero()
			case index < 0:
				index += end - start
			default:
				index--
			}
			if index >= 0 && index < end-start {
				picked[row] = int32(start + index)
			} else if fail != nil {
				return nil, fail(args, row)
			}
		}
		return take(c.Arena, args[0].Children[0], picked), nil
	}).Failing(fail != nil)
}
