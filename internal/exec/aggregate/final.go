package aggregate

import (
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/vector"
)

// final is one worker's side of the last phase.
type final struct {
	*run
	parts    int
	states   *states
	reducers []expr.Reducer
	part     vector.Arena // lasts for one part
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

func (f *final) emitPart(part int, emit expr.Emit) error {
	s := f.states
	s.reset()
	f.part.Reset()
	if f.Global {
		s.insert(nil, []int32{0})
	}
	for _, p := range f.partials {
		if err := f.merge(p, p.groups.Read(part, f.parts)); err != nil {
			return err
		}
	}
	rows := f.part.ConcatBatches(f.inputTypes, f.rows.Read(part, f.parts))
	ids := f.part.Indices(rows.Rows)
	for from := 0; from < rows.Rows; from += f.q.BatchRows {
		to := min(from+f.q.BatchRows, rows.Rows)
		s.arena.Reset()
		if err := f.q.Err(); err != nil {
			return err
		}
		if err := s.update(rows.Slice(from, to), ids[from:to]); err != nil {
			return err
		}
	}
	if err := s.account(); err != nil || s.table.Len() == 0 {
		return err
	}
	reduced, err := f.reduce(rows, ids)
	if err != nil {
		return err
	}
	inPart := func(b *vector.Batch) error {
		b.Partition = part
		return emit(b)
	}
	if f.Repeatable {
		return f.emitSorted(reduced, inPart)
	}
	return s.emit(reduced, inPart)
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
	new(sorting.Sorter).Sort(groups, sorting.Ascending(len(f.Keys)), order)
	return sorting.EmitRows(f.q, &f.states.arena, groups, order, emit)
}

// merge adds a worker's groups, which come as their keys and then their numbers.
func (f *final) merge(from *partial, batches []*vector.Batch) error {
	s := f.states
	for _, b := range batches {
		s.arena.Reset()
		ids := s.arena.Indices(b.Rows)
		s.insert(b.Columns[:len(f.Keys)], ids)
		for i, accumulator := range s.accumulators {
			if err := accumulator.Merge(ids, from.accumulators[i], vector.Values[int32](b.Columns[len(f.Keys)])); err != nil {
				return err
			}
		}
	}
	return nil
}

// reduce runs the calls that see whole groups.
func (f *final) reduce(rows *vector.Batch, ids []int32) ([]*vector.Vector, error) {
	s, results := f.states, make([]*vector.Vector, len(f.Calls))
	var keys []*vector.Vector
	for i, reducer := range f.reducers {
		if reducer == nil {
			continue
		}
		if keys == nil {
			keys = (&vector.Batch{Columns: s.table.Keys(nil, 0, s.table.Len())}).Freeze().Columns
		}
		s.arena.Reset()
		groups, args := s.rowsFor(i, rows, ids)
		order, starts := partition.ByGroup(&s.arena, groups, s.table.Len())
		if c := &f.Calls[i]; c.Traits&expr.User != 0 && len(f.Keys) > 0 {
			partition.AdviseOnSkew(f.q.Env, c.Name, starts, f.rows.Rows())
		}
		grouped := s.arena.TakeBatch(&vector.Batch{Columns: args}, order).Freeze()
		result, err := reducer(&expr.Groups{Columns: grouped.Columns, Starts: starts[:len(starts)-1], Ends: starts[1:], Keys: keys})
		if err != nil {
			return nil, err
		}
		results[i] = result
	}
	return results, nil
}
