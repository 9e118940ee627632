// Package warehouse is the catalog that lives in the warehouse folder. docs/tables.md describes its file.
package warehouse

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	fileName = "gleed-catalog.json"
	lockName = "gleed-catalog.lock"
	// formatVersion is the newest that this release reads, and the one that it writes.
	formatVersion = 1
)

// contents is the catalog's file. In memory its names are filled in, and its paths are absolute.
type contents struct {
	Version   int                  `json:"version"`
	Databases map[string]*database `json:"databases"`
	// Pending has the renames of a change that is committed, but perhaps not carried out.
	Pending []rename `json:"pending,omitempty"`

	root string
}

type database struct {
	catalog.Database
	Tables    map[string]*catalog.Table    `json:"tables,omitempty"`
	Functions map[string]*catalog.Function `json:"functions,omitempty"`
}

func rootOf(env *runenv.Env) (string, error) {
	dir := store.WithoutFileScheme(env.WarehouseDir)
	if store.IsURL(dir) {
		return "", errs.New("UNSUPPORTED_FEATURE", "the catalog needs %s to be a folder of a file system, not %s: "+
			"give tables a LOCATION to keep their rows in a bucket", settings.WarehouseDir, store.Redact(dir))
	}
	return filepath.Abs(dir)
}

// readFile returns nil if there is no catalog yet.
func readFile(root string) ([]byte, error) {
	data, err := os.ReadFile(filepath.Join(root, fileName))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, failed(root, err)
}

func failed(root string, err error) error {
	if err == nil || errs.ClassOf(err) != "" {
		return err
	}
	return errs.New("FAILED_CATALOG_ACCESS", "cannot use the catalog in %s: %w", root, err)
}

func decode(root string, data []byte) (*contents, error) {
	c := &contents{root: root, Version: formatVersion, Databases: map[string]*database{catalog.DefaultDatabase: {}}}
	if data != nil {
		c.Version = 0
		err := json.Unmarshal(data, c)
		switch {
		case c.Version > formatVersion:
			return nil, errs.New("UNSUPPORTED_FEATURE",
				"the catalog in %s has format version %d, and this release reads up to %d",
				root, c.Version, formatVersion)
		case err != nil:
			return nil, c.corrupt(err.Error())
		case c.Version < 1 || c.Databases[catalog.DefaultDatabase] == nil:
			return nil, c.corrupt("it has no version, or no default database")
		}
	}
	return c, c.complete()
}

func (c *contents) corrupt(why string) error {
	return errs.New("CORRUPTED_CATALOG", "%s is damaged, and was left as it is: %s", filepath.Join(c.root, fileName), why)
}

// complete fills in what the file leaves out, and checks what decides which folders may be deleted.
func (c *contents) complete() error {
	for dbName, db := range c.Databases {
		if db == nil || checkName(dbName) != nil {
			return c.corrupt(fmt.Sprintf("the database %q is not valid", dbName))
		}
		db.Name = dbName
		db.Location = cmp.Or(c.absolute(db.Location), c.usualLocation(dbName))
		for name, t := range db.Tables {
			if t == nil || checkName(name) != nil || isManaged(t) && !isFolderFor(name, t.Location) {
				return c.corrupt(fmt.Sprintf("the table %q is not valid", name))
			}
			t.Name = catalog.Name{Catalog: catalog.DefaultCatalog, Database: dbName, Object: name}
			t.Location = c.absolute(t.Location)
		}
		for name, f := range db.Functions {
			if f == nil {
				return c.corrupt(fmt.Sprintf("the function %q is not valid", name))
			}
			f.Name = catalog.Name{Catalog: catalog.DefaultCatalog, Database: dbName, Object: name}
		}
	}
	return nil
}

func isManaged(t *catalog.Table) bool { return t.View == nil && !t.External }

func isFolderFor(table, location string) bool {
	return filepath.Base(location) == table && (filepath.IsAbs(location) || filepath.IsLocal(location))
}

func (c *contents) usualLocation(database string) string {
	if database == catalog.DefaultDatabase {
		return c.root
	}
	return filepath.Join(c.root, database+".db")
}

// relative lets a warehouse be moved or copied: the file has no absolute path of anything within it.
func (c *contents) relative(path string) string {
	if rel, err := filepath.Rel(c.root, path); err == nil && filepath.IsLocal(rel) {
		return filepath.ToSlash(rel)
	}
	return path
}

func (c *contents) absolute(path string) string {
	if path == "" || filepath.IsAbs(path) || store.IsURL(path) {
		return path
	}
	return filepath.Join(c.root, filepath.FromSlash(path))
}

func (c *contents) encode() ([]byte, error) {
	stored := contents{Version: formatVersion, Pending: c.Pending}
	stored.Databases = lo.MapValues(c.Databases, func(db *database, _ string) *database {
		copied := *db
		copied.Location = c.relative(db.Location)
		copied.Tables = lo.MapValues(db.Tables, func(t *catalog.Table, _ string) *catalog.Table {
			table := *t
			table.Location = c.relative(t.Location)
			return &table
		})
		return &copied
	})
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(stored)
	return text.Bytes(), err
}

// save replaces the file in one step. Just before that it calls last, which may be nil.
func (c *contents) save(last func() error) error {
	data, err := c.encode()
	if err != nil {
		return err
	}
	path := filepath.Join(c.root, fileName)
	draft := path + ".new"
	defer func() { _ = os.Remove(draft) }()
	file, err := os.Create(draft)
	if err != nil {
		return err
	}
	_, err = file.Write(data)
	err = errors.Join(err, file.Sync(), file.Close())
	if err == nil && last != nil {
		err = last()
	}
	if err == nil {
		err = os.Rename(draft, path)
	}
	store.SyncFolder(c.root)
	return err
}

// maxNameLength leaves room in a file system's limit.
const maxNameLength = 128

var validName = regexp.MustCompile(`^\w+$`)

// checkName is what keeps a folder within the warehouse.
func checkName(name string) error {
	if !validName.MatchString(name) || len(name) > maxNameLength || !filepath.IsLocal(name) {
		return errs.New("INVALID_SCHEMA_OR_RELATION_NAME",
			"`%.200s` cannot name a database, a table or a view: use up to %d ASCII letters, digits and underscores", name,
			maxNameLength)
	}
	return nil
}
