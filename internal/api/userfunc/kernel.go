package userfunc

import (
	"slices"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// scalar wraps the kernel of a row or batch function in the null rule and, if it is Pure, a memo. required marks the
// arguments that cannot hold a null.
func (f *Function) scalar(args []expr.Expr, required []bool, newKernel func(*runenv.Env) expr.Kernel) *expr.Scalar {
	varies := func(e expr.Expr) bool { _, isLiteral := e.(*expr.Literal); return !isLiteral }
	varying := slices.IndexFunc(args, varies)
	remembers := f.pure && !slices.ContainsFunc(args[varying+1:], varies)
	return &expr.Scalar{Nulls: expr.OwnNulls, Dictionaries: true, NewKernel: func(env *runenv.Env) (expr.Kernel, error) {
		kernel := skippingNulls(required, newKernel(env))
		if remembers {
			kernel = (&memo{kernel: kernel, varying: varying}).compute
		}
		return kernel, nil
	}}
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

// maxEntriesPerRow is the size, relative to a batch, from which a dictionary is not worth remembering.
const maxEntriesPerRow = 64

// memo calls a Pure function once for each dictionary entry that its rows use, and never for one that they do not.
type memo struct {
	kernel  expr.Kernel
	varying int // the only argument that is not a literal, or -1

	dict *vector.Vector
	// places has, for each entry and lastly for null, one more than its row in results, or 0.
	places  []int32
	results *vector.Vector
}

func (m *memo) compute(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	if m.varying < 0 || args[m.varying].IsConstant() {
		result, err := onRows(m.kernel, c, args, []int32{0})
		if err != nil {
			return nil, err
		}
		return result.Repeat(0, c.Rows), nil
	}
	codes := args[m.varying]
	if codes.Dict == nil || codes.Dict != m.dict && codes.Dict.Len > maxEntriesPerRow*c.Rows {
		return m.kernel(c, args)
	}
	if codes.Dict != m.dict || m.results.Size() > 4*c.Env.BatchBytes {
		m.dict, m.places, m.results = codes.Dict, make([]int32, codes.Dict.Len+1), vector.New(c.Type, 0)
	}
	sources := c.Arena.Indices(c.Rows)
	var firsts []int32
	for i, code := range codes.Codes() {
		if codes.IsNull(i) {
			code = int32(m.dict.Len)
		}
		if m.places[code] == 0 {
			firsts = append(firsts, int32(i))
			m.places[code] = int32(m.results.Len + len(firsts))
		}
		sources[i] = m.places[code] - 1
	}
	if firsts != nil {
		fresh, err := onRows(m.kernel, c, args, firsts)
		if err != nil {
			m.dict = nil
			return nil, err
		}
		m.results.AppendRange(fresh, 0, len(firsts))
	}
	return c.Arena.Take(m.results, sources), nil
}
