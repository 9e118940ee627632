package memory

import (
	"context"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// copies is about how many times over an operator holds the rows that it works on.
	copies = 4
	// Up to a 64th of the limit, and at least leastFree, needs no grant. So small actions never wait.
	freeShare, leastFree = 64, 1 << 20
	// patience is how long an action may show no sign of life before another gets a turn beside it.
	patience = 250 * time.Millisecond
)

// Claim is an action's right to working memory. It is safe for concurrent use.
//
// Claims are granted at once while together they fit in a quarter of the limit. Past that an action needs the turn,
// which one has at a time, in the order of asking, until it ends. The action that has it may itself be waiting for one in
// the queue: in a user function, or in the loop over its rows. So if it stalls, the newest in the queue goes ahead too.
type Claim struct {
	queue          *queue
	pool, most     int64
	nested         bool
	demand         atomic.Int64
	granted        atomic.Int64
	active         atomic.Bool
	oneAtATime     sync.Mutex
	pooled         int64     // guarded by the queue
	lastSeenActive time.Time // likewise
}

// queue has the claims of a budget.
type queue struct {
	mutex   sync.Mutex
	pooled  int64
	running []*Claim // that have the turn
	waiting []*Claim
	changed chan struct{} // closed at a change, if any claim waits
}

// NewClaim returns the claim of an action whose working memory never passes most. A nested action is known to run within
// another, and so never waits.
func (b *Budget) NewClaim(limit, most int64, nested bool) *Claim {
	c := &Claim{queue: &b.queue, pool: limit / 4, most: most, nested: nested}
	c.granted.Store(max(limit/freeShare, leastFree))
	return c
}

// MarkActive says that the action is making progress.
func (c *Claim) MarkActive() {
	if !c.active.Load() { // A store would take the cache line from the other workers.
		c.active.Store(true)
	}
}

// Add says that the action has taken on so many more bytes, and waits until it may work on them or ctx ends.
func (c *Claim) Add(ctx context.Context, bytes int64) {
	need := min(copies*c.demand.Add(bytes), c.most)
	if need <= c.granted.Load() {
		return
	}
	c.oneAtATime.Lock()
	defer c.oneAtATime.Unlock()
	for need > c.granted.Load() && ctx.Err() == nil {
		if changed := c.ask(min(2*need, c.most)); changed != nil {
			select {
			case <-changed:
			case <-time.After(patience / 4):
			case <-ctx.Done():
			}
		}
	}
}

// ask grants the bytes and returns nil, or else puts c in the queue and returns what tells of the next change.
func (c *Claim) ask(bytes int64) <-chan struct{} {
	q := c.queue
	q.mutex.Lock()
	defer q.mutex.Unlock()
	if q.pooled-c.pooled+bytes <= c.pool {
		q.remove(c)
		q.pooled += bytes
		c.pooled = bytes
		c.granted.Store(bytes)
		return nil
	}
	if !slices.Contains(q.waiting, c) {
		q.waiting = append(q.waiting, c)
	}
	if c.nested || q.next() == c {
		q.remove(c)
		q.running = append(q.running, c)
		c.lastSeenActive = time.Now()
		c.granted.Store(c.most)
		return nil
	}
	if q.changed == nil {
		q.changed = make(chan struct{})
	}
	return q.changed
}

// next returns the waiting claim that may have the turn now, or nil.
func (q *queue) next() *Claim {
	if len(q.running) == 0 {
		return q.waiting[0]
	}
	for _, c := range q.running {
		if c.active.Swap(false) {
			c.lastSeenActive = time.Now()
		}
		if time.Since(c.lastSeenActive) < patience {
			return nil
		}
	}
	return q.waiting[len(q.waiting)-1]
}

// remove takes all that c has, and its place in the queue.
func (q *queue) remove(c *Claim) {
	isIt := func(other *Claim) bool { return other == c }
	q.running = slices.DeleteFunc(q.running, isIt)
	q.waiting = slices.DeleteFunc(q.waiting, isIt)
	q.pooled -= c.pooled
	c.pooled = 0
	if q.changed != nil {
		close(q.changed)
		q.changed = nil
	}
}

// Release ends the claim, once no Add is running.
func (c *Claim) Release() {
	if c.demand.Load() == 0 {
		return
	}
	c.queue.mutex.Lock()
	defer c.queue.mutex.Unlock()
	c.queue.remove(c)
}
