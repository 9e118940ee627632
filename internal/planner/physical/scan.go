package physical

import (
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

var filterNames = map[expr.Relation]string{
	expr.Equal: "EqualTo(%s,%s)", expr.NullSafeEqual: "EqualNullSafe(%s,%s)", expr.NotEqual: "Not(EqualTo(%s,%s))",
	expr.Less: "LessThan(%s,%s)", expr.LessOrEqual: "LessThanOrEqual(%s,%s)", expr.Greater: "GreaterThan(%s,%s)",
	expr.GreaterOrEqual: "GreaterThanOrEqual(%s,%s)", expr.In: "In(%s, [%s])", expr.IsNull: "IsNull(%s%s)", expr.IsNotNull: "IsNotNull(%s%s)",
}

// scan returns an operator that applies terms which cannot fail, and gives some of n's columns.
func (p *planner) scan(n *logical.Scan, terms []expr.Expr, output []*expr.Column) *exec.Node {
	operator := &exec.Scan{
		Table: n.Table, Columns: n.Columns, Indices: n.Indices, Filters: n.Filters, Counter: n.Counter,
		Terms: terms, Sieves: p.sieves.on(n.Columns), Output: layoutOf(n.Columns).of(output),
	}
	for _, sieve := range operator.Sieves {
		sieve.ScanRows = max(sieve.ScanRows, p.sizes.Rows(n))
	}
	describe := func() profile.Operator { return describeScan(n, operator.Sieves) }
	return &exec.Node{Operator: operator, Columns: output, Describe: describe}
}

// filter leaves the terms that cannot fail to a scan of files below it, which then decodes less.
func (p *planner) filter(n *logical.Filter, wanted []*expr.Column) *exec.Node {
	p.adviseOnFilter(n)
	var input *exec.Node
	terms := n.Terms
	early, late := lo.FilterReject(terms, func(term expr.Expr, _ int) bool { return !expr.Has(term, expr.CanFail) })
	if scan, ok := n.Input.(*logical.Scan); ok && decodesLate(scan) && len(early) > 0 && !p.repeatable {
		needed := logical.Uses(&logical.Filter{Terms: late})
		needed.Add(wanted...)
		input, terms = p.estimated(scan, p.scan(scan, early, needed.Among(scan.Columns))), late
	} else {
		input = p.whole(n.Input)
	}
	return newNode(&exec.Filter{Terms: terms, Output: layoutOf(input.Columns).of(wanted)}, wanted, lineOf(n), input)
}

func decodesLate(n *logical.Scan) bool {
	_, prunes := n.Table.(datasource.Pruner)
	return prunes && n.Files != nil
}

func describeScan(n *logical.Scan, sieves []exec.Sieve) profile.Operator {
	described := profile.Operator{
		Name: n.Source, Arguments: logical.List(n.Columns), Details: []string{counted("Output", n.Columns)},
	}
	if len(sieves) > 0 {
		keys := lo.Uniq(lo.Map(sieves, func(sieve exec.Sieve, _ int) *expr.Column { return n.Columns[sieve.Column] }))
		described.Details = append(described.Details, "RuntimeFilters: "+logical.List(keys))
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
	if _, isQueried := n.Table.(datasource.Limiter); isQueried {
		described.Name = "Scan " + format
	}
	if n.Limit > 0 {
		details = append(details, fmt.Sprintf("PushedLimit: LIMIT %d", n.Limit))
	}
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
