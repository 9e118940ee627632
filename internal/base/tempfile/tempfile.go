// Package tempfile keeps temporary files within a limit. The system deletes each when it is closed or the process
// ends, and nothing that happens to the folder can harm one that is open.
package tempfile

import (
	"io"
	"os"
	"sync"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/settings"
)

// ErrorClass is the class of the error for a write past the limit.
const ErrorClass = "TEMP_DISK_LIMIT_EXCEEDED"

// Disk counts the bytes in the temporary files of a session. It is safe for concurrent use.
type Disk struct{ used atomic.Int64 }

// Used returns the bytes in the files that are open.
func (d *Disk) Used() int64 { return d.used.Load() }

// NewFile returns a file in a folder. The first write creates both. The caller must Close the file.
func (d *Disk) NewFile(folder string, limit int64) *File {
	return &File{disk: d, folder: folder, limit: limit}
}

// File is a temporary file that only its owner can read. It is safe for concurrent use.
type File struct {
	disk   *Disk
	folder string
	limit  int64

	mutex  sync.Mutex
	file   *os.File
	size   int64
	closed bool
}

// Size returns the offset after the last byte that has been written, or is being written.
func (f *File) Size() int64 {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	return f.size
}

// Append writes at the end of the file, and returns where that was.
func (f *File) Append(data []byte) (offset int64, err error) {
	f.mutex.Lock()
	offset = f.size
	file, err := f.extendTo(offset + int64(len(data)))
	f.mutex.Unlock()
	if err == nil {
		_, err = file.WriteAt(data, offset)
	}
	return offset, f.Failed(err)
}

// WriteAt implements io.WriterAt.
func (f *File) WriteAt(data []byte, offset int64) (n int, err error) {
	f.mutex.Lock()
	file, err := f.extendTo(offset + int64(len(data)))
	f.mutex.Unlock()
	if err == nil {
		n, err = file.WriteAt(data, offset)
	}
	return n, f.Failed(err)
}

// extendTo counts the bytes up to an offset, and returns the file to write them to. f is locked.
func (f *File) extendTo(end int64) (_ *os.File, err error) {
	if f.closed {
		return nil, os.ErrClosed
	}
	if growth := end - f.size; growth > 0 {
		if f.disk.used.Add(growth) > f.limit {
			f.disk.used.Add(-growth)
			return nil, errs.New(ErrorClass, "the session's temporary files need more than %s, which is %s",
				settings.TempDiskLimit, memory.Format(f.limit))
		}
		f.size = end
	}
	if f.file == nil {
		if err = os.MkdirAll(f.folder, 0o700); err == nil {
			f.file, err = create(f.folder)
		}
	}
	return f.file, err
}

// ReadAt implements io.ReaderAt.
func (f *File) ReadAt(data []byte, offset int64) (int, error) {
	f.mutex.Lock()
	file, isEmpty := f.file, f.size == 0
	f.mutex.Unlock()
	if isEmpty {
		return 0, io.EOF
	}
	return file.ReadAt(data, offset)
}

// Failed names the folder in an error of the system. Nil stays nil.
func (f *File) Failed(err error) error {
	if err == nil || errs.ClassOf(err) == ErrorClass {
		return err
	}
	return errs.New("", "cannot keep a temporary file in the folder %s (%s): %w", f.folder, settings.LocalDir, err)
}

// Close deletes the file. It may be called again.
func (f *File) Close() error {
	f.mutex.Lock()
	file, size, wasClosed := f.file, f.size, f.closed
	f.closed = true
	f.mutex.Unlock()
	if wasClosed {
		return nil
	}
	f.disk.used.Add(-size)
	if file == nil {
		return nil
	}
	return file.Close()
}
