package ipc

import (
	"cmp"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"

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
}

type scan struct {
	*table
	format.Packer
	columns []int
	morsels []morsel
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	return (&scanner{
		scan: s, arrays: make([]arrow.Array, len(s.columns)),
		loader: loader{memory: s.env.Reserve("an Arrow record batch"), limit: s.env.MemoryLimit},
	}).read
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
	defer s.release()
	s.open(m.file, in)
	if err := s.prefetch(m); err != nil {
		return m.file.Failed(err)
	}
	for _, b := range m.blocks {
		rows, err := s.load(b, m.from, m.to)
		if err != nil {
			return m.file.Failed(fmt.Errorf("the batch at byte %d: %w", b.offset, err))
		}
		step := min(s.env.BatchRows, 1+int(int64(rows)*vector.MaxBatchBytes/(s.held+1)))
		for from := 0; from < rows; from += step {
			batch, err := s.convert(from, min(from+step, rows))
			if err != nil {
				return m.file.Failed(err)
			}
			batch.Partition, batch.File = m.partition, m.file.Path
			if err := cmp.Or(s.env.Err(), datasource.EmitInPieces(s.env, batch, emit)); err != nil {
				return err
			}
		}
		s.release()
	}
	return nil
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

func (s *scanner) prefetchBuffers(nodes []node) error {
	if !s.file.Remote || !s.file.hasFooter {
		return nil
	}
	var spans []store.Span
	for _, column := range s.columns {
		if position := s.file.positions[column]; position >= 0 {
			spans = nodes[position].appendSpans(spans)
		}
	}
	return store.Prefetch(s.in, spans...)
}

// load fills arrays, and returns their length.
func (s *scanner) load(b block, from, to int) (rows int, err error) {
	defer guard(&err)
	m, err := s.file.messageAt(s.in, b, ipc.MessageRecordBatch)
	if err != nil {
		return 0, err
	}
	nodes, err := nodesOf(m, s.file.fields)
	if err == nil && to == 0 {
		err = s.prefetchBuffers(nodes)
	}
	if err != nil {
		return 0, err
	}
	for i, column := range s.columns {
		position := s.file.positions[column]
		if s.arrays[i] = nil; position < 0 {
			continue
		}
		var data *array.Data
		if to > 0 {
			data, err = s.rows(m, nodes[position], int64(from), int64(to))
		} else {
			data, err = s.whole(m, nodes[position])
		}
		if err != nil {
			return 0, fmt.Errorf("column %q: %w", s.fields[column].Name, err)
		}
		s.arrays[i] = array.MakeFromData(data)
	}
	if to > 0 {
		return to - from, nil
	}
	return m.rows()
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
