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
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
	"github.com/gleed/gleed/internal/storage/store"
)

// morsel is some rows of a row group.
type morsel struct {
	file      *file
	partition int
	group     *rowGroup
	firstRow  int64 // the position in the file of the group's
	from, to  int64
}

type scan struct {
	*table
	format.Packer
	distinct []int // the table's columns that are wanted
	picks    []int // for each column of a batch, its position in distinct; nil if none is wanted twice
	filters  []datasource.Filter
	morsels  []morsel
	gate     *format.Gate
}

func newScan(t *table, columns []int, filters []datasource.Filter) *scan {
	s := &scan{table: t, filters: filters, Packer: format.Packer{MaxBytes: t.env.MaxPartitionBytes}, distinct: lo.Uniq(columns)}
	s.gate = format.NewGate(t.env, "reading the pages of a Parquet row group")
	if len(s.distinct) < len(columns) {
		s.picks = lo.Map(columns, func(column, _ int) int { return slices.Index(s.distinct, column) })
	}
	return s
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	return func(morsel int, emit expr.Emit) error {
		return s.withScanner(morsel, func(worker *scanner) error { return worker.read(morsel, emit, nil) })
	}
}

// NewSelectiveReader implements datasource.Selective.
func (s *scan) NewSelectiveReader() datasource.SelectiveReader {
	var arena vector.Arena
	return func(morsel int, visit func(*vector.Batch, datasource.Decode) error) error {
		emit := func(b *vector.Batch) error { return datasource.VisitDecoded(&arena, b, visit) }
		return s.withScanner(morsel, func(worker *scanner) error { return worker.read(morsel, emit, visit) })
	}
}

func (s *scan) withScanner(morsel int, read func(*scanner) error) error {
	worker := idleScanners.Get().(*scanner)
	if !format.MayKeep(s.env, worker.idleBytes) {
		worker = new(scanner) // It is from a session with more memory.
	}
	worker.scan, worker.pass = s, s.gate.Enter(morsel)
	defer worker.pass.Leave()
	err := read(worker)
	worker.release()
	if err == nil && format.MayKeep(s.env, worker.idleBytes) {
		idleScanners.Put(worker)
	}
	return err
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
	// isLazy is set if pages are opened only once their values are wanted.
	isLazy bool
	// rows is the size of the batch being read, and decoded says which of its columns have been.
	rows    int
	decoded []bool
	// firstRow is the position in the file of the batch's.
	firstRow int64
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

// read gives a morsel's batches to visit if that is set and the morsel allows it, and otherwise to emit.
func (s *scanner) read(index int, emit expr.Emit, visit func(*vector.Batch, datasource.Decode) error) (err error) {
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
	wanted := s.wantedRows(in, m)
	if len(wanted) == 0 {
		return nil
	}
	m.from, m.to = wanted[0].from, wanted[len(wanted)-1].to
	s.isLazy = visit != nil && s.picks == nil && s.hasRoomForChunks()
	if err := cmp.Or(s.prefetch(in), s.open(in, m, s.distinct)); err != nil {
		return s.file.Failed(err)
	}
	origin := vector.Origin{Partition: m.partition, File: s.file.Path}
	finish := func(batch *vector.Batch) error {
		if s.picks != nil {
			batch = batch.Pick(s.picks)
		}
		batch.Origin = origin
		return emit(batch)
	}
	bytes := s.env.BatchBytesOf(len(s.active))
	switch {
	case len(s.opened) < len(s.distinct):
		return s.readInBands(in, m, finish)
	case visit == nil || s.picks != nil:
		return s.emitOpened(m, wanted, bytes, finish)
	}
	decode := s.decode
	return s.eachBatch(m, wanted, bytes, func() error { return visit(&vector.Batch{Rows: s.rows, Origin: origin}, decode) })
}

// hasRoomForChunks reports whether the pages of all the columns fit at once, however large they turn out.
func (s *scanner) hasRoomForChunks() bool {
	size := lo.SumBy(s.file.leavesOf(nil, s.distinct), func(i int) int64 {
		chunk := s.group.Columns[i].Chunk
		return readerBytes + chunk.Size + chunk.CompressedSize
	})
	return size <= format.Share(s.env)/2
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
			reader.behind = m.from
			if s.isLazy {
				continue
			}
			if err := reader.catchUp(); err != nil {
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
