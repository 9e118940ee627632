package warehouse

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"sync/atomic"
	"syscall"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
)

// Warehouse implements catalog.Catalog, for the folder that an action's settings name.
type Warehouse struct{ last atomic.Pointer[decoded] }

// decoded spares a reader the parsing of a file that has not changed.
type decoded struct {
	data []byte
	*contents
}

// read takes no lock, and creates nothing.
func (w *Warehouse) read(env *runenv.Env) (*contents, error) {
	root, err := rootOf(env)
	if err != nil {
		return nil, err
	}
	data, err := readFile(root)
	if err != nil {
		return nil, err
	}
	if last := w.last.Load(); last != nil && last.root == root && bytes.Equal(last.data, data) &&
		(data == nil) == (last.data == nil) {
		return last.contents, nil
	}
	c, err := decode(root, data)
	switch {
	case err != nil:
		return nil, err
	case c.Pending != nil:
		err = locked(env, func(tx *transaction) error {
			c = tx.contents
			return nil
		})
	default:
		w.last.Store(&decoded{data, c})
	}
	return c, err
}

func (c *contents) database(name string) (*database, error) {
	if db := c.Databases[name]; db != nil {
		return db, nil
	}
	return nil, catalog.NoSuchDatabase(name)
}

// readDatabase returns an empty one if there is none of the name.
func (w *Warehouse) readDatabase(env *runenv.Env, name string) (*database, error) {
	c, err := w.read(env)
	if err != nil {
		return &database{}, err
	}
	return cmp.Or(c.Databases[name], &database{}), nil
}

func inOrder[V any](entries map[string]V) []V {
	return lo.Map(slices.Sorted(maps.Keys(entries)), func(name string, _ int) V { return entries[name] })
}

// Databases implements catalog.Catalog.
func (w *Warehouse) Databases(env *runenv.Env) ([]*catalog.Database, error) {
	c, err := w.read(env)
	if err != nil {
		return nil, err
	}
	return lo.Map(inOrder(c.Databases), func(db *database, _ int) *catalog.Database { return &db.Database }), nil
}

// Database implements catalog.Catalog.
func (w *Warehouse) Database(env *runenv.Env, name string) (*catalog.Database, error) {
	db, err := w.readDatabase(env, name)
	if db.Name == "" {
		return nil, err
	}
	return &db.Database, nil
}

// CreateDatabase implements catalog.Catalog.
func (*Warehouse) CreateDatabase(env *runenv.Env, db catalog.Database) error {
	if err := cmp.Or(checkName(db.Name), checkDatabaseLocation(db.Location)); err != nil {
		return err
	}
	return change(env, func(tx *transaction) error {
		if tx.Databases[db.Name] != nil || db.Name == catalog.GlobalTemp {
			return errs.New("SCHEMA_ALREADY_EXISTS", "there is a database `%s` already", db.Name)
		}
		db.Location = cmp.Or(db.Location, tx.usualLocation(db.Name))
		tx.Databases[db.Name] = &database{Database: db}
		return nil
	})
}

func checkDatabaseLocation(location string) error {
	if store.IsURL(location) {
		return errs.New("UNSUPPORTED_FEATURE",
			"managed tables cannot be in a bucket: give each table a LOCATION, not the database")
	}
	return nil
}

// AlterDatabase implements catalog.Catalog.
func (*Warehouse) AlterDatabase(env *runenv.Env, name string, edit func(*catalog.Database)) error {
	return change(env, func(tx *transaction) error {
		db, err := tx.database(name)
		if err != nil {
			return err
		}
		edit(&db.Database)
		return checkDatabaseLocation(db.Location)
	})
}

// DropDatabase implements catalog.Catalog. Of the database's folder, it deletes only the managed tables.
func (*Warehouse) DropDatabase(env *runenv.Env, name string, cascade bool) error {
	return change(env, func(tx *transaction) error {
		db, err := tx.database(name)
		switch {
		case err != nil:
			return err
		case name == catalog.DefaultDatabase:
			return errs.New("UNSUPPORTED_FEATURE", "the default database cannot be dropped")
		case !cascade && len(db.Tables)+len(db.Functions) > 0:
			return errs.New("SCHEMA_NOT_EMPTY", "the database `%s` is not empty: add CASCADE to drop all that is in it", name)
		}
		env.OnSuccess(func() { _ = syscall.Rmdir(tx.usualLocation(name)) }) // It stays if anything else is in it.
		delete(tx.Databases, name)
		for _, t := range inOrder(db.Tables) {
			if err := tx.remove(t, ""); err != nil {
				return err
			}
		}
		return nil
	})
}

// Functions implements catalog.Catalog.
func (w *Warehouse) Functions(env *runenv.Env, database string) ([]*catalog.Function, error) {
	db, err := w.readDatabase(env, database)
	return inOrder(db.Functions), err
}

// Function implements catalog.Catalog.
func (w *Warehouse) Function(env *runenv.Env, name catalog.Name) (*catalog.Function, error) {
	db, err := w.readDatabase(env, name.Database)
	return db.Functions[name.Object], err
}

// CreateFunction implements catalog.Catalog.
func (*Warehouse) CreateFunction(env *runenv.Env, f catalog.Function, replace bool) error {
	return change(env, func(tx *transaction) error {
		db, err := tx.database(f.Name.Database)
		if err != nil {
			return err
		}
		if db.Functions[f.Name.Object] != nil && !replace {
			return errs.New("ROUTINE_ALREADY_EXISTS", "there is a function `%s` already", f.Name)
		}
		db.Functions = lo.Assign(db.Functions, map[string]*catalog.Function{f.Name.Object: &f})
		return nil
	})
}

// DropFunction implements catalog.Catalog.
func (*Warehouse) DropFunction(env *runenv.Env, name catalog.Name) error {
	return change(env, func(tx *transaction) error {
		db, err := tx.database(name.Database)
		if err != nil || db.Functions[name.Object] == nil {
			return errs.New("ROUTINE_NOT_FOUND", "there is no function `%s`", name)
		}
		delete(db.Functions, name.Object)
		return nil
	})
}
