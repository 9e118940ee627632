package statement

import (
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// createVersioned is create for Delta Lake and Iceberg. To replace a table that stays where it is makes a new version of it.
func (r *runner) createVersioned(t catalog.Table, query unresolved.Node, replace bool, options format.Options) (err error) {
	defer errs.Recover(&err) // The caller may want to ignore that another process has just taken the name.
	if t.Name.Object == "" {
		return r.createInPlace(&t, query, replace, options)
	}
	in := r.catalogOf(&t)
	if _, commitsItself := in.(catalog.Committer); commitsItself {
		return r.createInPlace(&t, query, replace, options)
	}
	old := must(in.Table(r.env, t.Name))
	if replace && old != nil && staysInPlace(old, &t) {
		t.ID, t.Location = old.ID, old.Location
		v := r.openVersioned(&t)
		r.publish(v, r.define(v, query, options))
		return nil
	}
	listed := catalog.Table{Name: t.Name, Format: t.Format, Location: t.Location, External: t.External}
	staged := must(in.StageTable(r.env, listed, replace))
	v := &versionedTable{entry: &t}
	v.Table = must(versioned.Open(r.env, t.Format, versioned.Place{Path: staged.Table.Location, Home: staged.Home}))
	v.base = must(v.Snapshot(versioned.At{}))
	switch {
	case v.base == nil || replace && (query != nil || t.Columns != nil):
		return staged.Commit(r.define(v, query, options))
	case query != nil:
		return errs.New("LOCATION_ALREADY_EXISTS", "%s has a table already: leave out the query to give it a name",
			store.Redact(t.Location))
	}
	checkDescribes(&t, v.defined())
	return staged.Commit(nil)
}

func staysInPlace(old, replacement *catalog.Table) bool {
	isAlike := old.Format == replacement.Format && old.External == replacement.External
	return isAlike && (!old.External || old.Location == replacement.Location)
}

// createInPlace creates a table that the warehouse does not list.
func (r *runner) createInPlace(t *catalog.Table, query unresolved.Node, replace bool, options format.Options) error {
	v := r.openVersioned(t)
	if v.base != nil && !replace {
		return errs.New("TABLE_OR_VIEW_ALREADY_EXISTS", "there is a table %s already", v)
	}
	return r.define(v, query, options)()
}

// checkDescribes fails if what a CREATE says of a table that is there is not true.
func checkDescribes(written, has *catalog.Table) {
	sameColumn := func(a, b catalog.Column) bool {
		return strings.EqualFold(a.Name, b.Name) && a.Type.Plain().Equal(b.Type.Plain())
	}
	sameKey := func(a, b versioned.Transform) bool { return strings.EqualFold(a.String(), b.String()) }
	var differing string
	switch {
	case written.Columns != nil && !slices.EqualFunc(written.Columns, has.Columns, sameColumn):
		differing = "columns"
	case len(written.Partitioning()) > 0 && !slices.EqualFunc(written.Partitioning(), has.Partitioning(), sameKey):
		differing = "partitions"
	case !maps.Equal(written.Properties, lo.PickByKeys(has.Properties, lo.Keys(written.Properties))):
		differing = "properties"
	default:
		return
	}
	fail("INCOMPATIBLE_DATA_FOR_TABLE", "the table at %s has other %s: leave them out to take it as it is",
		store.Redact(has.Location), differing)
}

// define writes the first version of a table as its entry describes it, with the rows of a query unless that is nil. It returns
// the commit.
func (r *runner) define(v *versionedTable, query unresolved.Node, options format.Options) (commit func() error) {
	t := v.entry
	operation := "CREATE TABLE"
	if v.base != nil {
		operation = "CREATE OR REPLACE TABLE"
	}
	switch {
	case query != nil:
		t.Columns, operation = catalog.ColumnsOf(plan.Fields(r.columnsOf(query))), operation+" AS SELECT"
	case t.Columns == nil && t.Location == "":
		fail("UNABLE_TO_INFER_SCHEMA", "a table needs columns, a query or a LOCATION")
	case t.Columns == nil:
		check(versioned.NoTable(t.Format, store.Redact(t.Location)))
	}
	m := r.mutate(v, operation, options)
	check(m.Define(r.definitionOf(t)))
	must(m.Layout())
	check(m.RemoveAll())
	if query != nil {
		m.add(r.firstRows(m.defined(), query, options))
	}
	if strings.EqualFold(format.Or(options.Mode, ""), store.Append) {
		return m.CommitOrAppend
	}
	return m.Commit
}

// firstRows holds the rows that create a table to the same rules as those of a later write with these options.
func (r *runner) firstRows(t *catalog.Table, query unresolved.Node, options format.Options) unresolved.Node {
	if options.Key != nil {
		query = withDistinctKeys(query, options.Key)
	}
	rows := r.rowsFor(t, &command.Insert{Query: query}, partition{})
	if text := options.ReplaceWhere; text != nil {
		return meetingReplaceWhere(rows, sql.Expr(*text, r.bindings()), *text, catalog.Fields(t.Columns))
	}
	return rows
}

func (r *runner) definitionOf(t *catalog.Table) *versioned.Definition {
	if t.Buckets != nil {
		fail("UNSUPPORTED_FEATURE", "a %s table has no CLUSTERED BY", t.Format)
	}
	d := &versioned.Definition{Columns: catalog.Fields(t.Columns), Comment: t.Comment}
	d.Properties = lo.Assign(t.Options, t.Properties)
	check(fileschema.CheckDistinct(d.Columns))
	for _, transform := range t.Partitioning() {
		transform.Column = t.Columns[positionIn(t.Columns, transform.Column)].Name
		d.PartitionBy = append(d.PartitionBy, transform)
	}
	checkDistinct(lo.Map(d.PartitionBy, func(t versioned.Transform, _ int) string { return t.String() }))
	for _, c := range t.Columns {
		if r.checkDefault(c) != nil {
			d.Defaults = lo.Assign(d.Defaults, map[string]string{c.Name: c.Default})
		}
	}
	return d
}
