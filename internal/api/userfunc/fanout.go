package userfunc

import (
	"sync"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
)

const (
	// stretchTime is about how long a goroutine keeps to the calls that it took, and how long calls must promise to
	// take before others are asked to share them.
	stretchTime = time.Millisecond
	maxStretch  = 4096
	// Calls are slow, and worth sharing, if fewer than slowCalls fit in that time.
	slowCalls = 1024
	// stretchGrowth keeps a few quick calls from vouching for many.
	stretchGrowth = 4
)

// learn sizes the next stretch by how long some calls took.
func (c *caller) learn(calls int, took time.Duration) {
	fitting := int64(stretchTime) * int64(calls) / max(int64(took), 1)
	c.slow.Store(fitting < slowCalls)
	if c.isPaced() {
		fitting = 1
	}
	c.stretch.Store(max(1, min(fitting, maxStretch, stretchGrowth*max(c.stretch.Load(), 1))))
}

// team is the goroutines that work on one job: the worker and, if the calls prove slow, helpers.
type team struct {
	*caller
	job      *job
	claimed  atomic.Int64
	failed   atomic.Bool
	recruit  sync.Once
	helpers  sync.WaitGroup
	mutex    sync.Mutex
	failures failures
	err      error
	failedAt int
}

// run makes a job's calls, and returns the failures that are tolerated. Of several others, it returns that of the earliest call.
func (c *caller) run(j *job) (failures, error) {
	if c.rate != nil {
		j.abandoned = make(chan struct{})
	}
	t := &team{caller: c, job: j}
	t.lead()
	return t.failures, t.err
}

func (t *team) lead() {
	defer t.helpers.Wait()
	if t.stretch.Load() == 0 && t.job.calls > 1 && t.width > 1 {
		// Nothing is known yet, and the first call may be the slow one.
		t.helpers.Add(1)
		timer := time.AfterFunc(2*stretchTime, func() {
			defer t.helpers.Done()
			t.recruit.Do(t.startHelpers)
		})
		defer func() {
			if timer.Stop() {
				t.helpers.Done()
			}
		}()
	}
	for more := true; more; more = t.step() {
		if t.slow.Load() && t.unclaimed() > int(t.stretch.Load()) {
			t.recruit.Do(t.startHelpers)
		}
	}
}

func (t *team) unclaimed() int { return t.job.calls - int(t.claimed.Load()) }

func (t *team) startHelpers() {
	stretch := max(int(t.stretch.Load()), 1)
	for range min(t.width-1, (t.unclaimed()+stretch-1)/stretch) {
		t.helpers.Go(t.help)
	}
}

func (t *team) help() {
	var err error = errs.New("FAILED_EXECUTE_UDF", "function `%s` failed: it called runtime.Goexit", t.name)
	defer func() { t.fail(t.job.calls, err) }()
	defer errs.Recover(&err)
	for t.step() {
	}
	err = nil
}

// step makes the next stretch of calls, and reports whether there may be more.
func (t *team) step() bool {
	stretch := max(t.stretch.Load(), 1)
	from := int(t.claimed.Add(stretch) - stretch)
	if from >= t.job.calls {
		return false
	}
	to := min(from+int(stretch), t.job.calls)
	t.fail(t.complete(t.job, from, to, t.giveNull))
	return to < t.job.calls && !t.failed.Load()
}

func (t *team) giveNull(call int, cause error) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	t.failures.set(t.job.calls, call, cause)
}

// fail records err, unless it is nil.
func (t *team) fail(call int, err error) {
	if err == nil {
		return
	}
	if !t.failed.Swap(true) && t.job.abandoned != nil {
		close(t.job.abandoned)
	}
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if t.err == nil || call < t.failedAt {
		t.err, t.failedAt = err, call
	}
}
