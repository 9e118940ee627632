// Package embedded is the embedded back end: it analyzes, optimizes, plans and runs in this process.
package embedded

import (
	"fmt"
	"strings"
	"sync"

	"github.com/gleed/gleed/internal/api/render"
	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/backend/embedded/cached"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/optimize"
	"github.com/gleed/gleed/internal/planner/physical"
)

// Engine implements backend.Backend.
type Engine struct {
	budget *memory.Budget
	stores *cached.Pool

	mutex sync.RWMutex
	cache map[unresolved.Node]*cacheEntry
}

// New returns an engine whose cache draws on the budget.
func New(budget *memory.Budget) *Engine {
	return &Engine{budget: budget, stores: cached.NewPool(budget), cache: map[unresolved.Node]*cacheEntry{}}
}

// Prepare implements backend.Backend.
func (e *Engine) Prepare(env *runenv.Env, n unresolved.Node, names *catalog.Snapshot) (backend.Query, error) {
	q := &query{Query: &exec.Query{Env: env}, engine: e, written: n, tables: map[unresolved.Node]*cacheTable{}}
	var err error
	q.relation, err = analyze.Plan(env, planning{q}, names, n)
	return q, err
}

type query struct {
	*exec.Query
	engine   *Engine
	written  unresolved.Node
	relation *analyze.Relation
	root     *exec.Node
	tables   map[unresolved.Node]*cacheTable
	afterRun []func() error
}

func (q *query) Schema() []types.Field { return q.relation.Schema }

func (q *query) Describe() []plan.Column { return q.relation.Describe() }

func (q *query) plan(r *analyze.Relation) (logical.Node, *exec.Node, error) {
	optimized, err := optimize.Plan(q.Env, r.Plan)
	if err != nil {
		return nil, nil, err
	}
	return optimized, useCache(physical.Plan(q.Env, optimized, r.Columns)), nil
}

func (q *query) Run(deliver expr.Emit) (err error) {
	if _, q.root, err = q.plan(q.relation); err != nil {
		return err
	}
	if err := exec.DrainInOrder(q.Query, q.root, deliver); err != nil {
		return err
	}
	return q.finish()
}

func (q *query) finish() error {
	for _, work := range q.afterRun {
		if err := work(); err != nil {
			return err
		}
	}
	return nil
}

func (q *query) Partitions() (_ int, err error) {
	if _, q.root, err = q.plan(q.relation); err != nil {
		return 0, err
	}
	return q.root.CountPartitions(q.Query)
}

// collect runs a part of the plan that is needed whole, and reserves its rows.
func (q *query) collect(r *analyze.Relation, memory *memory.Reservation) ([]*vector.Batch, error) {
	_, root, err := q.plan(r)
	if err != nil {
		return nil, err
	}
	var batches []*vector.Batch
	err = exec.DrainInOrder(q.Query, root, func(b *vector.Batch) error {
		batches = append(batches, b)
		return memory.Grow(b.Size())
	})
	return batches, err
}

func (q *query) Write(sink datasource.Sink) error {
	return datasource.WriteAll(q.Env, sink, plan.Fields(q.Describe()), func(write datasource.Write) error {
		if sorted, ok := write.(datasource.Sorted); ok && sorted.SortedBy() != nil {
			q.sortBy(sorted.SortedBy())
		}
		return q.Run(write.Append)
	})
}

func (q *query) sortBy(columns []int) {
	sort, sorted := &logical.Sort{Input: q.relation.Plan}, *q.relation
	for _, column := range columns {
		sort.Keys = append(sort.Keys, logical.SortKey{Column: sorted.Columns[column], NullsFirst: true})
	}
	sorted.Plan, q.relation = sort, &sorted
}

func (q *query) Profile() *profile.Operator {
	if q.root == nil {
		return nil
	}
	return q.root.Profile()
}

func (q *query) Explain(mode string) (string, error) {
	optimized, root, err := q.plan(q.relation)
	if err != nil {
		return "", err
	}
	const heading = "== Physical Plan ==\n"
	switch mode {
	case "simple":
		return heading + render.Tree(root.Explain()), nil
	case "cost":
		return heading + render.TreeWithEstimates(root.Explain()), nil
	case "formatted":
		return heading + render.Formatted(root.Explain()), nil
	case "extended":
		// The parsed plan is shown whole, with what the cache spared the analyzer.
		if err := unresolved.CheckLimits(q.written); err != nil {
			return "", err
		}
		columns := make([]string, len(q.Schema()))
		for i, f := range q.Schema() {
			columns[i] = f.Name + ": " + f.Type.String()
		}
		return fmt.Sprintf("== Parsed Logical Plan ==\n%s\n== Analyzed Logical Plan ==\n%s\n%s\n== Optimized Logical Plan ==\n%s\n%s%s",
			render.Tree(analyze.Describe(q.Env, q.written)), strings.Join(columns, ", "), render.Tree(logical.Describe(q.relation.Plan)),
			render.Tree(logical.Describe(optimized)), heading, render.TreeWithEstimates(root.Explain())), nil
	}
	return "", errs.New("INVALID_PARAMETER_VALUE",
		"the mode of Explain must be simple, extended, cost or formatted, not %q", mode)
}

// planning implements analyze.Engine for one query.
type planning struct{ q *query }

func (p planning) Run(r *analyze.Relation) ([]*vector.Batch, error) {
	return p.q.collect(r, p.q.Reserve("planning"))
}

func (p planning) AfterRun(work func() error) { p.q.afterRun = append(p.q.afterRun, work) }

func (p planning) Cached(n unresolved.Node) analyze.CacheEntry {
	p.q.engine.mutex.RLock()
	defer p.q.engine.mutex.RUnlock()
	entry := p.q.engine.cache[n]
	if entry == nil {
		return nil
	}
	if p.q.tables[n] == nil {
		p.q.tables[n] = &cacheTable{node: n, entry: entry, q: p.q}
	}
	return p.q.tables[n]
}
