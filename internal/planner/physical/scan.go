package physical

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

var filterNames = map[expr.Relation]string{
	expr.Equal: "EqualTo(%s,%s)", expr.NullSafeEqual: "EqualNullSafe(%s,%s)", expr.NotEqual: "Not(EqualTo(%s,%s))",
	expr.Less: "LessThan(%s,%s)", expr.LessOrEqual: "LessThanOrEqual(%s,%s)", expr.Greater: "GreaterThan(%s,%s)",
	expr.GreaterOrEqual: "GreaterThanOrEqual(%s,%s)", expr.In: "In(%s, [%s])", expr.IsNull: "IsNull(%s%s)", expr.IsNotNull: "IsNotNull(%s%s)",
}

func (p *planner) scan(n *logical.Scan) *exec.Node {
	node := newScan(n)
	for _, column := range n.Columns {
		p.scans[column] = node
	}
	return node
}

// prunedBy returns the scan under n, and its column, that a range of the key may prune. n was the last to be planned.
func (p *planner) prunedBy(n logical.Node, key *expr.Column) (scan *exec.Scan, column int) {
	ordered := false // What depends on the rows before it must see them all.
	logical.MapExprs(n, func(e expr.Expr) expr.Expr {
		ordered = ordered || expr.Has(e, expr.Nondeterministic)
		return e
	})
	switch n := n.(type) {
	case *logical.Scan:
		if i := slices.Index(n.Columns, key); i >= 0 && p.scans[key] != nil {
			if _, prunes := n.Table.(datasource.Pruner); prunes {
				return p.scans[key].Operator.(*exec.Scan), n.Indices[i]
			}
		}
	case *logical.Project, *logical.Filter, *logical.Join:
		join, isJoin := n.(*logical.Join)
		for _, input := range logical.Inputs(n) {
			if !ordered && (!isJoin || join.Type == plan.Inner) && slices.Contains(input.Output(), key) {
				return p.prunedBy(input, key)
			}
		}
	}
	return nil, 0
}

func newScan(n *logical.Scan) *exec.Node {
	return &exec.Node{
		Operator: &exec.Scan{Table: n.Table, Columns: n.Indices, Filters: n.Filters},
		Columns:  n.Columns,
		Describe: func() profile.Operator { return describeScan(n) },
	}
}

func describeScan(n *logical.Scan) profile.Operator {
	described := profile.Operator{
		Name: n.Source, Arguments: logical.List(n.Columns), Details: []string{counted("Output", n.Columns)},
	}
	if n.Files == nil {
		return described
	}
	format, location := n.Files.Describe()
	schema := n.Table.Schema()
	pushed := lo.Map(n.Filters, func(f datasource.Filter, _ int) string { return filterText(f, schema) })
	read := lo.Map(n.Indices, func(i, _ int) types.Field { return schema[i] })
	details := []string{
		"Location: [" + location + "]",
		"PartitionFilters: " + logical.List(n.PartitionFilters),
		"PushedFilters: [" + strings.Join(pushed, ", ") + "]",
		"ReadSchema: " + types.Struct(read...).String(),
	}
	described.Name = "FileScan " + format
	described.Arguments += " " + strings.Join(details, ", ")
	described.Details = append(described.Details, details...)
	return described
}

func filterText(f datasource.Filter, schema []types.Field) string {
	var values []string
	if f.Values != nil {
		values = lo.Times(f.Values.Len, func(row int) string { return logical.ValueText(f.Values, row) })
	}
	return fmt.Sprintf(filterNames[f.Relation], schema[f.Column].Name, strings.Join(values, ","))
}
