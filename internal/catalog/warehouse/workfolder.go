package warehouse

import (
	"os"
	"path/filepath"
	"strings"

	"github.com/gofrs/flock"

	"github.com/gleed/gleed/internal/storage/store"
)

const workPrefix = ".gleed-table-"

// workFolder holds the rows of a table that is not yet in the catalog, or no longer. It lies beside the table's folder, so
// that a rename moves them. It is locked while in use, and deleted when the action ends.
type workFolder struct {
	path   string
	isKept bool
}

func lockOf(folder string) *flock.Flock { return flock.New(filepath.Join(folder, "lock")) }

func (tx *transaction) newWorkFolder(parent string) (*workFolder, error) {
	if len(tx.Pending) == 0 {
		tx.sweep(parent)
	}
	folder := &workFolder{path: filepath.Join(parent, workPrefix+store.NewID())}
	if err := os.MkdirAll(folder.path, 0o777); err != nil {
		return nil, err
	}
	lock := lockOf(folder.path)
	tx.env.OnClose(func() error {
		err := lock.Close()
		if !folder.isKept {
			tx.env.CleanUp(func() { _ = os.RemoveAll(folder.path) }) // A later change tries again.
		}
		return err
	})
	_, err := lock.TryLock()
	return folder, err
}

// sweep deletes the work folders that killed processes left. No rename is pending, so nothing needs them.
func (tx *transaction) sweep(parent string) {
	entries, _ := os.ReadDir(parent)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), workPrefix) {
			continue
		}
		folder := filepath.Join(parent, entry.Name())
		lock := lockOf(folder)
		if isDead, _ := lock.TryLock(); isDead && lock.Close() == nil {
			tx.env.OnClose(func() error {
				tx.env.CleanUp(func() { _ = os.RemoveAll(folder) })
				return nil
			})
		}
	}
}
