package userfunc

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/api/series"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
)

const (
	firstBackoff = 10 * time.Millisecond
	maxBackoff   = 5 * time.Second
)

// shared is what all the workers of one action share about a function.
type shared struct {
	// limit has a place for each call that may be in flight.
	limit   chan struct{}
	stopped uint32 // not an atomic.Bool, whose Load a typed loop would not inline
	logged  sync.Once
	opened  pool
}

func (f *Function) sharedIn(env *runenv.Env) *shared {
	found, loaded := f.actions.LoadOrStore(env, &shared{limit: cmp.Or(f.limit, make(chan struct{}, env.Threads))})
	s := found.(*shared)
	if !loaded {
		unwatch := context.AfterFunc(env.Ctx, func() { atomic.StoreUint32(&s.stopped, 1) })
		env.OnClose(func() error {
			unwatch()
			f.actions.Delete(env)
			return nil
		})
	}
	return s
}

// caller makes a function's calls for one worker.
type caller struct {
	*Function
	*shared
	env   *runenv.Env
	stats *runenv.FunctionStats
	limit chan struct{}
	// width is the most goroutines that may share the calls of one job.
	width int
	// stretch is how many calls fill about stretchTime. It is 0 until one has been timed.
	stretch atomic.Int64
	// slow is set if the calls timed last were worth sharing.
	slow atomic.Bool
}

func (f *Function) newCaller(env *runenv.Env, tier string) *caller {
	c := &caller{Function: f, shared: f.sharedIn(env), env: env, stats: env.Function(f.name, tier)}
	if c.limit = c.shared.limit; f.interpreted {
		c.limit = interpreter
	}
	c.width = cap(c.limit)
	return c
}

// enter waits until a call may start. Unless it fails, leave must follow.
func (c *caller) enter() error {
	select {
	case c.limit <- struct{}{}:
		return nil
	default:
	}
	select {
	case c.limit <- struct{}{}:
		return nil
	case <-c.env.Ctx.Done():
		return c.env.Err()
	}
}

func (c *caller) leave() { <-c.limit }

// cursor steps through some of a job's calls. It is at the last one that was started.
type cursor struct {
	at, end int
	stopped *uint32
}

func (c *cursor) next() bool {
	if c.at+1 >= c.end || atomic.LoadUint32(c.stopped) != 0 {
		return false
	}
	c.at++
	return true
}

// job is calls numbered from 0: one for each row, batch or group.
type job struct {
	calls int
	// loop makes the cursor's calls until one fails. Several may run at once.
	loop func(*cursor) error
	// input, if set, returns the row or key of a call.
	input func(call int) []any
}

// each returns a job's loop that does little beside call.
func each(call func(i int) error) func(*cursor) error {
	return func(c *cursor) error {
		for c.next() {
			if err := call(c.at); err != nil {
				return err
			}
		}
		return nil
	}
}

// fatal marks an error that no option turns into a retry or a null, such as a result of the wrong type.
type fatal struct{ error }

// unfit marks input that does not fit a parameter, such as a null for an element of a []int64. It is not retried.
type unfit struct{ error }

// aborted is a panic of users' code, with its stack.
type aborted struct{ cause *errs.Error }

func (a aborted) Error() string { return a.cause.Error() }

func (a aborted) Unwrap() error { return a.cause }

// own returns err if it is this package's mark M. A mark that users' code wrapped does not count.
func own[M fatal | unfit | aborted](err any) (M, bool) {
	mark, ok := err.(M)
	return mark, ok
}

func engineError(err error) *errs.Error {
	e, _ := errors.AsType[*errs.Error](errs.Wrap(err))
	return e
}

// protect calls users' code, and returns its panic as an aborted.
func protect(call func() error) (err error) {
	defer func() {
		switch value := recover().(type) {
		case nil:
		case series.Abort:
			err = aborted{errs.WithStack(errs.New("", "%w", value.Err))}
		case error:
			err = aborted{errs.WithStack(errs.New("", "panic: %w", value))}
		default:
			err = aborted{errs.WithStack(errs.New("", "panic: %v", value))}
		}
	}()
	return call()
}

// failure returns what protect returned as an engine error, after a phrase that says what failed.
func failure(what string, err error) *errs.Error {
	var failed *errs.Error
	if _, isPanic := own[aborted](err); isPanic {
		failed = engineError(fmt.Errorf("%s: %w", what, err)) // It keeps the stack of the panic.
	} else {
		failed = errs.WithStack(errs.New("", "%s: %w", what, err))
	}
	failed.Class = "FAILED_EXECUTE_UDF"
	return failed
}

// attempt makes the cursor's calls until one fails, and returns how long they took.
func (c *caller) attempt(j *job, at *cursor) (took time.Duration, err error) {
	if err := c.enter(); err != nil {
		return 0, err
	}
	defer c.leave()
	before, start := at.at, time.Now()
	err = protect(func() error { return j.loop(at) })
	took = time.Since(start)
	c.stats.Nanos.Add(int64(took))
	c.stats.Calls.Add(int64(at.at - before))
	return took, err
}

// complete makes calls from to to, with retries. It passes those that are to give null to giveNull. If it fails, it
// returns at which call.
func (c *caller) complete(j *job, from, to int, giveNull func(call int)) (failedAt int, err error) {
	at := &cursor{at: from - 1, end: to, stopped: &c.stopped}
	var busy time.Duration
	for lastFailed, failures := -1, 0; ; {
		took, err := c.attempt(j, at)
		if stop := c.env.Err(); stop != nil {
			return at.at, stop
		}
		if busy += took; err == nil {
			c.learn(to-from, busy)
			return 0, nil
		}
		if at.at != lastFailed {
			lastFailed, failures = at.at, 0
		}
		_, isFatal := own[fatal](err)
		_, isPanic := own[aborted](err)
		_, isUnfit := own[unfit](err)
		failures++
		switch {
		case !isFatal && !isPanic && !isUnfit && failures <= c.retries:
			busy += c.backOff(failures)
			at.at--
		case !isFatal && c.nullOnError:
			c.countNull(err)
			giveNull(at.at)
		default:
			return at.at, c.describe(err, j, at.at)
		}
	}
}

// countNull records a failure that NullOnError turns into null.
func (c *caller) countNull(err error) {
	c.stats.ErrorsToNull.Add(1)
	c.logged.Do(func() {
		const message = "a function failed and gave null; further failures are only counted"
		c.env.Logger.WarnContext(c.env.Ctx, message, "function", c.name, "error", err)
	})
}

// backOff waits before a retry, for a time that doubles with each failure, and returns it.
func (c *caller) backOff(failures int) time.Duration {
	wait := min(firstBackoff<<min(failures-1, 16), maxBackoff)
	wait = wait/2 + rand.N(wait/2) // Callers that failed together do not come back together.
	select {
	case <-time.After(wait):
	case <-c.env.Ctx.Done():
	}
	return wait
}

// describe returns the failure of a call as users get it.
func (c *caller) describe(err error, j *job, call int) error {
	var described *errs.Error
	if marked, ok := own[fatal](err); ok {
		described = engineError(c.named(marked.error))
	} else if marked, ok := own[unfit](err); ok {
		described = engineError(c.named(marked.error))
	} else {
		described = failure("function `"+c.name+"` failed", err)
	}
	if j.input != nil {
		described.Input = j.input(call)
	}
	return described
}
