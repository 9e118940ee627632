package partition

import (
	"slices"

	"unsafe"

	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
)

const (
	// A chunk is large, for its slices to be worth reading, but is reordered within the processor's cache.
	chunkBytes = 1 << 20
	// leastRun is what a writer may hold whatever the budget says, so that its blocks are not tiny.
	leastRun = 4 << 20
	// longEntry is the size from which a constant, or a dictionary's average entry, is kept flat.
	longEntry = 64
	// vectorBytes is what a column takes beside its rows, which counts in chunks of few and wide rows.
	vectorBytes = int64(unsafe.Sizeof(vector.Vector{}))
)

// Writer adds one worker's rows. It is an exec.Consumer.
type Writer struct {
	store  *Store
	router router
	// pending is rows of one morsel that wait to become a chunk.
	pending     vector.Builder
	pendingSize int64
	origin      vector.Origin
	partitions  []int32 // of the pending rows
	order       []int32
	arena       vector.Arena
	// dictionaries has the last that each column had.
	dictionaries []*vector.Vector

	chunks   []*chunk
	reserved int64
	file     *spill.File // nil until the writer spills
	encoder  spill.Encoder
}

// NewWriter returns a writer for one goroutine.
func (s *Store) NewWriter() *Writer {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.writers = append(s.writers, &Writer{store: s})
	return s.writers[len(s.writers)-1]
}

// Push adds a borrowed batch.
func (w *Writer) Push(b *vector.Batch) error {
	layout := w.store.Layout
	if layout.Count > 1 && layout.Method != AsItComes {
		return w.Add(b, w.router.route(layout, b))
	}
	c := &chunk{batch: w.withHonestSize(b).Freeze(), starts: make([]int32, layout.Count+1)}
	for p := min(b.Partition, layout.Count-1); p < layout.Count; p++ {
		c.starts[p+1] = int32(b.Rows)
	}
	return w.keep(c)
}

// withHonestSize flattens the columns that would otherwise turn out far larger when they are spilled or loaded.
func (w *Writer) withHonestSize(b *vector.Batch) *vector.Batch {
	isLong := func(v *vector.Vector) bool { return !v.IsFlat() && v.FlatSize() > longEntry*int64(v.Len) }
	if !slices.ContainsFunc(b.Columns, isLong) {
		return b
	}
	w.arena.Reset()
	flat := &vector.Batch{Columns: slices.Clone(b.Columns), Rows: b.Rows, Origin: b.Origin}
	for c, v := range flat.Columns {
		if isLong(v) {
			flat.Columns[c] = w.arena.Flatten(v)
		}
	}
	return flat
}

// newDictionaryBytes counts the dictionaries that b keeps alive. The first of each column is not counted: it may be a
// large one that all batches share.
func (w *Writer) newDictionaryBytes(b *vector.Batch) (size int64) {
	if w.dictionaries == nil {
		w.dictionaries = make([]*vector.Vector, len(b.Columns))
	}
	for c, v := range b.Columns {
		if last := w.dictionaries[c]; v.Dict != nil && v.Dict != last {
			if last != nil {
				size += v.Dict.Size()
			}
			w.dictionaries[c] = v.Dict
		}
	}
	return size
}

// EndMorsel implements exec.Consumer.
func (w *Writer) EndMorsel(int) error { return w.flush() }

// Add adds row i of a borrowed batch to partitions[i].
func (w *Writer) Add(b *vector.Batch, partitions []int32) error {
	if b.Morsel != w.origin.Morsel {
		if err := w.flush(); err != nil {
			return err
		}
	}
	b = w.withHonestSize(b)
	w.origin = b.Origin
	if len(w.partitions) == 0 {
		w.pending.Reset(w.store.types, b.Rows)
	}
	w.pending.Add(b, 0, b.Rows)
	w.partitions, w.pendingSize = append(w.partitions, partitions...), w.pendingSize+b.Size()
	if w.pending.Rows < datasource.MorselRows && w.pendingSize < min(chunkBytes, w.store.env.WorkingSet) {
		return nil
	}
	return w.flush()
}

func (w *Writer) flush() error {
	if len(w.partitions) == 0 {
		return nil
	}
	w.order = slices.Grow(w.order[:0], len(w.partitions))[:len(w.partitions)]
	c := &chunk{starts: sortByGroup(w.order, w.partitions, w.store.Count)}
	c.batch = (*vector.Arena)(nil).TakeBatch(w.pending.Batch(), w.order).Freeze()
	c.batch.Origin, w.partitions, w.pendingSize = w.origin, w.partitions[:0], 0
	return w.keep(c)
}

func (w *Writer) keep(c *chunk) error {
	s := w.store
	c.size = c.batch.Size()
	s.mutex.Lock()
	s.size += c.size
	for p := range s.rows {
		s.rows[p] += int64(c.starts[p+1] - c.starts[p])
	}
	s.mutex.Unlock()
	size := c.size + 4*int64(len(c.starts)) + vectorBytes*int64(len(c.batch.Columns)) + w.newDictionaryBytes(c.batch)
	if err := s.env.Claim(size); err != nil {
		return err
	}
	w.chunks = append(w.chunks, c)
	if !s.holder.TryGrow(size) {
		if w.reserved+size > min(leastRun, s.env.WorkingSet) {
			return w.spill()
		}
		s.holder.Force(size)
	}
	w.reserved += size
	return nil
}
