package optimize

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

// pushFiltersIntoScans tells a source about the comparisons above it, so that it can skip row groups.
func pushFiltersIntoScans(_ pass, n logical.Node) logical.Node {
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
		for _, term := range beforeBarrier(filter.Terms) {
			if f, ok := scanFilter(scan, term); ok && pruner.Accepts(f) {
				pushed.Filters = append(pushed.Filters, f)
			}
		}
		return &logical.Filter{Input: &pushed, Terms: filter.Terms}
	})
}

func scanFilter(scan *logical.Scan, term expr.Expr) (datasource.Filter, bool) {
	column, relation, values, ok := expr.Comparison(term)
	if !ok {
		return datasource.Filter{}, false
	}
	f := datasource.Filter{Column: scan.Indices[slices.Index(scan.Columns, column)], Relation: relation}
	if values == nil {
		return f, relation != expr.In
	}
	f.Values = vector.New(column.Of, 0)
	for _, value := range values {
		f.Values.AppendRow(value, 0)
	}
	f.Values.Freeze()
	return f, true
}
