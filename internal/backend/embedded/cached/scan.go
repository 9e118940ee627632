package cached

import (
	"slices"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Estimate returns the number of rows, and the bytes that some columns take as vectors.
func (s *Store) Estimate(columns []int) (rows, bytes int64) {
	for _, c := range columns {
		bytes += s.sizes[c]
	}
	return s.rows, bytes
}

// Scan reads some columns, for an action that holds the store. It skips the blocks that a filter rules out.
func (s *Store) Scan(env *runenv.Env, columns []int, filters []datasource.Filter) datasource.Scan {
	return &scan{s, env, columns, filters}
}

type scan struct {
	store   *Store
	env     *runenv.Env
	columns []int
	filters []datasource.Filter
}

func (s *scan) Partitions() int { return s.store.partitions }

func (s *scan) Morsels() int { return len(s.store.blocks) }

func (s *scan) NewReader() datasource.Reader { return s.read }

func (s *scan) read(morsel int, emit expr.Emit) (err error) {
	b := s.store.blocks[morsel]
	if slices.ContainsFunc(s.filters, func(f datasource.Filter) bool { return s.store.isRuledOut(b, f) }) {
		return nil
	}
	held := b.contents.Load()
	batch := &vector.Batch{Columns: make([]*vector.Vector, len(s.columns)), Rows: b.rows, Origin: vector.Origin{Partition: b.partition}}
	for i, column := range s.columns {
		if batch.Columns[i], err = s.store.read(held, column); err != nil {
			return err
		}
	}
	return datasource.EmitInPieces(s.env, batch, emit)
}
