package avro

import (
	"fmt"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/semantics/avrovalue"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
)

type scan struct {
	*table
	format.Packer
	columns []int
	morsels []morsel
	gate    *format.Gate
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	limit := min(format.Room(s.env)/2, maxBlockBytes)
	return (&scanner{scan: s, input: avrovalue.Input{Room: limit}, inflater: inflater{limit: limit}}).read
}

// scanner reads morsels for one worker.
type scanner struct {
	*scan
	window
	inflater inflater
	input    avrovalue.Input
	arena    vector.Arena
	rows     *vector.Vector // the structs that are not emitted yet, which may be of several blocks
	size     int64          // of rows
}

func (s *scanner) read(index int, emit expr.Emit) error {
	m := s.morsels[index]
	in, err := m.file.Open()
	if err != nil {
		return m.file.Failed(err)
	}
	defer func() { _ = in.Close() }()
	s.window = window{morsel: m, in: in, pass: s.gate.Enter(index), buffer: s.buffer[:0]}
	defer s.leave()
	s.startBatch()
	marker, err := s.findMarker()
	if err != nil {
		return m.file.Failed(err)
	}
	for marker < m.to && marker+markerBytes < m.file.Size {
		if marker, err = s.readBlock(marker+markerBytes, emit); err != nil {
			return err
		}
	}
	return s.flush(emit)
}

func (s *scanner) leave() {
	s.input.Reset(nil)
	if !s.pass.Leave() {
		s.buffer, s.rows = nil, nil
		s.arena.Drop()
	}
}

// readBlock returns where the marker after the block starts.
func (s *scanner) readBlock(offset int64, emit expr.Emit) (int64, error) {
	failed := func(err error) (int64, error) {
		if s.env.Stopped() {
			return 0, s.env.Err()
		}
		return 0, s.file.Failed(fmt.Errorf("the block at byte %d: %w", offset, err))
	}
	b, err := s.load(offset)
	if err != nil {
		return failed(err)
	}
	batchBytes := s.env.BatchBytesOf(len(s.columns))
	for row := range b.rows {
		s.size += s.projection.Decode(&s.input, s.rows)
		if err := s.input.Err(); err != nil {
			return failed(fmt.Errorf("row %d of %d: %w", row+1, b.rows, err))
		}
		if s.rows.Len >= s.env.BatchRows || s.size >= batchBytes {
			if err := s.flush(emit); err != nil {
				return 0, err
			}
		}
	}
	if s.input.Left() > 0 {
		return failed(fmt.Errorf("it has %d bytes after its %d rows", s.input.Left(), b.rows))
	}
	return b.next, nil
}

// load makes a block the input.
func (s *scanner) load(offset int64) (b block, err error) {
	defer errs.Recover(&err)
	s.input.Reset(nil)
	if b, err = s.blockAt(offset); err != nil {
		return b, err
	}
	data, held := b.data, int64(cap(s.buffer))
	if s.file.codec != nullCodec {
		if data, err = s.inflater.inflate(s.file.codec, b.data, func(size int64) error {
			return s.pass.Hold(held + size)
		}); err != nil {
			return b, err
		}
	}
	s.input.Reset(data)
	return b, s.env.Err()
}

func (s *scanner) startBatch() {
	s.arena.Reset()
	s.rows, s.size = s.arena.New(s.projection.Type, 0), 0
}

func (s *scanner) flush(emit expr.Emit) error {
	if s.rows.Len == 0 {
		return nil
	}
	if s.file.hybridZone != nil {
		rebase(s.rows, s.file.hybridZone)
	}
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(s.columns)), Rows: s.rows.Len}
	for i, child := range s.projection.children {
		if want := s.fields[s.columns[i]].Type; child >= 0 {
			batch.Columns[i] = fileschema.Convert(&s.arena, s.rows.Children[child], want)
		} else {
			batch.Columns[i] = vector.Null(want, batch.Rows)
		}
	}
	batch.Partition, batch.File = s.partition, s.file.Path
	defer s.startBatch()
	return format.EmitInPieces(s.env, batch, emit)
}
