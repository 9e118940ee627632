package dataframe

import (
	"context"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/sql"
)

// CatalogTable describes a table or a view.
type CatalogTable struct {
	// Catalog and Database are empty for a temporary view, except that a global one is in global_temp.
	Name, Catalog, Database, Description string
	// TableType is MANAGED, EXTERNAL, VIEW or TEMPORARY.
	TableType   string
	IsTemporary bool
}

// CatalogColumn describes a column of a table or a view.
type CatalogColumn struct {
	Name, Description, DataType string
	Nullable, IsPartition       bool
}

// ListTables describes the tables and views of a database, and the temporary views. The database is the current one unless
// one is given.
func (c *Catalog) ListTables(ctx context.Context, database ...string) ([]CatalogTable, error) {
	rows, err := c.inDatabase(ctx, "SHOW TABLES", database)
	if err != nil {
		return nil, err
	}
	names := lo.Map(rows, func(row []string, _ int) string {
		if in, name, isTemporary := row[0], row[1], row[2]; len(database) == 0 || isTemporary == "true" {
			return types.JoinName(lo.Compact([]string{in, name})...)
		}
		return database[0] + "." + types.Quote(row[1])
	})
	return describeEach(names, func(name string) (CatalogTable, error) { return c.GetTable(ctx, name) })
}

// GetTable describes a table or a view.
func (c *Catalog) GetTable(ctx context.Context, name string) (CatalogTable, error) {
	if parts, view := c.temporaryView(name); view != nil {
		last := len(parts) - 1
		return CatalogTable{Name: parts[last], Database: strings.Join(parts[:last], "."), TableType: "TEMPORARY",
			IsTemporary: true}, nil
	}
	rows, err := c.answer(ctx, "DESCRIBE TABLE EXTENDED IDENTIFIER(?)", name)
	details := byHeading(section(rows, "# Detailed Table Information"))
	return CatalogTable{
		Name: details["Table"], Catalog: details["Catalog"], Database: details["Database"],
		Description: details["Comment"], TableType: details["Type"],
	}, err
}

// section returns the rows of a description from a heading to the next blank row.
func section(rows [][]string, heading string) [][]string {
	rest := lo.DropWhile(rows, func(row []string) bool { return row[0] != heading || row[1] != "" })
	return lo.TakeWhile(rest, func(row []string) bool { return row[0] != "" })
}

func (c *Catalog) temporaryView(name string) (parts []string, view unresolved.Node) {
	parts, err := sql.SplitName(name)
	if err != nil {
		return nil, nil
	}
	return parts, c.session.names.Snapshot().View(parts)
}

// TableExists reports whether there is a table or a view of the name.
func (c *Catalog) TableExists(ctx context.Context, name string) (bool, error) {
	_, err := c.GetTable(ctx, name)
	return isThere(err)
}

// ListColumns describes the columns of a table or a view.
func (c *Catalog) ListColumns(ctx context.Context, table string) ([]CatalogColumn, error) {
	rows, err := c.answer(ctx, "DESCRIBE TABLE IDENTIFIER(?)", table)
	if err != nil {
		return nil, err
	}
	schema, err := c.session.Table(table).Schema(ctx)
	if err != nil {
		return nil, err
	}
	partitions := byHeading(section(rows, "# Partition Information"))
	return lo.Map(lo.Slice(rows, 0, schema.NumFields()), func(row []string, i int) CatalogColumn {
		return CatalogColumn{
			Name: row[0], DataType: row[1], Description: row[2],
			Nullable: schema.Field(i).Nullable, IsPartition: lo.HasKey(partitions, row[0]),
		}
	}), nil
}

// CreateTable makes an external table of the files at a path, with the columns that they have, and returns its frame.
// The format is as in USING: "parquet", "csv" and so on.
func (c *Catalog) CreateTable(ctx context.Context, name, path, format string) (*DataFrame, error) {
	if err := c.do(ctx, "CREATE TABLE IDENTIFIER(?) USING "+types.Quote(format)+" LOCATION ?", name, path); err != nil {
		return nil, err
	}
	return c.session.Table(name), nil
}

// DropTempView is [Session.DropTempView].
func (c *Catalog) DropTempView(name string) bool { return c.session.DropTempView(name) }

// DropGlobalTempView removes global_temp.name, and reports whether it was there.
func (c *Catalog) DropGlobalTempView(name string) bool {
	return c.session.names.DropView(name, true) != nil
}

// CacheTable marks a table or a view, as [DataFrame.Cache] does a frame.
func (c *Catalog) CacheTable(ctx context.Context, name string) error {
	return c.do(ctx, "CACHE LAZY TABLE IDENTIFIER(?)", name)
}

// UncacheTable undoes CacheTable.
func (c *Catalog) UncacheTable(ctx context.Context, name string) error {
	return c.do(ctx, "UNCACHE TABLE IDENTIFIER(?)", name)
}

// IsCached reports whether a table or a view is marked for caching. On a cluster it knows only of temporary views.
func (c *Catalog) IsCached(ctx context.Context, name string) (bool, error) {
	_, node := c.temporaryView(name)
	if node == nil {
		t, err := c.GetTable(ctx, name)
		if err != nil {
			return false, err
		}
		if _, isCluster := c.session.backend.(backend.Cluster); isCluster {
			return false, errs.Public(errs.New("UNSUPPORTED_FEATURE",
				"only the cluster knows whether `%s` is cached: see Explain", name))
		}
		node = c.session.names.Snapshot().CachedTable(catalog.Name{Catalog: t.Catalog, Database: t.Database, Object: t.Name})
	}
	return slices.Contains(c.session.backend.Cached(), node), nil
}

// ClearCache uncaches every table, view and frame.
func (c *Catalog) ClearCache(ctx context.Context) error { return c.do(ctx, "CLEAR CACHE") }

// RefreshTable makes the cached rows of a table stale. It is for files that were changed by something other than a statement.
func (c *Catalog) RefreshTable(ctx context.Context, name string) error {
	return c.do(ctx, "REFRESH TABLE IDENTIFIER(?)", name)
}

// RefreshByPath is RefreshTable for whatever reads the files at a path.
func (c *Catalog) RefreshByPath(ctx context.Context, path string) error {
	return c.do(ctx, "REFRESH ?", path)
}

// RecoverPartitions makes a cluster's catalog list a table's partitions again. The embedded engine always reads the folder.
func (c *Catalog) RecoverPartitions(ctx context.Context, name string) error {
	return c.do(ctx, "ALTER TABLE IDENTIFIER(?) RECOVER PARTITIONS", name)
}
