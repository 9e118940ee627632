package exec

import (
	"slices"
	"sync/atomic"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Scan reads a table.
type Scan struct {
	Table datasource.Table
	// Columns are read from the given positions of the table.
	Columns []*expr.Column
	Indices []int
	Filters []datasource.Filter
	// Terms cannot fail. The scan applies them and the sieves before it decodes the other columns.
	Terms  []expr.Expr
	Sieves []Sieve
	// Output is the positions in Columns of those that go on. Without Terms, it has them all.
	Output []int
	// Counter, if set, counts the rows that are read.
	Counter *atomic.Int64
}

// Open implements Operator.
func (s *Scan) Open(q *Query, n *Node) (Stream, error) {
	scan, err := s.Table.Scan(s.Indices, s.allFilters())
	if err != nil {
		return nil, err
	}
	if partitioned, ok := scan.(datasource.Partitioned); ok {
		n.Partitions = partitioned.Partitions()
	}
	if len(s.Terms) > 0 || slices.ContainsFunc(s.Sieves, func(sieve Sieve) bool { return sieve.Keys != nil }) {
		return Produce(q.Env, scan.Morsels(), func() (func(int, expr.Emit) error, error) {
			sifter, err := newSifter(q, n, s, datasource.Selectively(scan))
			return sifter.readMorsel, err
		}), nil
	}
	return Produce(q.Env, scan.Morsels(), func() (func(int, expr.Emit) error, error) {
		read := scan.NewReader()
		return func(morsel int, emit expr.Emit) error {
			return read(morsel, func(b *vector.Batch) error {
				s.countRead(q, b)
				return emit(b)
			})
		}, nil
	}), nil
}

func (s *Scan) countRead(q *Query, b *vector.Batch) {
	q.scanned.Add(int64(b.Rows))
	if s.Counter != nil {
		s.Counter.Add(int64(b.Rows))
	}
}

// allFilters adds the bounds that joins have found since planning.
func (s *Scan) allFilters() []datasource.Filter {
	filters := slices.Clip(s.Filters)
	pruner, prunes := s.Table.(datasource.Pruner)
	for _, sieve := range s.Sieves {
		for _, f := range sieve.bounds(s.Columns[sieve.Column].Of) {
			f.Column = s.Indices[sieve.Column]
			if prunes && pruner.Accepts(f) {
				filters = append(filters, f)
			}
		}
	}
	return filters
}

// Empty has no rows.
type Empty struct{}

// Open implements Operator.
func (Empty) Open(*Query, *Node) (Stream, error) { return nil, nil }
