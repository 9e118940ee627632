package statement

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage"
)

func (r *runner) alterTable(c *command.AlterTable) {
	if view := r.names.View(c.Name); view != nil {
		r.renameTemporaryView(c, view)
		return
	}
	if !c.IsView && c.RenameTo == nil && c.Location == "" {
		if v := r.findVersioned(c.Name); v != nil {
			r.alterVersioned(v, c)
			return
		}
	}
	t := r.relation(c.Name)
	if c.Comment == nil {
		checkKind(t, c.IsView)
	}
	r.checkCatalogCan(t, c)
	edits := slices.Concat(r.columnEdits(t, c), r.partitionEdits(t, c))
	location := r.located(c.Location, []string{t.Name.Catalog, t.Name.Database})
	if location != "" && !t.External {
		fail("UNSUPPORTED_FEATURE", "the catalog chooses the folder of `%s`: create another table with the LOCATION", t.Name)
	}
	name := t.Name
	if len(c.RenameTo) == 1 {
		name.Object = strings.ToLower(c.RenameTo[0])
	} else if c.RenameTo != nil {
		name, _ = r.qualify(c.RenameTo)
	}
	r.alter(t, append(edits, func(change *catalog.Change) {
		change.Name, change.Location = name, cmp.Or(location, change.Location)
		edit(c.Metadata, &change.Properties, &change.Comment)
	})...)
	if name != t.Name && r.names.CachedTable(t.Name) != nil {
		r.uncacheTable(t.Name)
		r.Cache(r.names.CacheTable(name), backend.MemoryAndDisk)
	}
}

// checkCatalogCan refuses the changes that a table's format must make, or would not survive.
func (r *runner) checkCatalogCan(t *catalog.Table, c *command.AlterTable) {
	_, commitsItself := r.catalogOf(t).(catalog.Committer)
	switch {
	case c.DropColumns != nil || c.Constraint != "" || lo.SomeBy(c.AddedTo, func(parent []string) bool { return parent != nil }):
		fail("UNSUPPORTED_FEATURE", "`%s` is plain files, which can neither drop a column, add a field nor keep a constraint: "+
			"create it USING delta, or use CREATE OR REPLACE TABLE with a query", t.Name)
	case c.RenameTo != nil && t.Format == string(storage.Iceberg) && !t.External && !commitsItself:
		fail("UNSUPPORTED_FEATURE", "the metadata of `%s` has the path of its folder, which a new name would move: "+
			"create another table from a query", t.Name)
	}
}

// tableEdit changes a table as it is at the moment of the commit.
type tableEdit func(*catalog.Change)

func (r *runner) alter(t *catalog.Table, edits ...tableEdit) {
	check(r.catalogOf(t).AlterTable(r.env, t, func(change *catalog.Change) error {
		for _, edit := range edits {
			edit(change)
		}
		return nil
	}))
}

func (r *runner) columnEdits(t *catalog.Table, c *command.AlterTable) (edits []tableEdit) {
	for _, column := range c.AddColumns {
		edits = append(edits, r.addColumn(column))
	}
	for _, change := range c.AlterColumns {
		edits = append(edits, r.alterColumn(t, change))
	}
	return edits
}

func (r *runner) addColumn(column catalog.Column) tableEdit {
	value := r.checkDefault(column)
	return func(t *catalog.Change) {
		if len(must(formatOf(t.Table).Files(r.env, t.Table))) > 0 {
			if value != nil && !value.IsNull(0) {
				column.Missing = constantText(value, column.Default)
			} else if column.NotNull {
				fail("NOT_NULL_CONSTRAINT_VIOLATION", "`%s` has rows, so the NOT NULL column `%s` needs a DEFAULT", t.Name,
					column.Name)
			}
		}
		t.Columns = slices.Insert(t.Columns, len(t.Columns)-len(t.PartitionBy), column)
		checkDistinct(namesOf(t.Columns))
		check(formatOf(t.Table).Check(r.env, t.Table))
	}
}

// constantText returns SQL that a cast to the value's type turns into the value, under any settings.
func constantText(value *vector.Vector, written string) string {
	switch t := value.Type; {
	case t.IsNested() || t.Kind == types.KindVariant:
		return written
	case t.Kind == types.KindTimestamp:
		return fmt.Sprintf("timestamp_micros(%d)", value.Integer(0))
	case t.Kind == types.KindBinary:
		return fmt.Sprintf("X'%X'", value.Bytes(0))
	}
	return quoted(string(valuetext.AppendValue(nil, value, 0, valuetext.Style{})))
}

var quoteEscaper = strings.NewReplacer(`\`, `\\`, `'`, `\'`)

// quoted returns a string literal.
func quoted(text string) string { return "'" + quoteEscaper.Replace(text) + "'" }

func (r *runner) alterColumn(t *catalog.Table, c command.AlterColumn) tableEdit {
	column := t.Columns[positionIn(t.Columns, c.Name[0])]
	changesType := c.Type != nil && (!c.Type.Equal(column.Type) || !holds(*c.Type, column.Type))
	if len(c.Name) > 1 || changesType || c.NewName != "" && !strings.EqualFold(c.NewName, column.Name) {
		fail("NOT_SUPPORTED_CHANGE_COLUMN", "the files of `%s` fix the name and the type of `%s`: "+
			"use CREATE OR REPLACE TABLE with a query", t.Name, column.Name)
	}
	if c.Default != nil {
		column.Default = *c.Default
		r.checkDefault(column)
	}
	addsConstraint := lo.FromPtr(c.NotNull) && !column.NotNull
	if addsConstraint {
		r.checkNoNulls(t, column.Name)
	}
	return func(change *catalog.Change) {
		if addsConstraint && change.Revision != t.Revision {
			fail("CONCURRENT_WRITE", "`%s` was written to while its rows were checked: run the statement again", t.Name)
		}
		now := &change.Columns[positionIn(change.Columns, column.Name)]
		now.Type, now.NotNull = lo.FromPtrOr(c.Type, now.Type), lo.FromPtrOr(c.NotNull, now.NotNull)
		now.Comment, now.Default = lo.FromPtrOr(c.Comment, now.Comment), lo.FromPtrOr(c.Default, now.Default)
	}
}

// holds takes two declared types that are Equal, and reports whether one takes all the values of the other as they are.
func holds(wider, t types.Type) bool {
	isLonger := wider.Bound == types.Varchar && t.Bound != types.Unbounded && wider.Length >= t.Length
	return wider.DDL() == t.DDL() || !wider.IsConstrained() || isLonger
}

func (r *runner) checkNoNulls(t *catalog.Table, column string) {
	isNull := unresolved.NewCall("isnull", &unresolved.Name{Parts: []string{column}})
	nulls := &unresolved.Where{Unary: over(&unresolved.TableName{Parts: t.Name.Parts()}), Condition: isNull}
	if vector.Values[bool](r.valueOf(&unresolved.Subquery{Query: nulls, Exists: true}))[0] {
		fail("NOT_NULL_CONSTRAINT_VIOLATION", "`%s` cannot be NOT NULL, as it has nulls", column)
	}
}
