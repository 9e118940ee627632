package runenv

import (
	"cmp"
	"context"
	"time"
)

// grace is how long a cancelled action waits for all its clean-ups.
const grace = 50 * time.Millisecond

// Wait returns when no work of CleanUp or Compute is running.
func (l *Lasting) Wait() {
	l.running.Lock()
	defer l.running.Unlock()
}

// CleanUp runs work that may be slow, such as deleting gigabytes. If the caller cancels, it soon returns, and the work
// goes on.
func (e *Env) CleanUp(work func()) {
	done := e.detach(func() {
		err := protect(func() error {
			work()
			return nil
		})
		if err != nil {
			e.Logger.Error("a clean-up failed", "error", err)
		}
	})
	select {
	case <-done:
	case <-e.cancelled:
		select {
		case <-done:
		case <-time.After(time.Until(e.graceEnds())):
		}
	}
}

// detach starts work that the session waits for, and returns a channel that is closed when it has ended.
func (e *Env) detach(work func()) <-chan struct{} {
	done := make(chan struct{})
	e.lasting.running.RLock()
	go func() {
		defer close(done)
		defer e.lasting.running.RUnlock()
		work()
	}()
	return done
}

// longRows is how many rows a step that does not poll can take and still keep to a deadline.
const longRows = 1 << 18

// Compute runs a computation over rows that must be seen whole. A single step of that, such as doubling a hash table,
// can outlast a deadline, so for many rows it returns as soon as the caller cancels, and the work ends at its next poll.
// The work calls no user function and reserves no memory. After an error, nobody may touch what it uses.
func (e *Env) Compute(rows int, work func() error) error {
	if rows <= longRows {
		return work()
	}
	var err error
	select {
	case <-e.detach(func() { err = protect(work) }):
		return err
	case <-e.cancelled:
		return cmp.Or(e.Err(), context.Canceled)
	}
}
