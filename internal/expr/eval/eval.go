// Package eval compiles expressions and evaluates them over batches.
//
// Kernels are dense. To run a branch on some rows only, the evaluator narrows the frame to a selection, gathers
// just the columns that the branch reads, and puts the results back in place.
package eval

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// Program evaluates expressions for one worker. Its results are borrowed until its next call.
type Program struct {
	env   *runenv.Env
	arena vector.Arena
	slots map[*expr.Column]int
	width int
	roots []node
	// defines is set if each result is also a column that later expressions can read.
	defines bool
	inputs  int
	origin  vector.Origin
	pace    pace
	// read has the slot of each column that has been compiled, as often as it was.
	read []columnRead
	// reused is the frame of EvalOne.
	reused frame
}

type columnRead struct {
	slot int
	of   types.Type
}

// node is a compiled expression.
type node interface {
	// eval returns f.rows rows, of which there is at least one, in any encoding.
	eval(f *frame) (*vector.Vector, error)
}

// Compile prepares exprs for batches whose columns are input.
func Compile[E expr.Expr](env *runenv.Env, input []*expr.Column, exprs ...E) (*Program, error) {
	return CompileDefinitions(env, input, expr.Upcast(exprs), nil)
}

// CompileDefinitions is Compile in which exprs[i] defines columns[i] for the expressions after it.
func CompileDefinitions(env *runenv.Env, input []*expr.Column, exprs []expr.Expr, columns []*expr.Column) (*Program, error) {
	p := &Program{env: env, slots: make(map[*expr.Column]int, len(input)+len(columns)), defines: columns != nil, inputs: len(input)}
	for _, column := range input {
		p.declare(column)
	}
	for _, column := range columns {
		p.declare(column)
	}
	var err error
	p.roots, err = p.compileAll(exprs)
	return p, err
}

func (p *Program) declare(column *expr.Column) int {
	p.slots[column] = p.width
	p.width++
	return p.width - 1
}

func (p *Program) compileAll(exprs []expr.Expr) ([]node, error) {
	nodes := make([]node, len(exprs))
	for i, e := range exprs {
		var err error
		if nodes[i], err = p.compile(e); err != nil {
			return nil, err
		}
	}
	return nodes, nil
}

func (p *Program) compile(e expr.Expr) (node, error) {
	switch e := e.(type) {
	case *expr.Column:
		slot, ok := p.slots[e]
		if !ok {
			return nil, errs.New("INTERNAL_ERROR", "column %s#%d is not in the operator's input", e.Name, e.ID)
		}
		p.read = append(p.read, columnRead{slot, e.Of})
		return columnNode(slot), nil
	case *expr.Literal:
		return &literalNode{e.Value.Repeat(0, 1)}, nil
	case *expr.Lambda:
		return p.compileLambda(e)
	case *expr.Call:
		p.pace.expect(e)
		args, err := p.compileAll(e.Args)
		if err != nil {
			return nil, err
		}
		switch impl := e.Impl.(type) {
		case *expr.Scalar:
			return newCallNode(p, e, impl, args), nil
		case expr.Form:
			return newFormNode(p.env, e, impl, args), nil
		}
		return nil, errs.New("INTERNAL_ERROR", "%s is not a scalar function", e.Name)
	}
	return nil, errs.New("INTERNAL_ERROR", "cannot evaluate a %T", e)
}

func (p *Program) start(b *vector.Batch) *frame {
	p.arena.Reset()
	p.origin = b.Origin
	f := &frame{rows: b.Rows, columns: make([]*vector.Vector, p.width), arena: &p.arena}
	copy(f.columns, b.Columns[:p.inputs])
	return f
}

// EvalOne is Eval for a program of one expression. It allocates less, which counts for batches of a few rows.
func (p *Program) EvalOne(b *vector.Batch) (*vector.Vector, error) {
	p.arena.Reset()
	p.origin = b.Origin
	columns := slices.Grow(p.reused.columns[:0], p.width)[:p.width]
	clear(columns[copy(columns, b.Columns[:p.inputs]):])
	p.reused = frame{rows: b.Rows, columns: columns, arena: &p.arena}
	return p.roots[0].eval(&p.reused)
}

// Eval returns a vector for each expression, in any encoding. b has at least one row.
func (p *Program) Eval(b *vector.Batch) ([]*vector.Vector, error) {
	f := p.start(b)
	results := make([]*vector.Vector, len(p.roots))
	for i, root := range p.roots {
		var err error
		if results[i], err = root.eval(f); err != nil {
			return nil, err
		}
		if p.defines {
			f.columns[p.inputs+i] = results[i]
		}
	}
	return results, nil
}

// Select returns the rows of b for which all the expressions are true. Each sees only rows that passed the ones
// before it.
func (p *Program) Select(b *vector.Batch) ([]int32, error) {
	all := p.start(b)
	f := all
	for _, root := range p.roots {
		v, err := root.eval(f)
		if err != nil {
			return nil, err
		}
		if f = f.narrow(p.arena.Where(p.arena.Truth(v), true)).rebased(all); f.rows == 0 {
			return nil, nil
		}
	}
	return f.rowsIn(all), nil
}

// Arena returns the arena that holds the results, for scratch vectors with the same lifetime.
func (p *Program) Arena() *vector.Arena { return &p.arena }

// Constant evaluates an expression that reads no column.
func Constant(env *runenv.Env, e expr.Expr) (literal *expr.Literal, err error) {
	if literal, ok := e.(*expr.Literal); ok {
		return literal, nil
	}
	defer errs.Recover(&err)
	p, err := Compile(env, nil, e)
	if err != nil {
		return nil, err
	}
	err = p.Each(&vector.Batch{Rows: 1}, func(_ *vector.Batch, results []*vector.Vector) error {
		literal = expr.NewLiteral(results[0])
		return nil
	})
	return literal, err
}

// IsConstant reports whether e can be evaluated while planning.
func IsConstant(e expr.Expr) bool {
	if expr.Has(e, expr.Nondeterministic|expr.User|expr.Variable) {
		return false
	}
	constant := true
	expr.Walk(e, func(e expr.Expr) bool {
		switch e := e.(type) {
		case *expr.Literal:
		case *expr.Call:
			switch e.Impl.(type) {
			case *expr.Scalar, expr.Form:
			default:
				constant = false
			}
		default:
			constant = false
		}
		return constant
	})
	return constant
}
