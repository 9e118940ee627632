package userfunc

import (
	"cmp"
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/base/runenv"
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
	c.limit = c.shared.limit
	if f.interpreted {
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
	defer c.countWait(time.Now())
	select {
	case c.limit <- struct{}{}:
		return nil
	case <-c.env.Ctx.Done():
		return c.env.Err()
	}
}

func (c *caller) leave() { <-c.limit }

func (c *caller) countWait(since time.Time) { c.stats.WaitNanos.Add(int64(time.Since(since))) }

// cursor steps through some of a job's calls. It is at the last one that was started.
type cursor struct {
	at, end int
	stopped *uint32
	// ctx is for the function, during this attempt.
	ctx context.Context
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
	// abandoned, if set, is closed once a call has failed the job.
	abandoned chan struct{}
}

// each returns a job's loop that does little beside call.
func each(call func(ctx context.Context, i int) error) func(*cursor) error {
	return func(c *cursor) error {
		for c.next() {
			if err := call(c.ctx, c.at); err != nil {
				return err
			}
		}
		return nil
	}
}

// attempt makes the cursor's calls until one fails, and returns how long they took.
func (c *caller) attempt(j *job, at *cursor) (took time.Duration, err error) {
	if err := c.enter(); err != nil {
		return 0, err
	}
	defer c.leave()
	// The turn comes after the place, or attempts that waited for places would start together.
	if err := c.awaitTurn(j); err != nil {
		return 0, err
	}
	before, start := at.at, time.Now()
	err = c.withTimeout(func(ctx context.Context) error {
		at.ctx = ctx
		return protect(func() error { return j.loop(at) })
	})
	took = time.Since(start)
	c.stats.Nanos.Add(int64(took))
	c.stats.Calls.Add(int64(at.at - before))
	return took, err
}

// complete makes calls from to to, with retries. It passes those that are to give null to giveNull. If it fails, it
// returns at which call.
func (c *caller) complete(j *job, from, to int, giveNull func(call int, cause error)) (failedAt int, err error) {
	at := &cursor{at: from - 1, end: to, stopped: &c.stopped}
	var busy time.Duration
	lastFailed, failures := -1, 0
	for at.at+1 < to {
		took, err := c.attempt(j, at)
		if stop := c.env.Err(); stop != nil {
			return at.at, stop
		}
		busy += took
		if err == nil || errors.Is(err, errAbandoned) {
			break
		}
		if at.at != lastFailed {
			lastFailed, failures = at.at, 0
		}
		failures++
		_, isFatal := own[fatal](err)
		switch {
		case failures <= c.retries && isWorthRetrying(err):
			busy += c.backOff(failures)
			at.at--
		case c.tries || c.nullOnError && !isFatal:
			c.countNull(err)
			giveNull(at.at, err)
		default:
			return at.at, c.describe(err, j, at.at)
		}
	}
	c.learn(to-from, busy)
	return 0, nil
}

// countNull records a failure that gives null. It is logged, unless TryCall hands it over.
func (c *caller) countNull(err error) {
	c.stats.ErrorsToNull.Add(1)
	if c.tries {
		return
	}
	c.logged.Do(func() {
		const message = "a function failed and gave null; further failures are only counted"
		c.env.Logger.WarnContext(c.env.Ctx, message, "function", c.name, "error", err)
	})
}
