package aggregate

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// states is a table of groups, with an accumulator for each call that has one.
type states struct {
	*run
	table        *hashtable.Table
	accumulators []expr.Accumulator
	seen         []*hashtable.Table // for a distinct call, the pairs of group and arguments so far
	arena        vector.Arena
	perCall      vector.Arena // lasts for one call's arguments
	reserved     int64
}

func (r *run) newStates() *states {
	s := &states{run: r, table: hashtable.New(r.keyTypes)}
	s.table.ForGroups = true
	s.reset()
	return s
}

func (s *states) reset() {
	s.table.Reset()
	s.accumulators, s.seen = make([]expr.Accumulator, len(s.Calls)), make([]*hashtable.Table, len(s.Calls))
	for i := range s.Calls {
		if newAccumulator := s.Calls[i].aggregate().New; newAccumulator != nil {
			s.accumulators[i] = newAccumulator()
		}
	}
}

// insert sets ids to the groups of the keys, and makes states for the new ones.
func (s *states) insert(keys []*vector.Vector, ids []int32) {
	s.table.Insert(keys, ids)
	for _, accumulator := range s.accumulators {
		if accumulator != nil {
			accumulator.Grow(s.table.Len())
		}
	}
}

// update adds b to the accumulators, and sets ids to its rows' groups.
func (s *states) update(b *vector.Batch, ids []int32) error {
	s.insert(b.Pick(s.Keys).Columns, ids)
	return s.accumulate(b, ids)
}

func (s *states) accumulate(b *vector.Batch, ids []int32) error {
	for i, accumulator := range s.accumulators {
		if accumulator == nil {
			continue
		}
		if groups, args := s.rowsFor(i, b, ids); len(groups) > 0 {
			if err := accumulator.Update(groups, args); err != nil {
				return s.Calls[i].Locate(err)
			}
		}
	}
	return nil
}

// eachGroups visits the groups, a morsel at a time, as their borrowed keys and their numbers.
func (s *states) eachGroups(visit func(keys []*vector.Vector, numbers []int32) error) error {
	for from := 0; from < s.table.Len(); from += datasource.MorselRows {
		if err := s.q.Err(); err != nil {
			return err
		}
		to := min(from+datasource.MorselRows, s.table.Len())
		numbers := make([]int32, to-from)
		for i := range numbers {
			numbers[i] = int32(from + i)
		}
		s.arena.Reset()
		if err := visit(s.table.CodedKeys(&s.arena, from, to), numbers); err != nil {
			return err
		}
	}
	return nil
}

// merge adds the groups of other that have these keys and numbers.
func (s *states) merge(other *states, keys []*vector.Vector, numbers []int32) error {
	s.arena.Reset()
	ids := s.arena.Indices(len(numbers))
	s.insert(keys, ids)
	for i, accumulator := range s.accumulators {
		if err := accumulator.Merge(ids, other.accumulators[i], numbers); err != nil {
			return err
		}
	}
	return nil
}

// rowsFor returns the groups and arguments of the rows that count for a call. They last until it is called again.
func (s *states) rowsFor(call int, b *vector.Batch, groups []int32) ([]int32, []*vector.Vector) {
	s.perCall.Reset()
	c := &s.Calls[call]
	args := c.Args.Of(&s.perCall, b)
	if c.aggregate().Positions {
		args = append(args, b.Columns[len(b.Columns)-1])
	}
	keep := func(rows []int32) { groups, args = s.perCall.Pick(groups, rows), s.perCall.TakeAll(args, rows) }
	if c.Filter >= 0 {
		keep(s.perCall.Where(s.perCall.Truth(b.Columns[c.Filter]), true))
	}
	if c.Distinct {
		keep(s.firstSeen(call, groups, args[:len(c.Args)]))
	}
	return groups, args
}

// firstSeen returns the rows whose arguments are new to their group.
func (s *states) firstSeen(call int, groups []int32, args []*vector.Vector) []int32 {
	keys := append([]*vector.Vector{vector.Of(types.Int, groups...)}, args...)
	if s.seen[call] == nil {
		s.seen[call] = hashtable.New(vector.Types(keys))
	}
	next, ids := int32(s.seen[call].Len()), s.perCall.Indices(len(groups))
	s.seen[call].Insert(keys, ids)
	rows := ids[:0]
	for row, id := range ids {
		if id == next {
			rows, next = append(rows, int32(row)), next+1
		}
	}
	return rows
}

// account brings the reservation up to what the states hold.
func (s *states) account() {
	size := s.table.Size()
	for i, accumulator := range s.accumulators {
		if accumulator != nil {
			size += accumulator.Size()
		}
		if s.seen[i] != nil {
			size += s.seen[i].Size()
		}
	}
	s.holder.Force(size - s.reserved)
	s.reserved = size
}

// emit passes on the groups. reduced has the results of the calls that have no accumulator.
func (s *states) emit(reduced []*vector.Vector, emit expr.Emit) error {
	for from, step := 0, s.groupsAtOnce(); from < s.table.Len(); from += step {
		to := min(from+step, s.table.Len())
		s.arena.Reset()
		columns := slices.Grow(s.table.CodedKeys(&s.arena, from, to), len(s.Calls))
		for i, accumulator := range s.accumulators {
			if accumulator == nil {
				columns = append(columns, reduced[i].Slice(from, to))
				continue
			}
			result, err := accumulator.Result(from, to)
			if err != nil {
				return s.Calls[i].Locate(err)
			}
			columns = append(columns, result)
		}
		if err := emit(&vector.Batch{Columns: columns, Rows: to - from}); err != nil {
			return err
		}
	}
	return nil
}
