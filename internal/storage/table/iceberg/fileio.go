package iceberg

import (
	"bytes"
	"errors"
	"io/fs"
	"sync"

	iceio "github.com/apache/iceberg-go/io"
)

// fileIO gives iceberg-go the manifests of a site, which it holds in memory one at a time.
type fileIO struct {
	Site
	mutex   sync.Mutex
	created []string
}

func (f *fileIO) ReadFile(path string) ([]byte, error) { return f.Folder.Read(f.name(path)) }

func (f *fileIO) Open(path string) (iceio.File, error) {
	content, err := f.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return readFile{bytes.NewReader(content)}, nil
}

func (f *fileIO) Create(path string) (iceio.FileWriter, error) {
	return &writtenFile{files: f, path: path}, nil
}

func (f *fileIO) WriteFile(path string, content []byte) error {
	f.mutex.Lock()
	f.created = append(f.created, f.name(path))
	f.mutex.Unlock()
	return f.Folder.Put(f.name(path), content)
}

func (f *fileIO) Remove(path string) error { return f.Folder.Remove(f.name(path)) }

// discard removes the files that were written. Vacuum gets any that stay.
func (f *fileIO) discard() {
	if len(f.created) > 0 {
		_ = f.Folder.Remove(f.created...)
	}
}

type readFile struct{ *bytes.Reader }

func (readFile) Stat() (fs.FileInfo, error) { return nil, errors.ErrUnsupported }
func (readFile) Close() error               { return nil }

type writtenFile struct {
	bytes.Buffer
	files    *fileIO
	path     string
	isClosed bool
}

func (w *writtenFile) Close() error {
	if w.isClosed {
		return nil
	}
	w.isClosed = true
	return w.files.WriteFile(w.path, w.Bytes())
}
