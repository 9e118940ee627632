// Package analyze resolves names to column identities, binds functions and coerces types.
//
// Each use of a plan node has columns of its own, so the two sides of a self-join never share one.
package analyze

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Relation is an analyzed plan.
type Relation struct {
	Plan   logical.Node
	Schema []types.Field
	// Columns holds the values of Schema. One may stand in it twice.
	Columns []*expr.Column

	scope *scope
}

// Engine is what analysis needs from the back end.
type Engine interface {
	// Cached returns the cache's entry for a node, or nil.
	Cached(n unresolved.Node) CacheEntry
	// Run returns a relation's rows, for a plan whose schema depends on them.
	Run(r *Relation) ([]*vector.Batch, error)
	// AfterRun registers work for when the whole plan has given its rows.
	AfterRun(work func() error)
}

// CacheEntry is a node that is marked to be cached.
type CacheEntry interface {
	// Filled returns the relation that filled the entry, or nil.
	Filled() *Relation
	// Table returns the entry's rows. If they are not there yet, the first scan computes them from r.
	Table(r *Relation) datasource.Table
}

type analyzer struct {
	env       *runenv.Env
	engine    Engine
	functions map[string]*expr.Function
	// outer has the scopes around the subquery being analyzed, innermost last.
	outer []*scope
	hints map[string]logical.Strategy
	// site is the call that made the node being analyzed.
	site  *unresolved.Site
	steps int
	reuse
}

// Plan analyzes a plan. functions are the registered ones, by name in lower case.
func Plan(env *runenv.Env, engine Engine, functions map[string]*expr.Function, n unresolved.Node) (*Relation, error) {
	uses, err := countUses(engine, n)
	if err != nil {
		return nil, err
	}
	s, err := (&analyzer{env: env, engine: engine, functions: functions, reuse: newReuse(uses)}).relation(n)
	if err != nil {
		return nil, err
	}
	return s.relation(), nil
}

func (s *scope) relation() *Relation {
	columns := s.columns()
	return &Relation{&logical.Project{Input: s.node, Only: lo.Uniq(columns)}, s.schema(), columns, s}
}

// analyzed is a plan node that has been resolved already.
type analyzed struct {
	unresolved.Leaf
	scope *scope
}

func (a *analyzer) relation(n unresolved.Node) (*scope, error) {
	if done, ok := n.(*analyzed); ok {
		return done.scope, nil
	}
	if entry := a.engine.Cached(n); entry != nil {
		return a.cached(n, entry)
	}
	if a.uses[n] > 1 && (len(n.Inputs()) > 0 || isSinglePass(n)) {
		return a.shared(n)
	}
	return a.afresh(n)
}

// afresh analyzes n for one use.
func (a *analyzer) afresh(n unresolved.Node) (*scope, error) {
	if err := a.countStep(); err != nil {
		return nil, err
	}
	outer := a.enterSite(n.Origin())
	s, err := a.resolve(n)
	a.site = outer
	if err == nil {
		err = checkColumnCount(len(s.attributes))
	}
	if err != nil {
		return nil, errs.At(err, n.Origin())
	}
	if s.source != nil {
		s = s.derive(s.node)
	}
	s.source = n
	return s, nil
}

func (a *analyzer) resolve(n unresolved.Node) (*scope, error) {
	switch n := n.(type) {
	case *unresolved.Failed:
		return nil, n.Err
	case *unresolved.Read:
		return a.read(n)
	case *unresolved.Range:
		return a.rangeTable(n)
	case *unresolved.Values:
		return a.values(n)
	case *unresolved.Hint:
		return a.hint(n)
	case *unresolved.Join:
		return a.join(n)
	}
	var inputs []*scope
	for _, input := range n.Inputs() {
		s, err := a.relation(input)
		if err != nil {
			return nil, err
		}
		inputs = append(inputs, s)
	}
	switch n := n.(type) {
	case *unresolved.SetOperation:
		return a.setOperation(n, inputs[0], inputs[1])
	case *unresolved.AsOfJoin:
		return a.asOfJoin(n, inputs[0], inputs[1])
	case *unresolved.Apply:
		return a.apply(n, inputs)
	}
	return a.unary(n, inputs[0])
}

func (a *analyzer) unary(n unresolved.Node, in *scope) (*scope, error) {
	switch n := n.(type) {
	case *unresolved.Project:
		return a.selection(&unresolved.Aggregate{Exprs: n.Exprs}, false, in)
	case *unresolved.Aggregate:
		return a.selection(n, true, in)
	case *unresolved.WithColumns:
		return a.withColumns(n, in)
	case *unresolved.Rename:
		return rename(n, in), nil
	case *unresolved.ToDF:
		return toDF(n, in)
	case *unresolved.Drop:
		return drop(n, in)
	case *unresolved.As:
		return a.as(n, in), nil
	case *unresolved.Where:
		return a.where(n.Condition, in)
	case *unresolved.Pivot:
		return a.pivot(n, in.separated())
	case *unresolved.Unpivot:
		return a.unpivot(n, in.separated())
	case *unresolved.LateralView:
		return a.lateralView(n, in)
	case *unresolved.Distinct:
		return a.distinct(n.Subset, in)
	case *unresolved.Sort:
		return a.sort(n, in)
	case *unresolved.Repartition:
		return a.repartition(n, in)
	case *unresolved.Limit:
		return a.limit(n, in)
	case *unresolved.Sample:
		return a.sample(n, in)
	case *unresolved.Observe:
		return a.observe(n, in)
	case *unresolved.SQL:
		return in, nil
	case *unresolved.Deferred:
		built, err := n.Build(&analyzed{scope: in}, in.schema(), resolvedAll(in.attributes))
		if err != nil {
			return nil, err
		}
		return a.relation(built)
	}
	return nil, errs.New("INTERNAL_ERROR", "cannot analyze a %T", n)
}

// call binds a built-in.
func (a *analyzer) call(name string, args ...expr.Expr) (expr.Expr, error) {
	return a.binder().Call(name, args...)
}

func (a *analyzer) binder() *builtin.Binder { return builtin.NewBinder(a.env, "") }

// mustCall is call for the analyzer's own expressions, whose types it has checked.
func (a *analyzer) mustCall(name string, args ...expr.Expr) expr.Expr {
	return a.binder().MustCall(name, args...)
}

func (a *analyzer) aggregation(name string, args ...expr.Expr) logical.Aggregation {
	call := a.mustCall(name, args...).(*expr.Call)
	return logical.Aggregation{Column: expr.NewColumn(name, call.Result), Call: call}
}
