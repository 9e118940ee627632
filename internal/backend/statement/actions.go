package statement

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// choiceColumn has the position of the action that applies to a row, or null if none does.
const choiceColumn = "_gleed_choice"

// actions plans what happens to one kind of row: those that a MERGE has matched, say, or those that an UPDATE has picked.
type actions struct {
	*mutation
	list []command.Action
	// alias qualifies the target's columns, and old is the frame that has them. That is nil for rows to insert.
	alias string
	old   unresolved.Node
	// source is the frame of a MERGE, with sourceColumns.
	source        unresolved.Node
	sourceColumns []catalog.Column
	// reportsAll keeps the rows that no action applies to, so that one which comes twice is noticed.
	reportsAll bool
}

// effects returns the plan for mutation.apply.
func (a actions) effects(rows unresolved.Node) unresolved.Node {
	isCertain := a.list[0].Condition == nil
	choose := func(values []unresolved.Expr, otherwise unresolved.Expr) unresolved.Expr {
		if isCertain {
			return values[0]
		}
		var branches []unresolved.Expr
		for i, value := range values {
			branches = append(branches, unresolved.NewCall("=", column(choiceColumn), literal(expr.Int(int32(i)))), value)
		}
		return unresolved.NewCall("when", append(branches, otherwise)...)
	}
	if !isCertain {
		rows = a.withChoice(rows)
	}
	columns := a.defined().Columns
	byAction := lo.Map(a.list, func(action command.Action, _ int) []unresolved.Expr { return a.valuesOf(action, columns) })
	values := lo.Map(columns, func(c catalog.Column, i int) unresolved.Expr {
		choices := lo.Map(byAction, func(values []unresolved.Expr, _ int) unresolved.Expr { return values[i] })
		return named(choose(choices, null()), c.Name)
	})
	values = append(values, named(choose(lo.Map(a.list, a.effectOf), effect(versioned.Keep)), effectColumn))
	return &unresolved.Project{Unary: over(rows), Exprs: append(values, a.address()...)}
}

func (a actions) withChoice(rows unresolved.Node) unresolved.Node {
	var branches []unresolved.Expr
	for i, action := range a.list {
		branches = append(branches, cmp.Or(action.Condition, literal(expr.Bool(true))), literal(expr.Int(int32(i))))
	}
	rows = withColumn(rows, choiceColumn, unresolved.NewCall("when", branches...))
	if a.reportsAll {
		return rows
	}
	return where(rows, unresolved.NewCall("isnotnull", column(choiceColumn)))
}

func (a actions) effectOf(action command.Action, _ int) unresolved.Expr {
	switch {
	case a.old == nil:
		return effect(versioned.Insert)
	case action.Deletes:
		return effect(versioned.Delete)
	}
	return effect(versioned.Update)
}

func (a actions) address() []unresolved.Expr {
	if a.old == nil {
		return noAddress()
	}
	return []unresolved.Expr{column(versioned.FileColumn), column(versioned.RowColumn)}
}

func noAddress() []unresolved.Expr {
	return []unresolved.Expr{
		named(literal(expr.Int(0)), versioned.FileColumn), named(literal(expr.Long(0)), versioned.RowColumn),
	}
}
