package userfunc

import (
	"context"
	"reflect"
	"strconv"
	"unsafe"
)

// layout is a class of Go types that are stored and passed alike, so that one compiled loop serves them all.
type layout uint8

const (
	otherLayout layout = iota
	boolLayout
	int32Layout
	int64Layout
	floatLayout
	stringLayout
	pointerLayout
)

func layoutOf(t reflect.Type) layout {
	switch kind := t.Kind(); {
	case kind == reflect.Bool:
		return boolLayout
	case kind == reflect.Int32:
		return int32Layout
	case kind == reflect.Int64, kind == reflect.Int && strconv.IntSize == 64:
		return int64Layout
	case kind == reflect.Float64:
		return floatLayout
	case kind == reflect.String:
		return stringLayout
	case kind == reflect.Pointer:
		return pointerLayout
	}
	return otherLayout
}

// commonLoop returns a loop without reflection for a common signature of one or two arguments, and otherwise nil.
func commonLoop(s *signature, fn reflect.Value) rowLoop {
	if s.variadic {
		return nil
	}
	switch layoutOf(s.result) {
	case boolLayout:
		return loopReturning[bool](s, fn)
	case int32Layout:
		return loopReturning[int32](s, fn)
	case int64Layout:
		return loopReturning[int64](s, fn)
	case floatLayout:
		return loopReturning[float64](s, fn)
	case stringLayout:
		return loopReturning[string](s, fn)
	case pointerLayout:
		return loopReturning[unsafe.Pointer](s, fn)
	}
	return nil
}

func loopReturning[R any](s *signature, fn reflect.Value) rowLoop {
	var byFirst map[layout]func(*signature, reflect.Value) rowLoop
	switch {
	case len(s.params) == 1:
		byFirst = map[layout]func(*signature, reflect.Value) rowLoop{
			boolLayout: unaryLoop[bool, R], int32Layout: unaryLoop[int32, R], int64Layout: unaryLoop[int64, R],
			floatLayout: unaryLoop[float64, R], stringLayout: unaryLoop[string, R], pointerLayout: unaryLoop[unsafe.Pointer, R],
		}
	case len(s.params) == 2 && !s.context:
		byFirst = map[layout]func(*signature, reflect.Value) rowLoop{
			int64Layout: loopBySecond[int64, R], floatLayout: loopBySecond[float64, R], stringLayout: loopBySecond[string, R],
		}
	default:
		return nil
	}
	if choose := byFirst[layoutOf(s.params[0])]; choose != nil {
		return choose(s, fn)
	}
	return nil
}

func unaryLoop[A, R any](s *signature, fn reflect.Value) rowLoop {
	switch {
	case s.context && s.fails:
		return contextLoop(reinterpret[func(context.Context, A) (R, error)](fn))
	case s.context:
		call := reinterpret[func(context.Context, A) R](fn)
		return contextLoop(func(ctx context.Context, a A) (R, error) { return call(ctx, a), nil })
	case s.fails:
		return tryLoop1(reinterpret[func(A) (R, error)](fn))
	}
	return loop1(reinterpret[func(A) R](fn))
}

//go:noinline
func contextLoop[A, R any](fn func(context.Context, A) (R, error)) rowLoop {
	return func(ctx context.Context, row *cursor, in []reflect.Value, out reflect.Value) (err error) {
		a, results := view[A](in[0]), view[R](out)
		for err == nil && row.next() {
			results[row.at], err = fn(ctx, a[row.at])
		}
		return err
	}
}

func loopBySecond[A, R any](s *signature, fn reflect.Value) rowLoop {
	switch layoutOf(s.params[1]) {
	case int64Layout:
		return binaryLoop[A, int64, R](s, fn)
	case floatLayout:
		return binaryLoop[A, float64, R](s, fn)
	case stringLayout:
		return binaryLoop[A, string, R](s, fn)
	}
	return nil
}

func binaryLoop[A, B, R any](s *signature, fn reflect.Value) rowLoop {
	if s.fails {
		return tryLoop2(reinterpret[func(A, B) (R, error)](fn))
	}
	return loop2(reinterpret[func(A, B) R](fn))
}
