package statement

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage/store"
)

// catalogFor returns the full name of a database, and its catalog.
func (r *runner) catalogFor(database []string) (catalog.Name, catalog.Catalog) {
	name := must(r.names.QualifyDatabase(database))
	return name, must(r.names.Open(name.Catalog))
}

// database is catalogFor a database that must be there.
func (r *runner) database(parts []string) (catalog.Name, catalog.Catalog, *catalog.Database) {
	name, in := r.catalogFor(parts)
	db := must(in.Database(r.env, name.Database))
	if db == nil {
		check(catalog.NoSuchDatabase(name.Database))
	}
	return name, in, db
}

// located makes a path that is to be kept absolute. As in Spark, a relative one starts at a database's folder.
func (r *runner) located(path string, database []string) string {
	if path = store.WithoutFileScheme(path); path == "" || store.IsURL(path) {
		return path
	}
	if !filepath.IsAbs(path) {
		_, _, db := r.database(database)
		path = filepath.Join(db.Location, path)
	}
	return filepath.Clean(path)
}

// ignoring is check that lets an error of a class pass, if lenient is set.
func ignoring(class string, lenient bool, err error) {
	if !lenient || errs.ClassOf(err) != class {
		check(err)
	}
}

func (r *runner) createDatabase(c *command.CreateDatabase) {
	name, in := r.catalogFor(c.Name)
	db := c.Database
	db.Name, db.Location = name.Database, r.located(db.Location, []string{catalog.DefaultDatabase})
	ignoring("SCHEMA_ALREADY_EXISTS", c.OnExisting == command.Skip, in.CreateDatabase(r.env, db))
}

func (r *runner) alterDatabase(c *command.AlterDatabase) {
	name, in := r.catalogFor(c.Name)
	location := r.located(c.Location, []string{catalog.DefaultDatabase})
	check(in.AlterDatabase(r.env, name.Database, func(db *catalog.Database) {
		db.Location = cmp.Or(location, db.Location)
		edit(c.Metadata, &db.Properties, &db.Comment)
	}))
}

// edit changes properties and a comment, which is also the property of that name.
func edit(m command.Metadata, properties *map[string]string, comment *string) {
	all := lo.OmitByKeys(lo.Assign(*properties, map[string]string{"comment": *comment}, m.Set), m.Unset)
	*comment = lo.FromPtrOr(m.Comment, all["comment"])
	delete(all, "comment")
	*properties = all
}

func (r *runner) dropDatabase(c *command.DropDatabase) {
	name, in := r.catalogFor(c.Name)
	if c.IfExists && must(in.Database(r.env, name.Database)) == nil {
		return
	}
	ignoring("SCHEMA_NOT_FOUND", c.IfExists, in.DropDatabase(r.env, name.Database, c.Cascade))
	r.uncacheTables(func(table catalog.Name) bool { return table.Catalog == name.Catalog && table.Database == name.Database })
}

// shownPath returns a location as Spark shows it.
func shownPath(path string) string {
	if store.IsURL(path) {
		return store.Redact(path)
	}
	return "file:" + filepath.ToSlash(path)
}

func (r *runner) describeDatabase(c *command.DescribeDatabase) unresolved.Node {
	name, _, db := r.database(c.Name)
	rows := [][]any{
		{"Catalog Name", name.Catalog}, {"Namespace Name", db.Name}, {"Comment", db.Comment},
		{"Location", shownPath(db.Location)},
	}
	if c.Extended {
		text := strings.Join(formatPairs("(%s,%s)", db.Properties), ", ")
		if text != "" {
			text = "(" + text + ")"
		}
		rows = append(rows, []any{"Properties", text})
	}
	return r.table("info_name string, info_value string", rows)
}

func formatPairs(format string, pairs map[string]string) []string {
	return lo.Map(pairRows(pairs), func(pair []any, _ int) string { return fmt.Sprintf(format, pair...) })
}
