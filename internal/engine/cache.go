package engine

import (
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/analyze"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/logical"
	"github.com/gleed/gleed/internal/memory"
	"github.com/gleed/gleed/internal/memtable"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/types"
)

// cacheEntry is a marked node, and its rows once an action has computed them.
type cacheEntry struct {
	// turn is held by the one action that is filling the entry. If that fails, the next takes over.
	turn chan struct{}

	mutex    sync.Mutex
	relation *analyze.Relation
	rows     *memtable.Rows
	memory   *memory.Reservation
	dropped  bool
}

// Cache implements session.Backend.
func (e *Engine) Cache(n plan.Node) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.cache != nil && e.cache[n] == nil {
		e.cache[n] = &cacheEntry{turn: make(chan struct{}, 1)}
	}
}

// Uncache implements session.Backend.
func (e *Engine) Uncache(n plan.Node) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if entry := e.cache[n]; entry != nil {
		entry.drop()
		delete(e.cache, n)
	}
}

// Close implements session.Backend.
func (e *Engine) Close() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for _, entry := range e.cache {
		entry.drop()
	}
	e.cache = nil
	return nil
}

// drop frees the entry's share of the budget. Actions that found the entry can still read it.
func (c *cacheEntry) drop() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.dropped = true; c.memory != nil {
		c.memory.Release()
	}
}

func (c *cacheEntry) contents() (*analyze.Relation, *memtable.Rows) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.relation, c.rows
}

func (c *cacheEntry) store(r *analyze.Relation, rows *memtable.Rows, memory *memory.Reservation) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.relation, c.rows, c.memory = r, rows, memory; c.dropped {
		memory.Release()
	}
}

// cacheTable is an entry as one query sees it.
type cacheTable struct {
	entry    *cacheEntry
	q        *query
	relation *analyze.Relation
}

func (t *cacheTable) Filled() *analyze.Relation {
	r, _ := t.entry.contents()
	return r
}

func (t *cacheTable) Table(r *analyze.Relation) plan.Table { return &cacheTable{t.entry, t.q, r} }

func (t *cacheTable) Schema() []types.Field { return t.relation.Schema }

func (t *cacheTable) Estimate(columns []int) (rows, bytes int64) {
	if _, held := t.entry.contents(); held != nil {
		return held.In(t.q.Env).Estimate(columns)
	}
	sizes := logical.Estimator{}
	return int64(min(sizes.Of(t.relation.Plan).Rows, 1e18)), int64(min(sizes.Bytes(t.relation.Plan), 1e18))
}

func (t *cacheTable) Scan(columns []int, filters []plan.Filter) (plan.Scan, error) {
	if err := t.fill(); err != nil {
		return nil, err
	}
	filled, rows := t.entry.contents()
	if !slices.EqualFunc(filled.Schema, t.Schema(), func(a, b types.Field) bool { return a.Type.Equal(b.Type) }) {
		return nil, errs.New("", "the frame was cached at the same time under settings that give it other types: run the action again")
	}
	return rows.In(t.q.Env).Scan(columns, filters)
}

func (t *cacheTable) fill() error {
	select {
	case t.entry.turn <- struct{}{}:
		defer func() { <-t.entry.turn }()
	case <-t.q.Ctx.Done():
		return t.q.Err()
	}
	if t.Filled() != nil {
		return nil
	}
	const holder = "the cache"
	filling := t.q.Reserve(holder)
	defer filling.Release()
	batches, err := t.q.collect(t.relation, filling)
	if err != nil {
		return err
	}
	batches, size, err := compact(t.q.Env, t.relation.Schema, batches)
	if err != nil {
		return err
	}
	filling.Release()
	held := t.q.engine.budget.Reserve(holder, t.q.MemoryLimit)
	if err := held.Grow(size); err != nil {
		return err
	}
	t.entry.store(t.relation, memtable.New(t.relation.Schema, batches), held)
	return nil
}
