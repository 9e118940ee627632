package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// TemporaryPrefix starts the name that a local file has until Put publishes it. A killed process leaves that behind.
const TemporaryPrefix = ".gleed-"

// Entries implements Objects. It does not follow links to folders.
func (l local) Entries(folder, after string, deep bool) (entries []Entry, err error) {
	children, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	for _, child := range children {
		name, full := child.Name(), filepath.Join(folder, child.Name())
		switch {
		case name <= after:
		case !child.IsDir():
			info, err := os.Stat(full)
			if err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
			if err == nil && info.Mode().IsRegular() {
				entries = append(entries, Entry{name, infoOf(info)})
			}
		case deep:
			below, err := l.Entries(full, "", true)
			if err != nil {
				return nil, err
			}
			for _, entry := range below {
				entries = append(entries, Entry{name + "/" + entry.Name, entry.Info})
			}
		}
	}
	return entries, err
}

func (local) ReadAll(name string) ([]byte, error) { return os.ReadFile(name) }

func (local) Create(name string) (Part, error) {
	if err := makeFolder(filepath.Dir(name)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return durableFile{file}, nil
}

// makeFolder is os.MkdirAll whose folders outlast a loss of power.
func makeFolder(folder string) error {
	if _, err := os.Stat(folder); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	parent := filepath.Dir(folder)
	if parent != folder {
		if err := makeFolder(parent); err != nil {
			return err
		}
	}
	defer SyncFolder(parent)
	return os.MkdirAll(folder, 0o777)
}

type durableFile struct{ *os.File }

func (f durableFile) Close() error {
	defer SyncFolder(filepath.Dir(f.Name()))
	return errors.Join(f.Sync(), f.File.Close())
}

func (f durableFile) Abandon() { _ = f.File.Close() }

// Put implements Objects. Unlike a rename, a hard link fails if its name is taken.
func (l local) Put(name string, content []byte, replace bool) error {
	folder := filepath.Dir(name)
	temporary := filepath.Join(folder, TemporaryPrefix+NewID())
	part, err := l.Create(temporary)
	if err != nil {
		return err
	}
	defer func() { _ = os.Remove(temporary) }()
	_, err = part.Write(content)
	if err = errors.Join(err, part.Close()); err != nil {
		return err
	}
	defer SyncFolder(folder)
	if replace {
		return os.Rename(temporary, name)
	}
	return os.Link(temporary, name)
}

func (local) Remove(names []string) error {
	for _, name := range names {
		if err := os.Remove(name); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

// SyncFolder makes a folder's entries durable, on the systems that can.
func SyncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
