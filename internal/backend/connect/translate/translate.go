// Package translate turns unresolved plans into Spark Connect's relations.
package translate

import (
	"slices"
	"strings"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/backend/connect/worker"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Server is what a translation needs of the cluster.
type Server interface {
	Schema(r *wire.Relation) ([]types.Field, error)
	Upload(name string, data []byte) error
	// Function completes a command, and makes sure that executors can run it.
	Function(command worker.Command, result types.Type) (*wire.PythonFunction, error)
	IsCached(n unresolved.Node) bool
	// Keep tells the server what a cached node has become.
	Keep(n unresolved.Node, r *wire.Relation) error
}

// Translation is a plan for Spark.
type Translation struct {
	Relation *wire.Relation
	// Reads has the paths that it reads.
	Reads []string
}

// translator reports an error by a panic, which Plan recovers.
type translator struct {
	Translation
	env    *runenv.Env
	server Server
	names  *catalog.Snapshot
	// views has the names of those that are being translated.
	views []string
	done  map[unresolved.Node]*wire.Relation
	// tested has, for each node, those of its columns that a filter or join above it tests, in lower case.
	tested map[unresolved.Node]map[string]bool
	site   *unresolved.Site
	// inlined counts the bytes of the rows that are inside the plan.
	inlined int64
}

func newTranslator(env *runenv.Env, server Server, names *catalog.Snapshot) *translator {
	return &translator{
		env: env, server: server, names: names,
		done: map[unresolved.Node]*wire.Relation{}, tested: map[unresolved.Node]map[string]bool{},
	}
}

// Plan translates a plan.
func Plan(env *runenv.Env, server Server, names *catalog.Snapshot, n unresolved.Node) (_ Translation, err error) {
	t := newTranslator(env, server, names)
	defer func() { err = errs.At(err, t.site) }()
	defer errs.Recover(&err)
	t.findTested(n, nil)
	t.Relation = t.relation(n)
	return t.Translation, nil
}

func check(err error) {
	if err != nil {
		panic(errs.Wrap(err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func refuse(format string, args ...any) { check(errs.New("UNSUPPORTED_FEATURE", format, args...)) }

// lastID makes ids differ from action to action, or the server would reuse an old listing of files.
var lastID atomic.Int64

func identified(r *wire.Relation) *wire.Relation {
	if r.Common == nil {
		r.Common = &wire.RelationCommon{PlanId: new(lastID.Add(1))}
	}
	return r
}

func (t *translator) relation(n unresolved.Node) *wire.Relation {
	if r := t.done[n]; r != nil {
		return r
	}
	outer := t.site
	if view, ok := n.(*unresolved.View); ok {
		if slices.Contains(t.views, view.Name) {
			check(errs.New("RECURSIVE_VIEW", "`%s` would use itself", view.Name))
		}
		defer func(others []string) { t.views = others }(t.views)
		t.views = append(slices.Clip(t.views), view.Name)
	}
	for _, input := range n.Inputs() {
		if _, isText := n.(*unresolved.SQL); !isText {
			t.relation(input)
		}
	}
	t.site = lo.CoalesceOrEmpty(n.Origin(), outer)
	s := &step{translator: t, node: n}
	r := identified(s.translate())
	if s.subqueries != nil {
		r = identified(&wire.Relation{WithRelations: &wire.WithRelations{Root: r, References: s.subqueries}})
	}
	if t.done[n] = r; t.server.IsCached(n) {
		check(t.server.Keep(n, r))
	}
	t.site = outer
	return r
}

// step translates one node.
type step struct {
	*translator
	node       unresolved.Node
	subqueries []*wire.Relation
	// shared has the translations of the shared operands of the calls being translated.
	shared map[unresolved.Expr]*wire.Expression
}

// schema asks the server for the columns of a relation that is made within the step.
func (s *step) schema(r *wire.Relation) ([]types.Field, error) {
	if s.subqueries != nil {
		r = &wire.Relation{WithRelations: &wire.WithRelations{Root: r, References: s.subqueries}}
	}
	return s.server.Schema(r)
}

func quote(parts ...string) string {
	return strings.Join(lo.Map(parts, func(part string, _ int) string { return "`" + strings.ReplaceAll(part, "`", "``") + "`" }), ".")
}

func column(name string) *wire.Expression {
	return &wire.Expression{UnresolvedAttribute: &wire.Attribute{UnparsedIdentifier: quote(name)}}
}

func numberedColumn(position int) *wire.Expression { return column(wire.ColumnName(position)) }

// Function returns a call of one of Spark's built-ins.
func Function(name string, args ...*wire.Expression) *wire.Expression {
	return &wire.Expression{UnresolvedFunction: &wire.Function{FunctionName: name, Arguments: args}}
}

func alias(e *wire.Expression, names ...string) *wire.Expression {
	return &wire.Expression{Alias: &wire.Alias{Expr: e, Name: names}}
}

func cast(e *wire.Expression, to types.Type) *wire.Expression {
	return &wire.Expression{Cast: &wire.Cast{Expr: e, Type: wire.TypeOf(to)}}
}

// Project returns a select list over a relation.
func Project(input *wire.Relation, exprs ...*wire.Expression) *wire.Relation {
	return &wire.Relation{Project: &wire.Project{Input: input, Expressions: exprs}}
}

func renamed(input *wire.Relation, names []string) *wire.Relation {
	return &wire.Relation{ToDf: &wire.ToDF{Input: input, ColumnNames: names}}
}

func numbered(input *wire.Relation, columns int) *wire.Relation {
	return renamed(input, lo.Times(columns, wire.ColumnName))
}

// OneRow returns a relation of one row in one partition, which executors compute.
func OneRow() *wire.Relation {
	return &wire.Relation{Range: &wire.Range{End: 1, Step: 1, NumPartitions: new(int32(1))}}
}
