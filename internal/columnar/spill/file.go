package spill

import (
	"context"
	"errors"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// File is a temporary file of blocks, which only its owner can read. It is safe for concurrent use.
type File struct {
	dir   string
	fault func() error
	open  func() (*os.File, error)
	size  atomic.Int64

	mutex  sync.Mutex
	file   *os.File
	closed bool
}

// Place is where a block is in a File.
type Place struct {
	offset int64
	size   int32
}

type faultKey struct{}

// WithFault returns a context under which each write first asks fault for an error. Tests fill the disk with it.
func WithFault(ctx context.Context, fault func() error) context.Context {
	return context.WithValue(ctx, faultKey{}, fault)
}

// NewFile returns a file in dir, which the first write creates. The caller must Close it.
func NewFile(ctx context.Context, dir string) *File {
	f := &File{dir: dir}
	f.fault, _ = ctx.Value(faultKey{}).(func() error)
	f.open = sync.OnceValues(f.create)
	return f
}

func (f *File) create() (file *os.File, err error) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	if f.closed {
		return nil, os.ErrClosed
	}
	if err = os.MkdirAll(f.dir, 0o700); err == nil {
		f.file, err = os.CreateTemp(f.dir, "gleed-spill-*")
	}
	return f.file, err
}

func (f *File) failed(err error) error {
	return errs.New("", "cannot keep spilled rows in the folder %s (%s): %w", f.dir, settings.LocalDir, err)
}

// Write adds a block.
func (f *File) Write(block []byte) (Place, error) {
	place := Place{f.size.Add(int64(len(block))) - int64(len(block)), int32(len(block))}
	file, err := f.open()
	if err == nil && f.fault != nil {
		err = f.fault()
	}
	if err == nil {
		_, err = file.WriteAt(block, place.offset)
	}
	if err != nil {
		return place, f.failed(err)
	}
	return place, nil
}

// Part returns the place of some of the bytes at p, for blocks that were written together.
func (p Place) Part(from, to int) Place { return Place{p.offset + int64(from), int32(to - from)} }

var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Read returns the frozen batch of a block.
func (f *File) Read(place Place, columnTypes []types.Type) (b *vector.Batch, err error) {
	block := readBuffers.Get().(*[]byte)
	defer readBuffers.Put(block)
	*block = slices.Grow((*block)[:0], int(place.size))[:place.size]
	file, err := f.open()
	if err == nil {
		_, err = file.ReadAt(*block, place.offset)
	}
	if err == nil {
		b, err = Decode(*block, columnTypes)
	}
	if err != nil {
		return nil, f.failed(err)
	}
	return b, nil
}

// Size returns the bytes written.
func (f *File) Size() int64 { return f.size.Load() }

// CloseAll removes an action's files. A cancelled action does not wait for the system to free their pages, which takes
// seconds if they are on their way to the disk.
func CloseAll(env *runenv.Env, files []*File) error {
	var open []*os.File
	var err error
	for _, f := range files {
		// Windows removes no file that is open.
		if file := f.take(); file != nil && os.Remove(file.Name()) == nil {
			open = append(open, file)
		} else {
			err = errors.Join(err, remove(file))
		}
	}
	if open != nil {
		env.CleanUp(func() {
			var closing sync.WaitGroup
			for _, file := range open {
				closing.Go(func() { _ = file.Close() }) // Nobody will read it.
			}
			closing.Wait()
		})
	}
	return err
}

// Close removes the file. It may be called again.
func (f *File) Close() error { return remove(f.take()) }

// take ends the use of f, and returns its file if it has one.
func (f *File) take() *os.File {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	file := f.file
	f.file, f.closed = nil, true
	return file
}

func remove(file *os.File) error {
	if file == nil {
		return nil
	}
	return errors.Join(file.Close(), os.Remove(file.Name()))
}
