// Package database reads and writes tables of PostgreSQL, MySQL and SQLite, through database/sql.
//
// It goes by each database's own catalog and by plain values, so that it does not depend on the driver. Every name in a statement
// is quoted, and every value is a parameter.
package database

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/convert/row"
)

// Location is a table as the user names it.
type Location struct {
	DB   *sql.DB
	Name string
}

// Describe implements datasource.Files.
func (l Location) Describe() (kind, location string) { return "database", l.Name }

func (l Location) String() string { return "database [" + l.Name + "]" }

// failed names the table in an error of the database or its driver. Nil stays nil.
func (l Location) failed(verb string, err error) error {
	if err == nil {
		return nil
	}
	if errs.ClassOf(err) == "" {
		err = errs.New("FAILED_JDBC", "%w", err)
	}
	return errs.Wrap(fmt.Errorf("cannot %s the table `%s`: %w", verb, l.Name, err))
}

// table is what the catalog says of a table.
type table struct {
	dialect
	// schema may be empty.
	schema, name string
	// columns is empty if the table does not exist.
	columns []column
}

// column is one of a table.
type column struct {
	types.Field
	// selected is the SQL that gives its values in a form that converts to its type.
	selected string
	// compares says whether the database compares its values as Gleed does.
	compares comparison
	// stored is its type, in the database's own SQL.
	stored string
}

// comparison says which filters on a column mean the same in the database.
type comparison uint8

const (
	onlyNulls comparison = iota
	// looseEquality finds all the equal values, and perhaps more, as a collation does.
	looseEquality
	exactOrder
)

// find looks the table up.
func (l Location) find(ctx context.Context) (t *table, err error) {
	if l.DB == nil {
		return nil, errs.New("INVALID_OPTIONS", "the *sql.DB is nil")
	}
	t = &table{name: l.Name}
	if parts, hasStar, err := types.SplitName(l.Name); err == nil && !hasStar && len(parts) <= 2 {
		t.name = parts[len(parts)-1]
		t.schema = strings.Join(parts[:len(parts)-1], "")
	}
	if t.dialect, err = dialectOf(ctx, l.DB); err != nil {
		return nil, err
	}
	if err := t.checkNames(lo.Compact([]string{t.schema})...); err != nil {
		return nil, err
	}
	if err := t.checkNames(t.name); err != nil {
		return nil, err
	}
	t.columns, err = t.describe(ctx, l.DB, t)
	return t, err
}

// checkNames refuses names that no quoting makes safe, and those that the database would cut.
func (t *table) checkNames(names ...string) error {
	for _, name := range names {
		if name == "" || strings.ContainsRune(name, 0) || !utf8.ValidString(name) || len(name) > t.syntax().mostNameBytes {
			return errs.New("INVALID_IDENTIFIER", "%q is no name in this database: one has 1 to %d bytes of UTF-8, and no NUL",
				name, t.syntax().mostNameBytes)
		}
	}
	return nil
}

func (t *table) quote(name string) string { return t.syntax().quote(name) }

// sibling returns the quoted name of a table in t's schema.
func (t *table) sibling(name string) string {
	if t.schema == "" {
		return t.quote(name)
	}
	return t.quote(t.schema) + "." + t.quote(name)
}

func (t *table) quoted() string { return t.sibling(t.name) }

func (t *table) fields() []types.Field {
	return lo.Map(t.columns, func(c column, _ int) types.Field { return c.Field })
}

// columnsFor returns the columns with the fields' names.
func (t *table) columnsFor(fields []types.Field) ([]column, error) {
	names := types.Names(t.fields())
	found := make([]column, len(fields))
	for i, f := range fields {
		position, err := row.Find(names, f.Name)
		if err != nil {
			return nil, err
		}
		found[i] = t.columns[position]
	}
	return found, nil
}

// queryTexts runs a query of the catalog, whose columns are all text. A null is empty.
func queryTexts(ctx context.Context, db *sql.DB, query string, args ...any) (all [][]string, err error) {
	rows, err := db.QueryContext(ctx, query, args...)
	if err != nil {
		return nil, err
	}
	defer func() { err = cmp.Or(err, rows.Err(), rows.Close()) }()
	names, err := rows.Columns()
	for err == nil && rows.Next() {
		texts := make([]sql.NullString, len(names))
		err = rows.Scan(lo.ToAnySlice(lo.ToSlicePtr(texts))...)
		all = append(all, lo.Map(texts, func(text sql.NullString, _ int) string { return text.String }))
	}
	return all, err
}
