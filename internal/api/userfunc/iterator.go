package userfunc

import (
	"reflect"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
)

// pool holds the functions that an Iterator opened during one action, or one stream. There is at most one for each worker,
// wherever in the plan it is called, and each serves one call at a time.
type pool struct {
	once sync.Once
	// idle holds the functions not in use, and unopened a token for each that may still be opened.
	idle     chan reflect.Value
	unopened chan struct{}
}

func (p *pool) take(c *caller, open reflect.Value) (reflect.Value, error) {
	p.once.Do(func() {
		p.idle, p.unopened = make(chan reflect.Value, c.env.Threads), make(chan struct{}, c.env.Threads)
		for range c.env.Threads {
			p.unopened <- struct{}{}
		}
	})
	select {
	case fn := <-p.idle:
		return fn, nil
	default:
	}
	select {
	case fn := <-p.idle:
		return fn, nil
	case <-p.unopened:
		return p.open(c, open)
	case <-c.env.Ctx.Done():
		return reflect.Value{}, c.env.Err()
	}
}

func (p *pool) put(fn reflect.Value) { p.idle <- fn }

func (p *pool) open(c *caller, open reflect.Value) (fn reflect.Value, err error) {
	defer func() {
		if !fn.IsValid() {
			p.unopened <- struct{}{}
		}
	}()
	var results []reflect.Value
	err = protect(func() error {
		results = open.Call([]reflect.Value{reflect.ValueOf(c.env.Outermost().Ctx)})
		err, _ := reflect.TypeAssert[error](results[2])
		return err
	})
	if err != nil {
		// A function that cannot be set up must not become a column of nulls.
		return reflect.Value{}, fatal{failure("its set-up failed", err)}
	}
	if !results[1].IsNil() {
		f := c.Function
		c.env.Outermost().OnClose(func() error {
			if err := protect(reinterpret[func() error](results[1])); err != nil {
				return f.named(failure("its close failed", err))
			}
			return nil
		})
	}
	if results[0].IsNil() {
		return reflect.Value{}, fatal{errs.New("NOT_CALLABLE", "its set-up returned a nil function")}
	}
	return results[0], nil
}
