// Package icebergcatalog has the catalogs of Iceberg tables that the settings spark.sql.catalog.NAME.* define.
package icebergcatalog

import (
	"cmp"
	"slices"
	"strings"
	"time"

	icecatalog "github.com/apache/iceberg-go/catalog"
	"github.com/cespare/xxhash/v2"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/table/iceberg"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func init() { catalog.RegisterOpener(open) }

const sparkClass = "org.apache.iceberg.spark.SparkCatalog"

// typesByClass has the values of catalog-impl that stand for a type.
var typesByClass = map[string]string{
	"org.apache.iceberg.hadoop.HadoopCatalog": "hadoop", "org.apache.iceberg.rest.RESTCatalog": "rest",
	"org.apache.iceberg.aws.glue.GlueCatalog": "glue", "org.apache.iceberg.hive.HiveCatalog": "hive",
}

// neededByType has the property that each type of catalog cannot do without.
var neededByType = map[string]string{"hadoop": "warehouse", "rest": "uri", "sql": "uri", "hive": "uri", "glue": ""}

func open(name string, properties map[string]string) (catalog.Catalog, error) {
	key := settings.CatalogPrefix + name
	if class := properties[""]; class != "" && class != sparkClass {
		return nil, errs.New("INVALID_CONF_VALUE", "%s can only be %s, not %q", key, sparkClass, class)
	}
	class := properties["catalog-impl"]
	kind := strings.ToLower(cmp.Or(properties["type"], typesByClass[class], class))
	switch needed, isKnown := neededByType[kind]; {
	case !isKnown:
		return nil, errs.New("INVALID_CONF_VALUE", "%s.type must be hadoop, rest, sql, glue or hive, not %q", key, kind)
	case kind != "hadoop" && !slices.Contains(icecatalog.GetRegisteredCatalogs(), kind):
		return nil, errs.New("UNSUPPORTED_FEATURE",
			`a %s catalog needs one more import: _ "github.com/apache/iceberg-go/catalog/%[1]s"`, kind)
	case needed != "" && properties[needed] == "":
		return nil, errs.New("INVALID_CONF_VALUE", "a %s catalog needs the setting %s.%s", kind, key, needed)
	case kind == "hadoop":
		return &tables{caseless{&hadoop{warehouse: properties[needed], properties: properties}}, name}, nil
	}
	return &tables{caseless{&service{name: name, kind: kind, properties: properties}}, name}, nil
}

// directory is what differs between the types of catalog.
type directory interface {
	databaseNames(env *runenv.Env) ([]string, error)
	Database(env *runenv.Env, name string) (*catalog.Database, error)
	CreateDatabase(env *runenv.Env, db catalog.Database) error
	AlterDatabase(env *runenv.Env, name string, edit func(*catalog.Database)) error
	dropEmptyDatabase(env *runenv.Env, name string) error

	tableNames(env *runenv.Env, database string) ([]string, error)
	// takenNames has the tableNames, and may have others that it would take long to rule out.
	takenNames(env *runenv.Env, database string) ([]string, error)
	keeper(env *runenv.Env, name catalog.Name, location string) (iceberg.Keeper, error)
	rename(env *runenv.Env, from, to catalog.Name) error
	drop(env *runenv.Env, name catalog.Name) error
}

// tables implements catalog.Catalog and catalog.Committer.
type tables struct {
	directory
	name string
}

func (c *tables) Databases(env *runenv.Env) ([]*catalog.Database, error) {
	names, err := c.databaseNames(env)
	slices.Sort(names)
	return lo.Map(names, func(name string, _ int) *catalog.Database { return &catalog.Database{Name: name} }), err
}

func (c *tables) DropDatabase(env *runenv.Env, name string, cascade bool) error {
	within, err := c.Tables(env, name)
	if len(within) > 0 && !cascade {
		return errs.New("SCHEMA_NOT_EMPTY", "the database `%s` is not empty: add CASCADE to drop all that is in it", name)
	}
	for _, t := range within {
		err = cmp.Or(err, c.drop(env, t.Name))
	}
	if err != nil {
		return err
	}
	return c.dropEmptyDatabase(env, name)
}

// Tables gives only their names, as the rest takes a file or a request for each.
func (c *tables) Tables(env *runenv.Env, database string) ([]*catalog.Table, error) {
	names, err := c.tableNames(env, database)
	slices.Sort(names)
	return lo.Map(names, func(name string, _ int) *catalog.Table {
		return &catalog.Table{Name: catalog.Name{Catalog: c.name, Database: database, Object: name}, Format: iceberg.Format}
	}), err
}

func (c *tables) Table(env *runenv.Env, name catalog.Name) (*catalog.Table, error) {
	if checkNames(name.Database, name.Object) != nil {
		return nil, nil //nolint:nilerr // What cannot be created is not there.
	}
	keeper, err := c.keeper(env, name, "")
	if err != nil {
		return nil, err
	}
	head, err := keeper.Load()
	if head == nil {
		return nil, err
	}
	t := &catalog.Table{
		Name: name, Format: iceberg.Format, Location: head.Home, ID: head.TableUUID().String(),
		Revision: int64(xxhash.Sum64String(head.File) >> 1), Created: time.UnixMilli(head.LastUpdatedMillis()),
	}
	for entry := range head.PreviousFiles() {
		t.Created = lo.Earliest(t.Created, time.UnixMilli(entry.TimestampMs))
	}
	return t.As(head.Definition()), nil
}

// checkNames refuses what would not stay one part of a path.
func checkNames(names ...string) error {
	for _, name := range names {
		if name == "" || name[0] == '.' || strings.ContainsAny(name, "/\\?:\x00\x1f") {
			return errs.New("INVALID_SCHEMA_OR_RELATION_NAME", "%q is no valid name in an Iceberg catalog", name)
		}
	}
	return nil
}

func (c *tables) OpenTable(env *runenv.Env, name catalog.Name, location string) (versioned.Table, error) {
	if err := checkNames(name.Database, name.Object); err != nil {
		return nil, err
	}
	keeper, err := c.keeper(env, name, location)
	return iceberg.New(env, keeper), err
}

func (c *tables) CreateDatabase(env *runenv.Env, db catalog.Database) error {
	if err := checkNames(db.Name); err != nil {
		return err
	}
	return c.directory.CreateDatabase(env, db)
}

func databaseExists(name string) error {
	return errs.New("SCHEMA_ALREADY_EXISTS", "there is a database `%s` already", name)
}

func (c *tables) AlterTable(env *runenv.Env, t *catalog.Table, edit func(*catalog.Change) error) error {
	change := &catalog.Change{Table: new(*t)}
	if err := edit(change); err != nil {
		return err
	}
	if change.Name == t.Name || change.Name.Catalog != t.Name.Catalog {
		return c.lacks("this change of a table")
	}
	if err := checkNames(change.Name.Database, change.Name.Object); err != nil {
		return err
	}
	return c.rename(env, t.Name, change.Name)
}

func (c *tables) DropTable(env *runenv.Env, t *catalog.Table) error { return c.drop(env, t.Name) }

func (c *tables) lacks(feature string) error {
	return errs.New("UNSUPPORTED_FEATURE", "the Iceberg catalog `%s` does not support %s", c.name, feature)
}

func (c *tables) StageTable(*runenv.Env, catalog.Table, bool) (catalog.Staged, error) {
	return catalog.Staged{}, c.lacks("views")
}

func (*tables) Functions(*runenv.Env, string) ([]*catalog.Function, error)    { return nil, nil }
func (*tables) Function(*runenv.Env, catalog.Name) (*catalog.Function, error) { return nil, nil }
func (c *tables) CreateFunction(*runenv.Env, catalog.Function, bool) error {
	return c.lacks("functions")
}

func (*tables) DropFunction(_ *runenv.Env, name catalog.Name) error {
	return errs.New("ROUTINE_NOT_FOUND", "there is no function `%s`", name)
}
