package icebergcatalog

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/iceberg"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// marker keeps the folder of an empty database there, in an object store too.
const marker = ".namespace"

// hadoop is a catalog that is only folders: WAREHOUSE/DATABASE/TABLE. That of iceberg-go can lose commits in an object store,
// as it makes no conditional writes.
type hadoop struct {
	warehouse  string
	properties map[string]string
}

func (h *hadoop) location(names ...string) string {
	return below(reachable(h.warehouse, h.properties), names...)
}

var wildcard = regexp.MustCompile(`[*?[\\]`)

// folders returns the names of those in a folder of the warehouse. In a bucket, those of its objects are among them.
func (h *hadoop) folders(env *runenv.Env, names ...string) ([]string, error) {
	location := store.WithoutFileScheme(h.location(names...))
	place, root, err := store.Locate(env, nil, location)
	if err != nil {
		return nil, err
	}
	var found []string
	if store.IsURL(location) {
		found, err = place.Glob(path.Join(wildcard.ReplaceAllString(root, `\$0`), "*"))
	} else {
		found, err = localFolders(root)
	}
	found = lo.FilterMap(found, func(name string, _ int) (string, bool) {
		return path.Base(name), checkNames(path.Base(name)) == nil
	})
	return found, store.File{Path: store.Redact(location)}.Failed(err)
}

func localFolders(root string) ([]string, error) {
	entries, err := os.ReadDir(root)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return lo.FilterMap(entries, func(e fs.DirEntry, _ int) (string, bool) { return e.Name(), !e.Type().IsRegular() }), err
}

func (h *hadoop) databaseNames(env *runenv.Env) ([]string, error) { return h.folders(env) }

func (h *hadoop) Database(env *runenv.Env, name string) (*catalog.Database, error) {
	names, err := h.folders(env)
	if !slices.Contains(names, name) {
		return nil, err
	}
	folder, err := store.OpenFolder(env, h.location(name))
	if err != nil {
		return nil, err
	}
	return &catalog.Database{Name: name, Location: folder.Location()}, nil
}

func (h *hadoop) CreateDatabase(env *runenv.Env, db catalog.Database) error {
	if db.Comment != "" || db.Location != "" || len(db.Properties) > 0 {
		return h.AlterDatabase(env, db.Name, nil)
	}
	switch found, err := h.Database(env, db.Name); {
	case err != nil:
		return err
	case found != nil:
		return databaseExists(db.Name)
	}
	folder, err := store.OpenFolder(env, h.location(db.Name))
	if err != nil {
		return err
	}
	return folder.Put(marker, nil)
}

func (*hadoop) AlterDatabase(*runenv.Env, string, func(*catalog.Database)) error {
	return errs.New("UNSUPPORTED_FEATURE",
		"a database of a hadoop catalog is only a folder, with no comment, location or properties")
}

func (h *hadoop) dropEmptyDatabase(env *runenv.Env, name string) error {
	folder, err := store.OpenFolder(env, h.location(name))
	if err != nil {
		return err
	}
	entries, err := folder.Walk("")
	if other, ok := lo.Find(entries, func(e store.Entry) bool { return e.Name != marker }); ok {
		return errs.New("SCHEMA_NOT_EMPTY", "the database `%s` has %s, which belongs to no table", name, folder.Path(other.Name))
	}
	switch {
	case err != nil:
		return err
	case store.IsURL(folder.Location()):
		return folder.Remove(marker)
	}
	return os.RemoveAll(folder.Location())
}

func (h *hadoop) tableNames(env *runenv.Env, database string) ([]string, error) {
	if db, err := h.Database(env, database); db == nil {
		return nil, cmp.Or(err, catalog.NoSuchDatabase(database))
	}
	names, err := h.folders(env, database)
	if err != nil {
		return nil, err
	}
	return lo.Filter(names, func(name string, _ int) bool {
		keeper, err := h.folderKeeper(env, catalog.Name{Database: database, Object: name})
		if err != nil {
			return false
		}
		latest, damage := keeper.Latest()
		return latest != "" || damage != nil
	}), nil
}

func (h *hadoop) takenNames(env *runenv.Env, database string) ([]string, error) {
	return h.folders(env, database)
}

func (h *hadoop) folderKeeper(env *runenv.Env, name catalog.Name) (*iceberg.FolderKeeper, error) {
	return iceberg.NewFolderKeeper(env, versioned.Place{Path: h.location(name.Database, name.Object)})
}

func (h *hadoop) keeper(env *runenv.Env, name catalog.Name, location string) (iceberg.Keeper, error) {
	keeper, err := h.folderKeeper(env, name)
	if err != nil {
		return nil, err
	}
	if location != "" && store.Redact(location) != keeper.String() {
		return nil, errs.New("UNSUPPORTED_FEATURE",
			"a hadoop catalog keeps `%s` at %s, so it can have no other LOCATION", name, keeper)
	}
	return keeper, nil
}

func (*hadoop) rename(_ *runenv.Env, from, _ catalog.Name) error {
	return errs.New("UNSUPPORTED_FEATURE", "a hadoop catalog cannot rename `%s`, whose metadata has the path of its folder", from)
}

func (h *hadoop) drop(env *runenv.Env, name catalog.Name) error {
	keeper, err := h.folderKeeper(env, name)
	if err != nil {
		return err
	}
	return keeper.Drop()
}
