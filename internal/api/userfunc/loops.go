package userfunc

import (
	"context"
	"reflect"
	"sync/atomic"
)

// The loops spell out cursor.next: they are compiled in the user's package, which does not inline it. They keep
// their own index and one length, which saves reading the cursor and checking bounds after each call.

// Go has no variadic type parameters, so each number of arguments has its loops. Their makers are not inlined,
// because the compiler inlines nothing into the copy of a closure that this would make.

// Func1 returns a row function of one argument.
func Func1[A, R any](name string, fn func(A) R) *Function {
	return typedRow(name, fn, loop1(fn))
}

// Try1 is Func1 for a function that may fail.
func Try1[A, R any](name string, fn func(A) (R, error)) *Function {
	return typedRow(name, fn, tryLoop1(fn))
}

//go:noinline
func loop1[A, R any](fn func(A) R) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) error {
		end, stopped := row.end, row.stopped
		a, results := view[A](in[0])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			results[i] = fn(a[i])
		}
		return nil
	}
}

//go:noinline
func tryLoop1[A, R any](fn func(A) (R, error)) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) (err error) {
		end, stopped := row.end, row.stopped
		a, results := view[A](in[0])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			if results[i], err = fn(a[i]); err != nil {
				break
			}
		}
		return err
	}
}

// Func2 returns a row function of two arguments.
func Func2[A, B, R any](name string, fn func(A, B) R) *Function {
	return typedRow(name, fn, loop2(fn))
}

// Try2 is Func2 for a function that may fail.
func Try2[A, B, R any](name string, fn func(A, B) (R, error)) *Function {
	return typedRow(name, fn, tryLoop2(fn))
}

//go:noinline
func loop2[A, B, R any](fn func(A, B) R) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) error {
		end, stopped := row.end, row.stopped
		a, b, results := view[A](in[0])[:end], view[B](in[1])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			results[i] = fn(a[i], b[i])
		}
		return nil
	}
}

//go:noinline
func tryLoop2[A, B, R any](fn func(A, B) (R, error)) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) (err error) {
		end, stopped := row.end, row.stopped
		a, b, results := view[A](in[0])[:end], view[B](in[1])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			if results[i], err = fn(a[i], b[i]); err != nil {
				break
			}
		}
		return err
	}
}

// Func3 returns a row function of three arguments.
func Func3[A, B, C, R any](name string, fn func(A, B, C) R) *Function {
	return typedRow(name, fn, loop3(fn))
}

// Try3 is Func3 for a function that may fail.
func Try3[A, B, C, R any](name string, fn func(A, B, C) (R, error)) *Function {
	return typedRow(name, fn, tryLoop3(fn))
}

//go:noinline
func loop3[A, B, C, R any](fn func(A, B, C) R) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) error {
		end, stopped := row.end, row.stopped
		a, b, c, results := view[A](in[0])[:end], view[B](in[1])[:end], view[C](in[2])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			results[i] = fn(a[i], b[i], c[i])
		}
		return nil
	}
}

//go:noinline
func tryLoop3[A, B, C, R any](fn func(A, B, C) (R, error)) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) (err error) {
		end, stopped := row.end, row.stopped
		a, b, c, results := view[A](in[0])[:end], view[B](in[1])[:end], view[C](in[2])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			if results[i], err = fn(a[i], b[i], c[i]); err != nil {
				break
			}
		}
		return err
	}
}

// Func4 returns a row function of four arguments.
func Func4[A, B, C, D, R any](name string, fn func(A, B, C, D) R) *Function {
	return typedRow(name, fn, loop4(fn))
}

// Try4 is Func4 for a function that may fail.
func Try4[A, B, C, D, R any](name string, fn func(A, B, C, D) (R, error)) *Function {
	return typedRow(name, fn, tryLoop4(fn))
}

