package exec

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Scan reads a table.
type Scan struct {
	Table   datasource.Table
	Columns []int
	Filters []datasource.Filter
}

// Prune adds a filter that has become known since planning, before the scan is opened.
func (s *Scan) Prune(f datasource.Filter) {
	if pruner, ok := s.Table.(datasource.Pruner); ok && pruner.Accepts(f) {
		s.Filters = append(slices.Clip(s.Filters), f)
	}
}

// Open implements Operator.
func (s *Scan) Open(q *Query, n *Node) (Stream, error) {
	scan, err := s.Table.Scan(s.Columns, s.Filters)
	if err != nil {
		return nil, err
	}
	if partitioned, ok := scan.(datasource.Partitioned); ok {
		n.Partitions = partitioned.Partitions()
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
