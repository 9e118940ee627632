package statement

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

func rowsOf(schema []types.Field, batches []*vector.Batch) unresolved.Node {
	return &unresolved.Read{Source: memtable.New(schema, batches)}
}

// table returns a result.
func (r *runner) table(schema string, rows [][]any) unresolved.Node {
	fields := must(types.ParseSchema(schema))
	return rowsOf(fields, must(govalue.FromRows(fields, rows, r.env.Zone)))
}

// list returns a result of one column.
func (r *runner) list(column string, values []string) unresolved.Node {
	return r.table(column+" string", lo.Map(values, func(value string, _ int) []any { return []any{value} }))
}

func (r *runner) columnsOf(n unresolved.Node) (columns []plan.Column) {
	check(r.Prepare(n, func(_ *runenv.Env, q backend.Query) error {
		columns = q.Describe()
		return nil
	}))
	return columns
}

func over(input unresolved.Node) unresolved.Unary { return unresolved.Unary{Input: input} }

func selectList(exprs ...unresolved.Expr) unresolved.Node {
	return &unresolved.Project{Unary: over(&unresolved.Values{Rows: [][]unresolved.Expr{{}}}), Exprs: exprs}
}

func null() unresolved.Expr { return &unresolved.Literal{Value: expr.Null(types.Void).Value} }

// onlyRow returns the values of a query's row, or nulls if it has none.
func (r *runner) onlyRow(query unresolved.Node) (values []*vector.Vector, err error) {
	limit := &unresolved.Limit{Unary: over(query), Count: &unresolved.Literal{Value: expr.Int(2).Value}}
	err = r.Prepare(limit, func(_ *runenv.Env, q backend.Query) error {
		values = lo.Map(q.Schema(), func(f types.Field, _ int) *vector.Vector { return expr.Null(f.Type).Value })
		rows := 0
		return q.Run(func(b *vector.Batch) error {
			if rows += b.Rows; rows > 1 {
				return errs.New("ROW_SUBQUERY_TOO_MANY_ROWS", "the query gives more than one row")
			}
			values = lo.Map(b.Columns, func(v *vector.Vector, _ int) *vector.Vector { return expr.NewLiteral(v).Value })
			return nil
		})
	})
	return values, err
}

func (r *runner) valueOf(e unresolved.Expr) *vector.Vector { return must(r.onlyRow(selectList(e)))[0] }

// Bindings returns what the names in a session's SQL stand for.
func Bindings(names *catalog.Snapshot, values settings.Values) sql.Bindings {
	return sql.Bindings{Names: names, RawStrings: values.RawStrings, Constant: func(e unresolved.Expr) (*vector.Vector, error) {
		env := runenv.Default()
		defer func() { _ = env.Close() }() // It holds no file.
		env.ANSI, env.Zone, env.Catalog, env.Database = values.ANSI, values.Zone, names.Catalog, names.Database
		return analyze.Constant(env, names, e)
	}}
}

func (r *runner) bindings() sql.Bindings { return Bindings(r.names, r.env.Values) }

// converted returns a value as a column holds it, after any cast that the user could have written.
func converted(value unresolved.Expr, to catalog.Column) unresolved.Expr {
	return &unresolved.Store{Input: &unresolved.Cast{Input: value, To: to.Type.Plain()}, To: to.Field()}
}

// defaultOf returns a column's default, which is null unless it has one.
func (r *runner) defaultOf(c catalog.Column) unresolved.Expr {
	if c.Default == "" {
		return null()
	}
	return &unresolved.Cast{Input: must(sql.Value(c.Default, r.bindings())), To: c.Type.Plain()}
}

func isDefault(e unresolved.Expr) bool {
	if alias, ok := e.(*unresolved.Alias); ok {
		e = alias.Input
	}
	name, ok := e.(*unresolved.Name)
	return ok && len(name.Parts) == 1 && strings.EqualFold(name.Parts[0], "default")
}

// body returns text that is to be kept, with the settings that change what it means.
func (r *runner) body(text string) catalog.Body {
	if r.env.RawStrings && strings.Contains(text, `\`) {
		fail("UNSUPPORTED_FEATURE", "a definition that is kept as text cannot have a backslash while %s is true",
			settings.RawStrings)
	}
	kept := lo.PickByKeys(r.Settings.All(), []string{settings.ANSIEnabled, settings.SessionTimeZone})
	return catalog.Body{SQL: text, Catalog: r.names.Catalog, Database: r.names.Database, Settings: kept}
}

func checkDistinct(names []string) {
	for _, name := range lo.FindDuplicatesBy(names, strings.ToLower) {
		fail("COLUMN_ALREADY_EXISTS", "the column `%s` is there twice", name)
	}
}

func namesOf(columns []catalog.Column) []string {
	return lo.Map(columns, func(c catalog.Column, _ int) string { return c.Name })
}

// positionIn returns that of a column.
func positionIn(columns []catalog.Column, name string) int {
	position := catalog.Position(columns, name)
	if position < 0 {
		fail("UNRESOLVED_COLUMN", "there is no column `%s`.%s", name, errs.Suggest(name, namesOf(columns)))
	}
	return position
}
