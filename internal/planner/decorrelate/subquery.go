package decorrelate

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// Subquery is a resolved subquery, waiting to be joined to the rows that use it.
type Subquery struct {
	Query logical.Node
	// Join is Single for a value, Mark for EXISTS and IN, or the semi or anti join that does a whole filter.
	Join   logical.JoinType
	Result *expr.Column
	Value  *expr.Column // the query's column, for a Single
	Test   expr.Expr    // for IN
}

// Unsupported returns the error for a subquery that cannot be made a join.
func Unsupported(what string) error {
	return errs.New("UNSUPPORTED_SUBQUERY_EXPRESSION_CATEGORY", "%s is not supported", what)
}

// OuterReference wraps a column of the query around in a call with no Impl, which decorrelation removes. Operators
// that take only columns then get it through a definition.
func OuterReference(column *expr.Column) expr.Expr {
	return expr.NewCall(&expr.Op{Name: "outer", Result: column.Of}, column)
}

// outerColumn returns the column that e refers to, if e is an outer reference.
func outerColumn(e expr.Expr) *expr.Column {
	if call, ok := e.(*expr.Call); ok && call.Impl == nil {
		return call.Args[0].(*expr.Column)
	}
	return nil
}

// ReadsOnlyOuter reports whether e reads columns of the query around, and none of its own.
func ReadsOnlyOuter(e expr.Expr) bool {
	outer, own := false, false
	expr.Walk(e, func(e expr.Expr) bool {
		_, isColumn := e.(*expr.Column)
		outer, own = outer || outerColumn(e) != nil, own || isColumn
		return outerColumn(e) == nil
	})
	return outer && !own
}

// Uses returns the columns that the subquery reads, its own among them.
func (q *Subquery) Uses() logical.Set {
	used := OuterColumnsIn(q.Query)
	if q.Test != nil {
		used.AddUses(q.Test)
	}
	return used
}

// Attach joins q to the rows that use it.
func Attach(binder *builtin.Binder, q *Subquery, outer logical.Node) (logical.Node, error) {
	if q.Join == logical.Single {
		if joined := attachAggregate(binder, q, outer); joined != nil {
			return joined, nil
		}
	}
	query, terms, err := Query(binder, outer, q.Query)
	join := &logical.Join{Left: outer, Right: query, Type: q.Join, Terms: terms}
	switch q.Join {
	case logical.Single:
		return logical.Extended(join, logical.Definition{Column: q.Result, Expr: q.Value}), err
	case logical.Mark:
		join.Marker, join.Test = q.Result, q.Test
	default:
		join.Terms = slices.Concat(expr.Terms(q.Test, expr.And), terms)
	}
	return join, err
}

// attachAggregate handles the commonest correlated value, an aggregate of the rows that equal the outer row in some
// columns, as a join with a grouping by those. It returns nil for any other subquery.
func attachAggregate(binder *builtin.Binder, q *Subquery, outer logical.Node) logical.Node {
	d := newDecorrelator(binder, outer, q.Query)
	var above []logical.Definition
	node := q.Query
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
	joined := joinGroups(binder, outer, grouped, d.bindAll(terms, nil))
	for i, definition := range above {
		above[i].Expr = d.bind(definition.Expr, nil)
	}
	return logical.Extended(joined, append(above, logical.Definition{Column: q.Result, Expr: q.Value})...)
}

// joinGroups gives each row of left the aggregates of its group, or where it has none, those of no rows.
func joinGroups(binder *builtin.Binder, left logical.Node, groups *logical.Aggregate, terms []expr.Expr) logical.Node {
	present := logical.Define("_present", expr.Bool(true))
	found := &logical.Aggregate{Input: groups.Input, Keys: groups.Keys, Aggregations: slices.Clone(groups.Aggregations)}
	ofNothing := &logical.Aggregate{Input: &logical.Limit{Input: groups.Input}, Aggregations: slices.Clone(groups.Aggregations), Global: true}
	var results []logical.Definition
	for i, aggregation := range groups.Aggregations {
		result := aggregation.Column
		found.Aggregations[i].Column, ofNothing.Aggregations[i].Column = expr.NewColumn(result.Name, result.Of), expr.NewColumn(result.Name, result.Of)
		either := binder.MustCall("when", present.Column, found.Aggregations[i].Column, ofNothing.Aggregations[i].Column)
		results = append(results, logical.Definition{Column: result, Expr: either})
	}
	joined := &logical.Join{Left: left, Right: logical.Extended(found, present), Type: plan.LeftOuter, Terms: terms}
	return logical.Extended(&logical.Join{Left: joined, Right: ofNothing, Type: logical.Single}, results...)
}
