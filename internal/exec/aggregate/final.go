package aggregate

import (
	"cmp"
	"slices"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
)

// final is one worker's side of the last phase.
type final struct {
	*run
	states   *states
	reducers []expr.Reducer
	part     vector.Arena // lasts for one piece
	builder  vector.Builder
}

func (f *final) start() error {
	f.states, f.reducers = f.newStates(), make([]expr.Reducer, len(f.Calls))
	for i := range f.Calls {
		if aggregate := f.Calls[i].aggregate(); aggregate.New == nil {
			var err error
			if f.reducers[i], err = aggregate.NewReducer(f.q.Env); err != nil {
				return err
			}
		}
	}
	return nil
}

func (f *final) emitPart(part, parts int, emit expr.Emit) error {
	sides := []partition.Side{{Part: f.store.Part(part, parts), Keys: f.Keys, RowBytes: f.stateBytes / 2}}
	for _, p := range f.partials {
		keys := exec.FirstPositions(len(f.Keys))
		sides = append(sides, partition.Side{Part: p.groups.Part(part, parts), Keys: keys, RowBytes: f.stateBytes / 2})
	}
	return partition.Split(sides, func(pieces []*partition.Part) error { return f.emitPiece(pieces[0], pieces[1:], emit) })
}

func (f *final) emitPiece(rows *partition.Part, groups []*partition.Part, emit expr.Emit) error {
	s := f.states
	s.reset()
	f.part.Reset()
	if f.Global {
		s.insert(nil, []int32{0})
	}
	for i, p := range f.partials {
		// A worker's groups come as their keys and then their numbers.
		err := groups[i].Each(&f.builder, func(b *vector.Batch) error {
			return s.merge(p.states, b.Columns[:len(f.Keys)], vector.Values[int32](b.Columns[len(f.Keys)]))
		})
		if err != nil {
			return err
		}
	}
	reduced, err := f.add(rows)
	switch {
	case err != nil || s.table.Len() == 0:
		return err
	case f.Repeatable:
		return f.emitSorted(reduced, emit)
	}
	return s.emit(reduced, emit)
}

// add aggregates the rows, and returns the results of the calls that see whole groups.
func (f *final) add(rows *partition.Part) ([]*vector.Vector, error) {
	s := f.states
	update := func(b *vector.Batch, ids []int32) error {
		err := s.update(b, ids)
		if s.account(); err == nil && s.reserved > f.q.MemoryLimit && s.reserved > 8*f.q.WorkingSet {
			return memory.TooLarge("the state of one group", s.reserved, f.q.MemoryLimit)
		}
		return cmp.Or(err, f.q.Err())
	}
	if !slices.ContainsFunc(f.reducers, func(r expr.Reducer) bool { return r != nil }) {
		return nil, rows.Each(&f.builder, func(b *vector.Batch) error {
			s.arena.Reset()
			return update(b, s.arena.Indices(b.Rows))
		})
	}
	all, err := rows.LoadGroups(&f.builder)
	if err != nil {
		return nil, err
	}
	ids := f.part.Indices(all.Rows)
	for from := 0; from < all.Rows && err == nil; from += f.q.BatchRows {
		to := min(from+f.q.BatchRows, all.Rows)
		s.arena.Reset()
		err = update(all.Slice(from, to), ids[from:to])
	}
	if err != nil || s.table.Len() == 0 {
		return nil, err
	}
	return f.reduce(all, ids, nil)
}

// emitSorted passes on the groups in the order of their keys.
func (f *final) emitSorted(reduced []*vector.Vector, emit expr.Emit) error {
	var batches []*vector.Batch
	err := f.states.emit(reduced, func(b *vector.Batch) error {
		batches = append(batches, b.Freeze())
		return nil
	})
	if err != nil {
		return err
	}
	groups := f.part.ConcatBatches(vector.Types(batches[0].Columns), batches)
	order := f.part.Sequence(groups.Rows)
	new(rowsort.Sorter).Sort(groups, rowsort.Ascending(len(f.Keys)), order)
	return sorting.EmitRows(f.q.Env, &f.states.arena, groups, order, emit)
}

// reduce runs the calls that see whole groups. starts is nil unless the rows are in the order of their groups already.
func (f *final) reduce(rows *vector.Batch, ids, starts []int32) ([]*vector.Vector, error) {
	if f.callsUser() {
		return f.runReducers(rows, ids, starts)
	}
	var reduced []*vector.Vector
	err := f.q.Compute(rows.Rows, func() (err error) {
		reduced, err = f.runReducers(rows, ids, starts)
		return err
	})
	if err != nil {
		return nil, err
	}
	return reduced, nil
}

func (f *final) runReducers(rows *vector.Batch, ids, sortedStarts []int32) ([]*vector.Vector, error) {
	s, results := f.states, make([]*vector.Vector, len(f.Calls))
	keys := (&vector.Batch{Columns: s.table.Keys(nil, 0, s.table.Len())}).Freeze().Columns
	for i, reducer := range f.reducers {
		if reducer == nil {
			continue
		}
		s.arena.Reset()
		c, starts := &f.Calls[i], sortedStarts
		groups, args := s.rowsFor(i, rows, ids)
		if starts == nil || !c.takesGroupsAsTheyAre() {
			var order []int32
			order, starts = partition.ByGroup(&s.arena, groups, s.table.Len())
			args = s.arena.TakeAll(args, order)
		}
		if c.Traits&expr.User != 0 && len(f.Keys) > 0 {
			partition.AdviseOnSkew(f.q.Env, c.Name, partition.Largest(starts), f.store.Rows())
		}
		grouped := (&vector.Batch{Columns: args}).Freeze()
		result, err := reducer(&expr.Groups{Columns: grouped.Columns, Starts: starts[:len(starts)-1], Ends: starts[1:], Keys: keys})
		if err != nil {
			return nil, c.Locate(err)
		}
		results[i] = result
	}
	return results, nil
}
