// Package partition is the store that every blocking operator keeps its rows in.
//
// Rows are gathered into chunks. A chunk is reordered by partition and kept whole, so that a range of partitions is
// one slice of it. When the budget is short, a writer moves its chunks to a file, partition by partition. Reading
// returns rows in input order either way.
package partition

import (
	"cmp"
	"slices"
	"sync"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/simd"
	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
)

// Store holds partitioned rows. Writers fill it at the same time; it is read after Seal.
type Store struct {
	env    *runenv.Env
	holder *exec.Holder
	types  []types.Type
	Layout

	mutex   sync.Mutex
	files   []*spill.File // one for each writer that has spilled, since a file takes one write at a time
	writers []*Writer
	// After Seal the rows are in chunks or, if any were spilled, all in segments, by partition.
	chunks   []*chunk
	segments [][]segment
	rows     []int64 // by partition
	size     int64
	reserved int64
}

type chunk struct {
	batch  *vector.Batch
	starts []int32 // of each partition, and the end
	size   int64
}

// segment is rows of one morsel, in a batch or in a spilled block.
type segment struct {
	batch    *vector.Batch
	block    *block
	from, to int32
	morsel   int32
	rowSize  int32
}

type block struct {
	file  *spill.File
	place spill.Place
}

func (s segment) rows() int { return int(s.to - s.from) }

// prefetch starts loading a segment that is too short for the processor to find its stride.
func (s segment) prefetch() {
	const shortBytes = 8 << 10
	if s.batch == nil || s.rows()*int(s.rowSize) > shortBytes {
		return
	}
	for _, v := range s.batch.Columns {
		if width := v.Type.Width(); v.IsFlat() {
			simd.Prefetch(v.Data[int(s.from)*width : int(s.to)*width])
		}
	}
}

// NewStore returns an empty store, which the end of the action frees.
func NewStore(env *runenv.Env, holder *exec.Holder, columnTypes []types.Type, layout Layout) *Store {
	s := &Store{env: env, holder: holder, types: columnTypes, Layout: layout, rows: make([]int64, layout.Count)}
	env.OnClose(func() error { return spill.CloseAll(env, s.files) })
	return s
}

// Gather drains a node into a store.
func Gather(q *exec.Query, input *exec.Node, holder *exec.Holder, layout Layout) (*Store, error) {
	var store *Store
	open := func() *Store {
		if store == nil { // The input's partitions are known once it is open.
			store = NewStore(q.Env, holder, input.Types(), layout.For(input))
		}
		return store
	}
	if _, err := exec.Drain(q, input, func() *Writer { return open().NewWriter() }); err != nil {
		return nil, err
	}
	err := open().Seal()
	if store.Count > 1 {
		input.Sizes = store.rows
	}
	return store, err
}

// Seal ends the writing, and restores input order.
func (s *Store) Seal() error {
	writers := s.writers
	s.writers = nil
	for _, w := range writers {
		if err := w.flush(); err != nil {
			return err
		}
	}
	if s.IsSpilled() {
		// The memory is then free for the rows that are read back.
		if err := s.env.Each(len(writers), func(w int) error { return writers[w].spill() }); err != nil {
			return err
		}
		for _, segments := range s.segments {
			slices.SortStableFunc(segments, byMorsel)
		}
		for _, file := range s.files {
			s.holder.Spilled.Add(file.Size())
		}
		return nil
	}
	for _, w := range writers {
		s.chunks, s.reserved = append(s.chunks, w.chunks...), s.reserved+w.reserved
	}
	slices.SortStableFunc(s.chunks, func(a, b *chunk) int { return cmp.Compare(a.batch.Morsel, b.batch.Morsel) })
	return nil
}

func byMorsel(a, b segment) int { return cmp.Compare(a.morsel, b.morsel) }

// IsSpilled reports whether the rows are in files.
func (s *Store) IsSpilled() bool { return len(s.files) > 0 }

// Rows returns the number of rows.
func (s *Store) Rows() int {
	var rows int64
	for _, n := range s.rows {
		rows += n
	}
	return int(rows)
}

// Sizes returns the rows in each partition.
func (s *Store) Sizes() []int64 { return s.rows }

// Size returns the bytes that the rows take in memory.
func (s *Store) Size() int64 { return s.size }

// Free drops the rows.
func (s *Store) Free() error {
	s.holder.Shrink(s.reserved)
	s.chunks, s.segments, s.reserved = nil, nil, 0
	return spill.CloseAll(s.env, s.files)
}

// All returns all the rows.
func (s *Store) All() *Part { return s.Part(0, 1) }

// Part returns the given one of n equal ranges of partitions.
func (s *Store) Part(i, n int) *Part {
	from, to := i*s.Count/n, (i+1)*s.Count/n
	segments := make([]segment, 0, len(s.chunks))
	for _, c := range s.chunks {
		if start, end := c.starts[from], c.starts[to]; start < end {
			segments = append(segments, c.segment(start, end))
		}
	}
	if s.segments != nil {
		if segments = slices.Concat(s.segments[from:to]...); to-from > 1 {
			slices.SortStableFunc(segments, byMorsel)
		}
	}
	return newPart(s, segments)
}

func (c *chunk) segment(from, to int32) segment {
	return segment{batch: c.batch, from: from, to: to, morsel: int32(c.batch.Morsel), rowSize: int32(c.size/int64(c.batch.Rows)) + 1}
}

// Moved returns a store of the rows in another layout, and frees s.
func (s *Store) Moved(layout Layout) (*Store, error) {
	moved := s.All().NewStore(layout)
	if err := s.All().EachMorsel(true, func(int) expr.Emit { return moved.NewWriter().Push }); err != nil {
		return nil, err
	}
	return moved, cmp.Or(s.Free(), moved.Seal())
}
