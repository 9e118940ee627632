package collections

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var structEntries = []kit.Entry{
	{
		Usage: "struct(value, ...)", Doc: "A struct of the values. A column or an alias names its field; the others are col1, col2 and so on.",
		Params: anyValues, Optional: 1, Variadic: true,
		Bind: func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
			return newStruct(fieldNames(b, args, "col", 1), args), nil
		},
	},
	{
		Usage: "named_struct(name, value, ...)", Doc: "A struct of the values, each after its name, a constant string.",
		Params: anyValues, Optional: 1, Variadic: true, Bind: bindNamedStruct,
	},
	{
		Name: "withfield", Params: kit.Params{kit.Typed(kit.Struct), kit.String, kit.Any}, Bind: bindEdit,
		Display: func(_ string, args []string) string {
			return "update_fields(" + args[0] + ", WithField(" + args[2] + "))"
		},
	},
	{
		Name: "dropfields", Params: kit.Params{kit.Typed(kit.Struct), kit.String}, Optional: 1, Variadic: true, Bind: bindDropFields,
		Display: func(_ string, args []string) string {
			return "update_fields(" + args[0] + strings.Repeat(", dropfield()", len(args)-1) + ")"
		},
	},
}

// fieldNames returns the arguments' own names, and numbers those that have none.
func fieldNames(b expr.Binder, args []expr.Expr, prefix string, first int) []string {
	names := make([]string, len(args))
	for i := range args {
		names[i] = cmp.Or(b.ArgName(i), prefix+strconv.Itoa(first+i))
	}
	return names
}

func newStruct(names []string, values []expr.Expr) expr.Expr {
	fields := make([]types.Field, len(values))
	for i, value := range values {
		fields[i] = types.Field{Name: names[i], Type: value.Type()}
	}
	return kit.Call("struct", types.Struct(fields...), structImpl, values...)
}

var structImpl = kit.Kernel(expr.OwnNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	return structOf(c.Arena, c.Type, c.Rows, args...), nil
})

func checkPairs(b expr.Binder, args []expr.Expr) error {
	if len(args)%2 != 0 {
		return errs.New("WRONG_NUM_ARGS", "`%s` takes an even number of arguments, but got %d", b.Name(), len(args))
	}
	return nil
}

func bindNamedStruct(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	if err := checkPairs(b, args); err != nil {
		return nil, err
	}
	var names []string
	var values []expr.Expr
	for i := 0; i < len(args); i += 2 {
		name := b.Constant(args[i])
		if name == nil || name.Type.Kind != types.KindString || name.IsNull(0) {
			return nil, kit.Mismatch(b, "argument %d names a field, so it must be a constant string", i+1)
		}
		names, values = append(names, name.Str(0)), append(values, args[i+1])
	}
	return newStruct(names, values), nil
}

// fieldPath reads a name that may reach into nested structs.
func fieldPath(b expr.Binder, e expr.Expr) ([]string, error) {
	text, ok := kit.ConstantString(b, e)
	if !ok {
		return nil, kit.Mismatch(b, "a field's name must be a constant string")
	}
	parts, endsInStar, err := types.SplitName(text)
	if endsInStar {
		return strings.Split(text, "."), nil
	}
	return parts, err
}

func bindDropFields(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	result := args[0]
	for _, name := range args[1:] {
		var err error
		if result, err = bindEdit(b, []expr.Expr{result, name}); err != nil {
			return nil, err
		}
	}
	return result, nil
}

// bindEdit takes a struct, a path, and the field's new value unless it is dropped.
func bindEdit(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	path, err := fieldPath(b, args[1])
	if err != nil {
		return nil, err
	}
	e, err := newEdit(b, args[0].Type(), path, expr.Types(args[2:]))
	if err != nil {
		return nil, err
	}
	return kit.Call(b.Name(), e.result, lenient(1, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		return e.apply(c.Arena, c.Arena.Flatten(args[0]), args[len(args)-1]), nil
	}), args...), nil
}

// edit sets or drops a field of a struct.
type edit struct {
	result  types.Type
	sources []int // the old position of each field, or absent for the new value
	inner   *edit // if set, the new value is the field at position nested, so edited
	nested  int
}

// newEdit plans an edit. value has the new field's type, or nothing to drop the field.
func newEdit(b expr.Binder, t types.Type, path []string, value []types.Type) (e *edit, err error) {
	if t.Kind != types.KindStruct {
		return nil, kit.Mismatch(b, "cannot change the field `%s` of %s, which is not a struct", path[0], t.SQL())
	}
	e = &edit{result: types.Struct()}
	if len(path) > 1 {
		if e.nested, err = findField(t, path[0]); err != nil {
			return nil, err
		}
		if e.inner, err = newEdit(b, t.Fields[e.nested].Type, path[1:], value); err != nil {
			return nil, err
		}
		value = []types.Type{e.inner.result}
	}
	for i, f := range t.Fields {
		if !strings.EqualFold(f.Name, path[0]) {
			e.add(f.Name, f.Type, i)
		} else if len(value) > 0 {
			e.add(path[0], value[0], absent)
		}
	}
	if len(value) > 0 && !slices.Contains(e.sources, absent) {
		e.add(path[0], value[0], absent)
	}
	if len(e.sources) == 0 {
		return nil, kit.Mismatch(b, "cannot drop all the fields of a struct")
	}
	return e, nil
}

func (e *edit) add(name string, t types.Type, source int) {
	e.result.Fields, e.sources = append(e.result.Fields, types.Field{Name: name, Type: t}), append(e.sources, source)
}

func (e *edit) apply(a *vector.Arena, structs, value *vector.Vector) *vector.Vector {
	if e.inner != nil {
		value = e.inner.apply(a, structs.Children[e.nested], value)
	}
	fields := make([]*vector.Vector, len(e.sources))
	for i, source := range e.sources {
		if fields[i] = value; source != absent {
			fields[i] = structs.Children[source]
		}
	}
	out := structOf(a, e.result, structs.Len, fields...)
	out.AddNulls(structs.Nulls)
	return out
}
