package format

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/samber/lo"
	"golang.org/x/sync/semaphore"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/store"
)

// Write implements plan.Write. It gathers batches into units, encodes each on a goroutine of its own, and stores the
// units of a file in order.
type Write struct {
	env      *runenv.Env
	save     store.Save
	format   Writer
	target   store.Target
	id       string
	maxBytes int64
	maxUnits int                 // in a file; 0 for any number
	memory   *memory.Reservation // for the units that are not stored yet, and the encoders

	// These belong to the caller of Append.
	pending   unit
	partition int
	names     []string
	rows      int64
	placed    chan struct{} // closed when the last unit to be dispatched has its place in a file, or has failed

	// inFlight has room for the units of all the encoders, but for fewer if long rows make them larger than maxBytes.
	inFlight *semaphore.Weighted
	room     int64

	bytes   atomic.Int64 // in the files
	idle    chan *encoder
	closing chan struct{}
	running sync.WaitGroup
	mutex   sync.Mutex
	err     error
}

// output is a file from its first unit to its last.
type output struct {
	name, folder string
	rows, units  int
	stored       chan struct{} // closed when the last unit to be dispatched is in the file; nil before the first
	part         store.Part    // belongs to the unit whose turn it is
}

// encoder is an Encoder with the size of its largest output, which stands for that of its buffers.
type encoder struct {
	Encoder
	held int64
}

// Begin starts a write. It returns nil if the save mode says that there is nothing to do. It calls checkFit if the
// files are to join others.
func Begin(env *runenv.Env, save store.Save, target store.Target, format Writer, checkFit func() error) (*Write, error) {
	found, err := save.Inspect(target, format.Extension(), nil)
	if err == nil && found == store.IsFolder && save.KeepsData() {
		err = checkFit()
	}
	if err != nil || found != store.Absent && save.Mode == store.Ignore {
		return nil, save.Failed(err)
	}
	if err := target.Begin(found); err != nil {
		target.Abort()
		return nil, save.Failed(err)
	}
	maxBytes, encoders := unitsUnder(env, format)
	w := &Write{
		env: env, save: save, format: format, target: target, id: cmp.Or(save.FileID, store.NewID()),
		memory: env.Reserve("a write"), maxBytes: maxBytes, room: 2 * maxBytes * int64(encoders),
		placed: make(chan struct{}), idle: make(chan *encoder, encoders), closing: make(chan struct{}, store.MaxSyncs),
	}
	w.inFlight = semaphore.NewWeighted(w.room)
	if indexed, ok := format.(Indexed); ok && !save.Single {
		w.maxUnits = indexed.MaxUnits()
	}
	close(w.placed)
	for range encoders {
		w.idle <- &encoder{Encoder: format.NewEncoder()}
	}
	return w, nil
}

// FoldsCase reports whether the target takes names that differ only in case to be the same.
func (w *Write) FoldsCase() bool {
	target, ok := w.target.(store.CaseFolder)
	return ok && target.FoldsCase()
}

// Append starts a file for each partition of the plan.
func (w *Write) Append(b *vector.Batch) error {
	if b.Rows > 0 && b.Partition > w.partition && !w.save.Single {
		w.partition = b.Partition
		w.dispatch(true)
	}
	return w.AppendTo("", b)
}

// AppendTo is Append for rows that go in a folder under the path. Each change of folder starts a file.
func (w *Write) AppendTo(folder string, b *vector.Batch) error {
	w.rows += int64(b.Rows)
	u, rowBytes := &w.pending, max(b.FlatSize()/int64(max(b.Rows, 1)), 1)
	for from := 0; from < b.Rows && w.failure() == nil; {
		// A full unit waits for the next row, which tells whether it ends its file.
		if u.file != nil {
			isFull := u.rows == w.format.UnitRows() || u.bytes >= w.maxBytes
			last := u.file.folder != folder || u.file.rows == w.save.MaxRows || isFull && u.file.units+1 == w.maxUnits
			if last || isFull {
				w.dispatch(last)
				continue
			}
		} else {
			w.startFile(folder)
		}
		rows := min(b.Rows-from, w.format.UnitRows()-u.rows, w.save.MaxRows-u.file.rows, 1+int((w.maxBytes-u.bytes)/rowBytes))
		bytes := int64(rows)*rowBytes + u.newDictionaryBytes(b)
		w.memory.Force(bytes)
		if rows == b.Rows {
			u.add(b, bytes)
		} else {
			u.add(b.Slice(from, from+rows), bytes)
		}
		u.file.rows += rows
		from += rows
	}
	return w.failure()
}

// EndFile makes the next rows start a file.
func (w *Write) EndFile() { w.dispatch(true) }

func (w *Write) startFile(folder string) {
	w.pending.file = &output{folder: folder}
	if !w.save.Single {
		w.pending.file.name = path.Join(folder, fmt.Sprintf("part-%05d-%s%s", len(w.names), w.id, w.format.Extension()))
	}
	w.names = append(w.names, w.pending.file.name)
}

