package streaming

import (
	"encoding/binary"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/rowcodec"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// partial is an aggregate call whose state for a group is bytes.
type partial interface {
	// exporter returns the aggregate that makes the state of some rows.
	exporter() *expr.Aggregate
	// merge returns a state for each run of states, which ends where ends says. The earlier rows come first.
	merge(states [][]byte, ends []int) ([][]byte, error)
	results(env *runenv.Env, keys []*vector.Vector, states [][]byte) (*vector.Vector, error)
}

// accumulated is an aggregate that has an accumulator.
type accumulated struct{ *expr.Aggregate }

func (a accumulated) exporter() *expr.Aggregate {
	return &expr.Aggregate{New: func() expr.Accumulator { return exporting{a.New().(expr.Portable)} }, Positions: a.Positions}
}

// exporting is an accumulator whose results are its states.
type exporting struct{ expr.Portable }

func (e exporting) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	return e.Portable.Merge(groups, from.(exporting).Portable, sources)
}

func (e exporting) Result(from, to int) (_ *vector.Vector, err error) {
	out := vector.New(types.Binary, 0)
	for group := from; group < to && err == nil; group++ {
		if out.Data, err = e.AppendState(out.Data, group); err == nil {
			out.EndString()
		}
	}
	return out, err
}

func (a accumulated) load(states [][]byte) (expr.Portable, error) {
	accumulator := a.New().(expr.Portable)
	accumulator.Grow(len(states))
	for group, state := range states {
		if err := accumulator.LoadState(group, state); err != nil {
			return nil, err
		}
	}
	return accumulator, nil
}

func (a accumulated) merge(states [][]byte, ends []int) ([][]byte, error) {
	accumulator, err := a.load(states)
	if err != nil {
		return nil, err
	}
	var targets, sources []int32
	starts := append([]int{0}, ends...)
	for run, end := range ends {
		for source := starts[run] + 1; source < end; source++ {
			targets, sources = append(targets, int32(starts[run])), append(sources, int32(source))
		}
	}
	if err := accumulator.Merge(targets, accumulator, sources); err != nil {
		return nil, err
	}
	var copies slab
	var state []byte
	return lo.MapErr(ends, func(_, run int) (_ []byte, err error) {
		state, err = accumulator.AppendState(state[:0], starts[run])
		return copies.copy(state), err
	})
}

func (a accumulated) results(_ *runenv.Env, _ []*vector.Vector, states [][]byte) (*vector.Vector, error) {
	accumulator, err := a.load(states)
	if err != nil {
		return nil, err
	}
	return accumulator.Result(0, len(states))
}

// reduced is an aggregate that must see whole groups. Its state is its rows, each with its length.
type reduced struct {
	*expr.Aggregate
	args []expr.Expr
}

// isStored reports whether an argument is in the state. The others reach a reducer as constants.
func (r reduced) isStored(arg int) bool {
	_, isLiteral := r.args[arg].(*expr.Literal)
	return arg == 0 || !isLiteral
}

func (r reduced) stored(columns []*vector.Vector) []*vector.Vector {
	return lo.Filter(columns, func(_ *vector.Vector, arg int) bool { return r.isStored(arg) })
}

func (r reduced) exporter() *expr.Aggregate {
	return &expr.Aggregate{NewReducer: func(*runenv.Env) (expr.Reducer, error) { return r.export, nil }}
}

func (r reduced) export(g *expr.Groups) (*vector.Vector, error) {
	out, columns := vector.New(types.Binary, 0), r.stored(g.Columns)
	var state, encoded []byte
	for group, start := range g.Starts {
		state = state[:0]
		for row := start; row < g.Ends[group]; row++ {
			encoded = encoded[:0]
			for _, column := range columns {
				encoded = rowcodec.Append(encoded, column, int(row))
			}
			state = rowcodec.AppendBytes(state, encoded)
		}
		out.AppendBytes(r.trimmed(state))
	}
	return out, nil
}

// trimmed drops the rows that make no difference, in place.
func (r reduced) trimmed(state []byte) []byte {
	if !r.IgnoresRepeats {
		return state
	}
	kept, seen := state[:0], map[string]bool{}
	for len(state) > 0 {
		length, size := binary.Uvarint(state)
		row := state[:size+int(length)]
		state = state[len(row):]
		if !seen[string(row)] {
			seen[string(row)] = true
			kept = append(kept, row...)
		}
	}
	return kept
}

func (r reduced) merge(states [][]byte, ends []int) ([][]byte, error) {
	starts := append([]int{0}, ends...)
	return lo.Map(ends, func(end, run int) []byte { return r.trimmed(slices.Concat(states[starts[run]:end]...)) }), nil
}

func (r reduced) results(env *runenv.Env, keys []*vector.Vector, states [][]byte) (*vector.Vector, error) {
	g := &expr.Groups{Keys: keys, Columns: lo.Map(r.args, func(arg expr.Expr, _ int) *vector.Vector {
		return vector.New(arg.Type(), 0)
	})}
	stored := r.stored(g.Columns)
	for _, state := range states {
		g.Starts = append(g.Starts, int32(stored[0].Len))
		if err := loadRows(state, stored); err != nil {
			return nil, err
		}
		g.Ends = append(g.Ends, int32(stored[0].Len))
	}
	for arg, column := range g.Columns {
		if !r.isStored(arg) {
			column = r.args[arg].(*expr.Literal).Value.Repeat(0, stored[0].Len)
		}
		g.Columns[arg] = column.Freeze()
	}
	reduce, err := r.NewReducer(env)
	if err != nil {
		return nil, err
	}
	return reduce(g)
}

func loadRows(state []byte, columns []*vector.Vector) (err error) {
	for len(state) > 0 && err == nil {
		var row []byte
		if row, state, err = rowcodec.CutBytes(state); err == nil {
			_, err = rowcodec.LoadRow(row, columns)
		}
	}
	return err
}
