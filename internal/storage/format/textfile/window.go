package textfile

import (
	"io"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/storage/format"
)

const (
	// TailBytes is read beyond a chunk, in the hope that its last record ends there.
	TailBytes = 16 << 10

	usualChunkBytes = 2 << 20
	// A window beyond usualWindowBytes has a long row, which counts for the copies that a batch and its consumer make too.
	usualWindowBytes, longRowCopies = 2 * usualChunkBytes, 3
)

// ChunkBytes returns how much of a file makes a morsel. It is less than usual only where partitions are smaller.
func ChunkBytes(env *runenv.Env) int64 {
	return min(max(env.MaxPartitionBytes, 4<<10), usualChunkBytes)
}

// Longer returns how much to read next, if so many bytes did not reach the end of a record.
func Longer(bytes int64) int64 {
	if bytes < 1<<20 {
		return 4 * bytes
	}
	return 2 * bytes
}

// NewGate returns the gate for one pass over some files.
func NewGate(env *runenv.Env) *format.Gate { return format.NewGate(env, "reading a long or wide row") }

// Window holds some bytes of a file for one worker, which uses it between Enter and Leave.
type Window struct {
	// Morsel is the one that the bytes are for. A worker may do some of an earlier one's work.
	Morsel int

	pass   *format.Pass
	beside int64
	file   *File
	offset int64
	buffer []byte
}

// Enter starts a morsel.
func (w *Window) Enter(gate *format.Gate, morsel int) {
	w.pass, w.Morsel, w.beside = gate.Enter(morsel), morsel, 0
}

// Leave ends the morsel, and reports whether the worker may keep what it has made for that.
func (w *Window) Leave() (mayKeep bool) {
	if mayKeep = w.pass.Leave(); !mayKeep {
		w.file, w.buffer = nil, nil
	}
	return mayKeep
}

// HoldBeside counts what else the worker holds for the morsel, and waits until there is room for it.
func (w *Window) HoldBeside(bytes int64) error {
	w.beside = bytes
	return w.hold(int64(cap(w.buffer)))
}

func (w *Window) hold(size int64) error {
	if size > usualWindowBytes {
		size *= longRowCopies
	}
	return w.pass.HoldFor(w.Morsel, size+w.beside)
}

// Trim gives up the bytes of a long row.
func (w *Window) Trim() error {
	if cap(w.buffer) > usualWindowBytes {
		w.file, w.buffer = nil, nil
	}
	return w.hold(int64(cap(w.buffer)))
}

// Load returns the bytes from one offset to another, or to the end of the file. They are valid until the next call.
func (w *Window) Load(f *File, from, to int64) ([]byte, error) {
	to = min(to, f.Size())
	if w.file != f || from < w.offset || to > w.offset+int64(len(w.buffer)) {
		if err := w.fill(f, from, to-from); err != nil {
			return nil, err
		}
	}
	return w.buffer[from-w.offset : to-w.offset], nil
}

func (w *Window) fill(f *File, offset, size int64) error {
	w.file = nil
	room := int64(cap(w.buffer))
	if room < size {
		w.buffer, room = nil, size+TailBytes // The next chunk may be a little longer.
	}
	if err := w.hold(room); err != nil {
		return f.Listed.Failed(err)
	}
	if w.buffer == nil {
		w.buffer = make([]byte, room)
	}
	w.buffer = w.buffer[:size]
	err := f.read(func(in io.ReaderAt) error {
		_, err := io.ReadFull(io.NewSectionReader(in, offset, size), w.buffer)
		return err
	})
	if err == nil {
		w.file, w.offset = f, offset
	}
	return err
}
