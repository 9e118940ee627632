package collections

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// rounds calls a lambda again and again, each time for one step of many rows. A long array takes many rounds, so each
// reuses the memory of the one before last.
type rounds struct {
	arenas [2]vector.Arena
	count  int
}

// call starts a round. Its result is flat, and valid during the next round too. params is passed to the lambda after
// rows of it are picked: picks has the row numbers for each.
func (r *rounds) call(c *expr.Context, lambda int, rows []int32, params []*vector.Vector, picks ...[]int32) (*vector.Vector, error) {
	if err := c.Env.Err(); err != nil {
		return nil, err
	}
	r.count++
	lasting, a := c.Arena, &r.arenas[r.count%2]
	a.Reset()
	a.LimitLike(lasting)
	picked := make([]*vector.Vector, len(params))
	for i, param := range params {
		picked[i] = a.Take(param, picks[i])
	}
	c.Arena = a
	values, err := c.Lambdas[lambda](picked, rows)
	if c.Arena = lasting; err != nil {
		return nil, err
	}
	return a.Flatten(values), nil
}

// cursors are the rows that have elements left, with the position of the next of each.
type cursors struct {
	list       *vector.Vector
	rows, next []int32
	// kept is where the rows were before the last advance.
	kept []int32
}

// newCursors returns cursors just before the elements of a flat list's rows, except those whose result is null.
func newCursors(c *expr.Context, list *vector.Vector) *cursors {
	s := &cursors{list, c.Arena.Indices(c.Rows)[:0], c.Arena.Indices(c.Rows)[:0], c.Arena.Indices(c.Rows)}
	for row := range c.Rows {
		if !c.IsNull(row) {
			s.rows, s.next = append(s.rows, int32(row)), append(s.next, list.Offsets[row]-1)
		}
	}
	return s
}

// advance moves to the next elements, and reports whether there are any. It drops the rows for which goOn, which gets
// their place and whether they have an element, is false.
func (s *cursors) advance(goOn func(place int, more bool) bool) bool {
	s.kept = s.kept[:0]
	for i, row := range s.rows {
		if n := len(s.kept); goOn(i, s.next[i]+1 < s.list.Offsets[row+1]) {
			s.rows[n], s.next[n], s.kept = row, s.next[i]+1, append(s.kept, int32(i))
		}
	}
	s.rows, s.next = s.rows[:len(s.kept)], s.next[:len(s.kept)]
	return len(s.rows) > 0
}

func quantifyInRounds(c *expr.Context, list *vector.Vector, decisive bool) (*vector.Vector, error) {
	v, s, r := newVerdicts(c, decisive), newCursors(c, list), new(rounds)
	for s.advance(func(place int, more bool) bool { return more && v.isOpen(s.rows[place]) }) {
		conditions, err := r.call(c, 1, s.rows, list.Children, s.next)
		if err != nil {
			return nil, err
		}
		v.record(s.rows, conditions)
	}
	return v.out, nil
}

func bindAggregate(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t := args[1].Type()
	likeStart := kit.Param{Wants: t.SQL() + ", the type of the start", Accept: func(merged types.Type, _ bool) (types.Type, bool) {
		return t, merged.Kind == types.KindVoid || kit.SameShape(merged, t)
	}}
	merge, err := closeAs(b, likeStart, args[2], t, args[0].Type().Elem())
	if err != nil {
		return nil, err
	}
	closed := []expr.Expr{args[0], args[1], merge}
	if len(args) == 4 {
		finish, err := closeLambda(args[3], t)
		if err != nil {
			return nil, err
		}
		closed, t = append(closed, finish), finish.Type()
	}
	return kit.Call("aggregate", t, kit.PerWorker(func() kit.Impl { return lenient(1, new(rounds).aggregate) }), closed...), nil
}

