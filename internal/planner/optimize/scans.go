package optimize

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/storage/table/memtable"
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

// FiltersOf returns the comparisons with constants that a condition implies. The columns are those of a table.
func FiltersOf(env *runenv.Env, condition expr.Expr, columns []*expr.Column) (filters []datasource.Filter, err error) {
	scan := &logical.Scan{Table: memtable.New(nil, nil).In(env), Columns: columns, Indices: lo.Range(len(columns))}
	defer errs.Recover(&err)
	folded := foldConstants(pass{Env: env}, logical.Filtered(scan, expr.Terms(condition, expr.And)...))
	logical.EachExpr(folded, func(term expr.Expr) {
		if f, ok := scanFilter(scan, term); ok {
			filters = append(filters, f)
		}
	})
	return filters, nil
}

// pushLimitsIntoScans tells a source how many rows are wanted, if it can itself apply all the filters on the way.
func pushLimitsIntoScans(_ pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		if limit, ok := n.(*logical.Limit); ok && limit.Count < logical.Unlimited {
			limit.Input = withScanLimit(limit.Input, limit.Count+limit.Offset, 0)
		}
		return n
	})
}

// withScanLimit takes the number of the terms in the filters between n and the limit.
func withScanLimit(n logical.Node, rows int64, terms int) logical.Node {
	switch n := n.(type) {
	case *logical.Filter:
		terms += len(n.Terms)
	case *logical.Project:
	case *logical.Scan:
		if limiter, ok := n.Table.(datasource.Limiter); ok && len(n.Filters) == terms && lo.EveryBy(n.Filters, limiter.IsExact) {
			limited := *n
			limited.Table, limited.Limit = limiter.Limited(rows), rows
			return &limited
		}
		return n
	default:
		return n
	}
	return logical.MapInputs(n, func(input logical.Node) logical.Node { return withScanLimit(input, rows, terms) })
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
