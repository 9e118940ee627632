package statement

import (
	"strings"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

func (r *runner) createView(c *command.CreateView) {
	name, scope := c.Name[len(c.Name)-1], c.Scope
	if c.Alter && r.names.View(c.Name) != nil {
		scope = scopeOf(c.Name)
	}
	if scope != command.Stored {
		view := &unresolved.View{Unary: over(c.Query), Name: strings.ToLower(name), Settings: r.body("").Settings}
		if scope == command.GlobalTemporary {
			view.Name = catalog.GlobalTemp + "." + view.Name
		}
		columns, sources := r.viewColumns(view, c.Columns)
		defined := *view
		defined.Columns, defined.Sources = catalog.Fields(columns), sources
		r.addTemporaryView(name, &defined, scope, c.OnExisting)
		return
	}
	t := catalog.Table{Comment: c.Comment, Properties: c.Properties}
	if c.Alter {
		t = *r.relation(c.Name)
		checkKind(&t, true)
	}
	var in catalog.Catalog
	t.Name, in = r.qualify(c.Name)
	if c.OnExisting == command.Skip && must(in.Table(r.env, t.Name)) != nil {
		return
	}
	if c.Text == "" {
		fail("UNSUPPORTED_FEATURE", "a view in the catalog is kept as text, so it cannot have a parameter: make it TEMPORARY")
	}
	t.View = &catalog.View{Body: r.body(c.Text)}
	t.Columns, t.View.Sources = r.viewColumns(&unresolved.View{Unary: over(c.Query), Name: t.Name.String(), Storing: true},
		c.Columns)
	checkDistinct(namesOf(t.Columns))
	staged, err := in.StageTable(r.env, t, c.OnExisting == command.Replace)
	if err == nil {
		err = staged.Commit(nil)
	}
	ignoring("TABLE_OR_VIEW_ALREADY_EXISTS", c.OnExisting == command.Skip, err)
}

// viewColumns analyzes a view, and returns its columns and their sources. listed has any names that were given to them.
func (r *runner) viewColumns(view *unresolved.View, listed []catalog.Column) (columns []catalog.Column, sources []string) {
	found := r.columnsOf(view)
	if listed != nil && len(listed) != len(found) {
		fail("CREATE_VIEW_COLUMN_ARITY_MISMATCH", "the view has %d names, but its query has %d columns", len(listed), len(found))
	}
	checkDistinct(namesOf(listed))
	columns, sources = catalog.ColumnsOf(plan.Fields(found)), make([]string, len(found))
	for i, column := range found {
		if !column.IsUnnamed {
			sources[i] = column.Name
		}
		if listed != nil {
			columns[i].Name, columns[i].Comment = listed[i].Name, listed[i].Comment
		}
	}
	return columns, sources
}

func scopeOf(temporaryView []string) command.Scope {
	if catalog.IsGlobal(temporaryView) {
		return command.GlobalTemporary
	}
	return command.Temporary
}

func (r *runner) addTemporaryView(name string, view unresolved.Node, scope command.Scope, onExisting command.OnExisting) {
	old, err := r.Names.CreateView(name, view, scope == command.GlobalTemporary, onExisting == command.Replace)
	ignoring("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", onExisting == command.Skip, err)
	if old != nil {
		check(r.Uncache(old))
	}
}

// removeView takes away a temporary view's name.
func (r *runner) removeView(name []string) unresolved.Node {
	if catalog.IsGlobal(name) {
		return r.Names.DropView(name[1], true)
	}
	return r.Names.DropView(strings.Join(name, "."), false)
}

func (r *runner) dropTemporaryView(name []string) { check(r.Uncache(r.removeView(name))) }

func (r *runner) renameTemporaryView(c *command.AlterTable, view unresolved.Node) {
	if c.RenameTo == nil {
		fail("EXPECT_PERMANENT_VIEW_NOT_TEMP", "`%s` is a temporary view, of which ALTER changes only the name or the query",
			types.JoinName(c.Name...))
	}
	r.addTemporaryView(c.RenameTo[len(c.RenameTo)-1], view, scopeOf(c.Name), command.Fail)
	r.removeView(c.Name)
}
