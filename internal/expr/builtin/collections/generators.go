package collections

import (
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var generatorEntries = slices.Concat(
	withOuter("explode", "collection", "A row for each element of an array, as col, or each entry of a map, as key and value.", arrayOrMap, false),
	withOuter("posexplode", "collection", "explode with the position from 0, as pos, in a first column.", arrayOrMap, true),
	withOuter("inline", "array", "A row for each struct of an array, with a column for each field.",
		arrayOf("an array of structs", func(t types.Type) bool { return t.Kind == types.KindStruct }), false),
	[]kit.Entry{{
		Usage: "stack(n, value, ...)", Doc: "Lays the values out in n rows, row by row, in columns col0, col1 and so on. Nulls fill the rest.",
		Params: kit.Params{kit.Exactly(types.Int), kit.Any}, Variadic: true, Bind: bindStack,
	}},
)

// generator returns a call that makes rows of the given columns.
func generator(name string, columns []types.Field, outer bool, generate expr.Generate, args ...expr.Expr) expr.Expr {
	impl := &expr.Generator{Outer: outer, New: func(*runenv.Env) (expr.Generate, error) { return generate, nil }}
	return expr.NewCall(&expr.Op{Name: name, Result: types.Struct(columns...), Impl: impl}, args...)
}

// withOuter returns a generator of a list's elements, and its outer form.
func withOuter(name, argument, doc string, param kit.Param, numbered bool) []kit.Entry {
	bind := func(outer bool) kit.Bind {
		return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			t := args[0].Type()
			columns, spread := []types.Field{{Name: "col", Type: t.Elem()}}, name == "inline" || t.Kind == types.KindMap
			if spread {
				columns = t.Elem().Fields
			}
			if numbered {
				columns = append([]types.Field{{Name: "pos", Type: types.Int}}, columns...)
			}
			generate := explode(spread, numbered)
			if list := b.Constant(args[0]); list != nil && !list.IsNull(0) && list.Size() > largeConstant {
				return generator(b.Name(), columns, outer, replay(generate, list)), nil
			}
			return generator(b.Name(), columns, outer, generate, args...), nil
		}
	}
	params, keywords := kit.Params{kit.Typed(param)}, []string{strings.Replace(argument, "array", "input", 1)}
	return []kit.Entry{
		{Usage: name + "(" + argument + ")", Doc: doc, Params: params, Keywords: keywords, Bind: bind(false)},
		{
			Usage: name + "_outer(" + argument + ")", Params: params, Keywords: keywords, Bind: bind(true),
			Doc: name + " that gives a row of nulls for a null or empty " + argument + ".",
		},
	}
}

// explode emits the elements, or their fields if spread is set.
func explode(spread, numbered bool) expr.Generate {
	return func(c *expr.Context, args []*vector.Vector, emit func([]*vector.Vector, []int32) error) error {
		list := packed(c, args[0])
		elements := list.Children[0]
		var columns []*vector.Vector
		if numbered {
			columns = append(columns, positions(c.Arena, list))
		}
		if !spread {
			return emit(append(columns, elements), parents(c.Arena, list))
		}
		for i := range elements.Children {
			columns = append(columns, field(c.Arena, elements, i))
		}
		return emit(columns, parents(c.Arena, list))
	}
}

// largeConstant is the size in bytes above which a constant list is not passed as an argument, which has a copy for each row.
const largeConstant = 1 << 10

// replay generates from one constant row, and emits the outcome for each input row.
func replay(generate expr.Generate, constant *vector.Vector) expr.Generate {
	return func(c *expr.Context, _ []*vector.Vector, emit func([]*vector.Vector, []int32) error) error {
		once := *c
		once.Rows = 1
		return generate(&once, []*vector.Vector{constant}, func(columns []*vector.Vector, parents []int32) error {
			for row := range c.Rows {
				if err := emit(columns, appendRepeated(parents[:0], int32(row), len(parents))); err != nil {
					return err
				}
			}
			return nil
		})
	}
}

func bindStack(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	n, ok := kit.ConstantInt(b, args[0])
	if !ok || n <= 0 {
		return nil, kit.Mismatch(b, "the number of rows must be a positive constant")
	}
	values := args[1:]
	columns := make([]types.Field, (int64(len(values))+n-1)/n)
	for i, value := range values {
		column := &columns[i%len(columns)]
		switch t := value.Type(); {
		case column.Type.Kind == types.KindVoid:
			*column = types.Field{Name: "col" + strconv.Itoa(i%len(columns)), Type: t}
		case t.Kind != types.KindVoid && !t.Equal(column.Type):
			return nil, kit.Mismatch(b, "`%s` is %s, but argument %d is %s", column.Name, column.Type.SQL(), i+2, t.SQL())
		}
	}
	for i, value := range values {
		if value.Type().Kind == types.KindVoid {
			values[i] = expr.Null(columns[i%len(columns)].Type)
		}
	}
	return generator("stack", columns, false, stack(int(n)), args...), nil
}

func stack(n int) expr.Generate {
	return func(c *expr.Context, args []*vector.Vector, emit func([]*vector.Vector, []int32) error) error {
		checkSize(c, args[1], n*c.Rows)
		columns, rows := make([]*vector.Vector, len(c.Type.Fields)), c.Arena.Indices(n * c.Rows)[:0]
		for k, f := range c.Type.Fields {
			parts := lo.Filter(args[1:], func(_ *vector.Vector, i int) bool { return i%len(columns) == k })
			values, picked := newPool(c.Arena, f.Type, parts...), rows
			for row := range c.Rows {
				for part := range parts {
					picked = append(picked, values.at(part, row))
				}
				picked = appendRepeated(picked, absent, n-len(parts))
			}
			columns[k] = take(c.Arena, values.values, picked)
		}
		for row := range c.Rows {
			rows = appendRepeated(rows, int32(row), n)
		}
		return emit(columns, rows)
	}
}
