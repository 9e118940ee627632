// Package store finds and opens files, wherever they are: on disk, in an fs.FS or in a bucket. It also has the
// contract of a place that can be written, which its sub-packages implement.
package store

import (
	"io"
	"io/fs"
	"sync/atomic"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
)

// Store holds files by name, as one action sees them. It is safe for concurrent use.
type Store interface {
	// Path returns how errors and input_file_name spell a name.
	Path(name string) string
	// Stat follows links. Its error is fs.ErrNotExist if nothing has the name.
	Stat(name string) (Info, error)
	// Children returns the full names of what is directly in a folder, in order.
	Children(folder string) ([]string, error)
	// Glob returns the names that match a pattern, in order.
	Glob(pattern string) ([]string, error)
	// Open fails, or its handle does, if the file is no longer as listed.
	Open(name string, listed Info) (Handle, error)
}

// Info is what a store knows of a file or folder.
type Info struct {
	Type     fs.FileMode // the type bits, so 0 for a regular file
	Size     int64
	Modified time.Time
	// Remote says that each read is a request over a network.
	Remote bool
}

func infoOf(info fs.FileInfo) Info {
	return Info{Type: info.Mode().Type(), Size: info.Size(), Modified: info.ModTime()}
}

// Handle is an open file. ReadAt may be called concurrently, and gives no error when it fills its buffer.
type Handle interface {
	io.ReaderAt
	io.Closer
}

// countedHandle counts the bytes that are read, for the profile.
type countedHandle struct {
	Handle
	bytesRead *atomic.Int64
}

func (h countedHandle) ReadAt(data []byte, offset int64) (int, error) {
	n, err := h.Handle.ReadAt(data, offset)
	h.bytesRead.Add(int64(n))
	return n, err
}

func (h countedHandle) Prefetch(spans []Span) error { return Prefetch(h.Handle, spans...) }

// Span is a range of a file's bytes.
type Span struct{ Offset, Size int64 }

// End returns the offset after the span.
func (s Span) End() int64 { return s.Offset + s.Size }

// Prefetch tells a remote file's handle what will be read next, so that it fetches just that, in few requests and at
// the same time. It replaces what was said before, and no read may be in progress.
func Prefetch(in io.ReaderAt, spans ...Span) error {
	if remote, ok := in.(interface{ Prefetch([]Span) error }); ok {
		return remote.Prefetch(spans)
	}
	return nil
}

// Origin gives an action a store that the user supplied in place of the local files.
type Origin func(*runenv.Env) (Store, error)

// Locate returns the store of a path, and its name there. origin may be nil.
func Locate(env *runenv.Env, origin Origin, path string) (Store, string, error) {
	switch {
	case path == "":
		return nil, "", errEmptyPath
	case origin != nil:
		store, err := origin(env)
		return store, Redact(path), File{Path: Redact(path)}.Failed(err)
	case schemeOf(path) != "":
		return openURL(env, path)
	}
	return local{}, path, nil
}

var errEmptyPath = errs.New("INVALID_EMPTY_LOCATION", "the path is empty")