func (r *rounds) aggregate(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	s := newCursors(c, args[0])
	merged := c.Arena.Take(args[1], s.rows)
	finals, finished := c.Arena.New(merged.Type, 0), c.Arena.Indices(c.Rows)[:0]
	for s.advance(func(place int, more bool) bool {
		if !more {
			finals.AppendRow(merged, place)
			finished = append(finished, s.rows[place])
		}
		return more
	}) {
		var err error
		if merged, err = r.call(c, 2, s.rows, []*vector.Vector{merged, args[0].Children[0]}, s.kept, s.next); err != nil {
			return nil, err
		}
	}
	if len(finished) == 0 {
		return vector.Null(c.Type, c.Rows), nil
	}
	if len(args) == 4 {
		var err error
		if finals, err = c.Lambdas[3]([]*vector.Vector{finals}, finished); err != nil {
			return nil, err
		}
	}
	return c.Arena.Spread(finals, finished, c.Rows), nil
}

func bindArraySort(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t := args[0].Type()
	if len(args) == 1 {
		args, err := kit.Convert(b, args, orderableArray)
		return kit.Call("array_sort", t, sortImpl(true, false), args...), err
	}
	comparator, err := closeAs(b, kit.Typed(kit.Exactly(types.Int)), args[1], t.Elem(), t.Elem())
	if err != nil {
		return nil, err
	}
	return kit.Call("array_sort", t, kit.PerWorker(func() kit.Impl { return masked(new(rounds).sort).Failing(true) }), args[0], comparator), nil
}

// merge is two sorted runs of a row, from left to middle and from right to end, whose next element goes to place.
type merge struct{ row, place, left, middle, right, end int32 }

// sort is a stable merge sort, in which all merges of runs of one width take their steps together.
func (r *rounds) sort(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
	list := packed(c, args[0])
	elements := list.Children[0]
	order, spare := c.Arena.Sequence(elements.Len), c.Arena.Indices(elements.Len)
	var merges []merge
	for width := 1; ; width *= 2 {
		for row := range c.Rows {
			for start, end := list.Span(row); start+width < end; start += 2 * width {
				middle := int32(start + width)
				merges = append(merges, merge{int32(row), int32(start), int32(start), middle, middle, int32(min(start+2*width, end))})
			}
		}
		if len(merges) == 0 {
			return withElements(c, list, c.Arena.Take(elements, order)), nil
		}
		copy(spare, order)
		if err := r.mergeAll(c, elements, merges, spare, order); err != nil {
			return nil, err
		}
		merges = merges[:0]
	}
}

// mergeAll merges runs of from into to, which starts as a copy of it.
func (r *rounds) mergeAll(c *expr.Context, elements *vector.Vector, merges []merge, from, to []int32) error {
	rows, lefts, rights := c.Arena.Indices(len(merges)), c.Arena.Indices(len(merges)), c.Arena.Indices(len(merges))
	for n := len(merges); n > 0; {
		for i, m := range merges[:n] {
			rows[i], lefts[i], rights[i] = m.row, from[m.left], from[m.right]
		}
		// The later element goes first, as in Spark, for the sake of comparators that never report a tie.
		signs, err := r.call(c, 1, rows[:n], []*vector.Vector{elements, elements}, rights[:n], lefts[:n])
		if err != nil {
			return err
		}
		if i := slices.Index(signs.Nulls, true); i >= 0 {
			return errs.New("COMPARATOR_RETURNS_NULL", "the comparator of `array_sort` is null for %s and %s",
				kit.Quote(elements, int(rights[i])), kit.Quote(elements, int(lefts[i])))
		}
		n = 0
		for i, sign := range vector.Values[int32](signs) {
			m := merges[i]
			if sign < 0 {
				to[m.place], m.right = rights[i], m.right+1
			} else {
				to[m.place], m.left = lefts[i], m.left+1
			}
			if m.place++; m.right == m.end {
				copy(to[m.place:], from[m.left:m.middle])
			} else if m.left < m.middle {
				merges[n], n = m, n+1
			}
		}
	}
	return nil
}