//go:noinline
func loop4[A, B, C, D, R any](fn func(A, B, C, D) R) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) error {
		end, stopped := row.end, row.stopped
		a, b, c, d, results := view[A](in[0])[:end], view[B](in[1])[:end], view[C](in[2])[:end], view[D](in[3])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			results[i] = fn(a[i], b[i], c[i], d[i])
		}
		return nil
	}
}

//go:noinline
func tryLoop4[A, B, C, D, R any](fn func(A, B, C, D) (R, error)) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) (err error) {
		end, stopped := row.end, row.stopped
		a, b, c, d, results := view[A](in[0])[:end], view[B](in[1])[:end], view[C](in[2])[:end], view[D](in[3])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			if results[i], err = fn(a[i], b[i], c[i], d[i]); err != nil {
				break
			}
		}
		return err
	}
}

// Func5 returns a row function of five arguments.
func Func5[A, B, C, D, E, R any](name string, fn func(A, B, C, D, E) R) *Function {
	return typedRow(name, fn, loop5(fn))
}

// Try5 is Func5 for a function that may fail.
func Try5[A, B, C, D, E, R any](name string, fn func(A, B, C, D, E) (R, error)) *Function {
	return typedRow(name, fn, tryLoop5(fn))
}

//go:noinline
func loop5[A, B, C, D, E, R any](fn func(A, B, C, D, E) R) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) error {
		end, stopped := row.end, row.stopped
		a, b, c, d, e, results := view[A](in[0])[:end], view[B](in[1])[:end], view[C](in[2])[:end], view[D](in[3])[:end], view[E](in[4])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			results[i] = fn(a[i], b[i], c[i], d[i], e[i])
		}
		return nil
	}
}

//go:noinline
func tryLoop5[A, B, C, D, E, R any](fn func(A, B, C, D, E) (R, error)) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) (err error) {
		end, stopped := row.end, row.stopped
		a, b, c, d, e, results := view[A](in[0])[:end], view[B](in[1])[:end], view[C](in[2])[:end], view[D](in[3])[:end], view[E](in[4])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			if results[i], err = fn(a[i], b[i], c[i], d[i], e[i]); err != nil {
				break
			}
		}
		return err
	}
}

// Func6 returns a row function of six arguments.
func Func6[A, B, C, D, E, F, R any](name string, fn func(A, B, C, D, E, F) R) *Function {
	return typedRow(name, fn, loop6(fn))
}

// Try6 is Func6 for a function that may fail.
func Try6[A, B, C, D, E, F, R any](name string, fn func(A, B, C, D, E, F) (R, error)) *Function {
	return typedRow(name, fn, tryLoop6(fn))
}

//go:noinline
func loop6[A, B, C, D, E, F, R any](fn func(A, B, C, D, E, F) R) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) error {
		end, stopped := row.end, row.stopped
		a, b, c, d, e, f, results := view[A](in[0])[:end], view[B](in[1])[:end], view[C](in[2])[:end], view[D](in[3])[:end], view[E](in[4])[:end], view[F](in[5])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			results[i] = fn(a[i], b[i], c[i], d[i], e[i], f[i])
		}
		return nil
	}
}

//go:noinline
func tryLoop6[A, B, C, D, E, F, R any](fn func(A, B, C, D, E, F) (R, error)) rowLoop {
	return func(_ context.Context, row *cursor, in []reflect.Value, out reflect.Value) (err error) {
		end, stopped := row.end, row.stopped
		a, b, c, d, e, f, results := view[A](in[0])[:end], view[B](in[1])[:end], view[C](in[2])[:end], view[D](in[3])[:end], view[E](in[4])[:end], view[F](in[5])[:end], view[R](out)[:end]
		for i := max(row.at+1, 0); i < end && atomic.LoadUint32(stopped) == 0; i++ {
			row.at = i
			if results[i], err = fn(a[i], b[i], c[i], d[i], e[i], f[i]); err != nil {
				break
			}
		}
		return err
	}
}
