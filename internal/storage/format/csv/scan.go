package csv

import (
	"bytes"
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

func (t *table) Scan(columns []int, _ []datasource.Filter) (datasource.Scan, error) {
	return &scan{t, columns, t.NewTally(t.env, len(t.morsels)), textfile.NewGate(t.env)}, nil
}

type scan struct {
	*table
	wanted []int
	tally  *textfile.Tally
	gate   *format.Gate
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() datasource.Reader {
	return (&scanner{scan: s, parser: s.newParser(), rows: rows{keepsRagged: s.Mode == textfile.Permissive}}).read
}

// scanner reads morsels for one worker.
type scanner struct {
	*scan
	parser *parser
	rows   rows
	arena  vector.Arena
}

func (s *scanner) read(index int, emit expr.Emit) error {
	m := s.morsels[index]
	defer func() { s.tally.Add(index, s.rows.faults) }()
	s.rows.window.Enter(s.gate, index)
	defer s.leave()
	if err := s.rows.open(m.file, m.chunk); err != nil {
		return err
	}
	for size := s.env.BatchBytesOf(len(m.file.names)); ; {
		if err := cmp.Or(s.env.Err(), s.rows.next(s.env.BatchRows, size)); err != nil || s.rows.count == 0 {
			return err
		}
		s.arena.Reset()
		read := s.batch
		if s.rows.lenient {
			read = s.lenientBatch
		}
		batch, err := read(s.wanted)
		if err == nil && batch.Rows > 0 {
			batch.Partition, batch.File = m.partition, m.file.Listed.Path
			err = emit(batch)
		}
		if err != nil {
			return err
		}
	}
}

func (s *scanner) leave() {
	if !s.rows.leave() {
		s.arena = vector.Arena{}
	}
}

func (s *scanner) batch(columns []int) (*vector.Batch, error) {
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(columns)), Rows: s.rows.count}
	for i, column := range columns {
		t, position := s.fields[column].Type, s.rows.file.positions[column]
		if position < 0 {
			batch.Columns[i] = vector.Null(t, batch.Rows)
			continue
		}
		batch.Columns[i] = s.arena.New(t, batch.Rows)
		if err := s.parser.fill(batch.Columns[i], &s.rows, position, s.spellings[column]); err != nil {
			return nil, err
		}
	}
	return batch, nil
}

// lenientBatch reads every column, since which rows are malformed must not depend on the query.
func (s *scanner) lenientBatch(columns []int) (*vector.Batch, error) {
	batch, err := s.batch(lo.Range(len(s.fields)))
	if err != nil {
		return nil, err
	}
	switch corrupt := textfile.CorruptPosition(s.fields); {
	case !slices.ContainsFunc(s.rows.lines, func(l line) bool { return l.malformed }):
	case s.Mode == textfile.DropMalformed:
		kept := s.arena.Indices(batch.Rows)[:0]
		for row, l := range s.rows.lines {
			if !l.malformed {
				kept = append(kept, int32(row))
			}
		}
		return s.arena.TakeBatch(batch.Pick(columns), kept), nil
	case corrupt >= 0 && s.fields[corrupt].Type.Kind == types.KindString:
		texts := s.arena.New(types.String, 0)
		for row, l := range s.rows.lines {
			if l.malformed {
				texts.AppendBytes(bytes.TrimRight(s.rows.text(l.cell), "\r\n"))
			} else {
				texts.AppendRow(batch.Columns[corrupt], row)
			}
		}
		batch.Columns[corrupt] = texts
	}
	return batch.Pick(columns), nil
}
