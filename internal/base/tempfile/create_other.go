//go:build !windows

package tempfile

import (
	"errors"
	"io/fs"
	"os"
)

// create returns a file without a name.
func create(folder string) (*os.File, error) {
	file, err := os.CreateTemp(folder, "gleed-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
