package decorrelate

import (
	"maps"
	"slices"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// attachAggregate handles the commonest correlated value, an aggregate of the rows that equal the outer row in some
// columns, as a join with a grouping by those. It returns nil for any other subquery.
func (d *decorrelator) attachAggregate(q *Subquery) logical.Node {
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
	joined := joinGroups(d.outer, grouped, d.bindAll(terms, nil))
	for i, definition := range above {
		above[i].Expr = d.bind(definition.Expr, nil)
	}
	return logical.Extended(joined, append(above, logical.Definition{Column: q.Result, Expr: q.Value})...)
}

// joinGroups gives each row of left the aggregates of its group, or where it has none, those of no rows.
func joinGroups(left logical.Node, groups *logical.Aggregate, terms []expr.Expr) logical.Node {
	present := logical.Define("_present", expr.Bool(true))
	found := &logical.Aggregate{Input: groups.Input, Keys: groups.Keys, Aggregations: slices.Clone(groups.Aggregations)}
	ofNothing, unread := &logical.Aggregate{Global: true}, logical.Renaming{}
	var results []logical.Definition
	for i, a := range groups.Aggregations {
		var otherwise expr.Expr
		switch known := expr.OfNoRows(a.Call); {
		case known == nil:
			computed := unread.Aggregation(a)
			computed.Column = logical.Renewed(a.Column)
			ofNothing.Aggregations, otherwise = append(ofNothing.Aggregations, computed), computed.Column
		case known.Value.IsNull(0):
			continue // The outer join gives that.
		default:
			otherwise = known
		}
		found.Aggregations[i].Column = logical.Renewed(a.Column)
		either := expr.NewCase(present.Column, found.Aggregations[i].Column, otherwise)
		results = append(results, logical.Definition{Column: a.Column, Expr: either})
	}
	joined := &logical.Join{Left: left, Right: logical.Extended(found, present), Type: plan.LeftOuter, Terms: terms}
	if len(ofNothing.Aggregations) > 0 {
		ofNothing.Input = &logical.Empty{Columns: slices.Collect(maps.Values(unread))}
		joined = &logical.Join{Left: joined, Right: ofNothing, Type: logical.Single}
	}
	return logical.Extended(joined, results...)
}
