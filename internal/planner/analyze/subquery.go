package analyze

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// subquery is a resolved subquery, waiting to be joined to the rows that use it.
type subquery struct {
	query logical.Node
	// join is Single for a value, Mark for EXISTS and IN, or the semi or anti join that does a whole filter.
	join   logical.JoinType
	result *expr.Column
	value  *expr.Column // the query's column, for a Single
	test   expr.Expr    // for IN
}

func unsupportedSubquery(what string) error {
	return errs.New("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "%s is not supported", what)
}

// outerReference wraps a column of the query around in a call with no Impl, which decorrelation removes. Operators
// that take only columns then get it through a definition.
func outerReference(column *expr.Column) expr.Expr {
	return expr.NewCall(&expr.Op{Name: "outer", Result: column.Of}, column)
}

// outerColumn returns the column that e refers to, if e is an outer reference.
func outerColumn(e expr.Expr) *expr.Column {
	if call, ok := e.(*expr.Call); ok && call.Impl == nil {
		return call.Args[0].(*expr.Column)
	}
	return nil
}

func readsOnlyOuter(e expr.Expr) bool {
	outer, own := false, false
	expr.Walk(e, func(e expr.Expr) bool {
		_, isColumn := e.(*expr.Column)
		outer, own = outer || outerColumn(e) != nil, own || isColumn
		return outerColumn(e) == nil
	})
	return outer && !own
}

// within analyzes a query that may refer to the columns of outer.
func (a *analyzer) within(outer *scope, query unresolved.Node) (*scope, error) {
	a.outer = append(a.outer, outer)
	defer func() { a.outer = a.outer[:len(a.outer)-1] }()
	return a.relation(query)
}

func (b *block) subquery(written *unresolved.Subquery) (expr.Expr, error) {
	if b.allowed&subqueries == 0 || len(b.params) > 0 {
		return nil, unsupportedSubquery("a subquery in a lambda or in " + b.clause)
	}
	s, err := b.within(b.in, written.Query)
	if err != nil {
		return nil, err
	}
	q := &subquery{query: s.node, join: logical.Mark, result: expr.NewColumn("exists", types.Boolean)}
	switch {
	case written.Exists:
	case written.In == nil && len(s.attributes) == 1:
		q.join, q.value = logical.Single, s.attributes[0].column
		q.result = expr.NewColumn("scalarsubquery", q.value.Of)
	case written.In == nil:
		return nil, errs.New("INVALID_SUBQUERY_EXPRESSION", "a subquery that is used as a value must have one column, not %d", len(s.attributes))
	case len(written.In) != len(s.attributes):
		return nil, errs.New("DATATYPE_MISMATCH", "IN has %d values on its left, but its subquery has %d columns", len(written.In), len(s.attributes))
	default:
		values, err := b.exprs(written.In)
		if err != nil {
			return nil, err
		}
		for i, value := range values {
			if values[i], err = b.analyzer.call("=", value, s.attributes[i].column); err != nil {
				return nil, err
			}
		}
		q.test = expr.NewAnd(values...)
	}
	b.subqueries = append(b.subqueries, q)
	return q.result, nil
}

// takeAsFilter makes the last subquery a semi or anti join if a filter's term is just it, or NOT EXISTS of it.
func (b *block) takeAsFilter(term expr.Expr) bool {
	q := b.subqueries[len(b.subqueries)-1]
	switch {
	case q.join != logical.Mark:
		return false
	case term == expr.Expr(q.result):
		q.join = unresolved.LeftSemi
	case q.test == nil && expr.Same(term, b.mustCall("not", q.result)):
		q.join = unresolved.LeftAnti
	default:
		return false
	}
	return true
}

// uses returns the columns that the subquery reads, its own among them.
func (q *subquery) uses() logical.Set {
	used := outerColumnsIn(q.query)
	if q.test != nil {
		used.AddUses(q.test)
	}
	return used
}

// attachSubqueries joins the waiting subqueries, from the given one on, to the plan.
func (b *block) attachSubqueries(from int) error {
	for _, q := range b.subqueries[from:] {
		var err error
		if q.test != nil {
			if q.test, err = b.lift(q.test); err != nil {
				return err
			}
		}
		for column := range outerColumnsIn(q.query) {
			if b.ungrouped[column] {
				return unsupportedSubquery("a subquery that uses `" + column.Name + "`, which is not a grouping key,")
			}
		}
		if b.node, err = b.attach(q, b.flush()); err != nil {
			return err
		}
	}
	b.subqueries = b.subqueries[:from]
	return nil
}

func (a *analyzer) attach(q *subquery, outer logical.Node) (logical.Node, error) {
	if q.join == logical.Single {
		if joined := a.attachAggregate(q, outer); joined != nil {
			return joined, nil
		}
	}
	query, terms, err := a.decorrelate(outer, q.query)
	join := &logical.Join{Left: outer, Right: query, Type: q.join, Terms: terms}
	switch q.join {
	case logical.Single:
		return logical.Extended(join, logical.Definition{Column: q.result, Expr: q.value}), err
	case logical.Mark:
		join.Marker, join.Test = q.result, q.test
	default:
		join.Terms = slices.Concat(expr.Terms(q.test, expr.And), terms)
	}
	return join, err
}

// attachAggregate handles the commonest correlated value, an aggregate of the rows that equal the outer row in some
// columns, as a join with a grouping by those. It returns nil for any other subquery.
func (a *analyzer) attachAggregate(q *subquery, outer logical.Node) logical.Node {
	d := a.newDecorrelator(outer, q.query)
	var above []logical.Definition
	node := q.query
	for project, ok := node.(*logical.Project); ok; project, ok = node.(*logical.Project) {
		above, node = slices.Concat(project.Definitions, above), project.Input
	}
	aggregate, ok := node.(*logical.Aggregate)
	if !ok || !aggregate.Global || len(d.columns) == 0 {
		return nil
	}
	grouped, terms, ok := d.pullThroughAggregate(aggregate)
	if !ok {
		return nil
	}
	joined := a.joinGroups(outer, grouped, d.bindAll(terms, nil))
	for i, definition := range above {
		above[i].Expr = d.bind(definition.Expr, nil)
	}
	return logical.Extended(joined, append(above, logical.Definition{Column: q.result, Expr: q.value})...)
}

// joinGroups gives each row of left the aggregates of its group, or where it has none, those of no rows.
func (a *analyzer) joinGroups(left logical.Node, groups *logical.Aggregate, terms []expr.Expr) logical.Node {
	present := define("_present", expr.Bool(true))
	found := &logical.Aggregate{Input: groups.Input, Keys: groups.Keys, Aggregations: slices.Clone(groups.Aggregations)}
	ofNothing := &logical.Aggregate{Input: &logical.Limit{Input: groups.Input}, Aggregations: slices.Clone(groups.Aggregations), Global: true}
	var results []logical.Definition
	for i, aggregation := range groups.Aggregations {
		result := aggregation.Column
		found.Aggregations[i].Column, ofNothing.Aggregations[i].Column = expr.NewColumn(result.Name, result.Of), expr.NewColumn(result.Name, result.Of)
		either := a.mustCall("when", present.Column, found.Aggregations[i].Column, ofNothing.Aggregations[i].Column)
		results = append(results, logical.Definition{Column: result, Expr: either})
	}
	joined := &logical.Join{Left: left, Right: logical.Extended(found, present), Type: unresolved.LeftOuter, Terms: terms}
	return logical.Extended(&logical.Join{Left: joined, Right: ofNothing, Type: logical.Single}, results...)
}
