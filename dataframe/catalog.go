package dataframe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Catalog is the databases, tables, views and functions that a session can name. Each method does what a statement would,
// so it works on a cluster too. A name is as in SQL, "sales.orders", and never becomes SQL text.
type Catalog struct{ session *Session }

// Catalog returns the session's catalog.
func (s *Session) Catalog() *Catalog { return &Catalog{s} }

// CatalogDatabase describes a database.
type CatalogDatabase struct {
	Name, Catalog, Description string
	// LocationURI is the folder of its managed tables.
	LocationURI string
}

// answer runs a statement, and returns its result as text, with "" for null.
func (c *Catalog) answer(ctx context.Context, statement string, args ...any) ([][]string, error) {
	result, err := c.session.Exec(ctx, statement, args...)
	if err != nil {
		return nil, err
	}
	rows, err := result.Collect(ctx)
	return lo.Map(rows, func(row Row, _ int) []string {
		return lo.Map(row.Values(), func(value any, _ int) string { return fmt.Sprint(cmp.Or(value, any(""))) })
	}), err
}

func (c *Catalog) do(ctx context.Context, statement string, args ...any) error {
	_, err := c.session.Exec(ctx, statement, args...)
	return err
}

func (c *Catalog) firstColumn(ctx context.Context, statement string, args ...any) ([]string, error) {
	rows, err := c.answer(ctx, statement, args...)
	return lo.Map(rows, func(row []string, _ int) string { return row[0] }), err
}

func byHeading(rows [][]string) map[string]string {
	return lo.SliceToMap(rows, func(row []string) (string, string) { return row[0], row[1] })
}

// isThere turns the error of a look-up into false, if it says that nothing has the name.
func isThere(err error) (bool, error) {
	absent := []string{"SCHEMA_NOT_FOUND", "TABLE_OR_VIEW_NOT_FOUND", "UNRESOLVED_ROUTINE", "ROUTINE_NOT_FOUND"}
	if e, ok := errors.AsType[*Error](err); ok && slices.Contains(absent, e.Class) {
		return false, nil
	}
	return err == nil, err
}

// describeEach leaves out what is dropped between the listing and its description.
func describeEach[T any](names []string, describe func(name string) (T, error)) (all []T, err error) {
	for _, name := range names {
		description, err := describe(name)
		switch found, err := isThere(err); {
		case err != nil:
			return nil, err
		case found:
			all = append(all, description)
		}
	}
	return all, nil
}

// CurrentCatalog returns the name of the catalog in which unqualified names are looked up.
func (c *Catalog) CurrentCatalog(ctx context.Context) (string, error) {
	names, err := c.firstColumn(ctx, "SELECT current_catalog()")
	return lo.FirstOrEmpty(names), err
}

// SetCurrentCatalog is SET CATALOG.
func (c *Catalog) SetCurrentCatalog(ctx context.Context, name string) error {
	return c.do(ctx, "SET CATALOG "+types.Quote(name))
}

// ListCatalogs returns the names of the catalogs.
func (c *Catalog) ListCatalogs(ctx context.Context) ([]string, error) {
	return c.firstColumn(ctx, "SHOW CATALOGS")
}

// CurrentDatabase returns the name of the database in which unqualified names are looked up.
func (c *Catalog) CurrentDatabase(ctx context.Context) (string, error) {
	names, err := c.firstColumn(ctx, "SELECT current_database()")
	return lo.FirstOrEmpty(names), err
}

// SetCurrentDatabase is USE.
func (c *Catalog) SetCurrentDatabase(ctx context.Context, name string) error {
	return c.do(ctx, "USE IDENTIFIER(?)", name)
}

// ListDatabases describes the databases of the current catalog.
func (c *Catalog) ListDatabases(ctx context.Context) ([]CatalogDatabase, error) {
	names, err := c.firstColumn(ctx, "SHOW DATABASES")
	if err != nil {
		return nil, err
	}
	return describeEach(names, func(name string) (CatalogDatabase, error) { return c.GetDatabase(ctx, name) })
}

// GetDatabase describes a database.
func (c *Catalog) GetDatabase(ctx context.Context, name string) (CatalogDatabase, error) {
	rows, err := c.answer(ctx, "DESCRIBE DATABASE IDENTIFIER(?)", name)
	details := byHeading(rows)
	return CatalogDatabase{
		Name: details["Namespace Name"], Catalog: details["Catalog Name"],
		Description: details["Comment"], LocationURI: details["Location"],
	}, err
}

// DatabaseExists reports whether there is a database of the name.
func (c *Catalog) DatabaseExists(ctx context.Context, name string) (bool, error) {
	_, err := c.GetDatabase(ctx, name)
	return isThere(err)
}

// inDatabase runs a SHOW in the given database, or else in the current one.
func (c *Catalog) inDatabase(ctx context.Context, show string, database []string) ([][]string, error) {
	switch len(database) {
	case 0:
		return c.answer(ctx, show)
	case 1:
		return c.answer(ctx, show+" IN IDENTIFIER(?)", database[0])
	}
	return nil, errs.Public(errs.New("WRONG_NUM_ARGS", "a listing takes one database at most, not %d", len(database)))
}

// ListFunctions returns the names of the built-in and temporary functions, and the qualified names of those in a database.
// That is the current one unless one is given.
func (c *Catalog) ListFunctions(ctx context.Context, database ...string) ([]string, error) {
	rows, err := c.inDatabase(ctx, "SHOW FUNCTIONS", database)
	return lo.Map(rows, func(row []string, _ int) string { return row[0] }), err
}

// FunctionExists reports whether SQL can call a function of the name.
func (c *Catalog) FunctionExists(ctx context.Context, name string) (bool, error) {
	return isThere(c.do(ctx, "DESCRIBE FUNCTION IDENTIFIER(?)", name))
}
