package runenv

import "time"

// grace is how long a cancelled action waits for all its clean-ups.
const grace = 50 * time.Millisecond

// Wait returns when no work of CleanUp is running.
func (l *Lasting) Wait() {
	l.running.Lock()
	defer l.running.Unlock()
}

// CleanUp runs work that may be slow, such as deleting gigabytes. If the caller cancels, it soon returns, and the work
// goes on.
func (e *Env) CleanUp(work func()) {
	done := make(chan struct{})
	e.lasting.running.RLock()
	go func() {
		defer close(done)
		defer e.lasting.running.RUnlock()
		err := protect(func() error {
			work()
			return nil
		})
		if err != nil {
			e.Logger.Error("a clean-up failed", "error", err)
		}
	}()
	select {
	case <-done:
	case <-e.cancelled:
		select {
		case <-done:
		case <-time.After(time.Until(e.graceEnds())):
		}
	}
}
