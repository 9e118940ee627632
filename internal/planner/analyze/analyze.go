// Package analyze resolves names to column identities, binds functions and coerces types.
//
// Each use of a plan node has columns of its own, so the two sides of a self-join never share one.
package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/nullability"
)

// Relation is an analyzed plan.
type Relation struct {
	Plan   logical.Node
	Schema []types.Field
	// Columns holds the values of Schema. One may stand in it twice.
	Columns []*expr.Column

	scope *scope
	// dependencies is set for a relation that is to be cached.
	dependencies []dependency
}

// Describe returns the columns with all that is known of them.
func (r *Relation) Describe() []plan.Column {
	fields := nullability.Of(r.Plan, r.Columns)
	return lo.Map(r.scope.attributes, func(a *attribute, i int) plan.Column {
		c := plan.Column{Field: fields[i], IsUnnamed: a.origin.isUnnamed}
		c.Name = a.name
		if declared := a.origin.declared; declared != nil && declared.Type.Equal(c.Type) {
			c.Type, c.Comment = withLengths(c.Type, declared.Type), declared.Comment
		}
		return c
	})
}

func withLengths(t, declared types.Type) types.Type {
	t.Bound, t.Length, t.Fields = declared.Bound, declared.Length, slices.Clone(t.Fields)
	for i, f := range t.Fields {
		t.Fields[i].Type = withLengths(f.Type, declared.Fields[i].Type)
	}
	return t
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
	// Forget drops the rows, which are stale.
	Forget()
}

type analyzer struct {
	// action is the one that reads the sources. env is the same, except within a view that has settings of its own.
	action *runenv.Env
	engine Engine
	// site is the call that made the node being analyzed.
	site *unresolved.Site
	// steps counts the nodes so far, and height those that are being analyzed. nesting does so for calls.
	steps, height, nesting int
	surroundings
	reuse
	lookups
}

// surroundings is what the node being analyzed can see. The body of a view or a function starts with its own.
type surroundings struct {
	env   *runenv.Env
	names *catalog.Snapshot
	// functions has the registered ones, as they are now.
	functions map[string]*expr.Function
	// outer has the queries around the subquery being analyzed, innermost last.
	outer []enclosing
	// outermost is the position in outer of the outermost one that the node being analyzed has referred to.
	outermost   int
	hints       map[string]logical.Strategy
	definitions map[unresolved.Node]*definition
	// bodies has the names of the views and functions that it is within.
	bodies []string
	// storing is as in unresolved.View.
	storing bool
	// allRows is set under LIMIT ALL.
	allRows bool
}

// enclosing is a query around a subquery. Its block is nil for a lateral join.
type enclosing struct {
	*scope
	block *block
}

func newAnalyzer(env *runenv.Env, engine Engine, names *catalog.Snapshot) *analyzer {
	a := &analyzer{action: env, engine: engine, reuse: newReuse(), lookups: newLookups()}
	a.env, a.names, a.functions = env, names, names.Functions
	a.definitions = map[unresolved.Node]*definition{}
	return a
}

// Plan analyzes a plan.
func Plan(env *runenv.Env, engine Engine, names *catalog.Snapshot, n unresolved.Node) (*Relation, error) {
	a := newAnalyzer(env, engine, names)
	if err := a.countUses(n); err != nil {
		return nil, err
	}
	s, err := a.relation(n)
	if err != nil {
		return nil, err
	}
	return s.relation(), nil
}

func (s *scope) relation() *Relation {
	columns := s.columns()
	return &Relation{Plan: &logical.Project{Input: s.node, Only: lo.Uniq(columns)}, Schema: s.schema(), Columns: columns,
		scope: s}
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
	if a.isShared(n) {
		return a.shared(n)
	}
	return a.afresh(n)
}

// afresh analyzes n for one use.
func (a *analyzer) afresh(n unresolved.Node) (*scope, error) {
	if err := a.countStep(); err != nil {
		return nil, err
	}
	outer, rounds := a.enterSite(n.Origin()), a.roundReads
	a.height++
	s, err := a.resolve(n)
	a.height--
	a.site = outer
	if err == nil && a.roundReads > rounds {
		err = checkRecursionPlace(n, s)
	}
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
	case *unresolved.TableName:
		return a.table(n)
	case *unresolved.View:
		return a.view(n)
	case *unresolved.SQL:
		defer a.seeing(n.Names)()
		return a.relation(n.Input)
	case *unresolved.Recursive:
		return a.recursive(n)
	case *unresolved.RecursionRef:
		return a.lastRound(n)
	case *unresolved.Limit:
		return a.limit(n)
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
		return a.project(n, in)
	case *unresolved.Aggregate:
		return a.aggregate(n, in)
	case *unresolved.WithColumns:
		return a.withColumns(n, in)
	case *unresolved.Rename:
		return rename(n, in), nil
	case *unresolved.ToDF:
		return toDF(n, in)
	case *unresolved.Drop:
		return drop(n, in)
	case *unresolved.As:
		return a.as(n.Name, in), nil
	case *unresolved.Where:
		return a.where(n.Condition, in)
	case *unresolved.Pivot:
		return a.pivot(n, in.separated())
	case *unresolved.Unpivot:
		return a.unpivot(n, in.separated())
	case *unresolved.LateralView:
		return a.lateralView(n, in)
	case *unresolved.Distinct:
		return a.dropDuplicates(n, in)
	case *unresolved.Watermark:
		return a.watermark(n, in)
	case *unresolved.Sort:
		return a.sort(n, in)
	case *unresolved.Repartition:
		return a.repartition(n, in)
	case *unresolved.Sample:
		return a.sample(n, in)
	case *unresolved.Observe:
		return a.observe(n, in)
	case *unresolved.Replace:
		return a.replace(n, in)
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
