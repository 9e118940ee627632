package parquet

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

// morsel is some rows of a row group.
type morsel struct {
	file      *file
	partition int
	group     *meta.RowGroup
	from, to  int64
}

type scan struct {
	*table
	format.Packer
	columns []int
	firsts  []int // for each of the table's columns, where it first is among columns
	morsels []morsel
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	return func(morsel int, emit expr.Emit) error {
		worker := idleScanners.Get().(*scanner)
		worker.scan = s
		err := worker.read(morsel, emit)
		if err == nil && worker.release() <= maxIdleBytes {
			idleScanners.Put(worker)
		}
		return err
	}
}

// idleScanners keeps the buffers for pages, whose allocation and collection would be a third of a short scan.
var idleScanners = sync.Pool{New: func() any { return new(scanner) }}

// maxIdleBytes keeps one file's huge pages from holding memory for as long as a program goes on reading others.
const maxIdleBytes = 256 << 20

// scanner reads one morsel at a time.
type scanner struct {
	*scan
	arena  vector.Arena
	codecs decompressor
	file   *file
	// leaves is by position in the file, and has readers at the active ones. Each reader serves one leaf after another.
	leaves, readers []*leafReader
	active          []int
}

// release lets go of the file, and returns the size of the buffers for pages.
func (s *scanner) release() (size int) {
	s.scan, s.file = nil, nil
	for _, r := range s.readers {
		r.pages.in, r.values.dictionary = nil, nil
		size += cap(r.pages.window) + cap(r.pages.decompressed)
	}
	return size
}

func (s *scanner) read(index int, emit expr.Emit) error {
	m := s.morsels[index]
	s.file = m.file
	in, err := s.file.Open()
	if err != nil {
		return s.file.Failed(err)
	}
	defer func() { _ = in.Close() }()
	if err := s.open(in, m); err != nil {
		return s.file.Failed(err)
	}
	for left := m.to - m.from; left > 0; {
		if err := s.env.Err(); err != nil {
			return err
		}
		batch, err := s.nextBatch(m.group, left)
		if err != nil {
			return s.file.Failed(err)
		}
		left -= int64(batch.Rows)
		if left == 0 && m.to == m.group.Rows {
			if err := s.checkExhausted(); err != nil {
				return s.file.Failed(err)
			}
		}
		batch.Partition, batch.File = m.partition, s.file.Path
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) open(in io.ReaderAt, m morsel) (err error) {
	defer errs.Recover(&err)
	s.active = s.file.leavesOf(s.active[:0], s.columns)
	if s.file.Remote {
		chunks := lo.Map(s.active, func(i, _ int) store.Span {
			chunk := m.group.Columns[i].Chunk
			return store.Span{Offset: startOf(chunk), Size: chunk.CompressedSize}
		})
		if err := store.Prefetch(in, chunks...); err != nil {
			return err
		}
	}
	s.leaves = resize(s.leaves, len(s.file.leaves))
	for k, i := range s.active {
		if k == len(s.readers) {
			s.readers = append(s.readers, &leafReader{pages: pageReader{codecs: &s.codecs}})
		}
		s.leaves[i] = s.readers[k]
		s.leaves[i].open(s.file.leaves[i], in, m.group.Columns[i].Chunk, s.file.dataEnd)
		if err := s.leaves[i].skip(&s.arena, m.from); err != nil {
			return s.leaves[i].failed(err)
		}
	}
	return nil
}

func (r *leafReader) failed(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("column %q: %w", strings.Join(r.path, "."), err)
}

func (s *scanner) checkExhausted() error {
	for _, i := range s.active {
		if leaf := s.leaves[i]; leaf.chunkLeft+leaf.pageLeft > 0 {
			return leaf.failed(errLevels)
		}
	}
	return nil
}

func (s *scanner) nextBatch(group *meta.RowGroup, left int64) (batch *vector.Batch, err error) {
	defer errs.Recover(&err)
	rowBytes := 1.0
	for _, i := range s.active {
		size, err := s.leaves[i].entryBytes()
		if err != nil {
			return nil, s.leaves[i].failed(err)
		}
		rowBytes += float64(size+1) * float64(group.Columns[i].Chunk.Entries) / float64(group.Rows)
	}
	rows := int(min(left, int64(s.env.BatchRows), 1+int64(vector.MaxBatchBytes/rowBytes)))
	s.arena.Reset()
	batch = &vector.Batch{Columns: make([]*vector.Vector, len(s.columns)), Rows: rows}
	for i, column := range s.columns {
		position, t := s.file.positions[column], s.fields[column].Type
		if earlier := s.firsts[column]; earlier < i {
			batch.Columns[i] = batch.Columns[earlier]
			continue
		}
		if position < 0 {
			batch.Columns[i] = vector.Null(t, rows)
			continue
		}
		v, err := s.readColumn(s.file.columns[position], rows)
		if err != nil {
			return nil, err
		}
		batch.Columns[i] = fileschema.Convert(&s.arena, v, t)
	}
	return batch, nil
}

func (s *scanner) readColumn(column *node, rows int) (*vector.Vector, error) {
	leaf := s.leaves[column.leaf]
	if column.children == nil {
		v, err := leaf.readColumn(&s.arena, rows)
		return v, leaf.failed(err)
	}
	v, err := s.assemble(column, rows)
	if err == nil && v.Len != rows {
		err = leaf.failed(errLevels)
	}
	return v, err
}

// assemble reads the leaves below n, and takes n's shape from the levels of the first.
func (s *scanner) assemble(n *node, rows int) (*vector.Vector, error) {
	leaf := s.leaves[n.leaf]
	if n.children == nil {
		v, err := leaf.readNested(&s.arena, rows)
		return v, leaf.failed(err)
	}
	v := s.arena.New(n.Type, 0)
	for i, child := range n.children {
		var err error
		if v.Children[i], err = s.assemble(child, rows); err != nil {
			return nil, err
		}
	}
	nulls, elements := s.arena.Marks(len(leaf.defs)), int32(0)
	isList, inside := n.Type.Kind != types.KindStruct, n.inside()
	if isList {
		v.Offsets = slices.Grow(v.Offsets[:0], len(leaf.defs)+1)
	}
	for i, def := range leaf.defs {
		rep := leaf.reps[i]
		if rep <= n.rep && def >= n.exists {
			nulls[v.Len] = def < n.defined
			v.Len++
			if isList {
				v.Offsets = append(v.Offsets, elements)
			}
		}
		elements += int32(vector.Bit(rep <= inside.rep) & vector.Bit(def >= inside.exists))
	}
	if vector.AnyMark(nulls) {
		copy(v.NullMarks(), nulls)
	}
	want := v.Len
	if isList {
		v.Offsets, want = append(v.Offsets, elements), int(elements)
	}
	if slices.ContainsFunc(v.Children, func(child *vector.Vector) bool { return child.Len != want }) {
		return nil, leaf.failed(errLevels)
	}
	return v, nil
}
