package window

import (
	"cmp"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/overframes"
)

// aggregateWide aggregates the frames of the stretch that ends at a position. They all hold a core of rows, which
// becomes one state. So only the rows before and after the core, a stretch of each, need states of their own.
func (s *stream) aggregateWide(c *Call, end int) (result, error) {
	total := int64(s.all.Rows)
	edge := func(position int, bound Bound) int {
		return int(min(max(int64(position)+min(max(bound.Rows, -total-1), total), 0), total))
	}
	first, last := edge(s.done, c.Start), edge(end, c.End)
	coreStart := edge(end-1, c.Start)
	coreEnd := max(coreStart, edge(s.done+1, c.End))

	core := newState(c)
	for position, rows := range s.held.pieces(coreStart, coreEnd) {
		if err := cmp.Or(s.q.Err(), addToState(&s.perBatch, core, c, rows, position)); err != nil {
			return nil, err
		}
	}
	head := argumentsOf(&s.arena, c, s.held.between(&s.arena, first, coreStart), first)
	tail := argumentsOf(&s.arena, c, s.held.between(&s.arena, coreEnd, last), coreEnd)
	starts, ends := s.arena.Indices(end-s.done), s.arena.Indices(end-s.done)
	for i := range starts {
		starts[i] = int32(edge(s.done+i, c.Start) - first)
		ends[i] = int32(head.Rows + max(0, edge(s.done+i+1, c.End)-coreEnd))
	}
	args := s.arena.ConcatBatches(vector.Types(head.Columns), []*vector.Batch{head, tail})
	states, err := overframes.Sliding(&s.arena, c.Impl.(*expr.Aggregate), args, starts, ends)
	if err != nil {
		return nil, err
	}
	frames, onlyState := distinctFrames{starts, ends, s.arena.Sequence(len(starts))}, s.arena.Indices(len(starts))
	clear(onlyState)
	if err := states.Merge(frames.ofRow, core, onlyState); err != nil {
		return nil, err
	}
	return frames.resultOf(&s.arena, states)
}
