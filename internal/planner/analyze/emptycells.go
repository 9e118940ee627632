package analyze

import (
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

// emptyCells returns, for each of a pivot's results, the value of a cell that has no rows, or nil if that is null.
//
// Spark pivots in one of two ways. If all the results are numbers or booleans, an empty cell is null, even for count.
// Otherwise it is the result for no rows.
func (a *analyzer) emptyCells(written []unresolved.Expr, results []*attribute, in *scope) ([]expr.Expr, error) {
	cells := make([]expr.Expr, len(results))
	if lo.EveryBy(results, func(r *attribute) bool { return r.column.Of.IsNumeric() || r.column.Of.Kind == types.KindBoolean }) {
		return cells, nil
	}
	b := a.newBlock(in, "a pivot", aggregates|windows|subqueries)
	items, err := b.items(written)
	if err != nil {
		return nil, err
	}
	known, err := a.aggregateNoRows(b.aggregations)
	if err != nil {
		return nil, err
	}
	for i, it := range items {
		cell := expr.Substitute(it.value, known)
		if len(usesOf(cell)) > 0 {
			continue // It is more than aggregates: it reads a key, say.
		}
		if value := a.binder().Constant(cell); value == nil {
			cells[i] = cell // It may fail, and then must do so only where a cell is empty.
		} else if !value.IsNull(0) {
			cells[i] = &expr.Literal{Value: value}
		}
	}
	return cells, nil
}

// aggregateNoRows returns what each aggregation gives for no rows. A user's function is not asked, and gives null.
func (a *analyzer) aggregateNoRows(aggregations []logical.Aggregation) (map[*expr.Column]expr.Expr, error) {
	values := map[*expr.Column]expr.Expr{}
	aggregate := &logical.Aggregate{Global: true}
	s := &scope{node: aggregate}
	for _, aggregation := range aggregations {
		if aggregation.Call.Origin != nil {
			values[aggregation.Column] = expr.Null(aggregation.Column.Of)
			continue
		}
		aggregate.Aggregations = append(aggregate.Aggregations,
			logical.Aggregation{Column: aggregation.Column, Call: aggregation.Call})
		s.attributes = append(s.attributes, newAttribute(aggregation.Column.Name, aggregation.Column))
	}
	aggregate.Input = a.noRows(slices.Collect(maps.Keys(logical.Uses(aggregate))))
	batches, err := a.engine.Run(s.relation())
	for _, batch := range batches {
		for i, column := range s.columns() {
			values[column] = expr.NewLiteral(batch.Columns[i])
		}
	}
	return values, err
}

func (a *analyzer) noRows(columns []*expr.Column) logical.Node {
	schema := lo.Map(columns, func(column *expr.Column, _ int) types.Field {
		return types.Field{Name: column.Name, Type: column.Of}
	})
	rows := memtable.New(schema, nil)
	return &logical.Scan{Source: rows.String(), Table: rows.In(a.env), Columns: columns, Indices: lo.Range(len(columns))}
}
