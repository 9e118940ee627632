package exec

import (
	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/vector"
)

// Scan reads a table.
type Scan struct {
	Table   plan.Table
	Columns []int
	Filters []plan.Filter
}

// Open implements Operator.
func (s *Scan) Open(q *Query, _ *Node) (Stream, error) {
	scan, err := s.Table.Scan(s.Columns, s.Filters)
	if err != nil {
		return nil, err
	}
	return Produce(q.Env, scan.Morsels(), func() (func(int, expr.Emit) error, error) {
		read := scan.NewReader()
		return func(morsel int, emit expr.Emit) error {
			return read(morsel, func(b *vector.Batch) error {
				q.scanned.Add(int64(b.Rows))
				return emit(b)
			})
		}, nil
	}), nil
}

// replay returns a stream of frozen batches.
func replay(env *action.Env, batches []*vector.Batch) Stream {
	morsels := vector.Divide(batches, MorselRows)
	return Produce(env, len(morsels), func() (func(int, expr.Emit) error, error) {
		return func(morsel int, emit expr.Emit) error {
			for _, b := range morsels[morsel] {
				if err := EmitInPieces(env, b, emit); err != nil {
					return err
				}
			}
			return nil
		}, nil
	})
}

// MorselRows is the size of a morsel of rows that are in memory.
const MorselRows = 1 << 15
