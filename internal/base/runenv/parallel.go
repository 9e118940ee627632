package runenv

import (
	"errors"
	"sync"
	"sync/atomic"
)

var errExited = errors.New("a worker was ended by runtime.Goexit, which testing's FailNow calls")

// Parallel runs tasks 0 to n-1, started in that order, on up to Threads goroutines, and waits for them. newWorker
// is called once on each goroutine, and returns what runs its tasks. The first error or panic fails the action.
func (e *Env) Parallel(n int, newWorker func() (func(task int) error, error)) error {
	return e.ParallelUntil(n, new(atomic.Bool), newWorker)
}

// ParallelUntil is Parallel that starts no more tasks once enough is set.
func (e *Env) ParallelUntil(n int, enough *atomic.Bool, newWorker func() (func(task int) error, error)) error {
	var next atomic.Int64
	var first error
	var once sync.Once
	work := func() error {
		run, err := newWorker()
		for err == nil && !enough.Load() {
			task := int(next.Add(1)) - 1
			if task >= n {
				break
			}
			if err = e.Err(); err == nil {
				err = run(task)
			}
		}
		return err
	}
	guarded := func() {
		err := errExited
		defer func() {
			if err != nil {
				once.Do(func() { first = err })
				e.Fail(err)
			}
		}()
		err = protect(work)
	}
	var workers sync.WaitGroup
	for range min(n, e.Threads) {
		workers.Go(guarded)
	}
	workers.Wait()
	return first
}

// Each is Parallel for tasks that keep no state between them.
func (e *Env) Each(n int, run func(task int) error) error {
	return e.Parallel(n, func() (func(int) error, error) { return run, nil })
}
