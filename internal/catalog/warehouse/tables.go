package warehouse

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
)

// Tables implements catalog.Catalog.
func (w *Warehouse) Tables(env *runenv.Env, database string) ([]*catalog.Table, error) {
	db, err := w.readDatabase(env, database)
	return inOrder(db.Tables), err
}

// Table implements catalog.Catalog.
func (w *Warehouse) Table(env *runenv.Env, name catalog.Name) (*catalog.Table, error) {
	db, err := w.readDatabase(env, name.Database)
	return db.Tables[name.Object], err
}

// StageTable implements catalog.Catalog.
func (*Warehouse) StageTable(env *runenv.Env, t catalog.Table, replace bool) (catalog.Staged, error) {
	if err := checkName(t.Name.Object); err != nil {
		return catalog.Staged{}, err
	}
	t.ID, t.Revision, t.Created = store.NewID(), 0, time.Now().UTC().Truncate(time.Second)
	draft := t
	var folder *workFolder
	err := locked(env, func(tx *transaction) (err error) {
		if _, err := tx.place(&t, replace); err != nil || !isManaged(&t) {
			return err
		}
		if folder, err = tx.newWorkFolder(filepath.Dir(t.Location)); err != nil {
			return err
		}
		draft.Location = filepath.Join(folder.path, "new")
		return os.Mkdir(draft.Location, 0o777)
	})
	commit := func(commitRows func() error) error {
		return change(env, func(tx *transaction) error {
			tx.commitRows = commitRows
			if folder != nil {
				tx.trash[filepath.Dir(folder.path)] = folder
			}
			return tx.publish(&t, draft.Location, replace)
		})
	}
	staged := catalog.Staged{Table: &draft, Commit: commit}
	if folder != nil {
		staged.Home = t.Location
	}
	return staged, err
}

// place gives a new managed table its location, and fails if the name or the folder is taken. It returns what is replaced.
func (tx *transaction) place(t *catalog.Table, replace bool) (old *catalog.Table, err error) {
	db, err := tx.database(t.Name.Database)
	if err != nil {
		return nil, err
	}
	old = db.Tables[t.Name.Object]
	switch {
	case old != nil && !replace:
		return nil, catalog.TableExists(t.Name)
	case old != nil && old.View == nil && t.View != nil:
		return nil, errs.New("EXPECT_VIEW_NOT_TABLE", "`%s` is a table, which a view cannot replace", t.Name)
	case old != nil && old.View != nil && t.View == nil:
		return nil, errs.New("EXPECT_TABLE_NOT_VIEW", "`%s` is a view, which a table cannot replace", t.Name)
	case !isManaged(t):
		return old, nil
	}
	t.Location = filepath.Join(db.Location, t.Name.Object)
	if old != nil && isManaged(old) && old.Location == t.Location {
		return old, nil
	}
	return old, tx.checkVacant(t)
}

// checkVacant keeps the catalog from taking over files that are not its own.
func (tx *transaction) checkVacant(t *catalog.Table) error {
	for _, db := range tx.Databases {
		for _, other := range db.Tables {
			if rel, err := filepath.Rel(t.Location, other.Location); other.External && err == nil && filepath.IsLocal(rel) {
				return errs.New("LOCATION_ALREADY_EXISTS", "`%s` cannot be a managed table, as %s has the table `%s`",
					t.Name, t.Location, other.Name)
			}
		}
	}
	if entries, err := os.ReadDir(t.Location); len(entries) > 0 || err != nil && exists(t.Location) {
		return errs.New("LOCATION_ALREADY_EXISTS", "`%s` cannot be a managed table, as there is something at %s: "+
			"remove that, or name it as the table's LOCATION", t.Name, t.Location)
	}
	return nil
}

func (tx *transaction) publish(t *catalog.Table, staged string, replace bool) error {
	old, err := tx.place(t, replace)
	if err != nil {
		return err
	}
	if old != nil && (old.Location != t.Location || isManaged(old) && isManaged(t)) {
		if err := tx.remove(old, ""); err != nil {
			return err
		}
	}
	if isManaged(t) {
		if len(tx.Pending) == 0 {
			_ = os.Remove(t.Location) // It is empty, or not there.
		}
		tx.move(staged, t.Location)
	}
	db := tx.Databases[t.Name.Database]
	db.Tables = lo.Assign(db.Tables, map[string]*catalog.Table{t.Name.Object: t})
	return nil
}

// current returns a table as it is now, and its database.
func (tx *transaction) current(t *catalog.Table) (*catalog.Table, *database, error) {
	if db := tx.Databases[t.Name.Database]; db != nil {
		if found := db.Tables[t.Name.Object]; found != nil && found.ID == t.ID && found.Location == t.Location {
			return found, db, nil
		}
	}
	return nil, nil, errs.New("TABLE_OR_VIEW_NOT_FOUND", "`%s` was dropped, moved or replaced while this statement ran", t.Name)
}

// AlterTable implements catalog.Catalog.
func (*Warehouse) AlterTable(env *runenv.Env, t *catalog.Table, edit func(*catalog.Change) error) error {
	return change(env, func(tx *transaction) error {
		current, db, err := tx.current(t)
		if err != nil {
			return err
		}
		c := &catalog.Change{Table: current}
		if err := edit(c); err != nil {
			return err
		}
		current.Revision++
		tx.commitRows = c.CommitRows
		if current.Name != t.Name {
			return tx.renameTable(db, t.Name.Object, current)
		}
		return tx.changeFiles(c)
	})
}

func (tx *transaction) changeFiles(c *catalog.Change) error {
	for _, within := range slices.Concat(c.Remove, lo.Keys(c.Move), lo.Values(c.Move)) {
		if !isManaged(c.Table) || !filepath.IsLocal(within) {
			return errs.New("UNSUPPORTED_FEATURE",
				"the files of `%s` are not the catalog's, so it neither deletes nor moves them", c.Name)
		}
	}
	for _, within := range c.Remove {
		if err := tx.remove(c.Table, within); err != nil {
			return err
		}
	}
	for from, to := range c.Move {
		_ = os.Remove(filepath.Join(c.Location, to)) // It is empty, or not there.
		tx.move(filepath.Join(c.Location, from), filepath.Join(c.Location, to))
	}
	return nil
}

func (tx *transaction) renameTable(db *database, from string, t *catalog.Table) error {
	switch {
	case t.Name.Database != db.Name:
		return errs.New("UNSUPPORTED_FEATURE", "a table cannot move from the database `%s` to `%s`", db.Name, t.Name.Database)
	case db.Tables[t.Name.Object] != nil:
		return catalog.TableExists(t.Name)
	}
	if err := checkName(t.Name.Object); err != nil {
		return err
	}
	delete(db.Tables, from)
	db.Tables[t.Name.Object] = t
	if !isManaged(t) {
		return nil
	}
	old := t.Location
	t.Location = filepath.Join(filepath.Dir(old), t.Name.Object)
	if err := tx.checkVacant(t); err != nil {
		return err
	}
	_ = os.Remove(t.Location) // It is empty, or not there.
	tx.move(old, t.Location)
	return nil
}

// DropTable implements catalog.Catalog.
func (*Warehouse) DropTable(env *runenv.Env, t *catalog.Table) error {
	return change(env, func(tx *transaction) error {
		current, db, err := tx.current(t)
		if err != nil {
			return err
		}
		delete(db.Tables, t.Name.Object)
		return tx.remove(current, "")
	})
}
