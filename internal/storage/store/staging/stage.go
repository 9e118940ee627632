// Package staging writes local files atomically: it gathers them in a hidden folder, and renames them into place.
package staging

import (
	"errors"
	"io/fs"
	"iter"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/store"
)

const (
	// keepNote is in a staging folder for as long as that may hold the only copy of some old data.
	keepNote = "KEEP.txt"
	// syncBytes bounds what a file's last sync has to do.
	syncBytes = 256 << 20
	// Beyond manyFiles, syncing the whole file system once is several times faster than syncing each.
	manyFiles = 256
)

// stage is the Target for local files: a hidden folder, on the target's file system, in which they wait to be committed.
type stage struct {
	store.Save
	env    *runenv.Env
	target string // absolute, and not a link

	folder  string
	lock    *os.File     // tells other writes that the folder is in use
	syncAll func() error // nil if the system cannot
	created atomic.Int64
	// The steps of a commit are fields so that tests can stop at each.
	rename, exchange func(a, b string) error
	undo             []func() error
}

// New returns the target of a write to a local path.
func New(env *runenv.Env, path string, save store.Save) (store.Target, error) {
	return newStage(env, path, save)
}

func newStage(env *runenv.Env, path string, save store.Save) (*stage, error) {
	target, err := filepath.Abs(path)
	if resolved, err := filepath.EvalSymlinks(target); err == nil {
		target = resolved
	}
	return &stage{Save: save, env: env, target: target, rename: os.Rename, exchange: exchange}, save.Failed(err)
}

func (s *stage) Stat() (store.Presence, error) {
	info, err := os.Lstat(s.target)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return store.Absent, nil
	case err != nil:
		return store.Absent, err
	case info.IsDir():
		if here, err := os.Stat("."); err == nil && s.Mode == store.Overwrite && os.SameFile(here, info) {
			return store.IsFolder, errors.New("it is the working directory, which Overwrite does not replace")
		}
		return store.IsFolder, nil
	case !info.Mode().IsRegular() && s.Mode == store.Overwrite:
		return store.IsFile, errors.New("it is neither a file nor a folder")
	}
	return store.IsFile, nil
}

func (s *stage) Walk() iter.Seq2[string, error] {
	return func(yield func(string, error) bool) { s.walk("", yield) }
}

func (s *stage) walk(folder string, yield func(string, error) bool) bool {
	entries, err := os.ReadDir(filepath.Join(s.target, folder))
	if err == nil || errors.Is(err, fs.ErrNotExist) { // Another write may have just removed it.
		err = s.env.Err()
	}
	if err != nil {
		return yield("", err)
	}
	for _, entry := range entries {
		name := folder + entry.Name()
		if entry.IsDir() {
			name += "/"
		}
		if !yield(name, nil) || entry.IsDir() && !store.IsWorkFolder(entry.Name()) && !s.walk(name, yield) {
			return false
		}
	}
	return true
}

func (s *stage) Begin(found store.Presence) error {
	home := s.target
	if found == store.Absent || !s.KeepsData() {
		home = existingAncestor(s.target)
	}
	s.sweep(home)
	s.folder = filepath.Join(home, store.StagePrefix+store.NewID())
	// The outer folder keeps the data private until it has the permissions of what it replaces.
	if err := os.Mkdir(s.folder, 0o700); err != nil {
		return err
	}
	s.lock = tryLock(s.folder)
	if s.syncAll = fileSystemSync(s.lock); s.Single {
		return nil
	}
	return os.Mkdir(s.staged(""), 0o777)
}

func existingAncestor(path string) string {
	for {
		parent := filepath.Dir(path)
		if _, err := os.Stat(parent); err == nil || parent == path {
			return parent
		}
		path = parent
	}
}

// sweep removes the staging folders that killed processes left in a folder.
func (s *stage) sweep(home string) {
	entries, _ := os.ReadDir(home)
	for _, entry := range entries {
		if !entry.IsDir() || !strings.HasPrefix(entry.Name(), store.StagePrefix) {
			continue
		}
		folder := filepath.Join(home, entry.Name())
		// An empty one may be too new to be locked.
		if inside, _ := os.ReadDir(folder); len(inside) > 0 {
			s.env.CleanUp(func() { s.removeIfDead(folder) })
		}
	}
}

func (s *stage) removeIfDead(folder string) {
	lock := tryLock(folder)
	if lock == nil {
		return
	}
	defer func() { _ = lock.Close() }()
	note := filepath.Join(folder, keepNote)
	if _, err := os.Lstat(note); !errors.Is(err, fs.ErrNotExist) {
		s.env.Logger.Warn("an interrupted write left old data in its staging folder", "read", note)
		return
	}
	// Should the owner be alive on a host that does not share locks, it now fails instead of committing what is left.
	if dead := filepath.Join(filepath.Dir(folder), store.StagePrefix+store.NewID()); os.Rename(folder, dead) == nil {
		_ = os.RemoveAll(dead)
	}
}

func (s *stage) FoldsCase() bool {
	_, err := os.Lstat(filepath.Join(s.folder, "NEW"))
	return err == nil
}

// staged returns where a name waits. That of "" is the file or folder that takes the target's name.
func (s *stage) staged(name string) string { return filepath.Join(s.folder, "new", name) }

func (s *stage) Create(name string) (store.Part, error) {
	// Unlike MkdirAll, this does not bring back a staging folder that was removed.
	for i := range len(name) {
		if name[i] == '/' {
			if err := os.Mkdir(s.staged(name[:i]), 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
				return nil, err
			}
		}
	}
	file, err := os.OpenFile(s.staged(name), os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	s.created.Add(1)
	return &stagedFile{file: file, syncedLater: s.syncsAll()}, err
}

func (s *stage) syncsAll() bool { return s.syncAll != nil && s.created.Load() > manyFiles }

type stagedFile struct {
	file        *os.File
	unsynced    int
	syncedLater bool
}

func (f *stagedFile) Write(data []byte) (int, error) {
	const worthStarting = 64 << 10
	n, err := f.file.Write(data)
	if f.unsynced += n; f.unsynced >= syncBytes && err == nil {
		f.unsynced, err = 0, f.file.Sync()
	} else if n >= worthStarting {
		startWriteback(f.file)
	}
	return n, err
}

func (f *stagedFile) Close() error {
	if f.syncedLater {
		return f.file.Close()
	}
	return errors.Join(f.file.Sync(), f.file.Close())
}

func (f *stagedFile) Abandon() { _ = f.file.Close() }

func (s *stage) Abort() {
	if _, err := os.Lstat(filepath.Join(s.folder, keepNote)); err != nil {
		_ = os.RemoveAll(s.folder)
	}
	if s.lock != nil {
		_ = s.lock.Close()
	}
}
