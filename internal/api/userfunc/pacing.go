package userfunc

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"time"
)

const (
	firstBackoff = 10 * time.Millisecond
	maxBackoff   = 5 * time.Second
	// timerSlack is how late a timer may be. A rate limiter makes up for that much, or it could not reach a high rate.
	timerSlack = 2 * time.Millisecond
	// longestInterval keeps the interval of a tiny rate within a time.Duration.
	longestInterval = 100 * 365 * 24 * time.Hour
)

// backOff waits before a retry, for a time that doubles with each failure, and returns it.
func (c *caller) backOff(failures int) time.Duration {
	c.stats.Retries.Add(1)
	defer c.countWait(time.Now())
	wait := min(firstBackoff<<min(failures-1, 16), maxBackoff)
	wait = wait/2 + rand.N(wait/2) // Callers that failed together do not come back together.
	select {
	case <-time.After(wait):
	case <-c.env.Ctx.Done():
	}
	return wait
}

// withTimeout gives an attempt its context. A result that comes late still counts.
func (c *caller) withTimeout(attempt func(context.Context) error) error {
	if c.timeout == 0 {
		return attempt(c.env.Ctx)
	}
	ctx, cancel := context.WithTimeout(c.env.Ctx, c.timeout)
	defer cancel()
	err := attempt(ctx)
	// A connection with the context's deadline may notice it before the context does.
	deadline, _ := ctx.Deadline()
	if err == nil || time.Now().Before(deadline) || c.env.Err() != nil {
		return err
	}
	c.stats.Timeouts.Add(1)
	if !isWorthRetrying(err) {
		return err
	}
	return timedOut{c.timeout, err}
}

// timedOut is the error of an attempt that outlasted its Timeout.
type timedOut struct {
	after time.Duration
	cause error
}

func (t timedOut) Error() string   { return fmt.Sprintf("timed out after %v: %v", t.after, t.cause) }
func (t timedOut) Unwrap() []error { return []error{t.cause, context.DeadlineExceeded} }

// rateLimiter spaces attempts evenly. Only the first in line has a time, so one that gives up delays nobody.
type rateLimiter struct {
	perSecond float64
	interval  time.Duration
	// line is held by the attempt that is first in line, and guards next.
	line chan struct{}
	next time.Time
}

func newRateLimiter(perSecond float64) *rateLimiter {
	interval := min(float64(time.Second)/perSecond, float64(longestInterval))
	return &rateLimiter{perSecond: perSecond, interval: time.Duration(interval), line: make(chan struct{}, 1)}
}

// wait returns when an attempt may start, or as soon as one of the channels is closed, and reports which.
func (r *rateLimiter) wait(cancelled, abandoned <-chan struct{}) (mayStart bool) {
	select {
	case r.line <- struct{}{}:
		defer func() { <-r.line }()
	case <-cancelled:
		return false
	case <-abandoned:
		return false
	}
	if early := time.Until(r.next); early > 0 {
		select {
		case <-time.After(early):
		case <-cancelled:
			return false
		case <-abandoned:
			return false
		}
	}
	if time.Since(r.next) > timerSlack {
		r.next = time.Now()
	}
	r.next = r.next.Add(r.interval)
	return true
}

// errAbandoned stands for an attempt that was not made, because nobody wants its result any more.
var errAbandoned = errors.New("the call was abandoned")

// awaitTurn waits until the rate limit, if there is one, lets an attempt start.
func (c *caller) awaitTurn(j *job) error {
	if c.rate == nil {
		return nil
	}
	defer c.countWait(time.Now())
	if !c.rate.wait(c.env.Ctx.Done(), j.abandoned) {
		return errAbandoned
	}
	return nil
}
