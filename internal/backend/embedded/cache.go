package embedded

import (
	"cmp"
	"errors"
	"slices"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/embedded/cached"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/estimate"
)

// cacheEntry is a marked node, and its rows once an action has computed them.
type cacheEntry struct {
	level backend.StorageLevel
	// turn is held by the one action that is filling the entry. If that fails, the next takes over.
	turn chan struct{}
	// tooLittle is the free memory with which a fill at MemoryOnly did not fit. turn guards it.
	tooLittle int64

	mutex    sync.Mutex
	relation *analyze.Relation
	store    *cached.Store
	dropped  bool
}

func newCacheEntry(level backend.StorageLevel) *cacheEntry {
	return &cacheEntry{level: level, turn: make(chan struct{}, 1)}
}

// Cache implements backend.Backend.
func (e *Engine) Cache(n unresolved.Node, level backend.StorageLevel) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.cache != nil && e.cache[n] == nil {
		e.cache[n] = newCacheEntry(level)
	}
}

// Uncache implements backend.Backend.
func (e *Engine) Uncache(n unresolved.Node) error {
	e.mutex.Lock()
	entry := e.cache[n]
	delete(e.cache, n)
	e.mutex.Unlock()
	if entry == nil {
		return nil
	}
	return entry.drop()
}

// Refresh drops the rows of a node, but keeps its mark.
func (e *Engine) Refresh(n unresolved.Node) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	stale := e.cache[n]
	if stale == nil {
		return nil
	}
	e.cache[n] = newCacheEntry(stale.level)
	return stale.drop()
}

// Cached implements backend.Backend.
func (e *Engine) Cached() []unresolved.Node {
	e.mutex.RLock()
	defer e.mutex.RUnlock()
	return lo.Keys(e.cache)
}

// Close implements backend.Backend.
func (e *Engine) Close() (err error) {
	e.mutex.Lock()
	entries := e.cache
	e.cache = nil
	e.mutex.Unlock()
	for _, entry := range entries {
		err = errors.Join(err, entry.drop())
	}
	return errs.Wrap(err)
}

// drop gives up the rows. Actions that have found them can still read them.
func (c *cacheEntry) drop() error {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.dropped = true; c.store == nil {
		return nil
	}
	return c.store.Discard()
}

func (c *cacheEntry) keep(r *analyze.Relation, store *cached.Store) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.relation, c.store = r, store; !c.dropped {
		store.Keep()
	}
}

// cacheTable is an entry as one query sees it.
type cacheTable struct {
	node  unresolved.Node
	entry *cacheEntry
	q     *query
	// relation is the one that filled the entry, or else the query's own, which can.
	relation *analyze.Relation
	store    *cached.Store
	// sizes estimates the relation, until there is a store.
	sizes *estimate.Estimator
}

// find holds the entry's rows until the action ends, and returns the relation that made them, or nil.
func (t *cacheTable) find() *analyze.Relation {
	t.entry.mutex.Lock()
	defer t.entry.mutex.Unlock()
	if t.entry.store == nil || !t.entry.store.Hold(t.q.Env) {
		return nil
	}
	t.store = t.entry.store
	return t.entry.relation
}

func (t *cacheTable) Filled() *analyze.Relation { return t.find() }

// Forget replaces the entry, so that an action which is still filling the old one with stale rows does no harm.
func (t *cacheTable) Forget() {
	e, stale := t.q.engine, t.entry
	e.mutex.Lock()
	if e.cache[t.node] == stale {
		e.cache[t.node] = newCacheEntry(stale.level)
	}
	t.entry, t.store = cmp.Or(e.cache[t.node], stale), nil
	e.mutex.Unlock()
	t.q.OnClose(stale.drop)
}

func (t *cacheTable) Table(r *analyze.Relation) datasource.Table {
	if t.relation != r {
		t.relation, t.sizes = r, estimate.New()
	}
	return t
}

func (t *cacheTable) Schema() []types.Field { return t.relation.Schema }

func (t *cacheTable) Estimate(columns []int) (rows, bytes int64) {
	if t.store != nil {
		return t.store.Estimate(columns)
	}
	return int64(min(t.sizes.Rows(t.relation.Plan), 1e18)), int64(min(t.sizes.Bytes(t.relation.Plan), 1e18))
}

