package parquet

import (
	"cmp"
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
	group     *rowGroup
	from, to  int64
}

type scan struct {
	*table
	format.Packer
	distinct []int // the table's columns that are wanted
	picks    []int // for each column of a batch, its position in distinct; nil if none is wanted twice
	morsels  []morsel
	gate     *format.Gate
}

func newScan(t *table, columns []int) *scan {
	s := &scan{table: t, Packer: format.Packer{MaxBytes: t.env.MaxPartitionBytes}, distinct: lo.Uniq(columns)}
	s.gate = format.NewGate(t.env, "reading the pages of a Parquet row group")
	if len(s.distinct) < len(columns) {
		s.picks = lo.Map(columns, func(column, _ int) int { return slices.Index(s.distinct, column) })
	}
	return s
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	return func(morsel int, emit expr.Emit) error {
		worker := idleScanners.Get().(*scanner)
		if !format.MayKeep(s.env, worker.idleBytes) {
			worker = new(scanner) // It is from a session with more memory.
		}
		worker.scan, worker.pass = s, s.gate.Enter(morsel)
		defer worker.pass.Leave()
		err := worker.read(morsel, emit)
		if worker.release(); err == nil && format.MayKeep(s.env, worker.idleBytes) {
			idleScanners.Put(worker)
		}
		return err
	}
}

// idleScanners keeps the buffers for pages, whose allocation and collection would be a third of a short scan.
var idleScanners = sync.Pool{New: func() any { return new(scanner) }}

// scanner reads one morsel at a time.
type scanner struct {
	*scan
	pass   *format.Pass
	arena  vector.Arena
	codecs decompressor
	file   *file
	group  *meta.RowGroup
	opened []int // of the table's columns
	// leaves is by position in the file, and has readers at the active ones. Each reader serves one leaf after another.
	leaves, readers []*leafReader
	active          []int
	idleBytes       int64 // that the readers hold between morsels
}

// release lets go of the file.
func (s *scanner) release() {
	s.scan, s.pass, s.file, s.group, s.idleBytes = nil, nil, nil, nil, 0
	for _, r := range s.readers {
		r.pages.in, r.pages.chunk, r.values.dictionary = nil, nil, nil
		s.idleBytes += r.held
	}
}

func (s *scanner) read(index int, emit expr.Emit) (err error) {
	m := s.morsels[index]
	s.file = m.file
	if s.group, err = s.file.loadGroup(m.group); err != nil {
		return s.file.Failed(err)
	}
	in, err := s.file.Open()
	if err != nil {
		return s.file.Failed(err)
	}
	defer func() { _ = in.Close() }()
	if err := cmp.Or(s.prefetch(in), s.open(in, m, s.distinct)); err != nil {
		return s.file.Failed(err)
	}
	finish := func(batch *vector.Batch) error {
		if s.picks != nil {
			batch = batch.Pick(s.picks)
		}
		batch.Partition, batch.File = m.partition, s.file.Path
		return emit(batch)
	}
	if len(s.opened) < len(s.distinct) {
		return s.readInBands(in, m, finish)
	}
	return s.emitOpened(m, s.env.BatchBytesOf(len(s.active)), finish)
}

// emitOpened reads the opened columns in batches of about so many bytes.
func (s *scanner) emitOpened(m morsel, bytes int64, emit expr.Emit) error {
	for left := m.to - m.from; left > 0; {
		if err := s.env.Err(); err != nil {
			return err
		}
		batch, err := s.nextBatch(left, bytes)
		if err != nil {
			return s.file.Failed(err)
		}
		left -= int64(batch.Rows)
		if left == 0 && m.to == m.group.rows {
			if err := s.checkExhausted(); err != nil {
				return s.file.Failed(err)
			}
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) prefetch(in io.ReaderAt) error {
	if !s.file.Remote {
		return nil
	}
	return store.Prefetch(in, lo.Map(s.file.leavesOf(nil, s.distinct), func(i, _ int) store.Span {
		chunk := s.group.Columns[i].Chunk
		return store.Span{Offset: startOf(chunk), Size: chunk.CompressedSize}
	})...)
}

// open loads the first pages of some columns, or of as many of them as there is room for.
func (s *scanner) open(in io.ReaderAt, m morsel, columns []int) (err error) {
	defer errs.Recover(&err)
	if err := s.pass.Hold(lo.SumBy(s.readers, func(r *leafReader) int64 { return r.held })); err != nil {
		return err
	}
	s.leaves, s.active, s.opened = resize(s.leaves, len(s.file.leaves)), s.active[:0], columns
	for n := range columns {
		if n > 0 && s.pass.Held() > format.Share(s.env) {
			s.opened = columns[:n]
			break
		}
		first := len(s.active)
		s.active = s.file.leavesOf(s.active, columns[n:n+1])
		for k := first; k < len(s.active); k++ {
			if k == len(s.readers) {
				s.readers = append(s.readers, &leafReader{pages: pageReader{codecs: &s.codecs}, grow: s.grow})
			}
			leaf, reader := s.active[k], s.readers[k]
			s.leaves[leaf] = reader
			reader.open(s.file.leaves[leaf], in, s.group.Columns[leaf].Chunk, s.file.dataEnd)
			if err := reader.skip(&s.arena, m.from); err != nil {
				return reader.failed(err)
			}
		}
	}
	return nil
}

// grow counts more buffers, once there is room for them. It fails if the action must stop.
func (s *scanner) grow(bytes int64) error { return s.pass.Hold(s.pass.Held() + bytes) }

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

// fittingRows guesses how many of the next rows take so many bytes.
func (s *scanner) fittingRows(bytes int64) (int64, error) {
	const leastValueBytes = 1 // for a column that the file lacks too
	rows, rowBytes := int64(s.env.BatchRows), 1+leastValueBytes*float64(len(s.opened))
	for _, i := range s.active {
		leaf, chunk := s.leaves[i], s.group.Columns[i].Chunk
		size, err := leaf.entryBytes()
		if err != nil {
			return 0, leaf.failed(err)
		}
		rowBytes += float64(size) * float64(chunk.Entries) / float64(s.group.Rows)
		if leaf.values.isText && chunk.Size > format.Share(s.env) {
			rows = min(rows, max(leaf.pageLeft, 1)) // The values of the next page may be far longer.
		}
	}
	return min(rows, 1+int64(float64(bytes)/rowBytes)), nil
}

func (s *scanner) nextBatch(left, bytes int64) (batch *vector.Batch, err error) {
	defer errs.Recover(&err)
	fitting, err := s.fittingRows(bytes)
	if err != nil {
		return nil, err
	}
	rows := int(min(left, fitting))
	s.arena.Reset()
	batch = &vector.Batch{Columns: make([]*vector.Vector, len(s.opened)), Rows: rows}
	for i, column := range s.opened {
		position, t := s.file.positions[column], s.fields[column].Type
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
