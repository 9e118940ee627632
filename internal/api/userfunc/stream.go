package userfunc

import (
	"iter"
	"reflect"
	"sync"
	"time"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
)

// isStream reports whether s is func(iter.Seq[Frame], func(Frame) error), with or without an error.
func isStream(s *signature) bool {
	takesFrame := func(t, result reflect.Type) bool {
		return t.Kind() == reflect.Func && t.NumIn() == 1 && formOf(t.In(0)) == frameForm && t.NumOut() == 1 && t.Out(0) == result
	}
	if len(s.params) != 2 || s.variadic || s.goType.NumOut() != vector.Bit(s.fails) {
		return false
	}
	in := s.params[0]
	return in.Kind() == reflect.Func && in.NumIn() == 1 && in.NumOut() == 0 && takesFrame(in.In(0), reflect.TypeFor[bool]()) &&
		takesFrame(s.params[1], errorType)
}

// streamer calls a table function that reads and writes a frame at a time.
type streamer struct {
	*table
	caller *caller
}

// exchange is one call's traffic with the engine. While the engine works for it, the call gives up its place under the
// limit on concurrency: the engine may be waiting for another call of the same function.
type exchange struct {
	*streamer
	in   iter.Seq[*vector.Batch]
	emit expr.Emit

	mutex   sync.Mutex // held while the engine works, as the function may emit from goroutines of its own
	entered time.Time  // zero while the call has no place
	output  output
	ranged  bool
	ended   bool
	// wrong is the first fault of the function, and refused the first error from the engine.
	wrong, refused error
}

func (s *streamer) stream(key []*vector.Vector, in iter.Seq[*vector.Batch], emit expr.Emit) error {
	c := s.caller
	x := &exchange{streamer: s, in: in, emit: emit, output: output{table: s.table, env: c.env, cleans: true}}
	args := s.arguments(c.env.Ctx, 3)
	if s.keyed {
		args = append(args, reflect.ValueOf(govalue.Values(key, 0, s.zone)))
	}
	frames, write := x.frames, x.write
	args = append(args, reflect.NewAt(s.params[0], reflect.ValueOf(&frames).UnsafePointer()).Elem(),
		reflect.NewAt(s.params[1], reflect.ValueOf(&write).UnsafePointer()).Elem())
	c.stats.Calls.Add(1)
	err := x.call(args)
	switch {
	case x.refused != nil:
		return x.refused
	case c.env.Err() != nil:
		return c.env.Err()
	case x.wrong != nil:
		err = x.wrong
	case err == nil:
		return x.output.flush(emit)
	}
	return c.describe(err, &job{input: func(int) []any { return keyOf(&expr.Groups{Keys: key}, 0, c.env) }}, 0)
}

func (x *exchange) call(args []reflect.Value) error {
	defer x.end()
	if x.resume(); x.refused != nil {
		return x.refused
	}
	return protect(func() error {
		_, err := x.signature.call(x.fn, args)
		return err
	})
}

func (x *exchange) end() {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	x.ended = true
	x.pause()
}

func (x *exchange) pause() {
	if !x.entered.IsZero() {
		x.caller.stats.Nanos.Add(int64(time.Since(x.entered)))
		x.entered = time.Time{}
		x.caller.leave()
	}
}

func (x *exchange) resume() {
	if err := x.caller.enter(); err == nil {
		x.entered = time.Now()
	} else if x.refused == nil {
		x.refused = err
	}
}

// frames is the function's input.
func (x *exchange) frames(yield func(series.Frame) bool) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	if x.ranged || x.ended {
		x.wrong = fatal{errs.New("", "its input can be ranged over only once, and only during the call")}
		return
	}
	x.ranged = true
	x.pause()
	defer func() {
		if x.entered.IsZero() && !x.ended {
			x.resume()
		}
	}()
	size := x.caller.rowsPerCall(x.caller.env)
	for b := range x.in {
		x.caller.stats.Rows.Add(int64(b.Rows))
		for from := 0; from < b.Rows; {
			to := from + min(size, b.Rows-from)
			if !x.offer(series.FrameOf(x.inputs[0], b.Columns, from, to, x.zone), yield) {
				return
			}
			from = to
		}
	}
}

// offer hands a frame to the function, and reports whether it wants more.
func (x *exchange) offer(frame series.Frame, yield func(series.Frame) bool) bool {
	if x.resume(); x.refused != nil {
		return false
	}
	x.mutex.Unlock()
	defer func() {
		x.mutex.Lock()
		x.pause()
	}()
	return yield(frame)
}

// write is the function's emit.
func (x *exchange) write(frame series.Frame) (err error) {
	x.mutex.Lock()
	defer x.mutex.Unlock()
	switch {
	case x.ended:
		return errs.New("", "emit was called after function `%s` returned", x.caller.name)
	case x.refused != nil:
		return x.refused
	case x.wrong != nil:
		return x.wrong
	}
	if frame, x.wrong = x.conform(frame); x.wrong != nil {
		return x.wrong
	}
	x.pause()
	defer x.resume()
	defer func() { x.refused = err }()
	defer errs.Recover(&err)
	return x.output.add(frame, x.emit)
}
