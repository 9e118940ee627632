package warehouse

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/storage/store"
)

// lockPoll is how often a process that waits for the lock tries again.
const lockPoll = 2 * time.Millisecond

// rename moves a file or a folder to a path where nothing is.
type rename struct {
	From string `json:"from"`
	To   string `json:"to"`
}

// transaction is a change to the catalog, under its lock.
//
// The file is replaced in one step, and that is the commit. It lists the renames that go with the change. They are
// carried out next, by this process or, if that is killed, by the next one that opens the catalog.
type transaction struct {
	*contents
	env *runenv.Env
	// commitRows is as in catalog.Staged.
	commitRows func() error
	trash      map[string]*workFolder // by the folder that it is in
}

// locked runs work on the newest contents, while no other goroutine or process can change them.
func locked(env *runenv.Env, work func(tx *transaction) error) error {
	root, err := rootOf(env)
	if err == nil {
		err = os.MkdirAll(root, 0o777)
	}
	if err != nil {
		return failed(root, err)
	}
	lock := flock.New(filepath.Join(root, lockName), flock.SetPermissions(0o666))
	if _, err := lock.TryLockContext(env.Ctx, lockPoll); err != nil {
		return cmp.Or(env.Err(), failed(root, err))
	}
	defer func() { _ = lock.Close() }()
	tx := &transaction{env: env, trash: map[string]*workFolder{}}
	data, err := readFile(root)
	if err == nil {
		tx.contents, err = decode(root, data)
	}
	if err == nil {
		err = tx.recover()
	}
	if err == nil {
		err = work(tx)
	}
	return failed(root, err)
}

// change is locked for work that edits the contents.
func change(env *runenv.Env, edit func(tx *transaction) error) error {
	return locked(env, func(tx *transaction) error {
		before, err := tx.encode()
		if err = cmp.Or(err, edit(tx), env.Err()); err != nil {
			return err
		}
		if err := tx.save(tx.commitRows); err != nil {
			return err
		}
		return tx.carryOut(before)
	})
}

// carryOut does the renames of a change that has just been committed. If one fails, it takes the change back.
func (tx *transaction) carryOut(before []byte) error {
	for i, r := range tx.Pending {
		if err := tx.rename(r); err != nil {
			return errors.Join(err, tx.rollBack(tx.Pending[:i], before))
		}
	}
	if err := tx.finish(); err != nil {
		tx.keepWorkFolders()
		tx.env.Logger.Warn("gleed: the change is made, and the next use of the catalog will tidy up after it", "error", err)
	}
	return nil
}

// rollBack is itself a change, whose renames are the reverse of those that were done.
func (tx *transaction) rollBack(done []rename, before []byte) error {
	old, err := decode(tx.root, before)
	if err == nil {
		for _, r := range slices.Backward(done) {
			old.Pending = append(old.Pending, rename{From: r.To, To: r.From})
		}
		tx.contents = old
		err = tx.save(nil)
	}
	if err == nil {
		err = tx.recover()
	}
	if err != nil {
		tx.keepWorkFolders()
	}
	return err
}

// recover does the renames that a process left undone.
func (tx *transaction) recover() error {
	for _, r := range tx.Pending {
		if exists(tx.absolute(r.From)) && !exists(tx.absolute(r.To)) {
			if err := tx.rename(r); err != nil {
				return err
			}
		}
	}
	return tx.finish()
}

func (tx *transaction) finish() error {
	if tx.Pending == nil {
		return nil
	}
	changed := lo.FlatMap(tx.Pending, func(r rename, _ int) []string {
		return []string{filepath.Dir(r.From), filepath.Dir(r.To)}
	})
	for _, folder := range lo.Uniq(changed) {
		store.SyncFolder(tx.absolute(folder))
	}
	tx.Pending = nil
	return tx.save(nil)
}

func (tx *transaction) rename(r rename) error {
	to := tx.absolute(r.To)
	if err := os.MkdirAll(filepath.Dir(to), 0o777); err != nil {
		return err
	}
	return os.Rename(tx.absolute(r.From), to)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return !errors.Is(err, fs.ErrNotExist)
}

// move adds a rename to the change, if there is anything to move.
func (tx *transaction) move(from, to string) {
	if exists(from) {
		tx.Pending = append(tx.Pending, rename{tx.relative(from), tx.relative(to)})
	}
}

// remove adds the deletion of a managed table's folder, or of something within it, to the change.
func (tx *transaction) remove(t *catalog.Table, within string) (err error) {
	parent, path := filepath.Dir(t.Location), filepath.Join(t.Location, filepath.FromSlash(within))
	if !isManaged(t) || !exists(path) {
		return nil
	}
	if tx.trash[parent] == nil {
		if tx.trash[parent], err = tx.newWorkFolder(parent); err != nil {
			return err
		}
	}
	tx.move(path, filepath.Join(tx.trash[parent].path, fmt.Sprint("old-", len(tx.Pending))))
	return nil
}

// keepWorkFolders leaves them for the process that finishes the renames.
func (tx *transaction) keepWorkFolders() {
	for _, folder := range tx.trash {
		folder.isKept = true
	}
}
