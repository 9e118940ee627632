package statement

import (
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// alterVersioned makes any change but a new name or location, which are the catalog's.
func (r *runner) alterVersioned(v *versionedTable, c *command.AlterTable) {
	if c.AddPartitions != nil || c.DropPartitions != nil || c.RenamePartition != nil {
		fail("UNSUPPORTED_FEATURE", "the partitions of %s follow from its rows: use INSERT, UPDATE or DELETE", v)
	}
	m := r.mutate(v, "", format.Options{})
	for i, added := range c.AddColumns {
		m.addColumn(c.AddedTo[i], added)
	}
	for _, change := range c.AlterColumns {
		m.alterColumn(change)
	}
	for _, written := range c.DropColumns {
		if !c.Lenient || hasPath(m.Definition().Columns, written) {
			path, _ := resolvePath(m.Definition().Columns, written)
			m.edit("DROP COLUMNS", versioned.DropColumn{Path: path})
		}
	}
	if c.Constraint != "" {
		m.setCheck(strings.ToLower(c.Constraint), c.Check, c.Lenient)
	}
	if c.Set != nil || c.Unset != nil || c.Comment != nil {
		operation := "SET TBLPROPERTIES"
		if c.Unset != nil {
			operation = "UNSET TBLPROPERTIES"
		}
		m.edit(operation, versioned.SetProperties{Set: c.Set, Unset: c.Unset, Comment: c.Comment})
	}
	if m.Operation != "" {
		r.publish(v, m.Commit)
	}
}

func (m *mutation) edit(operation string, a versioned.Alteration) {
	m.Operation = operation
	check(m.Alter(a))
}

func hasPath(fields []types.Field, path []string) bool {
	position := fileschema.Match(path[:1], types.Names(fields))[0]
	return position >= 0 && (len(path) == 1 || hasPath(fields[position].Type.Fields, path[1:]))
}

func (m *mutation) checkIsFree(path []string) {
	if hasPath(m.Definition().Columns, path) {
		fail("COLUMN_ALREADY_EXISTS", "%s has a column `%s` already", m.target, types.JoinName(path...))
	}
}

func (m *mutation) addColumn(writtenParent []string, c catalog.Column) {
	parent, within := resolvePath(m.Definition().Columns, writtenParent)
	switch {
	case parent != nil && within.Type.Kind != types.KindStruct:
		fail("INVALID_FIELD_NAME", "`%s` is not a struct, so it has no fields", types.JoinName(parent...))
	case c.NotNull || c.Default != "":
		fail("UNSUPPORTED_FEATURE",
			"the older rows of %s have null in a new column, so `%s` can be neither NOT NULL nor have a DEFAULT",
			m.target, c.Name)
	}
	m.checkIsFree(append(slices.Clip(parent), c.Name))
	m.edit("ADD COLUMNS", versioned.AddColumn{Parent: parent, Field: c.Field()})
}

func (m *mutation) alterColumn(c command.AlterColumn) {
	path, field := resolvePath(m.Definition().Columns, c.Name)
	if c.Default != nil {
		fail("UNSUPPORTED_FEATURE", "the default of a column of %s is set only when the table is created", m.target)
	}
	if lo.FromPtr(c.NotNull) && !field.NotNull {
		hasValue := unresolved.NewCall("isnotnull", &unresolved.Name{Parts: path})
		m.requireOfAll(hasValue, "NOT_NULL_CONSTRAINT_VIOLATION", "a row has null in `"+types.JoinName(path...)+"`")
	}
	if c.Type != nil && c.Type.DDL() == field.Type.DDL() {
		c.Type = nil
	}
	if c.Type != nil || c.NotNull != nil || c.Comment != nil {
		m.edit("CHANGE COLUMN", versioned.ChangeColumn{Path: path, Type: c.Type, NotNull: c.NotNull, Comment: c.Comment})
	}
	if c.NewName != "" && c.NewName != field.Name {
		if !strings.EqualFold(c.NewName, field.Name) {
			m.checkIsFree(append(slices.Clone(path[:len(path)-1]), c.NewName))
		}
		m.edit("RENAME COLUMN", versioned.RenameColumn{Path: path, To: c.NewName})
	}
}

func (m *mutation) setCheck(name, text string, lenient bool) {
	switch exists := lo.HasKey(m.Definition().Checks, name); {
	case text == "" && exists:
		m.edit("DROP CONSTRAINT", versioned.SetCheck{Name: name})
	case text == "" && !lenient:
		fail("CONSTRAINT_DOES_NOT_EXIST", "%s has no constraint `%s`", m.target, name)
	case text != "" && exists:
		fail("CONSTRAINT_ALREADY_EXISTS", "%s has a constraint `%s` already", m.target, name)
	case text != "":
		condition := must(sql.Value(text, m.bindings()))
		m.bindToRow(condition, "a CHECK constraint")
		// Every writer must be able to compute it, so it may use nothing of this session's.
		noRows := rowsOf(types.PlainFields(m.Definition().Columns), nil)
		m.columnsOf(&unresolved.View{Unary: over(where(noRows, condition)), Storing: true})
		m.edit("ADD CONSTRAINT", versioned.SetCheck{Name: name, Condition: text})
		problem := fmt.Sprintf("a row breaks the new constraint `%s`, %s", name, text)
		m.requireOfAll(condition, "CHECK_CONSTRAINT_VIOLATION", problem)
	}
}
