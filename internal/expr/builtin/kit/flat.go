package kit

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// Flat returns a value for each row of a flat or constant fixed-width vector, for a loop without branches.
func Flat[T any](a *vector.Arena, v *vector.Vector) []T {
	if !v.IsConstant() {
		return vector.Values[T](v)
	}
	values := vector.Values[T](a.New(v.Type, v.Len))
	for filled := copy(values, vector.Values[T](v)); filled < len(values); filled *= 2 {
		copy(values[filled:], values[:filled])
	}
	return values
}

// OrNull returns a call under another name, with null for each row on which its own kernel fails. It is slow for
// batches with such rows, so it suits a try_ function whose failures are rare.
func OrNull(name string, e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok || call.Traits&expr.CanFail == 0 {
		return e
	}
	scalar, ok := call.Impl.(*expr.Scalar)
	if !ok {
		return e
	}
	impl := Impl{expr.Scalar{Nulls: scalar.Nulls}, call.Traits &^ expr.CanFail}
	impl.NewKernel = func(env *runenv.Env) (_ expr.Kernel, err error) {
		kernel := scalar.Kernel
		if kernel == nil {
			kernel, err = scalar.NewKernel(env)
		}
		return func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
			if out, err := kernel(c, args); err == nil {
				return out, nil
			}
			return rowByRow(c, args, kernel), nil
		}, err
	}
	return Call(name, call.Result, impl, call.Args...)
}

func rowByRow(c *expr.Context, args []*vector.Vector, kernel expr.Kernel) *vector.Vector {
	out, row := c.Builder(), make([]*vector.Vector, len(args))
	single := expr.Context{Env: c.Env, Arena: new(vector.Arena), Type: c.Type, Rows: 1}
	for i := range c.Rows {
		for k, arg := range args {
			row[k] = arg.Repeat(i, 1).Single()
		}
		single.Arena.Reset()
		if value, err := kernel(&single, row); err == nil {
			out.AppendRow(value, 0)
		} else {
			out.AppendNull()
		}
	}
	return out
}
