package userfunc

import (
	"reflect"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// generatorBody is a row function whose result, a slice, is exploded into rows.
type generatorBody struct{ *rowBody }

// Generator returns a function from one row to any number.
func Generator(name string, fn any) *Function {
	b, err := newRowBody(fn)
	if err == nil && b.result.Kind() != reflect.Slice {
		err = b.unlike("a function that returns a slice")
	}
	return define(name, generatorBody{b}, err, fn)
}

// shape returns the type of the slice's elements, and a struct of the columns that they become.
func (g generatorBody) shape(env *runenv.Env, f *Function) (element, columns types.Type, err error) {
	element, err = f.resultType(env, g.result.Elem())
	columns = element
	own, untyped := govalue.TypeOf(g.result.Elem())
	switch {
	case element.Kind != types.KindStruct:
		columns = types.Struct(types.Field{Name: "col", Type: element})
	case len(element.Fields) == 1 && untyped == nil && own.Kind != types.KindStruct:
		element = element.Fields[0].Type // Returns named the only column.
	}
	return element, columns, err
}

func (g generatorBody) bind(f *Function, b expr.Binder, args []expr.Expr) (types.Type, expr.Impl, error) {
	element, columns, err := g.shape(b.Env(), f)
	if err != nil {
		return element, nil, err
	}
	lists, err := g.scalarOf(f, b, args, types.Array(element), "table")
	if err != nil || f.tries {
		return types.Array(element), lists, err
	}
	return columns, &expr.Generator{New: func(env *runenv.Env) (expr.Generate, error) {
		kernel, err := lists.NewKernel(env)
		return func(c *expr.Context, args []*vector.Vector, emit func([]*vector.Vector, []int32) error) error {
			inner := *c
			inner.Type = types.Array(element)
			result, err := kernel(&inner, args)
			if err != nil {
				return err
			}
			return explode(c, c.Arena.Flatten(result), element.Equal(columns), emit)
		}, err
	}}, nil
}

// explode emits the elements of lists: as they are or, with spread, a column for each of their fields.
func explode(c *expr.Context, lists *vector.Vector, spread bool, emit func([]*vector.Vector, []int32) error) error {
	var elements, parents []int32
	for i := range lists.Len {
		for k, end := lists.Span(i); k < end && !lists.IsNull(i); k++ {
			elements, parents = append(elements, int32(k)), append(parents, int32(i))
		}
	}
	var scratch vector.Arena
	for from := 0; from < len(elements); from += c.Env.BatchRows {
		to := min(from+c.Env.BatchRows, len(elements))
		scratch.Reset()
		taken := scratch.Take(lists.Children[0], elements[from:to])
		columns := []*vector.Vector{taken}
		if spread {
			columns = taken.Children // The encoder made the fields of a null row null.
		}
		if err := emit(columns, parents[from:to]); err != nil {
			return err
		}
	}
	return nil
}
