package worker

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/eval"
)

// call is a function that gives a value for each row or group.
type call struct {
	env       *runenv.Env
	function  *userfunc.Function
	arguments int
	// bound has what computes it, by the types of its input.
	bound map[string]computation
}

type computation func(*vector.Batch) (*vector.Vector, error)

func (c *call) run(p pipe) error {
	b, err := p.next(c.env)
	if b == nil {
		return err
	}
	input := types.Struct(wire.Numbered(vector.Types(b.Columns))...)
	compute := c.bound[input.String()]
	if compute == nil {
		if compute, err = lo.Ternary(c.function.IsAggregate(), c.bindAggregate, c.bindScalar)(input.Fields); err != nil {
			return err
		}
		c.bound = lo.Assign(c.bound, map[string]computation{input.String(): compute})
	}
	result, err := compute(b)
	if err != nil {
		return err
	}
	return p.emit(c.env, wire.Numbered([]types.Type{result.Type}), &vector.Batch{Columns: []*vector.Vector{result}, Rows: b.Rows})
}

// Bind returns a call of f, and the columns that are its arguments.
func Bind(env *runenv.Env, f *userfunc.Function, arguments []types.Field) (*expr.Call, []*expr.Column, error) {
	columns := lo.Map(arguments, func(field types.Field, _ int) *expr.Column { return expr.NewColumn(field.Name, field.Type) })
	bound, err := f.Entry().Bind(builtin.NewBinder(env, f.Entry().Name), lo.Map(columns, func(c *expr.Column, _ int) expr.Expr { return c }))
	if err != nil {
		return nil, nil, err
	}
	return bound.(*expr.Call), columns, nil
}

func (c *call) bindScalar(input []types.Field) (computation, error) {
	bound, columns, err := Bind(c.env, c.function.AsLists(c.env), input[:c.arguments])
	if err != nil {
		return nil, err
	}
	var e expr.Expr = bound
	if len(input) > c.arguments {
		columns = append(columns, expr.NewColumn("guard", types.Boolean))
		e = expr.NewCase(columns[c.arguments], bound, expr.Null(bound.Type()))
	}
	program, err := eval.Compile(c.env, columns, e)
	return func(b *vector.Batch) (*vector.Vector, error) {
		results, err := program.Eval(b)
		if err != nil {
			return nil, err
		}
		return results[0], nil
	}, err
}

func (c *call) bindAggregate(input []types.Field) (computation, error) {
	bound, _, err := Bind(c.env, c.function, input[0].Type.Elem().Fields[:c.arguments])
	if err != nil {
		return nil, err
	}
	aggregate := bound.Impl.(*expr.Aggregate)
	reduce := expr.Reducer(func(g *expr.Groups) (*vector.Vector, error) { return fold(aggregate.New(), g) })
	if aggregate.New == nil {
		reduce, err = aggregate.NewReducer(c.env)
	}
	return func(b *vector.Batch) (*vector.Vector, error) {
		lists := b.Columns[0]
		return reduce(&expr.Groups{Columns: lists.Children[0].Children[:c.arguments], Starts: lists.Offsets[:b.Rows], Ends: lists.Offsets[1:]})
	}, err
}

func fold(states expr.Accumulator, g *expr.Groups) (*vector.Vector, error) {
	var groups []int32
	for group, start := range g.Starts {
		for range g.Ends[group] - start {
			groups = append(groups, int32(group))
		}
	}
	states.Grow(len(g.Starts))
	if first := int(g.Starts[0]); len(groups) > 0 {
		if err := states.Update(groups, (&vector.Batch{Columns: g.Columns}).Slice(first, first+len(groups)).Columns); err != nil {
			return nil, err
		}
	}
	return states.Result(0, len(g.Starts))
}
