// Package cached keeps the rows of cached frames, in blocks that are vectors, compressed bytes or parts of a file.
//
// Eviction runs inside another holder's reservation and takes a store's mutex, so nothing makes a reservation
// while it has that mutex. Readers take no lock: a block's contents are immutable, and are replaced whole.
package cached

import (
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/base/memory"
)

// Pool is the stores that draw on one budget. It is safe for concurrent use.
type Pool struct {
	budget *memory.Budget

	mutex  sync.Mutex
	stores []*Store // the least recently used first
}

// NewPool returns a pool that gives memory back when running queries need it.
func NewPool(budget *memory.Budget) *Pool {
	p := &Pool{budget: budget}
	budget.OnPressure(p.evict)
	return p
}

func (p *Pool) evict(bytes int64) {
	p.mutex.Lock()
	stores := slices.Clone(p.stores)
	p.mutex.Unlock()
	for _, s := range stores {
		bytes -= s.evict(bytes)
	}
}

// list takes s out of the order of eviction and, if it is in use, puts it last.
func (p *Pool) list(s *Store, inUse bool) {
	p.mutex.Lock()
	defer p.mutex.Unlock()
	if p.stores = slices.DeleteFunc(p.stores, func(other *Store) bool { return other == s }); inUse {
		p.stores = append(p.stores, s)
	}
}
