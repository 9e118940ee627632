// Package memory accounts for the data that operators and the cache hold.
//
// A reservation never waits. What can spill asks with TryGrow, and together gets nearly half of the limit. The rest is
// for the working sets that operators cut to a share of the limit, and for results. The cache may use most of what is free,
// and gives it back on demand. So that many actions do not each take such shares at once, large ones take turns: see Claim.
package memory

import (
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/settings"
)

// Budget counts the bytes reserved by all the actions of a session. It is safe for concurrent use.
type Budget struct {
	running, cached atomic.Int64

	queue queue

	evicting sync.Mutex
	evict    func(bytes int64)
}

// Used returns the bytes reserved now.
func (b *Budget) Used() int64 { return b.running.Load() + b.cached.Load() }

// Cached returns the part of Used that the cache holds.
func (b *Budget) Cached() int64 { return b.cached.Load() }

// OnPressure sets, before any action, what gives back about so many cached bytes. Calls come one at a time.
func (b *Budget) OnPressure(evict func(bytes int64)) { b.evict = evict }

// inFlight is the part of a limit that is kept free for the batches that are on their way, which nobody counts.
func inFlight(limit int64) int64 { return min(limit/8, 128<<20) }

// CacheLimit returns up to what use of a limit the cache may grow.
func CacheLimit(limit int64) int64 { return limit - 3*inFlight(limit) }

// TryCache reserves bytes for the cache, if they are free.
func (b *Budget) TryCache(bytes, limit int64) bool {
	if b.cached.Add(bytes)+b.running.Load() > CacheLimit(limit) {
		b.cached.Add(-bytes)
		return false
	}
	return true
}

// Uncache gives back what TryCache reserved.
func (b *Budget) Uncache(bytes int64) { b.cached.Add(-bytes) }

func (b *Budget) makeRoom(limit int64) {
	if b.evict == nil || b.cached.Load() == 0 || b.Used() <= limit {
		return
	}
	b.evicting.Lock()
	defer b.evicting.Unlock()
	if excess := b.Used() - limit; excess > 0 {
		b.evict(excess)
	}
}

// Reservation is one holder's share of a budget. It is safe for concurrent use.
type Reservation struct {
	budget     *Budget
	limit      int64
	holder     string
	held, peak atomic.Int64
}

// Reserve starts an empty reservation under a limit. holder names it in errors.
func (b *Budget) Reserve(holder string, limit int64) *Reservation {
	return &Reservation{budget: b, limit: limit, holder: holder}
}

// Force reserves bytes whatever the limit, for what is bounded by other means.
func (r *Reservation) Force(bytes int64) {
	r.budget.running.Add(bytes)
	held := r.held.Add(bytes)
	for peak := r.peak.Load(); held > peak && !r.peak.CompareAndSwap(peak, held); {
		peak = r.peak.Load()
	}
	if bytes > 0 {
		r.budget.makeRoom(CacheLimit(r.limit))
	}
}

// Grow reserves bytes that cannot be spilled. It fails, and reserves none, if r alone would pass the limit.
func (r *Reservation) Grow(bytes int64) error {
	if need := r.held.Load() + bytes; bytes > 0 && need > r.limit {
		return TooLarge(r.holder, need, r.limit)
	}
	r.Force(bytes)
	return nil
}

// ErrorClass is the class of TooLarge's error.
const ErrorClass = "UNABLE_TO_ACQUIRE_MEMORY"

// TooLarge returns the error for something that must be in memory whole.
func TooLarge(what string, bytes, limit int64) *errs.Error {
	return errs.New(ErrorClass, "%s needs at least %s, but %s is %s", what, Format(bytes), settings.MemoryLimit, Format(limit))
}

// TryGrow reserves bytes for what can spill, and reports whether there was room.
func (r *Reservation) TryGrow(bytes int64) bool {
	if r.budget.running.Load()+bytes > r.limit/2-inFlight(r.limit) {
		return false
	}
	r.Force(bytes)
	return true
}

// IsShort reports whether the running actions hold most of the limit.
func (r *Reservation) IsShort() bool { return r.budget.running.Load() > r.limit/4*3 }

// Shrink gives bytes back.
func (r *Reservation) Shrink(bytes int64) { r.Force(-bytes) }

// Release gives everything back. It may be called again.
func (r *Reservation) Release() { r.budget.running.Add(-r.held.Swap(0)) }

// Peak returns the most that r has held.
func (r *Reservation) Peak() int64 { return r.peak.Load() }

// Format writes a size for people: "1.5 MiB".
func Format(bytes int64) string {
	if bytes < 1024 {
		return fmt.Sprintf("%d B", bytes)
	}
	size, unit := float64(bytes)/1024, 0
	for ; size >= 1024; unit++ {
		size /= 1024
	}
	return fmt.Sprintf("%.1f %ciB", size, "KMGTPE"[unit])
}
