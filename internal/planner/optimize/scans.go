package optimize

import (
	"slices"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

// pushFiltersIntoScans tells a source about the comparisons above it, so that it can skip row groups.
func pushFiltersIntoScans(_ *runenv.Env, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		filter, ok := n.(*logical.Filter)
		if !ok {
			return n
		}
		scan, ok := filter.Input.(*logical.Scan)
		if !ok {
			return n
		}
		pruner, ok := scan.Table.(datasource.Pruner)
		if !ok {
			return n
		}
		pushed := *scan
		for _, term := range filter.Terms {
			if expr.Has(term, expr.Nondeterministic) {
				break
			}
			if f, ok := scanFilter(scan, term); ok && pruner.Accepts(f) {
				pushed.Filters = append(pushed.Filters, f)
			}
		}
		return &logical.Filter{Input: &pushed, Terms: filter.Terms}
	})
}

var mirrored = map[expr.Relation]expr.Relation{
	expr.Equal: expr.Equal, expr.NullSafeEqual: expr.NullSafeEqual, expr.NotEqual: expr.NotEqual,
	expr.Less: expr.Greater, expr.LessOrEqual: expr.GreaterOrEqual, expr.Greater: expr.Less, expr.GreaterOrEqual: expr.LessOrEqual,
}

func scanFilter(scan *logical.Scan, term expr.Expr) (datasource.Filter, bool) {
	call, ok := term.(*expr.Call)
	if !ok || call.Relation == expr.NoRelation {
		return datasource.Filter{}, false
	}
	f, args := datasource.Filter{Relation: call.Relation}, call.Args
	if relation, ok := mirrored[f.Relation]; ok && isLiteral(args[0]) {
		f.Relation, args = relation, []expr.Expr{args[1], args[0]}
	}
	column, ok := args[0].(*expr.Column)
	if !ok {
		return f, false
	}
	if f.Column = scan.Indices[slices.Index(scan.Columns, column)]; len(args) == 1 {
		return f, f.Relation != expr.In
	}
	f.Values = vector.New(column.Of, 0)
	for _, arg := range args[1:] {
		literal, ok := arg.(*expr.Literal)
		if !ok || literal.Value.IsNull(0) {
			return f, false
		}
		f.Values.AppendRow(literal.Value, 0)
	}
	f.Values.Freeze()
	return f, true
}
