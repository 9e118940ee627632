package streaming

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/gleed/gleed/internal/base/runenv"
)

// An idle source is polled ever less often. A slow look, as at a large folder, takes at most a share of the time.
const (
	leastPause, mostPause = 10 * time.Millisecond, 250 * time.Millisecond
	pausePerLook          = 20
	mostPauseAfterLook    = 5 * time.Second
)

// Driver decides when the batches of a stream run.
type Driver struct {
	*stream
	// arrivals has a token if a source or a caller has asked for a look.
	arrivals, requests chan struct{}

	mutex sync.Mutex
	// waiting has a channel for each caller of ProcessAllAvailable who has come since the last look began.
	waiting []chan struct{}
}

// Start checks the query, and opens its checkpoint and its sources. They last as long as env.
func Start(env *runenv.Env, q Query) (*Driver, error) {
	d := &Driver{arrivals: make(chan struct{}, 1), requests: make(chan struct{}, 1)}
	d.stream = &stream{Query: q, env: env}
	return d, d.within(func(env *runenv.Env) error { return d.open(env, func() { signal(d.arrivals) }) })
}

func signal(c chan struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

// Run returns nil once the sources have ended.
func (d *Driver) Run() error {
	var waiting []chan struct{}
	for pause := leastPause; ; {
		waiting = append(waiting, d.takeWaiting()...)
		began := time.Now()
		ran, err := d.trigger()
		switch {
		case err != nil:
			return cmp.Or(d.env.Err(), err)
		case !ran && (d.AvailableNow || d.haveEnded()):
			d.warnOfUnfinished()
			return nil
		case ran && len(waiting) == 0:
			pause = leastPause
			d.sleep(d.untilNextInterval(), nil)
		case !ran:
			for _, caughtUp := range waiting {
				close(caughtUp)
			}
			waiting = nil
			d.idle(max(pause, min(pausePerLook*time.Since(began), mostPauseAfterLook)))
			pause = min(2*pause, mostPause)
		}
	}
}

func (d *Driver) takeWaiting() []chan struct{} {
	d.mutex.Lock()
	defer d.mutex.Unlock()
	waiting := d.waiting
	d.waiting = nil
	return waiting
}

// untilNextInterval counts intervals from 1970, as Spark does.
func (d *Driver) untilNextInterval() time.Duration {
	if d.Interval == 0 {
		return 0
	}
	return d.Interval - time.Duration(time.Now().UnixNano())%d.Interval
}

// idle waits until there may be work.
func (d *Driver) idle(pause time.Duration) {
	if d.Interval > 0 {
		d.sleep(d.untilNextInterval(), nil)
		return
	}
	if !d.isPolled() {
		pause = time.Hour
	}
	d.sleep(min(pause, d.untilNextTimer()), d.arrivals)
}

func (d *Driver) sleep(longest time.Duration, arrivals <-chan struct{}) {
	if longest <= 0 {
		return
	}
	timer := time.NewTimer(longest)
	defer timer.Stop()
	select {
	case <-timer.C:
	case <-arrivals:
	case <-d.requests:
	case <-d.env.Ctx.Done():
	}
}

// CatchUp returns once a look at the sources that began after the call has found nothing to do. It fails if ctx or the stream
// ends first.
func (d *Driver) CatchUp(ctx context.Context) error {
	caughtUp := make(chan struct{})
	d.mutex.Lock()
	d.waiting = append(d.waiting, caughtUp)
	d.mutex.Unlock()
	signal(d.requests)
	select {
	case <-caughtUp:
		return nil
	case <-d.env.Ctx.Done():
		return d.env.Err()
	case <-ctx.Done():
		return ctx.Err()
	}
}
