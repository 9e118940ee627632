package statement

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

// valuesOf returns what an action stores in each column.
func (a actions) valuesOf(action command.Action, columns []catalog.Column) []unresolved.Expr {
	if action.Deletes {
		return lo.Map(columns, func(c catalog.Column, _ int) unresolved.Expr { return literal(expr.Null(c.Type.Plain())) })
	}
	var assigned []command.Assignment
	for _, assignment := range a.assignmentsOf(action, columns) {
		path, _ := resolvePath(catalog.Fields(columns), a.unqualified(assignment.Path, columns))
		if slices.ContainsFunc(assigned, func(other command.Assignment) bool { return overlap(path, other.Path) }) {
			fail("DATATYPE_MISMATCH", "`%s` is given more than one value", types.JoinName(path...))
		}
		c, value := columns[positionIn(columns, path[0])], assignment.Value
		switch {
		case len(path) > 1 && a.old == nil:
			fail("UNSUPPORTED_FEATURE", "INSERT takes whole columns, not `%s`", types.JoinName(path...))
		case len(path) == 1 && isDefault(value) && catalog.Position(columns, "default") < 0:
			value = a.defaultOf(c)
		}
		assigned = append(assigned, command.Assignment{Path: path, Value: value})
	}
	return lo.Map(columns, func(c catalog.Column, _ int) unresolved.Expr {
		own := assignmentsWithin(assigned, c.Name)
		if len(own) == 0 {
			return stored(a.unassigned(c), c.Field(), true)
		}
		old := stored(a.unassigned(c), types.Field{Name: c.Name, Type: c.Type.Plain()}, true)
		return stored(assign(old, c.Type, own), c.Field(), action.TakesAll)
	})
}

// assignmentsWithin returns those to a field or to parts of it, with the rest of their paths.
func assignmentsWithin(all []command.Assignment, field string) []command.Assignment {
	return lo.FilterMap(all, func(a command.Assignment, _ int) (command.Assignment, bool) {
		return command.Assignment{Path: a.Path[1:], Value: a.Value}, a.Path[0] == field
	})
}

// assign returns a value after assignments to it or to its fields. As in Spark, a null struct then has nulls in the others.
func assign(old unresolved.Expr, t types.Type, assignments []command.Assignment) unresolved.Expr {
	switch {
	case len(assignments) == 0:
		return old
	case len(assignments[0].Path) == 0:
		return assignments[0].Value
	case t.Kind != types.KindStruct:
		fail("UNSUPPORTED_FEATURE", "SET takes a column or a field of a struct, not a part of %s", t.SQL())
	}
	var args []unresolved.Expr
	for _, f := range t.Fields {
		value := assign(&unresolved.Field{Input: old, Name: f.Name}, f.Type, assignmentsWithin(assignments, f.Name))
		args = append(args, literal(expr.String(f.Name)), value)
	}
	return unresolved.NewCall("named_struct", args...)
}

func stored(value unresolved.Expr, in types.Field, byName bool) unresolved.Expr {
	return &unresolved.Store{Input: value, To: in, ByName: byName, AllowMissing: byName}
}

// unassigned returns the value of a column that an action does not name.
func (a actions) unassigned(c catalog.Column) unresolved.Expr {
	switch {
	case lo.HasKey(a.Definition().Generated, c.Name):
		return null()
	case a.old == nil:
		return a.defaultOf(c)
	case catalog.Position(a.target.defined().Columns, c.Name) < 0:
		return null()
	}
	return &unresolved.Name{Parts: []string{c.Name}, Frame: a.old}
}

func (a actions) assignmentsOf(action command.Action, columns []catalog.Column) []command.Assignment {
	if !action.TakesAll {
		return action.Assignments
	}
	return lo.FilterMap(columns, func(c catalog.Column, _ int) (command.Assignment, bool) {
		value := &unresolved.Name{Parts: []string{c.Name}, Frame: a.source}
		return command.Assignment{Path: value.Parts, Value: value}, catalog.Position(a.sourceColumns, c.Name) >= 0
	})
}

// unqualified returns a path without the target's alias.
func (a actions) unqualified(path []string, columns []catalog.Column) []string {
	isAlias := len(path) > 1 && strings.EqualFold(path[0], a.alias)
	if isAlias && (catalog.Position(columns, path[0]) < 0 || catalog.Position(columns, path[1]) >= 0) {
		return path[1:]
	}
	return path
}

// resolvePath returns the exact names along a path, and the field at its end.
func resolvePath(fields []types.Field, written []string) (path []string, field types.Field) {
	for _, name := range written {
		field = fields[positionIn(catalog.ColumnsOf(fields), name)]
		path, fields = append(path, field.Name), field.Type.Fields
	}
	return path, field
}

func overlap(a, b []string) bool {
	shorter := min(len(a), len(b))
	return slices.Equal(a[:shorter], b[:shorter])
}
