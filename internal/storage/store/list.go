package store

import (
	"cmp"
	"errors"
	"io/fs"
	"path"
	"path/filepath"
	"strings"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
)

// File is a file as it was when it was listed.
type File struct {
	Info
	// Path is for messages and extensions. Only Open can reach the file, which need not be local.
	Path string
	// Rel is the slash-separated path below the folder that was named or that a glob matched: "year=2024/a.csv".
	// For a file that was itself named or matched, it is the base name.
	Rel string

	store Store
	name  string
	// bytesRead is the counter of the action that listed the file.
	bytesRead *atomic.Int64
}

func (l *lister) newFile(name, rel string, info Info) File {
	return File{Info: info, Path: l.store.Path(name), Rel: rel, store: l.store, name: name, bytesRead: &l.env.BytesRead}
}

// Name identifies the file within its store.
func (f File) Name() string { return filepath.ToSlash(f.name) }

// Revisit returns, as they are now, files that List gave an earlier action for the same origin and path.
func Revisit(env *runenv.Env, origin Origin, path string, names, rels []string) ([]File, error) {
	store, _, err := Locate(env, origin, path)
	if err != nil {
		return nil, err
	}
	l := lister{env: env, store: store}
	for i, name := range names {
		if err := l.add(name, rels[i]); err != nil {
			return nil, err
		}
	}
	return l.found, nil
}

// Open opens the file, and fails if it has changed since it was listed.
func (f File) Open() (Handle, error) {
	handle, err := f.store.Open(f.name, f.Info)
	if err != nil {
		return nil, err
	}
	return countedHandle{handle, f.bytesRead}, nil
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

// Rebase makes each file's Rel start at a folder above it.
func Rebase(env *runenv.Env, origin Origin, base string, listed []File) error {
	store, name, err := Locate(env, origin, base)
	if err != nil {
		return err
	}
	// This makes any two names of one store comparable, local or not.
	root, err := filepath.Abs(name)
	for i := 0; i < len(listed) && err == nil; i++ {
		f := &listed[i]
		full, _ := filepath.Abs(f.name)
		rel, _ := filepath.Rel(root, full)
		if f.Rel = filepath.ToSlash(rel); !filepath.IsLocal(rel) || store.Path(f.name) != f.Path {
			err = errs.New("INVALID_OPTIONS", "%s is not under BasePath(%q)", f.Path, Redact(base))
		}
	}
	return err
}

// List returns the files at a path, which is a file, a folder or a glob, in the order of their names. origin is nil
// unless the user supplied the store.
func List(env *runenv.Env, origin Origin, path string) ([]File, error) {
	store, name, err := Locate(env, origin, path)
	if err != nil {
		return nil, err
	}
	return Consistently(func() ([]File, error) { return list(env, store, name) })
}

// Consistently calls look again if it failed because another write changed or removed a file that it had just listed.
func Consistently[T any](look func() (T, error)) (found T, err error) {
	const tries = 10
	for range tries {
		found, err = look()
		vanished := errors.Is(err, fs.ErrNotExist) && errs.ClassOf(err) != "PATH_NOT_FOUND"
		if !vanished && !errors.Is(err, ErrChanged) {
			break
		}
	}
	return found, err
}

func list(env *runenv.Env, store Store, name string) ([]File, error) {
	l := lister{env: env, store: store}
	matches := []string{name}
	if _, err := store.Stat(name); err != nil {
		if matches, err = l.glob(name, err); err != nil {
			return nil, err
		}
	}
	for _, match := range matches {
		if err := l.add(match, ""); err != nil {
			return nil, err
		}
	}
	return l.found, nil
}

type lister struct {
	env   *runenv.Env
	store Store
	found []File
}

func (l *lister) failed(name string, err error) error {
	return File{Path: l.store.Path(name)}.Failed(err)
}

func (l *lister) glob(pattern string, statErr error) ([]string, error) {
	if errs.ClassOf(statErr) != "" {
		return nil, l.failed(pattern, statErr) // The store itself failed.
	}
	matches, err := l.globAll(pattern)
	if errors.Is(err, path.ErrBadPattern) || errors.Is(err, filepath.ErrBadPattern) {
		return nil, errs.New("PATH_NOT_FOUND", "%s is neither a path that exists nor a valid glob: %w", l.store.Path(pattern), err)
	}
	switch {
	case err != nil:
		return nil, l.failed(pattern, err)
	case len(matches) > 0:
		return matches, nil
	case errors.Is(statErr, fs.ErrPermission):
		return nil, errs.New("FAILED_READ_FILE", "%w", statErr)
	}
	return nil, errs.New("PATH_NOT_FOUND", "nothing is at %s: %w", l.store.Path(pattern), fs.ErrNotExist)
}

// isHidden spares the folders of a partition column such as _id, as Spark does.
func isHidden(name string) bool {
	const copyInProgress = "._COPYING_" // by Hadoop's tools
	isMarker := strings.HasPrefix(name, "_") && !strings.Contains(name, "=")
	return isMarker || strings.HasPrefix(name, ".") || strings.HasSuffix(name, copyInProgress)
}

// add lists a file, or the files in a folder and in its key=value folders. rel is "" at the root.
func (l *lister) add(name, rel string) error {
	info, err := l.store.Stat(name)
	switch base := filepath.Base(name); {
	case err != nil:
		return l.failed(name, err)
	case info.Type.IsRegular():
		l.found = append(l.found, l.newFile(name, cmp.Or(rel, base), info))
		return l.env.Err()
	case !info.Type.IsDir():
		return l.failed(name, errors.New("it is not a regular file"))
	case rel != "" && !strings.Contains(base, "="):
		// Skipping the folder would lose its rows.
		return errs.New("UNSUPPORTED_FEATURE", "%s is a folder within the dataset: to read the files in such folders, use a glob such as %s*",
			l.store.Path(name), l.store.Path(strings.TrimSuffix(name, base)))
	}
	children, err := l.store.Children(name)
	if err != nil {
		return l.failed(name, err)
	}
	for _, child := range children {
		base := filepath.Base(child)
		if base == "_delta_log" {
			l.env.Logger.WarnContext(l.env.Ctx,
				"gleed: a Delta table is used as plain files, which hold its old rows too: use io.Delta",
				"path", l.store.Path(name))
		}
		if !isHidden(base) {
			if err := l.add(child, path.Join(rel, base)); err != nil {
				return err
			}
		}
	}
	return nil
}
