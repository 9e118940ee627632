package spill

import (
	"context"
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/tempfile"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// File is a temporary file of blocks. It is safe for concurrent use.
type File struct {
	file  *tempfile.File
	fault func() error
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

// NewFile returns an empty file, which may outlast the action. The caller must Close it.
func NewFile(env *runenv.Env) *File {
	fault, _ := env.Ctx.Value(faultKey{}).(func() error)
	return &File{file: env.NewTempFile(), fault: fault}
}

// Write adds a block.
func (f *File) Write(block []byte) (Place, error) {
	offset, err := f.file.Append(block)
	if err == nil && f.fault != nil {
		err = f.file.Failed(f.fault())
	}
	return Place{offset, int32(len(block))}, err
}

// Part returns the place of some of the bytes at p, for blocks that were written together.
func (p Place) Part(from, to int) Place { return Place{p.offset + int64(from), int32(to - from)} }

var readBuffers = sync.Pool{New: func() any { return new([]byte) }}

// Read returns the frozen batch of a block.
func (f *File) Read(place Place, columnTypes []types.Type) (b *vector.Batch, err error) {
	block := readBuffers.Get().(*[]byte)
	defer readBuffers.Put(block)
	*block = slices.Grow((*block)[:0], int(place.size))[:place.size]
	if _, err = f.file.ReadAt(*block, place.offset); err == nil {
		b, err = Decode(*block, columnTypes)
	}
	return b, f.file.Failed(err)
}

// Size returns the bytes written.
func (f *File) Size() int64 { return f.file.Size() }

// CloseAll deletes an action's files. A cancelled action does not wait for the system to free their pages, which takes
// seconds if they are on their way to the disk.
func CloseAll(env *runenv.Env, files []*File) error {
	if len(files) == 0 {
		return nil
	}
	env.CleanUp(func() {
		var closing sync.WaitGroup
		for _, f := range files {
			closing.Go(func() { _ = f.Close() }) // Nobody will read it.
		}
		closing.Wait()
	})
	return nil
}

// Close deletes the file. It may be called again.
func (f *File) Close() error { return f.file.Close() }
