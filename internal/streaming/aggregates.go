package streaming

import (
	"cmp"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/rowcodec"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// aggregates is the calls of an aggregation. A group's value is their states, each with its length.
type aggregates struct {
	*logical.Aggregate
	partials []partial
	// shape describes the calls.
	shape string
}

func newAggregates(n *logical.Aggregate) (*aggregates, error) {
	a := &aggregates{Aggregate: n}
	var shapes []string
	for _, aggregation := range n.Aggregations {
		p, shape, err := partialOf(aggregation)
		if err != nil {
			return nil, err
		}
		a.partials, shapes = append(a.partials, p), append(shapes, shape)
	}
	a.shape = "(" + strings.Join(shapes, ", ") + ")"
	return a, nil
}

func partialOf(a logical.Aggregation) (p partial, shape string, err error) {
	impl := a.Call.Impl.(*expr.Aggregate)
	shape = a.Call.Name + "(" + argumentList(a.Call.Args) + ")"
	if a.Filter != nil {
		shape += " filtered"
	}
	switch {
	case a.Distinct:
		return nil, "", refuse("have a DISTINCT aggregate, as in %s: use approx_count_distinct, or DropDuplicates first", shape)
	case impl.New == nil:
		return reduced{impl, a.Call.Args}, shape, nil
	}
	accumulator, isPortable := impl.New().(expr.Portable)
	if !isPortable {
		return nil, "", refuse("keep the state of %s", shape)
	}
	if shaped, isUsers := accumulator.(expr.Shaped); isUsers {
		state, err := shaped.StateShape()
		if err != nil {
			return nil, "", refuse("keep the state of %s: %w", a.Call.Name, err)
		}
		shape += " with " + state
	}
	return accumulated{impl}, shape, nil
}

// exported returns the plan that gives the keys and states of the groups in some rows.
func (a *aggregates) exported(input logical.Node) *logical.Aggregate {
	n := &logical.Aggregate{Input: input, Keys: a.Keys, Global: a.Global}
	for i, aggregation := range a.Aggregations {
		op := *aggregation.Call.Op
		op.Name, op.Result, op.Impl = "state_of_"+op.Name, types.Binary, a.partials[i].exporter()
		aggregation.Column, aggregation.Call = expr.NewColumn("state", types.Binary), expr.NewCall(&op, aggregation.Call.Args...)
		n.Aggregations = append(n.Aggregations, aggregation)
	}
	return n
}

// appendValue adds the value of a row of the exported plan.
func (a *aggregates) appendValue(out []byte, groups *vector.Batch, row int) []byte {
	for _, states := range groups.Columns[len(a.Keys):] {
		flat, at := states.Resolve(row)
		out = rowcodec.AppendBytes(out, flat.Bytes(at))
	}
	return out
}

// split returns, for each call, its states in the values.
func (a *aggregates) split(values [][]byte) (states [][][]byte, err error) {
	states = lo.Times(len(a.partials), func(int) [][]byte { return make([][]byte, len(values)) })
	for i, value := range values {
		for call := range states {
			if states[call][i], value, err = rowcodec.CutBytes(value); err != nil {
				return nil, err
			}
		}
	}
	return states, nil
}

// merge is partial.merge for values.
func (a *aggregates) merge(values [][]byte, ends []int) ([][]byte, error) {
	states, err := a.split(values)
	if err != nil || len(ends) == 0 {
		return nil, err
	}
	for call, p := range a.partials {
		if states[call], err = p.merge(states[call], ends); err != nil {
			return nil, a.Aggregations[call].Call.Locate(err)
		}
	}
	var copies slab
	var value []byte
	return lo.Map(ends, func(_, run int) []byte {
		value = value[:0]
		for call := range states {
			value = rowcodec.AppendBytes(value, states[call][run])
		}
		return copies.copy(value)
	}), nil
}

// emit gives the rows of some groups.
func (a *aggregates) emit(env *runenv.Env, keys []*vector.Vector, values [][]byte, emit expr.Emit) error {
	states, err := a.split(values)
	if err != nil || len(values) == 0 {
		return err
	}
	rows := (&vector.Batch{Columns: keys, Rows: len(values)}).Freeze()
	for call, p := range a.partials {
		result, err := p.results(env, rows.Columns[:len(keys)], states[call])
		if err = cmp.Or(err, env.Err()); err != nil {
			return a.Aggregations[call].Call.Locate(err)
		}
		rows.Columns = append(rows.Columns, result.Freeze())
	}
	return emit(rows)
}
