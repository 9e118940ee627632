package kit

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// Impl is a kernel with its traits.
//
// Map, Try, Text, TryText and Rows make one from a function of a row. The function never sees a row with a null
// argument, whose result is null. Its parameters are as for [Read], and a fixed-width result as for [Output].
type Impl struct {
	expr.Scalar
	Traits expr.Traits
}

// Kernel returns the Impl of a kernel written by hand.
func Kernel(nulls expr.NullRule, kernel expr.Kernel) Impl {
	return Impl{Scalar: expr.Scalar{Nulls: nulls, Kernel: kernel}}
}

// PerWorker returns an Impl that each worker builds for itself, so that it may keep state: a buffer, a cache, a
// calendar.Zone. build is also called once here, to learn the traits.
func PerWorker(build func() Impl) Impl {
	impl := build()
	impl.Kernel = nil
	impl.NewKernel = func(*runenv.Env) (expr.Kernel, error) { return build().Kernel, nil }
	return impl
}

// Failing returns the Impl marked as able to fail, if canFail is set.
func (impl Impl) Failing(canFail bool) Impl {
	if canFail {
		impl.Traits |= expr.CanFail
	}
	return impl
}

// Op returns the Impl as an operation.
func (impl Impl) Op(name string, result types.Type) *expr.Op {
	return &expr.Op{Name: name, Result: result, Impl: &impl.Scalar, Traits: impl.Traits}
}

// Relabel gives a value another type with the same storage.
var Relabel = Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	return args[0].As(c.Type), nil
})

// Map1 computes a fixed-width value from one argument.
func Map1[A, R any](fn func(A) R) Impl {
	return Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		x, out := Read[A](c.Arena, args[0]), NewOutput[R](c)
		for i := range out.Values {
			if c.Env.Stopped() {
				return nil, c.Env.Err()
			}
			if !c.IsNull(i) {
				out.Values[i] = fn(x.At(i))
			}
		}
		return out.Vector(), nil
	})
}

// Map2 is Map1 for two arguments.
func Map2[A, B, R any](fn func(A, B) R) Impl {
	return Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		x, y, out := Read[A](c.Arena, args[0]), Read[B](c.Arena, args[1]), NewOutput[R](c)
		for i := range out.Values {
			if c.Env.Stopped() {
				return nil, c.Env.Err()
			}
			if !c.IsNull(i) {
				out.Values[i] = fn(x.At(i), y.At(i))
			}
		}
		return out.Vector(), nil
	})
}

// Map3 is Map1 for three arguments.
func Map3[A, B, C, R any](fn func(A, B, C) R) Impl {
	return Try3(func(x A, y B, z C) (R, bool) { return fn(x, y, z), true }, nil)
}

// TryRows computes a fixed-width value from any arguments: open returns the function of a row, for one batch.
// Where that reports false, the row fails, or is null if fail is nil.
func TryRows[R any](open func(c *expr.Context, args []*vector.Vector) func(row int) (R, bool), fail Failure) Impl {
	return Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		fn, out := open(c, args), NewOutput[R](c)
		for i := range out.Values {
			if c.Env.Stopped() {
				return nil, c.Env.Err()
			}
			if c.IsNull(i) {
				continue
			}
			var ok bool
			if out.Values[i], ok = fn(i); !ok {
				if err := out.Reject(fail, args, i); err != nil {
					return nil, err
				}
			}
		}
		return out.Vector(), nil
	}).Failing(fail != nil)
}

// Try1 is Map1 for a function that has no result for some rows. Those fail, or are null if fail is nil.
func Try1[A, R any](fn func(A) (R, bool), fail Failure) Impl {
	return TryRows(func(c *expr.Context, args []*vector.Vector) func(int) (R, bool) {
		x := Read[A](c.Arena, args[0])
		return func(i int) (R, bool) { return fn(x.At(i)) }
	}, fail)
}

// Try2 is Try1 for two arguments.
func Try2[A, B, R any](fn func(A, B) (R, bool), fail Failure) Impl {
	return TryRows(func(c *expr.Context, args []*vector.Vector) func(int) (R, bool) {
		x, y := Read[A](c.Arena, args[0]), Read[B](c.Arena, args[1])
		return func(i int) (R, bool) { return fn(x.At(i), y.At(i)) }
	}, fail)
}

