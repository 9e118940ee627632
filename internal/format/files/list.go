package files

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
)

// File is a file as it was when it was listed.
type File struct {
	Path     string
	Size     int64
	Modified time.Time
}

// Open opens the file, and fails if it has changed since it was listed.
func (f File) Open() (*os.File, error) {
	file, err := os.Open(f.Path)
	if err != nil {
		return nil, err
	}
	info, err := file.Stat()
	if err == nil && (info.Size() != f.Size || !info.ModTime().Equal(f.Modified)) {
		err = errors.New("it changed while it was being read")
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return file, nil
}

// Failed names the file in an error that reading it gave. Nil stays nil.
func (f File) Failed(err error) error {
	if err == nil {
		return nil
	}
	if errs.ClassOf(err) != "" {
		return errs.Wrap(&fs.PathError{Op: "cannot read", Path: f.Path, Err: err})
	}
	return errs.New("FAILED_READ_FILE", "cannot read %s: %w", f.Path, err)
}

// List returns the files at a path, which is a file, a folder or a glob, in the order of their names.
func List(env *action.Env, path string) ([]File, error) {
	if err := checkPath(path); err != nil {
		return nil, err
	}
	matches := []string{path}
	if _, err := os.Stat(path); err != nil {
		if matches, err = glob(path, err); err != nil {
			return nil, err
		}
	}
	l := lister{env: env}
	for _, match := range matches {
		if err := l.add(match, 0); err != nil {
			return nil, err
		}
	}
	return l.found, nil
}

func checkPath(path string) error {
	if path == "" {
		return errs.New("INVALID_EMPTY_LOCATION", "the path is empty")
	}
	if scheme, _, isURL := strings.Cut(path, "://"); isURL && len(scheme) > 1 && !strings.Contains(scheme, "/") {
		return errs.New("UNSUPPORTED_FEATURE", "%s:// paths are not supported: give a local path", scheme)
	}
	return nil
}

func glob(pattern string, statErr error) ([]string, error) {
	pattern = filepath.Clean(pattern)
	all, err := filepath.Glob(pattern)
	if err != nil {
		return nil, errs.New("PATH_NOT_FOUND", "%s is neither a path that exists nor a valid glob: %w", pattern, err)
	}
	var matches []string
	for _, match := range all {
		if !matchedHidden(pattern, match) {
			matches = append(matches, match)
		}
	}
	switch {
	case len(matches) > 0:
		return matches, nil
	case errors.Is(statErr, fs.ErrPermission):
		return nil, errs.New("FAILED_READ_FILE", "%w", statErr)
	}
	return nil, errs.New("PATH_NOT_FOUND", "nothing is at %s: %w", pattern, fs.ErrNotExist)
}

// matchedHidden reports whether a wildcard matched the start of a hidden name, such as that of a write in progress.
func matchedHidden(pattern, match string) bool {
	for ; pattern != match; pattern, match = filepath.Dir(pattern), filepath.Dir(match) {
		if isHidden(filepath.Base(match)) && !isHidden(filepath.Base(pattern)) {
			return true
		}
		if filepath.Dir(match) == match {
			break
		}
	}
	return false
}

func isHidden(name string) bool { return strings.HasPrefix(name, ".") || strings.HasPrefix(name, "_") }

type lister struct {
	env   *action.Env
	found []File
}

// add lists a file, or the files directly in a folder.
func (l *lister) add(path string, depth int) error {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return File{Path: path}.Failed(err)
	case info.Mode().IsRegular():
		l.found = append(l.found, File{path, info.Size(), info.ModTime()})
		return l.env.Err()
	case !info.IsDir():
		return File{Path: path}.Failed(errors.New("it is not a regular file"))
	case depth > 0:
		// Skipping the folder would lose its rows, and entering it would lose a partition's value.
		return errs.New("UNSUPPORTED_FEATURE", "%s is a folder within the dataset: to read the files in such folders, use a glob such as %s",
			path, filepath.Join(filepath.Dir(path), "*"))
	}
	entries, err := os.ReadDir(path)
	if err != nil {
		return File{Path: path}.Failed(err)
	}
	for _, entry := range entries {
		if isHidden(entry.Name()) {
			continue
		}
		if err := l.add(filepath.Join(path, entry.Name()), depth+1); err != nil {
			return err
		}
	}
	return nil
}
