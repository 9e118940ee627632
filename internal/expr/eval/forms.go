package eval

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

func newFormNode(env *runenv.Env, call *expr.Call, form expr.Form, args []node) node {
	switch form {
	case expr.Case:
		return &caseNode{call.Result, args}
	case expr.Attempt:
		return &attemptNode{env, args[0], args[1]}
	case expr.MayHold:
		return &mayHoldNode{env, args[0]}
	case expr.Coalesce:
		return &coalesceNode{call.Result, args}
	}
	n := &junctionNode{decisive: form == expr.Or, terms: args}
	for _, term := range call.Args {
		n.guarded = append(n.guarded, expr.Has(term, expr.CanFail|expr.Nondeterministic))
	}
	return n
}

// junctionNode is AND or OR, in three-valued logic.
type junctionNode struct {
	decisive bool // the value that settles a row
	terms    []node
	// guarded terms must not see settled rows. The others run on all rows, unless few are left.
	guarded []bool
}

func (n *junctionNode) eval(f *frame) (*vector.Vector, error) {
	result := f.arena.New(types.Boolean, f.rows)
	settled := vector.Values[bool](result)
	for t, term := range n.terms {
		open := f.rows - vector.CountMarks(settled)
		if open == 0 {
			break
		}
		on := f
		if n.guarded[t] || open < f.rows/4 {
			on = f.narrow(f.arena.Where(settled, false))
		}
		v, err := term.eval(on)
		if err != nil {
			return nil, err
		}
		n.record(result, f.arena.Flatten(v), on, f)
	}
	for i, null := range result.Nulls {
		result.Nulls[i] = vector.Bit(null) > vector.Bit(settled[i])
	}
	if !n.decisive {
		for i, s := range settled {
			settled[i] = !s
		}
	}
	return result, nil
}

// record marks the rows that v settles in result's values, and those where it is null in result's nulls.
func (n *junctionNode) record(result, v *vector.Vector, on, all *frame) {
	settled, values := vector.Values[bool](result), vector.Values[bool](v)
	if on == all && v.Nulls == nil {
		for i, value := range values[:len(settled)] {
			settled[i] = vector.Bit(settled[i])|vector.Bit(value == n.decisive) != 0
		}
		return
	}
	for i, row := range on.rowsIn(all) {
		if v.IsNull(i) {
			result.SetNull(int(row))
		} else {
			settled[row] = vector.Bit(settled[row])|vector.Bit(values[i] == n.decisive) != 0
		}
	}
}

type caseNode struct {
	result types.Type
	args   []node
}

func (n *caseNode) eval(all *frame) (*vector.Vector, error) {
	var parts pieces
	for open, args := all, n.args; open.rows > 0; args = args[min(2, len(args)):] {
		taken, rest, value := open, &frame{}, args[0]
		if len(args) > 1 {
			condition, err := args[0].eval(open)
			if err != nil {
				return nil, err
			}
			truth := all.arena.Truth(condition)
			taken, rest, value = open.narrow(all.arena.Where(truth, true)), open.narrow(all.arena.Where(truth, false)), args[1]
		}
		if taken.rows > 0 {
			v, err := value.eval(taken)
			if err != nil || taken == all {
				return v, err
			}
			parts.add(v, taken.rowsIn(all))
		}
		open = rest.rebased(all)
	}
	return parts.assemble(all, n.result), nil
}

type coalesceNode struct {
	result types.Type
	args   []node
}

func (n *coalesceNode) eval(all *frame) (*vector.Vector, error) {
	var parts pieces
	open := all
	for i, arg := range n.args {
		v, err := arg.eval(open)
		if err != nil {
			return nil, err
		}
		nulls := all.arena.AnyNull([]*vector.Vector{v})
		if open == all && (nulls == nil || i == len(n.args)-1) {
			return v, nil
		}
		if parts.add(v, open.rowsIn(all)); nulls == nil {
			break
		}
		open = open.narrow(all.arena.Where(nulls, true)).rebased(all)
	}
	return parts.assemble(all, n.result), nil
}

// pieces gathers the results of branches. Where they overlap, the later one counts.
type pieces struct {
	values []*vector.Vector
	rows   [][]int32
}

func (p *pieces) add(v *vector.Vector, rows []int32) {
	p.values, p.rows = append(p.values, v), append(p.rows, rows)
}

func (p *pieces) assemble(all *frame, t types.Type) *vector.Vector {
	sources, next := all.arena.Indices(all.rows), int32(0)
	for i, v := range p.values {
		step := int32(1)
		if v.IsConstant() {
			p.values[i], step = v.Single(), 0
		}
		for k, row := range p.rows[i] {
			sources[row] = next + step*int32(k)
		}
		next += int32(p.values[i].Len)
	}
	return all.arena.Take(all.arena.Concat(t, p.values), sources)
}
