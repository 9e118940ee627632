package csv

import (
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/vector"
)

func (t *table) Scan(columns []int, _ []plan.Filter) (plan.Scan, error) {
	return &scan{t, columns}, nil
}

type scan struct {
	*table
	wanted []int
}

func (s *scan) Morsels() int { return len(s.morsels) }

func (s *scan) NewReader() plan.Reader { return (&scanner{scan: s, parser: newParser(s.env)}).read }

// scanner reads morsels for one worker.
type scanner struct {
	*scan
	parser *parser
	rows   rows
	arena  vector.Arena
}

func (s *scanner) read(index int, emit expr.Emit) error {
	m := s.morsels[index]
	f := m.file
	if err := s.rows.open(f, m.chunk); err != nil {
		return err
	}
	for {
		if err := s.rows.next(s.env.BatchRows); err != nil || s.rows.count == 0 {
			return err
		}
		s.arena.Reset()
		batch := &vector.Batch{Columns: make([]*vector.Vector, len(s.wanted)), Rows: s.rows.count}
		batch.Partition, batch.File = m.partition, f.listed.Path
		for i, column := range s.wanted {
			t, position := s.fields[column].Type, f.positions[column]
			if position < 0 {
				batch.Columns[i] = vector.Null(t, batch.Rows)
				continue
			}
			batch.Columns[i] = s.arena.New(t, batch.Rows)
			if err := s.parser.fill(batch.Columns[i], &s.rows, position, s.spellings[column]); err != nil {
				return err
			}
		}
		if err := emit(batch); err != nil {
			return err
		}
	}
}
