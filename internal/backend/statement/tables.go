package statement

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func (r *runner) qualify(parts []string) (catalog.Name, catalog.Catalog) {
	name, in, err := r.names.Qualify(parts)
	check(err)
	return name, in
}

func (r *runner) catalogOf(t *catalog.Table) catalog.Catalog {
	return must(r.names.Open(t.Name.Catalog))
}

// relation returns a table or a view of a catalog.
func (r *runner) relation(parts []string) *catalog.Table {
	t := must(r.names.Table(r.env, parts))
	if t == nil {
		check(r.names.NoSuchTable(r.env, parts))
	}
	return t
}

// storedTable returns a table, and refuses a view.
func (r *runner) storedTable(parts []string) *catalog.Table {
	if r.names.View(parts) == nil {
		if t := r.relation(parts); t.View == nil {
			return t
		}
	}
	fail("EXPECT_TABLE_NOT_VIEW", "this statement takes a table, but `%s` is a view", types.JoinName(parts...))
	return nil
}

func formatOf(t *catalog.Table) catalog.Format { return must(catalog.FormatOf(t.Format)) }

func (r *runner) createTable(c *command.CreateTable) {
	t := c.Table
	if c.Scope != command.Stored {
		r.createViewOfFiles(c)
		return
	}
	if c.Like != nil {
		t = r.like(c.Like, t)
	}
	edit(command.Metadata{Set: t.Properties}, &t.Properties, &t.Comment)
	if atPath := r.entryAtPath(c.Name); atPath != nil {
		if t.Location != "" || cmp.Or(t.Format, atPath.Format) != atPath.Format {
			fail("INVALID_SQL_SYNTAX", "the table's name has its format and its location, so it can have no others")
		}
		t.Format, t.Location = atPath.Format, atPath.Location
	} else {
		name, in := r.qualify(c.Name)
		if c.OnExisting == command.Skip && must(in.Table(r.env, name)) != nil {
			return
		}
		t.Name, t.Format = name, formatIn(in, t.Format)
		t.Location = r.located(t.Location, []string{name.Catalog, name.Database})
	}
	t.External = t.Location != ""
	err := r.create(t, c.Query, c.OnExisting == command.Replace)
	if errs.ClassOf(err) != versioned.ConcurrentCreate || c.OnExisting != command.Skip {
		ignoring("TABLE_OR_VIEW_ALREADY_EXISTS", c.OnExisting == command.Skip, err)
	}
}

// formatIn returns the format of a new table in a catalog. The one that was written may be empty.
func formatIn(in catalog.Catalog, written string) string {
	written = strings.ToLower(written)
	if _, isIceberg := in.(catalog.Committer); !isIceberg {
		return cmp.Or(written, string(storage.Parquet))
	}
	if written != "" && written != string(storage.Iceberg) {
		fail("UNSUPPORTED_FEATURE", "an Iceberg catalog holds only Iceberg tables, not %s", written)
	}
	return string(storage.Iceberg)
}

// like returns the definition of another table or view, but for the clauses that were written.
func (r *runner) like(source []string, written catalog.Table) catalog.Table {
	if view := r.names.View(source); view != nil {
		written.Columns = catalog.ColumnsOf(plan.Fields(r.columnsOf(view)))
		return written
	}
	t := r.described(source)
	written.Columns = lo.Map(t.Columns, func(c catalog.Column, _ int) catalog.Column {
		c.Missing = ""
		return c
	})
	written.PartitionBy, written.Transforms, written.Buckets = t.PartitionBy, t.Transforms, t.Buckets
	if written.Format == "" {
		written.Format, written.Options = t.Format, lo.Assign(t.Options, written.Options)
	}
	return written
}

// create makes a table, with the rows of a query unless that is nil.
func (r *runner) create(t catalog.Table, query unresolved.Node, replace bool) (err error) {
	defer errs.Recover(&err) // The caller may want to ignore that another process has just taken the name.
	switch {
	case t.IsVersioned():
		return r.createVersioned(t, query, replace, format.Options{})
	case t.Transforms != nil:
		fail("UNSUPPORTED_FEATURE", "a table of plain files is partitioned by columns, not by functions of them")
	case query == nil:
		if t.Columns == nil {
			r.discover(&t)
		}
		for _, c := range t.Columns {
			r.checkDefault(c)
		}
		return r.stage(t, replace).Commit(nil)
	}
	return r.Run(query, func(_ *runenv.Env, q backend.Query) error {
		t.Columns = catalog.ColumnsOf(plan.Fields(q.Describe()))
		staged, mode := r.stage(t, replace), store.Append
		if t.External && replace {
			mode = store.Overwrite
		} else if t.External && len(must(formatOf(&t).Files(r.env, &t))) > 0 {
			return errs.New("LOCATION_ALREADY_EXISTS", "%s has files already: leave out the query to make a table of them",
				store.Redact(t.Location))
		}
		return q.Write(committing{formatOf(&t).Sink(staged.Table, format.Options{Mode: &mode}, nil), staged.Commit})
	})
}

