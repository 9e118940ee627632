// Package partition is the store that every blocking operator keeps its rows in.
//
// Each incoming batch is reordered by partition and kept whole, so that a range of partitions is one slice of it.
// Reading returns rows in input order.
package partition

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/hashtable"
	"github.com/gleed/gleed/internal/memory"
	"github.com/gleed/gleed/internal/vector"
)

// Count is the number of partitions. A hash's top bits choose one.
const (
	bits  = 6
	Count = 1 << bits
)

// Store holds partitioned rows. Writers fill it at the same time; it is read after Seal.
type Store struct {
	memory *memory.Reservation

	mutex  sync.Mutex
	chunks []*chunk
	rows   int
	size   int64
}

type chunk struct {
	batch  *vector.Batch
	starts [Count + 1]int32
}

// NewStore returns an empty store that reserves what it holds.
func NewStore(memory *memory.Reservation) *Store { return &Store{memory: memory} }

// Gather drains a node into a store, partitioned by the hash of the key columns.
func Gather(q *exec.Query, input *exec.Node, keys []int, memory *memory.Reservation) (*Store, error) {
	store := NewStore(memory)
	_, err := exec.Drain(q, input, func() exec.Consumer {
		writer := store.NewWriter()
		return exec.Step(nil, func(b *vector.Batch) error { return writer.AddHashed(b, keys) })
	})
	store.Seal()
	return store, err
}

// Writer adds one worker's rows.
type Writer struct {
	store      *Store
	hasher     hashtable.Hasher
	partitions []uint8
	order      []int32
}

// NewWriter returns a writer for one goroutine.
func (s *Store) NewWriter() *Writer { return &Writer{store: s} }

// AddHashed adds each row of a borrowed batch to the partition of its key. Without keys, that is the first.
func (w *Writer) AddHashed(b *vector.Batch, keys []int) error {
	if len(keys) == 0 {
		c := &chunk{batch: b.Freeze()}
		for p := range Count {
			c.starts[p+1] = int32(b.Rows)
		}
		return w.store.keep(c)
	}
	w.partitions = slices.Grow(w.partitions[:0], b.Rows)[:b.Rows]
	for i, hash := range w.hasher.Hash(b.Pick(keys).Columns, b.Rows) {
		w.partitions[i] = uint8(hash >> (64 - bits))
	}
	return w.Add(b, w.partitions)
}

// Add adds row i of a borrowed batch to partitions[i].
func (w *Writer) Add(b *vector.Batch, partitions []uint8) error {
	c := &chunk{}
	var next [Count]int32
	for _, p := range partitions {
		next[p%Count]++
	}
	for p, rows := range next {
		next[p], c.starts[p+1] = c.starts[p], c.starts[p]+rows
	}
	w.order = slices.Grow(w.order[:0], b.Rows)[:b.Rows]
	for i, p := range partitions {
		w.order[next[p%Count]] = int32(i)
		next[p%Count]++
	}
	c.batch = (*vector.Arena)(nil).TakeBatch(b, w.order).Freeze()
	return w.store.keep(c)
}

func (s *Store) keep(c *chunk) error {
	size := c.batch.Size()
	if err := s.memory.Grow(size); err != nil {
		return err
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.chunks, s.rows, s.size = append(s.chunks, c), s.rows+c.batch.Rows, s.size+size
	return nil
}

// Seal ends the writing, and restores input order.
func (s *Store) Seal() {
	slices.SortStableFunc(s.chunks, func(a, b *chunk) int { return cmp.Compare(a.batch.Morsel, b.batch.Morsel) })
}

// Rows returns the number of rows.
func (s *Store) Rows() int { return s.rows }

// Size returns the bytes held.
func (s *Store) Size() int64 { return s.size }

// Free drops the rows.
func (s *Store) Free() {
	s.memory.Shrink(s.size)
	s.chunks, s.size = nil, 0
}

// Read returns frozen batches of the rows in the given one of n equal ranges of partitions.
func (s *Store) Read(part, n int) []*vector.Batch {
	batches := make([]*vector.Batch, 0, len(s.chunks))
	for _, c := range s.chunks {
		if from, to := c.starts[part*Count/n], c.starts[(part+1)*Count/n]; from < to {
			batches = append(batches, c.batch.Slice(int(from), int(to)))
		}
	}
	return batches
}

// Parts returns into how many ranges to divide the partitions so that each has about rowsEach of the rows.
// It does not depend on the number of threads, so neither does the order of a result.
func Parts(rows, rowsEach int) int {
	parts := 1
	for parts < Count && parts*rowsEach < rows {
		parts *= 2
	}
	return parts
}
