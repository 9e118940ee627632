package aggregates

import (
	"cmp"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// reduction is a worker's side of an aggregate that sees whole groups.
type reduction struct {
	*expr.Groups
	env    *runenv.Env
	arena  vector.Arena // lasts for one call
	sorter rowsort.Sorter
	out    *vector.Vector
}

// reducing returns the NewReducer of a function that appends a value to r.out for each group.
func reducing(result types.Type, reduce func(r *reduction) error) func(*runenv.Env) (expr.Reducer, error) {
	return func(env *runenv.Env) (expr.Reducer, error) {
		r := &reduction{env: env}
		r.sorter.Stopped = env.Stopped
		return func(g *expr.Groups) (*vector.Vector, error) {
			r.arena.Reset()
			r.Groups, r.out = g, vector.New(result, 0)
			err := reduce(r)
			return r.out, cmp.Or(err, env.Err())
		}, nil
	}
}

// overlaps reports whether a row is in two groups.
func (r *reduction) overlaps() bool {
	for i := 1; i < len(r.Starts); i++ {
		if r.Starts[i] < r.Ends[i-1] {
			return true
		}
	}
	return false
}

// each visits the groups, until the action is stopped.
func (r *reduction) each(visit func(start, end int32)) error {
	const rowsBetweenPolls = 1 << 20
	rows := 0
	for i, start := range r.Starts {
		visit(start, r.Ends[i])
		if rows += int(r.Ends[i] - start); rows > rowsBetweenPolls {
			if err := r.env.Err(); err != nil {
				return err
			}
			rows = 0
		}
	}
	return nil
}

// slide moves from group to group, and calls finish at each. A row whose first argument is not null enters once, with
// a change of 1, and leaves once, with -1.
func (r *reduction) slide(move func(row, change int32), finish func()) error {
	values, from, to := r.Columns[0], int32(0), int32(0)
	return r.each(func(start, end int32) {
		for ; from < min(start, to); from++ {
			if !values.IsNull(int(from)) {
				move(from, -1)
			}
		}
		for from, to = start, max(to, start); to < end && !r.env.Stopped(); to++ {
			if !values.IsNull(int(to)) {
				move(to, 1)
			}
		}
		if !r.env.Stopped() {
			finish()
		}
	})
}

// withoutNulls drops the rows whose first argument is null, so that overlapping groups need not pass them again and again.
func (r *reduction) withoutNulls() {
	nulls := r.Columns[0].Nulls
	if !vector.AnyMark(nulls) {
		return
	}
	before := r.arena.Indices(len(nulls) + 1)
	before[0] = 0
	for row, null := range nulls {
		before[row+1] = before[row] + int32(vector.Bit(!null))
	}
	r.Groups = &expr.Groups{
		Columns: r.arena.TakeAll(r.Columns, r.arena.Where(nulls, false)),
		Starts:  r.arena.Pick(before, r.Starts), Ends: r.arena.Pick(before, r.Ends),
	}
}

// number gives equal values equal numbers from 0, and returns how many it used.
func (r *reduction) number(values *vector.Vector) (ids []int32, count int) {
	const step = 4096
	table, ids := hashtable.New([]types.Type{values.Type}), r.arena.Indices(values.Len)
	for from := 0; from < len(ids); from += step {
		if r.env.Stopped() {
			clear(ids[from:])
			break
		}
		to := min(from+step, len(ids))
		table.Insert([]*vector.Vector{values.Slice(from, to)}, ids[from:to])
	}
	return ids, table.Len()
}

func misusedWithinGroup(format string, args ...any) error {
	return errs.New("INVALID_WITHIN_GROUP_EXPRESSION", format, args...)
}

func refuseDistinct(name string) func(bool) error {
	return func(distinct bool) error {
		if distinct {
			return misusedWithinGroup("`%s` does not take DISTINCT", name)
		}
		return nil
	}
}

// awaitingKey returns a call that is complete only with a WITHIN GROUP of one key, from which it takes its values.
func awaitingKey(name string, bind func(b expr.Binder, key expr.SortKey) (expr.Expr, error)) *expr.Call {
	needsKey := func(bool) error {
		return misusedWithinGroup("`%s` needs WITHIN GROUP (ORDER BY ...) with one key", name)
	}
	return callOf(name, types.Void, &expr.Aggregate{
		Check: needsKey,
		WithinGroup: func(b expr.Binder, _ *expr.Call, order []expr.SortKey) (expr.Expr, error) {
			if len(order) != 1 {
				return nil, needsKey(false)
			}
			return bind(b, order[0])
		},
	})
}

func withinGroupName(name string, args, keys []string) string {
	return kit.CallName(name, args) + " WITHIN GROUP (ORDER BY " + strings.Join(keys, ", ") + ")"
}

// cutDirection splits the name of a sort key.
func cutDirection(key string) (name string, descending bool) {
	key = key[:strings.LastIndex(key, " NULLS ")]
	return key[:strings.LastIndexByte(key, ' ')], strings.HasSuffix(key, "DESC")
}