// dispatch hands the pending unit to an encoder, once one is idle, unless the action ends first.
func (w *Write) dispatch(last bool) {
	u, file := w.pending, w.pending.file
	if file == nil {
		return
	}
	weight := w.weightOf(u)
	if w.inFlight.Acquire(w.env.Ctx, weight) != nil {
		return
	}
	var encoder *encoder
	select {
	case encoder = <-w.idle:
	case <-w.env.Ctx.Done():
		return
	}
	file.units++
	if w.pending = (unit{}); !last {
		w.pending.file = file
	}
	placeTurn, storeTurn, placed, stored := w.placed, file.stored, make(chan struct{}), make(chan struct{})
	w.placed, file.stored = placed, stored
	w.running.Go(func() {
		if u.rows > 0 {
			w.attempt(func() error { return encoder.Encode(u.batches) })
		}
		clear(u.batches) // A slow disk should not keep the rows alive beside their bytes.
		<-placeTurn
		var pieces [3][]byte
		w.attempt(func() (err error) {
			pieces, err = w.place(encoder, u.rows > 0, storeTurn == nil, last)
			return err
		})
		if close(placed); storeTurn != nil {
			<-storeTurn
		}
		w.attempt(func() error { return file.write(w.target, pieces) })
		w.bytes.Add(int64(len(pieces[0]) + len(pieces[1]) + len(pieces[2])))
		w.memory.Shrink(u.bytes)
		w.account(encoder, u, int64(len(pieces[1])))
		w.inFlight.Release(weight)
		if close(stored); last {
			w.closing <- struct{}{}
			defer w.closeFile(file)
		}
		w.idle <- encoder
	})
}

// isOversized reports whether a unit has a row that is far longer than a unit should be.
func (w *Write) isOversized(u unit) bool { return u.bytes > 2*w.maxBytes }

// weightOf returns a unit's part of inFlight. An oversized one counts for the copies that its encoder makes too.
func (w *Write) weightOf(u unit) int64 {
	const copies = 3
	if w.isOversized(u) {
		return min(copies*u.bytes, w.room)
	}
	return min(u.bytes, w.room)
}

// account counts an encoder's buffers after a unit. Those that long rows have grown are not kept.
func (w *Write) account(e *encoder, u unit, outputBytes int64) {
	held := max(e.held, outputBytes)
	if w.isOversized(u) {
		e.Encoder, held = w.format.NewEncoder(), 0
	}
	w.memory.Force(held - e.held)
	e.held = held
}

// place returns the header, the unit and the footer, or nil for each that is not due.
func (w *Write) place(encoder Encoder, hasRows, first, last bool) (pieces [3][]byte, err error) {
	if first {
		pieces[0], err = w.format.Header()
		pieces[0] = slices.Clone(pieces[0])
	}
	if hasRows && err == nil {
		pieces[1] = encoder.Bytes()
	}
	if last && err == nil {
		pieces[2], err = w.format.Footer()
		pieces[2] = slices.Clone(pieces[2])
	}
	return pieces, err
}

func (o *output) write(target store.Target, pieces [3][]byte) error {
	if o.part == nil {
		part, err := target.Create(o.name)
		if err != nil {
			return err
		}
		o.part = part
	}
	for _, piece := range pieces {
		if len(piece) > 0 {
			if _, err := o.part.Write(piece); err != nil {
				return err
			}
		}
	}
	return nil
}

func (w *Write) closeFile(file *output) {
	w.attempt(func() error {
		part := file.part
		file.part = nil
		return part.Close()
	})
	file.abandon()
	<-w.closing
}

func (o *output) abandon() {
	if o != nil && o.part != nil {
		o.part.Abandon()
	}
}

// attempt runs a step unless the write has failed, and keeps its error.
func (w *Write) attempt(step func() error) {
	err := w.failure()
	defer func() { w.fail(err) }()
	defer errs.Recover(&err)
	if err == nil {
		err = w.save.Failed(step())
	}
}

func (w *Write) fail(err error) {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	if w.err == nil {
		w.err = err
	}
}

func (w *Write) failure() error {
	w.fail(w.env.Err())
	w.mutex.Lock()
	defer w.mutex.Unlock()
	return w.err
}

// Commit writes a file even if there were no rows, to keep the schema.
func (w *Write) Commit() error {
	if len(w.names) == 0 {
		w.startFile("")
	}
	return w.CommitRows(nil)
}

// CommitRows is Commit that makes no file without rows. The stale partitions are replaced too, by nothing if they got no rows.
func (w *Write) CommitRows(stale []string) error {
	w.dispatch(true)
	w.env.CleanUp(w.running.Wait) // It returns early only if the action is cancelled, which failure then reports.
	if err := w.failure(); err != nil {
		return err
	}
	// The target may have changed while the plan ran.
	found, err := w.save.Inspect(w.target, w.format.Extension(), lo.Union(store.FoldersOf(w.names), stale))
	switch {
	case err != nil:
	case found != store.Absent && w.save.Mode == store.Ignore:
		w.Abort()
	default:
		err = w.commit(lo.Without(stale, store.FoldersOf(w.names)...), found)
	}
	return w.save.Failed(err)
}

func (w *Write) commit(emptied []string, found store.Presence) error {
	if err := w.target.Commit(w.names, emptied, found); err != nil {
		return err
	}
	w.env.RowsWritten.Add(w.rows)
	w.env.FilesWritten.Add(int64(len(w.names)))
	w.env.BytesWritten.Add(w.bytes.Load())
	return nil
}

var errAborted = errs.New("", "the write was abandoned")

// Abort removes the files.
func (w *Write) Abort() {
	w.fail(errAborted)
	w.pending.batches = nil
	w.env.CleanUp(func() {
		w.running.Wait()
		w.memory.Release()
		w.pending.file.abandon()
		w.target.Abort()
	})
}
