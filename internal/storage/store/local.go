package store

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// ErrChanged says that a file is not as it was listed.
var ErrChanged = errors.New("it changed while it was being read")

// local is the operating system's files.
type local struct{}

func (local) Path(name string) string { return name }

func (local) Stat(name string) (Info, error) {
	info, err := os.Stat(name)
	if err != nil {
		return Info{}, err
	}
	return infoOf(info), nil
}

func (local) Children(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = filepath.Join(folder, entry.Name())
	}
	return names, err
}

func (local) Glob(pattern string) ([]string, error) { return filepath.Glob(filepath.Clean(pattern)) }

func (local) Open(name string, listed Info) (Handle, error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	if err := checkUnchanged(file, listed); err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

func checkUnchanged(file fs.File, listed Info) error {
	info, err := file.Stat()
	if err == nil && (info.Size() != listed.Size || !listed.Modified.IsZero() && !info.ModTime().Equal(listed.Modified)) {
		return ErrChanged
	}
	return err
}
