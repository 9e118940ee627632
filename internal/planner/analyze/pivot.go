package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// maxPivotValues is Spark's default for spark.sql.pivotMaxValues.
const maxPivotValues = 10000

// pivot aggregates by the keys and the pivot column, and then picks each value's row into columns of its own.
func (a *analyzer) pivot(n *unresolved.Pivot, in *scope) (*scope, error) {
	b := a.newBlock(in, "a pivot", aggregates)
	keys, err := b.spread(n.Keys)
	if err != nil {
		return nil, err
	}
	aggregates := b.repeatForNumeric(n.Aggregates)
	if n.Implicit {
		if keys, err = a.unusedBy(append([]unresolved.Expr{n.Column}, aggregates...), in); err != nil {
			return nil, err
		}
	}
	long, err := a.selection(&unresolved.Aggregate{Keys: append(slices.Clip(keys), n.Column), Exprs: aggregates}, true, in)
	if err != nil {
		return nil, err
	}
	by, results := long.attributes[len(keys)].column, long.attributes[len(keys)+1:]
	values, err := a.pivotValues(n, in, by.Of)
	if err != nil {
		return nil, err
	}
	empty, err := a.emptyCells(aggregates, results, in)
	if err != nil {
		return nil, err
	}
	if err := checkColumnCount(len(values) * len(results)); err != nil {
		return nil, err
	}
	return in.replacing(a.widen(long, len(keys), values, empty)), nil
}

// widen takes a row for each cell, with the keys, the pivot column and the results. It returns a row for each value of
// the keys, with a column for each pivot value and result. empty is what emptyCells returned.
func (a *analyzer) widen(long *scope, keys int, values []logical.Definition, empty []expr.Expr) (logical.Node, []*attribute) {
	b := a.newBlock(long, "", 0)
	by, results := long.attributes[keys].column, long.attributes[keys+1:]
	attributes := slices.Clone(long.attributes[:keys])
	wide := &logical.Aggregate{Keys: lo.Uniq(columnsOf(attributes)), Global: keys == 0}
	var filled []logical.Definition
	for _, value := range values {
		isValue := b.column("_pivot", a.mustCall("<=>", by, value.Expr))
		pick := func(name string, column *expr.Column) *expr.Column {
			first := a.aggregation("first", column)
			first.Filter, first.Column.Name = isValue, name
			wide.Aggregations = append(wide.Aggregations, first)
			return first.Column
		}
		var hasRows *expr.Column // true or null
		for i, result := range results {
			name := value.Column.Name
			if len(results) > 1 {
				name += "_" + result.name
			}
			cell := pick(name, result.column)
			if empty[i] != nil {
				if hasRows == nil {
					hasRows = pick("_present", isValue)
				}
				definition := logical.Define(name, expr.NewCase(hasRows, cell, empty[i]))
				filled = append(filled, definition)
				cell = definition.Column
			}
			attributes = append(attributes, newAttribute(name, cell))
		}
	}
	wide.Input = b.flush()
	return logical.Extended(wide, filled...), attributes
}

// unusedBy returns the columns of in that none of the expressions reads.
func (a *analyzer) unusedBy(list []unresolved.Expr, in *scope) ([]unresolved.Expr, error) {
	b := a.newBlock(in, "a pivot", aggregates)
	values, err := b.exprs(list)
	used := usesOf(values...)
	for _, d := range b.definitions {
		used.AddUses(d.Expr)
	}
	for _, aggregation := range b.aggregations {
		used.AddUses(aggregation.Call)
		if aggregation.Filter != nil {
			used.Add(aggregation.Filter)
		}
	}
	return resolvedAll(lo.Reject(in.attributes, func(a *attribute, _ int) bool { return used[a.column] })), err
}

// pivotValues returns each value as a literal, under a column that has its name.
func (a *analyzer) pivotValues(n *unresolved.Pivot, in *scope, t types.Type) ([]logical.Definition, error) {
	written := n.Values
	if len(written) == 0 {
		var err error
		if written, err = a.distinctValues(n.Column, in); err != nil {
			return nil, err
		}
	}
	var values []logical.Definition
	for _, e := range written {
		value, err := a.constant(e, "NON_LITERAL_PIVOT_VALUES", "a pivot value")
		if err != nil {
			return nil, err
		}
		name := string(valuetext.AppendValue(nil, value, 0, valuetext.Style{Zone: a.env.Zone}))
		if alias, ok := e.(*unresolved.Alias); ok {
			name = alias.Names[0]
		} else if value.IsNull(0) {
			name = "null"
		}
		if value, err = a.convert(value, t); err != nil {
			return nil, errs.New("PIVOT_VALUE_DATA_TYPE_MISMATCH", "the pivot value `%s` is not a %s: %w", name, t.SQL(), err)
		}
		values = append(values, logical.Define(name, &expr.Literal{Value: value}))
	}
	return values, nil
}

func (a *analyzer) distinctValues(column unresolved.Expr, in *scope) ([]unresolved.Expr, error) {
	s, err := a.selection(&unresolved.Aggregate{Keys: []unresolved.Expr{column}}, true, in)
	if err != nil {
		return nil, err
	}
	sorted := &logical.Sort{Input: s.node, Keys: []logical.SortKey{{Column: s.attributes[0].column, NullsFirst: true}}}
	batches, err := a.engine.Run(s.derive(&logical.Limit{Input: sorted, Count: maxPivotValues + 1}).relation())
	var values []unresolved.Expr
	for _, b := range batches {
		for row := range b.Rows {
			values = append(values, &unresolved.Literal{Value: expr.NewLiteral(b.Columns[0].Repeat(row, 1)).Value})
		}
	}
	if len(values) > maxPivotValues {
		return nil, errs.New("PIVOT_MAX_VALUES_EXCEEDED", "`%s` has more than %d distinct values: list the ones to pivot on", a.display(column), maxPivotValues)
	}
	return values, err
}
