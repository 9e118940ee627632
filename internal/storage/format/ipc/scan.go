package ipc

import (
	"cmp"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/store"
)

// morsel is some record batches or, unless to is 0, some rows of one.
type morsel struct {
	file      *file
	partition int
	blocks    []block
	from, to  int
	canSplit  bool
}

type scan struct {
	*table
	format.Packer
	columns []int
	morsels []morsel
	gate    *format.Gate
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	return (&scanner{scan: s, arrays: make([]arrow.Array, len(s.columns))}).read
}

// scanner reads morsels for one worker.
type scanner struct {
	*scan
	loader
	arena  vector.Arena
	arrays []arrow.Array // of the present batch; nil for a column that the file lacks
}

func (s *scanner) read(index int, emit expr.Emit) error {
	m := s.morsels[index]
	in, err := m.file.Open()
	if err != nil {
		return m.file.Failed(err)
	}
	defer func() { _ = in.Close() }()
	s.pass, s.loaded, s.share = s.gate.Enter(index), 0, format.Share(s.env)
	defer s.leave()
	s.open(m.file, in)
	if err := s.prefetch(m); err != nil {
		return m.file.Failed(err)
	}
	finish := func(batch *vector.Batch) error {
		batch.Partition, batch.File = m.partition, m.file.Path
		return emit(batch)
	}
	for _, at := range m.blocks {
		b, err := s.locate(m, at)
		switch {
		case err != nil:
			err = s.failedAt(at, err)
		case s.needsPieces(b):
			err = s.emitInPieces(b, finish)
		default:
			err = s.emitLoaded(b, b.rows, func(n node) (*array.Data, error) { return s.whole(b.message, n) }, finish)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) leave() {
	clear(s.arrays)
	s.pass.Leave()
}

func (s *scanner) failedAt(b block, err error) error {
	return s.file.Failed(fmt.Errorf("the batch at byte %d: %w", b.offset, err))
}

// emitLoaded loads so many rows of each wanted column, and emits them.
func (s *scanner) emitLoaded(b located, rows int, load func(node) (*array.Data, error), emit expr.Emit) error {
	if err := s.load(b, load); err != nil {
		return s.failedAt(b.block, err)
	}
	step := min(s.env.BatchRows, 1+int(int64(rows)*s.env.BatchBytesOf(len(s.columns))/(s.loaded+1)))
	for from := 0; from < rows; from += step {
		batch, err := s.convert(from, min(from+step, rows))
		if err != nil {
			return s.file.Failed(err)
		}
		if err := format.EmitInPieces(s.env, batch, emit); err != nil {
			return err
		}
	}
	clear(s.arrays)
	return s.hold(-s.loaded)
}

// prefetch asks for small batches whole, and for the metadata of a large one.
func (s *scanner) prefetch(m morsel) error {
	if !m.file.Remote || !m.file.hasFooter {
		return nil
	}
	spans := make([]store.Span, len(m.blocks))
	for i, b := range m.blocks {
		if spans[i] = (store.Span{Offset: b.offset, Size: b.metadataSize}); len(m.blocks) > 1 {
			spans[i].Size += b.bodySize
		}
	}
	return store.Prefetch(s.in, spans...)
}

func (s *scanner) prefetchBuffers(nodes []*node) error {
	if !s.file.Remote || !s.file.hasFooter {
		return nil
	}
	var spans []store.Span
	for _, n := range lo.Compact(nodes) {
		spans = n.appendSpans(spans)
	}
	return store.Prefetch(s.in, spans...)
}

// located is a record batch whose metadata has been read.
type located struct {
	message
	nodes    []*node // of the wanted columns; nil for one that the file lacks
	rows     int
	from, to int   // the rows that are wanted
	size     int64 // of those columns in memory; 0 if they cannot be loaded in pieces
}

func (s *scanner) locate(m morsel, at block) (b located, err error) {
	defer guard(&err)
	if b.message, err = s.file.messageAt(s.in, at, ipc.MessageRecordBatch); err != nil {
		return b, err
	}
	all, err := nodesOf(b.message, s.file.fields)
	if err != nil {
		return b, err
	}
	b.nodes = make([]*node, len(s.columns))
	for i, column := range s.columns {
		if position := s.file.positions[column]; position >= 0 {
			b.nodes[i] = new(all[position])
		}
	}
	if b.rows, err = b.message.rows(); err == nil && m.to == 0 {
		err = s.prefetchBuffers(b.nodes)
	}
	b.from, b.to = m.from, cmp.Or(m.to, b.rows)
	if err == nil && m.canSplit {
		b.size, err = s.plainSize(b.message, b.nodes)
	}
	return b, err
}

// load fills arrays.
func (s *scanner) load(b located, load func(node) (*array.Data, error)) (err error) {
	defer guard(&err)
	for i, n := range b.nodes {
		if n == nil {
			continue
		}
		data, err := load(*n)
		if err != nil {
			return fmt.Errorf("column %q: %w", s.fields[s.columns[i]].Name, err)
		}
		s.arrays[i] = array.MakeFromData(data)
	}
	return nil
}

func (s *scanner) convert(from, to int) (_ *vector.Batch, err error) {
	defer guard(&err)
	s.arena.Reset()
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(s.columns)), Rows: to - from}
	for i, column := range s.columns {
		want := s.fields[column].Type
		if s.arrays[i] == nil {
			batch.Columns[i] = vector.Null(want, batch.Rows)
			continue
		}
		v := s.importer.Rows(s.arrays[i], s.file.columns[s.file.positions[column]].Type, from, to)
		batch.Columns[i] = fileschema.Convert(&s.arena, v, want)
	}
	return batch, nil
}
