package statement

import (
	"regexp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/render"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

// matching returns the names that fit a pattern of SHOW, in order.
func matching(names []string, pattern *string) []string {
	slices.Sort(names)
	if pattern == nil {
		return names
	}
	var alternatives []*regexp.Regexp
	for alternative := range strings.SplitSeq(strings.TrimSpace(*pattern), "|") {
		// As in Spark, each is a regular expression, and one that is malformed matches nothing.
		if compiled, err := regexp.Compile("(?i)^(?:" + strings.ReplaceAll(alternative, "*", ".*") + ")$"); err == nil {
			alternatives = append(alternatives, compiled)
		}
	}
	return lo.Filter(names, func(name string, _ int) bool {
		return slices.ContainsFunc(alternatives, func(r *regexp.Regexp) bool { return r.MatchString(name) })
	})
}

func (r *runner) show(c *command.Show) unresolved.Node {
	switch c.Listing {
	case command.Catalogs:
		return r.list("catalog", matching(r.names.Catalogs(), c.Pattern))
	case command.CurrentDatabase:
		return r.table("catalog string, namespace string", [][]any{{r.names.Catalog, r.names.Database}})
	case command.Databases:
		_, in := r.catalogFor(c.In)
		names := lo.Map(must(in.Databases(r.env)), func(db *catalog.Database, _ int) string { return db.Name })
		return r.list("namespace", matching(names, c.Pattern))
	case command.Tables, command.TablesExtended, command.Views:
		return r.table(tableListings[c.Listing], append(r.storedTableRows(c), r.temporaryViewRows(c)...))
	}
	return r.list("function", r.functionNames(c))
}

var tableListings = map[command.Listing]string{
	command.Tables:         "namespace string, tableName string, isTemporary boolean",
	command.TablesExtended: "namespace string, tableName string, isTemporary boolean, information string",
	command.Views:          "namespace string, viewName string, isTemporary boolean",
}

func isGlobalTemp(database []string) bool {
	return len(database) == 1 && strings.EqualFold(database[0], catalog.GlobalTemp)
}

func (r *runner) storedTableRows(c *command.Show) (rows [][]any) {
	if isGlobalTemp(c.In) {
		return nil
	}
	name, in, _ := r.database(c.In)
	tables := lo.KeyBy(must(in.Tables(r.env, name.Database)), func(t *catalog.Table) string { return t.Name.Object })
	for _, table := range matching(lo.Keys(tables), c.Pattern) {
		switch row := []any{name.Database, table, false}; {
		case c.Listing == command.TablesExtended:
			rows = append(rows, append(row, information(detailsOf(tables[table]), catalog.Fields(tables[table].Columns))))
		case c.Listing == command.Tables || tables[table].View != nil:
			rows = append(rows, row)
		}
	}
	return rows
}

func (r *runner) temporaryViewRows(c *command.Show) (rows [][]any) {
	add := func(database string, names []string) {
		for _, name := range matching(names, c.Pattern) {
			row := []any{database, name, true}
			if c.Listing == command.TablesExtended {
				columns := plan.Fields(r.columnsOf(r.names.View(lo.Compact([]string{database, name}))))
				row = append(row, information([][2]string{{"Table", name}, {"Type", "VIEW"}}, columns))
			}
			rows = append(rows, row)
		}
	}
	if isGlobalTemp(c.In) {
		add(catalog.GlobalTemp, r.names.GlobalViews())
	}
	add("", lo.Keys(r.names.Views))
	return rows
}

func information(details [][2]string, columns []types.Field) string {
	lines := lo.Map(details, func(detail [2]string, _ int) string { return detail[0] + ": " + detail[1] + "\n" })
	return strings.Join(lines, "") + "Schema: " + render.Schema(columns, -1)
}

func (r *runner) functionNames(c *command.Show) []string {
	var own, stored []string
	if c.Listing != command.UserFunctions {
		own = builtin.Names()
	}
	if c.Listing != command.SystemFunctions {
		own = lo.Union(own, lo.Keys(r.names.Functions), lo.Keys(r.names.Routines))
		name, in, _ := r.database(c.In)
		all := lo.Map(must(in.Functions(r.env, name.Database)), func(f *catalog.Function, _ int) string { return f.Name.Object })
		for _, name.Object = range matching(all, c.Pattern) {
			stored = append(stored, name.String())
		}
	}
	return matching(append(matching(own, c.Pattern), stored...), nil)
}
