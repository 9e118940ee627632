package store

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"sync"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
)

// FromFS returns the origin of the files in fsys.
func FromFS(fsys fs.FS) Origin {
	return func(env *runenv.Env) (Store, error) {
		if fsys == nil {
			return nil, errs.New("INVALID_OPTIONS", "the option FS got a nil file system")
		}
		return &fsStore{env: env, fsys: fsys}, nil
	}
}

type fsStore struct {
	env    *runenv.Env
	fsys   fs.FS
	copies sync.Map // a name to a func() (Handle, error), for the files that can only be read in order
}

func (*fsStore) Path(name string) string { return name }

func (s *fsStore) Stat(name string) (Info, error) {
	if name = path.Clean(name); !fs.ValidPath(name) {
		return Info{}, errs.New("PATH_NOT_FOUND", "a path in an fs.FS starts below its root, without / or ..: %w", fs.ErrInvalid)
	}
	info, err := fs.Stat(s.fsys, name)
	if err != nil {
		return Info{}, err
	}
	return infoOf(info), nil
}

func (s *fsStore) Children(folder string) ([]string, error) {
	entries, err := fs.ReadDir(s.fsys, path.Clean(folder))
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = path.Join(folder, entry.Name())
	}
	return names, err
}

func (s *fsStore) Glob(pattern string) ([]string, error) { return fs.Glob(s.fsys, path.Clean(pattern)) }

func (s *fsStore) Open(name string, listed Info) (Handle, error) {
	name = path.Clean(name)
	if copied, ok := s.copies.Load(name); ok {
		return copied.(func() (Handle, error))()
	}
	file, err := s.fsys.Open(name)
	if err != nil {
		return nil, err
	}
	err = checkUnchanged(file, listed)
	if handle, isRandom := file.(Handle); isRandom && err == nil {
		return exactHandle{handle}, nil
	}
	defer func() { _ = file.Close() }()
	if err != nil {
		return nil, err
	}
	copied, _ := s.copies.LoadOrStore(name, sync.OnceValues(func() (Handle, error) { return s.copy(file, listed.Size) }))
	return copied.(func() (Handle, error))()
}

// copy reads to the end of the file, where a zip verifies its checksum.
func (s *fsStore) copy(file fs.File, size int64) (Handle, error) {
	spool := NewSpool(s.env)
	limited := &io.LimitedReader{R: file, N: size + 1}
	err := spool.Fill(s.env, limited)
	if err == nil && limited.N != 1 {
		err = ErrChanged
	}
	return spool, err
}

// exactHandle drops the io.EOF that an io.ReaderAt may give with the last bytes.
type exactHandle struct{ Handle }

func (h exactHandle) ReadAt(p []byte, offset int64) (int, error) {
	n, err := h.Handle.ReadAt(p, offset)
	if n == len(p) && errors.Is(err, io.EOF) {
		err = nil
	}
	return n, err
}
