package exec

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/plan/datasource"
)

const (
	// A runtime filter that passes more than this share of a batch rests, for twice as many batches each time.
	uselessShare = 0.7
	longestRest  = 63
	// textCost is what a text column costs a condition, as compared with a number.
	textCost = 3
)

// condition is terms over the same columns, or a runtime filter.
type condition struct {
	columns []int
	test    func(*vector.Batch) ([]int32, error)
	cost    float64
	// passing is the share of its recent rows that passed.
	passing float64
	// isOptional is set for a runtime filter, whose join drops the rows anyway.
	isOptional     bool
	rest, lastRest int
}

// rank orders conditions by what it costs them to drop a row.
func (c *condition) rank() float64 { return c.cost / (1.01 - c.passing) }

func (c *condition) learn(share float64) {
	c.passing = (c.passing + share) / 2
	if c.isOptional && share > uselessShare {
		c.rest = min(2*c.lastRest+1, longestRest)
	}
	c.lastRest = c.rest
}

// sifter is one worker's side of a scan with conditions. It tries the most selective first, decodes each column only for
// the rows that are left when it is first needed, and joins what remains into batches of the usual size.
type sifter struct {
	*Scan
	q          *Query
	node       *Node
	read       datasource.SelectiveReader
	conditions []*condition
	// readers counts, for each column, the conditions that read it, and the output.
	readers []int

	// These are of the batch being sifted. rows is nil until a row is dropped.
	arena   vector.Arena
	decode  datasource.Decode
	decoded []*vector.Vector
	rows    []int32
	count   int

	pending      vector.Builder
	pendingBytes int64
	origin       vector.Origin
	types        []types.Type
}

func newSifter(q *Query, n *Node, scan *Scan, read datasource.SelectiveReader) (*sifter, error) {
	s := &sifter{
		Scan: scan, q: q, node: n, read: read, types: n.Types(),
		readers: make([]int, len(scan.Columns)), decoded: make([]*vector.Vector, len(scan.Columns)),
	}
	for _, terms := range lo.PartitionBy(scan.Terms, func(term expr.Expr) string { return fmt.Sprint(s.columnsOf(term)) }) {
		if err := s.addTerms(terms); err != nil {
			return s, err
		}
	}
	for _, sieve := range scan.Sieves {
		if sieve.Keys != nil {
			probe := hashtable.KeyProbe{Set: sieve.Keys}
			test := func(b *vector.Batch) ([]int32, error) { return probe.Select(b.Columns[0]), nil }
			s.add(&condition{columns: []int{sieve.Column}, test: test, isOptional: true})
		}
	}
	for _, column := range scan.Output {
		s.readers[column]++
	}
	return s, nil
}

func (s *sifter) columnsOf(term expr.Expr) (positions []int) {
	expr.EachColumn(term, func(c *expr.Column) { positions = append(positions, slices.Index(s.Columns, c)) })
	slices.Sort(positions)
	return slices.Compact(positions)
}

func (s *sifter) addTerms(terms []expr.Expr) error {
	positions := s.columnsOf(terms[0])
	program, err := eval.Compile(s.q.Env, lo.Map(positions, func(c, _ int) *expr.Column { return s.Columns[c] }), terms...)
	var passed []int32
	s.add(&condition{columns: positions, test: func(b *vector.Batch) ([]int32, error) {
		passed = passed[:0]
		err := program.EachSelection(b, func(first int, _ *vector.Batch, selected []int32) error {
			start := len(passed)
			passed = append(passed, selected...)
			for i := start; first > 0 && i < len(passed); i++ {
				passed[i] += int32(first)
			}
			return nil
		})
		return passed, err
	}})
	return err
}

func (s *sifter) add(c *condition) {
	c.passing = 0.5
	for _, column := range c.columns {
		s.readers[column]++
		c.cost++
		if s.Columns[column].Of.IsUnbounded() {
			c.cost += textCost - 1
		}
	}
	s.conditions = append(s.conditions, c)
}

func (s *sifter) readMorsel(morsel int, emit expr.Emit) error {
	err := s.read(morsel, func(b *vector.Batch, decode datasource.Decode) error {
		s.countRead(s.q, b)
		s.arena.Reset()
		clear(s.decoded)
		s.decode, s.rows, s.count = decode, nil, b.Rows
		if err := s.sift(); err != nil || s.count == 0 {
			return cmp.Or(err, s.q.Err())
		}
		kept, err := s.batchOf(s.Output)
		if err != nil {
			return err
		}
		kept.Origin = b.Origin
		return s.pass(kept, emit)
	})
	if err != nil {
		return err
	}
	return s.flush(emit)
}

// batchOf returns some columns of the rows that are left.
func (s *sifter) batchOf(columns []int) (_ *vector.Batch, err error) {
	b := &vector.Batch{Columns: make([]*vector.Vector, len(columns)), Rows: s.count}
	for i, column := range columns {
		if s.decoded[column] == nil {
			if s.decoded[column], err = s.decode(column, s.rows); err != nil {
				return nil, err
			}
		}
		b.Columns[i] = s.decoded[column]
	}
	return b, nil
}

func (s *sifter) sift() error {
	slices.SortStableFunc(s.conditions, func(a, b *condition) int { return cmp.Compare(a.rank(), b.rank()) })
	for _, c := range s.conditions {
		if c.rest > 0 {
			c.rest--
			continue
		}
		b, err := s.batchOf(c.columns)
		if err != nil {
			return err
		}
		passed, err := c.test(b)
		if err != nil {
			return err
		}
		c.learn(float64(len(passed)) / float64(s.count))
		if c.rest > 0 {
			continue // Copying the many that passed would cost more than the join's dropping the few.
		}
		if !c.isOptional {
			s.node.rows.Add(int64(s.count - len(passed))) // The profile shows the filter above as dropping them.
		}
		s.narrow(c, passed)
		if s.count == 0 {
			break
		}
	}
	return nil
}

// narrow keeps the rows that passed a condition.
func (s *sifter) narrow(c *condition, passed []int32) {
	if len(passed) == s.count {
		return
	}
	s.count = len(passed)
	if s.rows == nil {
		s.rows = passed
	} else {
		s.rows = s.arena.Pick(s.rows, passed)
	}
	for _, column := range c.columns {
		if s.readers[column] == 1 {
			s.decoded[column] = nil
		}
	}
	for column, v := range s.decoded {
		if v != nil && s.count > 0 {
			s.decoded[column] = s.arena.Take(v, passed)
		}
	}
}

// pass emits b, or keeps it for a larger batch.
func (s *sifter) pass(b *vector.Batch, emit expr.Emit) error {
	size := b.FlatSize()
	isLarge := 4*b.Rows >= s.q.BatchRows || 4*size >= s.q.BatchBytes
	if isLarge || b.Origin != s.origin || s.pending.Rows+b.Rows > s.q.BatchRows || s.pendingBytes+size > s.q.BatchBytes {
		if err := s.flush(emit); err != nil {
			return err
		}
	}
	if isLarge {
		return emit(b)
	}
	if s.pending.Rows == 0 {
		s.pending.Reset(s.types, 0)
	}
	s.pending.Add(b, 0, b.Rows)
	s.origin, s.pendingBytes = b.Origin, s.pendingBytes+size
	return nil
}

func (s *sifter) flush(emit expr.Emit) error {
	if s.pending.Rows == 0 {
		return nil
	}
	b := s.pending.Batch()
	b.Origin, s.pending.Rows, s.pendingBytes = s.origin, 0, 0
	return emit(b)
}