// Try3 is Try1 for three arguments.
func Try3[A, B, C, R any](fn func(A, B, C) (R, bool), fail Failure) Impl {
	return TryRows(func(c *expr.Context, args []*vector.Vector) func(int) (R, bool) {
		x, y, z := Read[A](c.Arena, args[0]), Read[B](c.Arena, args[1]), Read[C](c.Arena, args[2])
		return func(i int) (R, bool) { return fn(x.At(i), y.At(i), z.At(i)) }
	}, fail)
}

// TextRows is TryRows for a string or binary result, which the function of a row appends to dst.
func TextRows(open func(c *expr.Context, args []*vector.Vector) func(dst []byte, row int) ([]byte, bool), fail Failure) Impl {
	return Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		fn, out := open(c, args), c.Result()
		out.Reserve(TextSize(args[0]))
		data, ends := out.Data, out.Offsets[1:]
		for i := range ends {
			if c.Env.Stopped() {
				return nil, c.Env.Err()
			}
			if !c.IsNull(i) {
				switch longer, ok := fn(data, i); {
				case ok:
					data = longer
				case fail != nil:
					return nil, fail(args, i)
				default:
					out.SetNull(i)
				}
			}
			ends[i] = out.CheckOffset(len(data))
		}
		out.Data = data
		return out, nil
	}).Failing(fail != nil)
}

// TryText1 is Try1 for a string or binary result, which fn appends to dst.
func TryText1[A any](fn func(dst []byte, x A) ([]byte, bool), fail Failure) Impl {
	return TextRows(func(c *expr.Context, args []*vector.Vector) func([]byte, int) ([]byte, bool) {
		x := Read[A](c.Arena, args[0])
		return func(dst []byte, i int) ([]byte, bool) { return fn(dst, x.At(i)) }
	}, fail)
}

// TryText2 is TryText1 for two arguments.
func TryText2[A, B any](fn func(dst []byte, x A, y B) ([]byte, bool), fail Failure) Impl {
	return TextRows(func(c *expr.Context, args []*vector.Vector) func([]byte, int) ([]byte, bool) {
		x, y := Read[A](c.Arena, args[0]), Read[B](c.Arena, args[1])
		return func(dst []byte, i int) ([]byte, bool) { return fn(dst, x.At(i), y.At(i)) }
	}, fail)
}

// TryText3 is TryText1 for three arguments.
func TryText3[A, B, C any](fn func(dst []byte, x A, y B, z C) ([]byte, bool), fail Failure) Impl {
	return TextRows(func(c *expr.Context, args []*vector.Vector) func([]byte, int) ([]byte, bool) {
		x, y, z := Read[A](c.Arena, args[0]), Read[B](c.Arena, args[1]), Read[C](c.Arena, args[2])
		return func(dst []byte, i int) ([]byte, bool) { return fn(dst, x.At(i), y.At(i), z.At(i)) }
	}, fail)
}

// Text1 is Map1 for a string or binary result, which fn appends to dst.
func Text1[A any](fn func(dst []byte, x A) []byte) Impl {
	return TryText1(func(dst []byte, x A) ([]byte, bool) { return fn(dst, x), true }, nil)
}

// Text2 is Text1 for two arguments.
func Text2[A, B any](fn func(dst []byte, x A, y B) []byte) Impl {
	return TryText2(func(dst []byte, x A, y B) ([]byte, bool) { return fn(dst, x, y), true }, nil)
}

// Text3 is Text1 for three arguments.
func Text3[A, B, C any](fn func(dst []byte, x A, y B, z C) []byte) Impl {
	return TryText3(func(dst []byte, x A, y B, z C) ([]byte, bool) { return fn(dst, x, y, z), true }, nil)
}

// Rows computes a result of any type: fn appends one row to out. If fn can return an error, say so with Failing.
func Rows(fn func(out *vector.Vector, args []*vector.Vector, row int) error) Impl {
	return Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out := c.Builder()
		for i := range c.Rows {
			if c.Env.Stopped() {
				return nil, c.Env.Err()
			}
			if c.IsNull(i) {
				out.AppendNull()
			} else if err := fn(out, args, i); err != nil {
				return nil, err
			}
		}
		return out, nil
	})
}
