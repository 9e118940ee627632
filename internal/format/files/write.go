package files

import (
	"errors"
	"os"
	"sync"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/memory"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/vector"
)

// A unit ends at maxUnitBytes of memory, or sooner if the memory limit is low.
const minUnitBytes, maxUnitBytes = 1 << 20, 64 << 20

// Begin starts a staged write. It returns nil if the save mode says that there is nothing to do.
func Begin(env *action.Env, path string, options Options, format Writer) (plan.Write, error) {
	staged, err := newStage(path, Or(options.Mode, ErrorIfExists), options.SingleFile)
	if staged == nil {
		return nil, err
	}
	// One encoder more than there are threads keeps them busy while a unit is written out.
	encoders := env.Threads + 1
	w := &write{
		env: env, memory: env.Reserve("a write"), format: format, stage: staged, idle: make(chan Encoder, encoders), previous: make(chan struct{}),
		maxBytes: min(max(env.MemoryLimit/int64(8*encoders), minUnitBytes), maxUnitBytes), partition: -1,
	}
	close(w.previous)
	for range encoders {
		w.idle <- format.NewEncoder()
	}
	return w, nil
}

// write gathers batches into units, encodes each on a goroutine of its own, and stores them in order.
type write struct {
	env      *action.Env
	format   Writer
	stage    *stage
	maxBytes int64
	memory   *memory.Reservation // for the units that are not stored yet

	// These belong to the caller of Append.
	pending   unit
	partition int
	previous  chan struct{} // closed when the last unit to be dispatched is stored, or has failed

	idle    chan Encoder
	running sync.WaitGroup
	mutex   sync.Mutex
	err     error

	file *os.File // belongs to the unit whose turn it is
}

type unit struct {
	batches    []*vector.Batch
	rows       int
	bytes      int64
	startsFile bool
}

func (w *write) Append(b *vector.Batch) error {
	if b.Rows == 0 {
		return nil
	}
	if b.Partition > w.partition && !w.stage.single {
		if err := w.dispatch(); err != nil {
			return err
		}
		w.partition, w.pending.startsFile = b.Partition, true
	}
	u := &w.pending
	rowBytes := max(b.FlatSize()/int64(b.Rows), 1)
	for from := 0; from < b.Rows; {
		rows := min(b.Rows-from, w.format.UnitRows()-u.rows, 1+int((w.maxBytes-u.bytes)/rowBytes))
		bytes := int64(rows)*rowBytes + u.newDictionaryBytes(b)
		w.memory.Force(bytes)
		u.bytes += bytes
		u.batches, u.rows = append(u.batches, b.Slice(from, from+rows)), u.rows+rows
		if from += rows; u.rows == w.format.UnitRows() || u.bytes >= w.maxBytes {
			if err := w.dispatch(); err != nil {
				return err
			}
		}
	}
	return nil
}

// newDictionaryBytes counts the dictionaries that b would keep alive. The first of each column is not counted: it may be
// a large one that all batches share.
func (u *unit) newDictionaryBytes(b *vector.Batch) (size int64) {
	for i, v := range b.Columns {
		if v.Dict != nil && len(u.batches) > 0 && v.Dict != u.batches[len(u.batches)-1].Columns[i].Dict {
			size += v.Dict.Size()
		}
	}
	return size
}

// dispatch hands the pending unit to an encoder, once one is idle.
func (w *write) dispatch() error {
	if w.pending.rows == 0 {
		return w.failure()
	}
	u, encoder, turn, done := w.pending, <-w.idle, w.previous, make(chan struct{})
	w.pending, w.previous = unit{}, done
	w.running.Go(func() {
		w.attempt(func() error { return encoder.Encode(u.batches) })
		<-turn
		w.attempt(func() error { return w.store(encoder, u.startsFile) })
		w.memory.Shrink(u.bytes)
		close(done)
		w.idle <- encoder
	})
	return w.failure()
}

// attempt runs a step unless the write has failed, and keeps its error.
func (w *write) attempt(step func() error) {
	err := w.failure()
	defer func() { w.fail(err) }()
	defer errs.Recover(&err)
	if err == nil {
		err = w.stage.failed(step())
	}
}

func (w *write) fail(err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.err == nil {
		w.err = err
	}
}

func (w *write) failure() error {
	w.fail(w.env.Err())
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.err
}

func (w *write) store(encoder Encoder, startsFile bool) error {
	if startsFile || w.file == nil {
		if err := w.startFile(); err != nil {
			return err
		}
	}
	_, err := w.file.Write(encoder.Bytes())
	startWriteback(w.file)
	return err
}

func (w *write) startFile() (err error) {
	if w.file != nil {
		if err := w.endFile(); err != nil {
			return err
		}
	}
	if w.file, err = w.stage.create(w.format.Extension()); err != nil {
		return err
	}
	return w.put(w.format.Header())
}

func (w *write) put(data []byte, err error) error {
	if err == nil {
		_, err = w.file.Write(data)
	}
	return err
}

func (w *write) endFile() error {
	err := errors.Join(w.put(w.format.Footer()), w.file.Sync(), w.file.Close())
	w.file = nil
	return err
}

func (w *write) Commit() error {
	_ = w.dispatch() // The steps below meet any error again.
	w.running.Wait()
	if w.file == nil {
		w.attempt(w.startFile) // A file without rows keeps the schema.
	}
	w.attempt(w.endFile)
	w.attempt(w.stage.commit)
	return w.err
}

var errAborted = errs.New("", "the write was abandoned")

func (w *write) Abort() {
	w.fail(errAborted)
	w.running.Wait()
	if w.file != nil {
		_ = w.file.Close()
	}
	w.stage.discard()
}