func (r *runner) discover(t *catalog.Table) {
	if t.Location == "" {
		fail("UNABLE_TO_INFER_SCHEMA", "a table needs columns, a query or a LOCATION")
	}
	columns, partitionBy, err := formatOf(t).Discover(r.env, t)
	check(err)
	t.Columns, t.PartitionBy = catalog.ColumnsOf(columns), partitionBy
}

// stage checks a table's definition, and puts its partition columns last.
func (r *runner) stage(t catalog.Table, replace bool) catalog.Staged {
	checkDistinct(namesOf(t.Columns))
	checkDistinct(t.PartitionBy)
	keys := lo.Map(t.PartitionBy, func(name string, _ int) catalog.Column { return t.Columns[positionIn(t.Columns, name)] })
	others := lo.Filter(t.Columns, func(c catalog.Column, _ int) bool { return catalog.Position(keys, c.Name) < 0 })
	t.Columns, t.PartitionBy = append(others, keys...), nil
	if len(keys) > 0 {
		t.PartitionBy = namesOf(keys)
	}
	if t.Buckets != nil {
		for _, name := range slices.Concat(t.Buckets.Columns, t.Buckets.SortBy) {
			positionIn(t.Columns, name)
		}
	}
	check(formatOf(&t).Check(r.env, &t))
	return must(r.catalogOf(&t).StageTable(r.env, t, replace))
}

// checkDefault returns the value that a column's default has now, or nil if it has none.
func (r *runner) checkDefault(c catalog.Column) *vector.Vector {
	if c.Default == "" {
		return nil
	}
	value := &unresolved.Store{Input: r.defaultOf(c), To: c.Field()}
	values, err := r.onlyRow(&unresolved.View{Unary: over(&unresolved.Values{Rows: [][]unresolved.Expr{{value}}}), Storing: true})
	if err != nil {
		fail("INVALID_DEFAULT_VALUE", "%s cannot be the default of `%s`: %s", c.Default, c.Name, errs.Message(err))
	}
	return values[0]
}

func (r *runner) createViewOfFiles(c *command.CreateTable) {
	t := c.Table
	t.Name.Object, t.External = c.Name[0], true
	t.Location = store.WithoutFileScheme(t.Location)
	if t.Location == "" && t.Columns != nil {
		r.addTemporaryView(c.Name[0], rowsOf(types.PlainFields(catalog.Fields(t.Columns)), nil), c.Scope, c.OnExisting)
		return
	}
	if t.Columns == nil && r.cluster == nil {
		r.discover(&t)
	}
	r.addTemporaryView(c.Name[0], &unresolved.Read{Source: formatOf(&t).Source(&t, nil)}, c.Scope, c.OnExisting)
}

func (r *runner) dropTable(c *command.DropTable) {
	if r.names.View(c.Name) != nil {
		r.dropTemporaryView(c.Name)
		return
	}
	if c.IfExists && must(r.names.Table(r.env, c.Name)) == nil {
		return
	}
	t := r.relation(c.Name)
	checkKind(t, c.IsView)
	ignoring("TABLE_OR_VIEW_NOT_FOUND", c.IfExists, r.catalogOf(t).DropTable(r.env, t))
	r.uncacheTable(t.Name)
}

func checkKind(t *catalog.Table, wantsView bool) {
	if isView := t.View != nil; isView && !wantsView {
		fail("WRONG_COMMAND_FOR_OBJECT_TYPE", "`%s` is a view, so write VIEW in place of TABLE", t.Name)
	} else if !isView && wantsView {
		fail("WRONG_COMMAND_FOR_OBJECT_TYPE", "`%s` is a table, so write TABLE in place of VIEW", t.Name)
	}
}