// Statistics implements datasource.Statistician.
func (t *cacheTable) Statistics(column int) datasource.Statistics {
	if t.store != nil {
		return t.store.Statistics(column)
	}
	return t.sizes.Column(t.relation.Plan, t.relation.Columns[column]).Statistics
}

// Accepts implements datasource.Pruner.
func (t *cacheTable) Accepts(f datasource.Filter) bool {
	return f.Values != nil && cached.HasBounds(t.Schema()[f.Column].Type)
}

// Scan comes after load, and only if that found or made a store.
func (t *cacheTable) Scan(columns []int, filters []datasource.Filter) (datasource.Scan, error) {
	return t.store.Scan(t.q.Env, columns, filters), nil
}

// load gets the rows, by filling the entry if no other action has. It leaves store nil if they do not fit their level.
func (t *cacheTable) load() error {
	if t.store != nil {
		return nil
	}
	select {
	case t.entry.turn <- struct{}{}:
		defer func() { <-t.entry.turn }()
	case <-t.q.Ctx.Done():
		return t.q.Err()
	}
	filled := t.find()
	if filled == nil {
		return t.fill()
	}
	if !t.relation.ReadsTheSameAs(filled) {
		// One of the two actions began before a write, and the other after it.
		t.store, t.entry = nil, newCacheEntry(t.entry.level)
		t.entry.dropped = true
		return t.fill()
	}
	if !slices.EqualFunc(filled.Schema, t.Schema(), func(a, b types.Field) bool { return a.Type.Equal(b.Type) }) {
		return errs.New("", "the frame was cached at the same time under settings that give it other types: run the action again")
	}
	return nil
}

func (t *cacheTable) fill() error {
	free := t.q.MemoryLimit - t.q.engine.budget.Used()
	if t.entry.level == backend.MemoryOnly && free <= t.entry.tooLittle {
		return nil
	}
	optimized, root, err := t.q.plan(t.relation)
	if err != nil {
		return err
	}
	store, err := t.q.engine.stores.Fill(t.q.Query, root, t.entry.level, callsUsersCode(optimized, map[logical.Node]bool{}))
	if err != nil {
		return err
	}
	t.store = store
	if store == nil || store.Overflowed() {
		t.entry.tooLittle = free
		t.q.Advise(tooLargeForMemoryOnly)
	} else {
		t.entry.keep(t.relation, store)
	}
	return nil
}

const tooLargeForMemoryOnly = "A frame persisted at MemoryOnly does not fit in memory, so each action computes it again. " +
	"MemoryAndDisk would keep it."

// callsUsersCode reports whether running a plan may call a user function, which must happen only once for a row.
// It passes over the plans that it has searched.
func callsUsersCode(root logical.Node, searched map[logical.Node]bool) (calls bool) {
	if searched[root] {
		return false
	}
	searched[root] = true
	logical.Walk(root, func(n logical.Node) {
		calls = calls || logical.TraitsOf(n)&expr.User != 0
		switch n := n.(type) {
		case *logical.Reference:
			calls = calls || callsUsersCode(n.Subplan.Plan, searched)
		case *logical.Scan:
			if cached, ok := n.Table.(*cacheTable); ok && cached.store == nil {
				calls = calls || callsUsersCode(cached.relation.Plan, searched)
			}
		}
	})
	return calls
}

// cacheScan is the scan of an entry. Where there are no rows to read, it runs the entry's plan in its place.
type cacheScan struct {
	*exec.Scan
	table *cacheTable
}

// useCache makes a cacheScan of each scan of an entry under n.
func useCache(n *exec.Node) *exec.Node {
	if scan, ok := n.Operator.(*exec.Scan); ok {
		if table, ok := scan.Table.(*cacheTable); ok {
			n.Operator = cacheScan{scan, table}
		}
	}
	for _, input := range n.Inputs {
		useCache(input)
	}
	return n
}

func (s cacheScan) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	if err := s.table.load(); err != nil {
		return nil, err
	}
	if s.table.store != nil {
		return s.Scan.Open(q, n)
	}
	q.Advise(tooLargeForMemoryOnly)
	_, root, err := s.table.q.plan(s.table.relation)
	if err != nil {
		return nil, err
	}
	n.Inputs = []*exec.Node{root}
	stream, err := root.Open(q)
	return stream.Through(func(next exec.Consumer) (exec.Consumer, error) {
		return exec.Step(next, func(b *vector.Batch) error { return next.Push(b.Pick(s.Indices)) }), nil
	}), err
}
