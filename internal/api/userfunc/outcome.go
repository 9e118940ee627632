package userfunc

import (
	"fmt"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// failures has the error of each call or row that failed and gives null. It is nil if there is none.
type failures []error

// set records the failure of one among n.
func (f *failures) set(n, i int, cause error) {
	if *f == nil {
		*f = make(failures, n)
	}
	(*f)[i] = cause
}

func (f failures) of(i int) error {
	if f == nil {
		return nil
	}
	return f[i]
}

// marks returns the null marks for the failures, or nil.
func (f failures) marks() []bool {
	if f == nil {
		return nil
	}
	return lo.Map(f, func(cause error, _ int) bool { return cause != nil })
}

// outcome is what a function gives for some rows. The value of a row that failed is null.
type outcome struct {
	values *vector.Vector
	failures
}

// calling computes a row or batch function for c.Rows rows, of the type c.Type.
type calling func(c *expr.Context, args []*vector.Vector) (outcome, error)

func (call calling) onRows(c *expr.Context, args []*vector.Vector, rows []int32) (outcome, error) {
	narrowed := *c
	narrowed.Rows = len(rows)
	return call(&narrowed, c.Arena.TakeAll(args, rows))
}

// delivered returns the type of the column that a function with values of the given type makes.
func (f *Function) delivered(value types.Type) types.Type {
	if !f.tries {
		return value
	}
	return types.Struct(types.Field{Name: "value", Type: value}, types.Field{Name: "error", Type: types.String})
}

// deliver returns the column of an outcome.
func (f *Function) deliver(arena *vector.Arena, o outcome) *vector.Vector {
	if !f.tries {
		return o.values
	}
	messages := arena.New(types.String, 0)
	for row := range o.values.Len {
		if cause := o.of(row); cause != nil {
			messages.AppendString(fmt.Sprint(cause)) // Unlike a call of Error, it survives one that panics.
		} else {
			messages.AppendNull()
		}
	}
	fields := []*vector.Vector{arena.Flatten(o.values), messages}
	return &vector.Vector{Type: f.delivered(o.values.Type), Len: o.values.Len, Children: fields}
}

// withNullFields returns TryCall's column with null fields in the rows that got no call, in place of a null struct.
func withNullFields(arena *vector.Arena, tried *vector.Vector) *vector.Vector {
	if tried.Nulls == nil {
		return tried
	}
	tried = arena.Flatten(tried)
	fields := lo.Map(tried.Children, func(field *vector.Vector, _ int) *vector.Vector {
		return field.WithNulls(arena, tried.Nulls)
	})
	return &vector.Vector{Type: tried.Type, Len: tried.Len, Children: fields}
}
