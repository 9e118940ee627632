// Package memory accounts for the data that operators and the cache hold.
package memory

import (
	"fmt"
	"sync/atomic"

	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/settings"
)

// Budget counts the bytes reserved by all the actions of a session. It is safe for concurrent use.
type Budget struct{ used atomic.Int64 }

// Used returns the bytes reserved now.
func (b *Budget) Used() int64 { return b.used.Load() }

// Reservation is one holder's share of a budget. It is safe for concurrent use.
type Reservation struct {
	budget     *Budget
	limit      int64
	holder     string
	held, peak atomic.Int64
}

// Reserve starts an empty reservation that cannot take the budget past limit. holder names it in errors.
func (b *Budget) Reserve(holder string, limit int64) *Reservation {
	return &Reservation{budget: b, limit: limit, holder: holder}
}

// Grow reserves more bytes, or fails and reserves none.
func (r *Reservation) Grow(bytes int64) error {
	if used := r.budget.used.Add(bytes); bytes > 0 && used > r.limit {
		r.budget.used.Add(-bytes)
		return errs.New("UNABLE_TO_ACQUIRE_MEMORY", "%s needs more memory than %s allows (%s; it holds %s and the session %s)",
			r.holder, settings.MemoryLimit, Format(r.limit), Format(r.held.Load()), Format(used-bytes))
	}
	held := r.held.Add(bytes)
	for peak := r.peak.Load(); held > peak && !r.peak.CompareAndSwap(peak, held); {
		peak = r.peak.Load()
	}
	return nil
}

// Shrink gives bytes back.
func (r *Reservation) Shrink(bytes int64) { _ = r.Grow(-bytes) }

// Release gives everything back. It may be called again.
func (r *Reservation) Release() { r.budget.used.Add(-r.held.Swap(0)) }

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
