package userfunc

import (
	"slices"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// scalar wraps the calls of a row or batch function in what its options ask for, and in the null rule. required marks the
// arguments that cannot hold a null.
func (f *Function) scalar(
	args []expr.Expr, result types.Type, required []bool, start func(*runenv.Env) (*caller, calling),
) *expr.Scalar {
	varies := func(e expr.Expr) bool {
		_, isLiteral := e.(*expr.Literal)
		return !isLiteral
	}
	varying := slices.IndexFunc(args, varies)
	callsPerEntry := f.pure && !slices.ContainsFunc(args[varying+1:], varies)
	return &expr.Scalar{Nulls: expr.OwnNulls, Dictionaries: true, NewKernel: func(env *runenv.Env) (expr.Kernel, error) {
		caller, call := start(env)
		if f.memo != nil {
			call = newMemoized(caller, call, args, result).compute
		}
		kernel := skippingNulls(required, f.kernelOf(call, result))
		if callsPerEntry {
			kernel = (&perEntry{kernel: kernel, varying: varying}).compute
		}
		if f.tries {
			kernel = neverNull(kernel)
		}
		return kernel, nil
	}}
}

func (f *Function) kernelOf(call calling, result types.Type) expr.Kernel {
	var inner expr.Context
	return func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		inner = *c
		inner.Type = result
		o, err := call(&inner, args)
		if err != nil {
			return nil, err
		}
		return f.deliver(c.Arena, o), nil
	}
}

func neverNull(kernel expr.Kernel) expr.Kernel {
	return func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		tried, err := kernel(c, args)
		if err != nil {
			return nil, err
		}
		return withNullFields(c.Arena, tried), nil
	}
}

// presentRows returns the rows that have no null in a required argument, and whether that leaves any out.
func presentRows(a *vector.Arena, args []*vector.Vector, required []bool) (rows []int32, partial bool) {
	var checked []*vector.Vector
	for i, v := range args {
		if required[i] && v.Nulls != nil {
			checked = append(checked, v)
		}
	}
	nulls := a.AnyNull(checked)
	if nulls == nil {
		return nil, false
	}
	return a.Where(nulls, false), true
}

// skippingNulls gives null, without a call, for the rows with a null in a required argument.
func skippingNulls(required []bool, kernel expr.Kernel) expr.Kernel {
	return func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		present, partial := presentRows(c.Arena, args, required)
		switch {
		case !partial:
			return kernel(c, args)
		case len(present) == 0:
			return vector.Null(c.Type, c.Rows), nil
		}
		result, err := onRows(kernel, c, args, present)
		if err != nil {
			return nil, err
		}
		return c.Arena.Spread(result, present, c.Rows), nil
	}
}

func onRows(kernel expr.Kernel, c *expr.Context, args []*vector.Vector, rows []int32) (*vector.Vector, error) {
	narrowed := *c
	narrowed.Rows = len(rows)
	return kernel(&narrowed, c.Arena.TakeAll(args, rows))
}
