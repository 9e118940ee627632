package staging

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/samber/lo"
	"golang.org/x/sync/errgroup"

	"github.com/gleed/gleed/internal/storage/store"
)

// Commit is a series of renames, each of which leaves whole files in the target. If one fails, those before it are undone.
func (s *stage) Commit(names, emptied []string, found store.Presence) error {
	folders := foldersAbove(names)
	if err := s.seal(folders); err != nil {
		return err
	}
	if err := s.moveIn(names, emptied, found); err != nil {
		return errors.Join(err, s.rollBack())
	}
	// The old data goes only once the new is sure to survive a power cut.
	s.env.CleanUp(func() {
		if s.KeepsData() {
			_ = s.sync(s.target, lo.Union(folders, store.FoldersOf(emptied))) // It is too late to fail.
		}
		store.SyncFolder(filepath.Dir(s.target))
		s.Abort()
	})
	return nil
}

// seal completes the staged output. It is the last chance to cancel.
func (s *stage) seal(folders []string) error {
	if s.Single {
		return s.env.Err()
	}
	if err := os.WriteFile(s.staged(store.SuccessMarker), nil, 0o666); err != nil {
		return err
	}
	root, synced := s.staged(""), errors.New("it was not synced")
	s.env.CleanUp(func() { synced = s.sync(root, folders) })
	if err := s.env.Err(); err != nil {
		return err
	}
	return synced
}

func (s *stage) moveIn(names, emptied []string, found store.Presence) error {
	switch {
	case found == store.Absent:
		err := s.move(s.staged(""), s.target)
		if s.KeepsData() && !s.Single && errors.Is(err, fs.ErrExist) {
			return s.join(names, emptied) // Another write made the folder first.
		}
		return err
	case s.KeepsData():
		return s.join(names, emptied)
	case s.Single && found == store.IsFile:
		s.copyPermissions(s.staged(""), s.target)
		return s.rename(s.staged(""), s.target)
	}
	return s.swap(s.staged(""), s.target)
}

// join adds files or partitions to the target, which has no SuccessMarker in the meantime.
func (s *stage) join(names, emptied []string) error {
	marker := filepath.Join(s.target, store.SuccessMarker)
	if err := s.move(marker, filepath.Join(s.folder, store.SuccessMarker)); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if s.Mode == store.OverwritePartitions {
		names = store.FoldersOf(names)
	}
	for _, name := range names {
		to, step := filepath.Join(s.target, name), s.move
		if _, err := os.Lstat(to); err == nil {
			step = s.swap
		}
		if err := step(s.staged(name), to); err != nil {
			return err
		}
	}
	for i, folder := range emptied {
		// The folders above it stay, as another write may be about to use them.
		err := s.move(filepath.Join(s.target, folder), filepath.Join(s.folder, fmt.Sprint("emptied-", i)))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return s.move(s.staged(store.SuccessMarker), marker)
}

// move renames to a path where nothing is.
func (s *stage) move(from, to string) error {
	err := s.makeFolder(filepath.Dir(to))
	if err == nil {
		err = s.rename(from, to)
	}
	if err == nil {
		s.undo = append(s.undo, func() error { return s.rename(to, from) })
	}
	return err
}

func (s *stage) makeFolder(folder string) error {
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) || folder == filepath.Dir(folder) {
		return err
	}
	if err := s.makeFolder(filepath.Dir(folder)); err != nil {
		return err
	}
	if err := os.Mkdir(folder, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	s.undo = append(s.undo, func() error {
		_ = os.Remove(folder) // It stays if another write has used it.
		return nil
	})
	return nil
}

// swap puts what is staged in the place of what is old, and that in the staging folder.
func (s *stage) swap(staged, old string) error {
	s.copyPermissions(staged, old)
	if s.exchange(staged, old) == nil {
		s.undo = append(s.undo, func() error { return s.exchange(staged, old) })
		return nil
	}
	// Without an atomic exchange, for a moment nothing is at the old path.
	aside := filepath.Join(s.folder, fmt.Sprint("old-", len(s.undo)))
	err := s.keep(fmt.Sprintf("If nothing is at %s, its data is in %s here: move that back. Then remove this folder.", old, filepath.Base(aside)))
	if err == nil {
		err = s.move(old, aside)
	}
	if err == nil {
		err = s.move(staged, old)
	}
	if err == nil {
		store.SyncFolder(filepath.Dir(old))
		err = os.Remove(filepath.Join(s.folder, keepNote))
	}
	return err
}

func (s *stage) copyPermissions(staged, old string) {
	if info, err := os.Stat(old); err == nil && info.IsDir() != s.Single {
		_ = os.Chmod(staged, info.Mode()) // Some file systems have no permissions.
	}
}

// keep stops every write from removing the staging folder, and tells people why.
func (s *stage) keep(why string) error {
	return os.WriteFile(filepath.Join(s.folder, keepNote), []byte(why+"\n"), 0o666)
}

func (s *stage) rollBack() error {
	if len(s.undo) > 0 {
		_ = s.keep("A write to " + s.target + " failed, and was not wholly undone. Old data that is missing there is here.")
	}
	for _, undo := range slices.Backward(s.undo) {
		if err := undo(); err != nil {
			kept := s.folder
			s.folder = "" // It must stay even if the note could not be written.
			return fmt.Errorf("the write was not wholly undone, and old data may be in %s: %w", kept, err)
		}
	}
	_ = os.Remove(filepath.Join(s.folder, keepNote))
	return nil
}

// foldersAbove returns all the folders that lead to the files, once each, from "." down.
func foldersAbove(names []string) []string {
	folders := []string{"."}
	for _, folder := range store.FoldersOf(names) {
		for ; folder != "."; folder = path.Dir(folder) {
			folders = append(folders, folder)
		}
	}
	return lo.Uniq(folders)
}

// sync makes durable the folders under root, and the files that were not synced as they closed.
func (s *stage) sync(root string, folders []string) error {
	if s.syncsAll() {
		return s.syncAll()
	}
	var group errgroup.Group
	group.SetLimit(store.MaxSyncs)
	for _, folder := range folders {
		group.Go(func() error {
			store.SyncFolder(filepath.Join(root, folder))
			return nil
		})
	}
	return group.Wait()
}
