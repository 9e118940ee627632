package icebergcatalog

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/table/iceberg"
)

// caseless finds what other engines have named with capitals, as Gleed asks for every name in lower case.
type caseless struct{ directory }

// spelling returns a name as a list has it. If the list could not be had, the request that follows reports that.
func spelling(name string, listed []string) string {
	if slices.Contains(listed, name) {
		return name
	}
	return lo.FindOrElse(slices.Sorted(slices.Values(listed)), name, func(other string) bool {
		return strings.EqualFold(other, name)
	})
}

func (c caseless) spellDatabase(env *runenv.Env, name string) string {
	listed, _ := c.databaseNames(env)
	return spelling(name, listed)
}

func (c caseless) spell(env *runenv.Env, name catalog.Name) catalog.Name {
	name.Database = c.spellDatabase(env, name.Database)
	listed, _ := c.takenNames(env, name.Database)
	name.Object = spelling(name.Object, listed)
	return name
}

func (c caseless) Database(env *runenv.Env, name string) (*catalog.Database, error) {
	if db, err := c.directory.Database(env, name); db != nil || err != nil {
		return db, err
	}
	return c.directory.Database(env, c.spellDatabase(env, name))
}

func (c caseless) CreateDatabase(env *runenv.Env, db catalog.Database) error {
	db.Name = c.spellDatabase(env, db.Name)
	return c.directory.CreateDatabase(env, db)
}

func (c caseless) AlterDatabase(env *runenv.Env, name string, edit func(*catalog.Database)) error {
	return c.directory.AlterDatabase(env, c.spellDatabase(env, name), edit)
}

func (c caseless) dropEmptyDatabase(env *runenv.Env, name string) error {
	return c.directory.dropEmptyDatabase(env, c.spellDatabase(env, name))
}

func (c caseless) tableNames(env *runenv.Env, database string) ([]string, error) {
	return c.directory.tableNames(env, c.spellDatabase(env, database))
}

func (c caseless) rename(env *runenv.Env, from, to catalog.Name) error {
	return c.directory.rename(env, c.spell(env, from), c.spell(env, to))
}

func (c caseless) drop(env *runenv.Env, name catalog.Name) error {
	return c.directory.drop(env, c.spell(env, name))
}

func (c caseless) keeper(env *runenv.Env, name catalog.Name, location string) (iceberg.Keeper, error) {
	keeper, err := c.directory.keeper(env, name, "")
	if err != nil {
		return nil, err
	}
	respell := func() (iceberg.Keeper, error) { return c.directory.keeper(env, c.spell(env, name), location) }
	return &caselessKeeper{keeper, respell}, nil
}

// caselessKeeper lists the catalog only if there is no table of the name as it was given.
type caselessKeeper struct {
	iceberg.Keeper
	// respell is nil once the Keeper has the catalog's spelling, and the location for a new table.
	respell func() (iceberg.Keeper, error)
}

func (k *caselessKeeper) settle() error {
	if k.respell == nil {
		return nil
	}
	keeper, err := k.respell()
	if err == nil {
		k.Keeper, k.respell = keeper, nil
	}
	return err
}

func (k *caselessKeeper) Load() (*iceberg.Head, error) {
	if head, err := k.Keeper.Load(); head != nil || err != nil || k.respell == nil {
		return head, err
	}
	if err := k.settle(); err != nil {
		return nil, err
	}
	return k.Keeper.Load()
}

func (k *caselessKeeper) Site() (iceberg.Site, error) {
	if err := k.settle(); err != nil {
		return iceberg.Site{}, err
	}
	return k.Keeper.Site()
}
