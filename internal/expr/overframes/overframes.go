// Package overframes computes an aggregate over many overlapping frames of rows, in time that is linear in the rows.
package overframes

import (
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// chain is pairs of states to merge, in order.
type chain struct{ targets, sources []int32 }

func (c *chain) add(target, source int32) {
	c.targets, c.sources = append(c.targets, target), append(c.sources, source)
}

func newChain(arena *vector.Arena, rows int) chain {
	return chain{arena.Indices(rows)[:0], arena.Indices(rows)[:0]}
}

// Growing returns the state of each of the frames, which start with their partition. Each takes the rows that it adds,
// and then the frame before. For a stretch of one partition, carried is the state of the rows before the stretch, and
// gains those in it. Otherwise it is nil.
func Growing(
	arena *vector.Arena, impl *expr.Aggregate, args *vector.Batch, starts, ends []int32, carried expr.Accumulator,
) (expr.Accumulator, error) {
	frames, earlier := len(starts), newChain(arena, args.Rows)
	adder := arena.Indices(args.Rows)
	row := int32(0)
	for frame := range int32(frames) {
		for ; row < starts[frame]; row++ {
			adder[row] = int32(frames) // A row in no frame goes to a spare state.
		}
		for ; row < ends[frame]; row++ {
			adder[row] = frame
		}
		if frame > 0 && starts[frame-1] == starts[frame] {
			earlier.add(frame, frame-1)
		}
	}
	states := impl.New()
	states.Grow(frames + 1)
	if carried != nil {
		if err := states.Merge([]int32{0}, carried, []int32{0}); err != nil {
			return nil, err
		}
		if err := carried.Update(make([]int32, args.Rows), args.Columns); err != nil {
			return nil, err
		}
	}
	if row > 0 {
		if err := states.Update(adder[:row], args.Slice(0, int(row)).Columns); err != nil {
			return nil, err
		}
	}
	if err := states.Merge(earlier.targets, states, earlier.sources); err != nil {
		return nil, err
	}
	return states, nil
}

// Sliding returns the state of each of any frames whose starts and ends never decrease.
// It picks pivots so that each frame holds one, and is then the rows from its start to the pivot and the rows from
// the pivot to its end. Those are running totals away from the pivot, which no two pivots share.
func Sliding(
	arena *vector.Arena, impl *expr.Aggregate, args *vector.Batch, starts, ends []int32,
) (expr.Accumulator, error) {
	backward, forward := newChain(arena, args.Rows), newChain(arena, args.Rows)
	heads, tails := newChain(arena, len(starts)), newChain(arena, len(starts))
	pivot, reached := int32(0), int32(0)
	for frame, start := range starts {
		end := ends[frame]
		if start == end {
			continue
		}
		if start >= pivot {
			pivot, reached = end, end+1
			for row := pivot - 2; row >= start; row-- {
				backward.add(row, row+1)
			}
		}
		heads.add(int32(frame), start)
		if end > pivot {
			for ; reached < end; reached++ {
				forward.add(reached, reached-1)
			}
			tails.add(int32(frame), end-1)
		}
	}
	results := impl.New()
	results.Grow(len(starts))
	if args.Rows == 0 {
		return results, nil
	}
	for _, half := range [][2]chain{{backward, heads}, {forward, tails}} {
		totals, uses, states := half[0], half[1], impl.New()
		states.Grow(args.Rows)
		if err := states.Update(arena.Sequence(args.Rows), args.Columns); err != nil {
			return nil, err
		}
		if err := states.Merge(totals.targets, states, totals.sources); err != nil {
			return nil, err
		}
		if err := results.Merge(uses.targets, states, uses.sources); err != nil {
			return nil, err
		}
	}
	return results, nil
}
