package eval

import (
	"math"
	"slices"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// callNode runs a kernel. It deals with nulls, constants and dictionaries, so that kernels need not.
type callNode struct {
	program *Program
	call    *expr.Call
	scalar  *expr.Scalar
	args    []node
	// pure is set if the result depends on the argument values alone, and computing more of them has no effect.
	pure       bool
	hasLambdas bool

	kernel     expr.Kernel
	context    expr.Context
	values     []*vector.Vector
	dictionary dictionaryResults
	scratch    vector.Arena
}

func newCallNode(p *Program, call *expr.Call, scalar *expr.Scalar, args []node) *callNode {
	n := &callNode{program: p, call: call, scalar: scalar, args: args, kernel: scalar.Kernel, values: make([]*vector.Vector, len(args))}
	for _, arg := range args {
		if _, ok := arg.(*lambdaNode); ok {
			n.hasLambdas = true
		}
	}
	n.pure = call.Traits&(expr.Nondeterministic|expr.User) == 0 && !n.hasLambdas
	n.context = expr.Context{Env: p.env, Type: call.Result}
	return n
}

func (n *callNode) eval(f *frame) (*vector.Vector, error) {
	varying, last := 0, 0
	for i, arg := range n.args {
		v, err := arg.eval(f)
		if err != nil {
			return nil, err
		}
		if n.values[i] = v; v != nil && !v.IsConstant() {
			varying, last = varying+1, i
		}
	}
	switch {
	case n.pure && varying == 0:
		for i, v := range n.values {
			n.values[i] = v.Single()
		}
		result, err := n.run(f, f.arena, n.values, 1)
		if err != nil {
			return nil, err
		}
		return result.Repeat(0, f.rows), nil
	case n.pure && varying == 1 && n.values[last].Dict != nil && !n.scalar.Dictionaries:
		if result := n.onDictionary(f, last); result != nil {
			return result, nil
		}
	}
	if step := n.rowsAtOnce(); step < f.rows {
		return n.runInSteps(f, step)
	}
	for i, v := range n.values {
		switch {
		case v == nil:
		case n.hasLambdas:
			n.values[i] = f.arena.Flatten(v)
		case !n.scalar.Dictionaries:
			n.values[i] = f.arena.Decode(v)
		}
	}
	return n.run(f, f.arena, n.values, f.rows)
}

// copyBudget bounds the bytes that the copies of constant arguments take, which a call with lambdas has for each row.
const copyBudget = 1 << 18

// rowsAtOnce returns how many rows keep the call within copyBudget.
func (n *callNode) rowsAtOnce() int {
	var size int64
	for _, v := range n.values {
		if n.hasLambdas && v != nil && v.IsConstant() {
			size += v.Single().Size()
		}
	}
	if size == 0 {
		return math.MaxInt
	}
	return int(max(1, copyBudget/size))
}

// runInSteps runs a call with lambdas on a few rows at a time, each time in the same memory.
func (n *callNode) runInSteps(f *frame, step int) (*vector.Vector, error) {
	out, rows, args := f.arena.New(n.call.Result, 0), f.arena.Sequence(f.rows), make([]*vector.Vector, len(n.values))
	for selection := range slices.Chunk(rows, step) {
		if err := n.program.env.Err(); err != nil {
			return nil, err
		}
		n.scratch.Reset()
		n.scratch.LimitLike(f.arena)
		part := f.child(selection)
		part.arena = &n.scratch
		for i, v := range n.values {
			if v != nil {
				args[i] = part.arena.Flatten(part.arena.Take(v, selection))
			}
		}
		result, err := n.run(part, part.arena, args, part.rows)
		if err != nil {
			return nil, err
		}
		out.AppendRange(result, 0, part.rows)
	}
	return out, nil
}

// run applies the null rule and the kernel.
func (n *callNode) run(f *frame, arena *vector.Arena, args []*vector.Vector, rows int) (*vector.Vector, error) {
	var nulls []bool
	if n.scalar.Nulls != expr.OwnNulls {
		nulls = arena.AnyNull(args)
	}
	switch {
	case nulls == nil:
		return n.invoke(f, arena, args, rows, nil)
	case vector.CountMarks(nulls) == rows:
		return vector.Null(n.call.Result, rows), nil
	case n.scalar.Nulls == expr.MaskNulls:
		result, err := n.invoke(f, arena, args, rows, nulls)
		if err != nil {
			return nil, err
		}
		if result.IsConstant() {
			result = arena.Flatten(result)
		}
		return result.WithNulls(arena, nulls), nil
	}
	present := arena.Where(nulls, false)
	for i, v := range args {
		if v != nil {
			args[i] = arena.Take(v.WithoutNulls(), present)
		}
	}
	if n.hasLambdas {
		f = f.child(present)
	}
	result, err := n.invoke(f, arena, args, len(present), nil)
	if err != nil {
		return nil, err
	}
	return arena.Spread(result, present, rows), nil
}

func (n *callNode) invoke(f *frame, arena *vector.Arena, args []*vector.Vector, rows int, nulls []bool) (*vector.Vector, error) {
	if err := n.program.env.Err(); err != nil {
		return nil, err
	}
	if n.call.Traits&(expr.Nondeterministic|expr.User) != 0 {
		n.program.commit(arena)
	}
	if n.kernel == nil {
		var err error
		if n.kernel, err = n.scalar.NewKernel(n.program.env); err != nil {
			return nil, err
		}
	}
	c := &n.context
	c.Arena, c.Origin, c.Rows, c.Nulls = arena, n.program.origin, rows, nulls
	if n.hasLambdas {
		c.Lambdas = make([]expr.Callback, len(n.args))
		for i, arg := range n.args {
			if lambda, ok := arg.(*lambdaNode); ok {
				c.Lambdas[i] = func(params []*vector.Vector, rows []int32) (*vector.Vector, error) {
					return lambda.apply(f, c.Arena, params, rows)
				}
			}
		}
	}
	result, err := n.kernel(c, args)
	if err != nil {
		return nil, n.call.Locate(err)
	}
	if n.call.Traits&expr.User != 0 {
		n.program.pace.returned += result.Size()
	}
	return result, nil
}
