package series

import (
	"cmp"
	"sync"
	"time"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/eval"
)

// Operation computes a Series from others, row by row.
type Operation struct {
	// Name tells operations apart, together with the types of their arguments. So it includes whatever Bind captures.
	Name string
	// Bind builds the expression. If it is nil, the operation is the built-in called Name.
	Bind func(b expr.Binder, args []expr.Expr) (expr.Expr, error)
}

// maxPrograms bounds a cache, should a function make up a new pattern for every group.
const maxPrograms = 256

// programs holds compiled operations for one goroutine at a time, so that a small group pays for no binding.
type programs struct {
	zone     *time.Location
	compiled map[string]*eval.Program
	key      []byte
	batch    vector.Batch
}

var idlePrograms = sync.Pool{New: func() any { return &programs{compiled: map[string]*eval.Program{}} }}

// Apply runs the operation on arguments of one length. If one of them failed, so does the result.
func (op Operation) Apply(args ...Series) Series {
	var zone *time.Location
	rows := args[0].Vector().Len
	for _, arg := range args {
		if arg.err != nil {
			return arg
		}
		if zone = cmp.Or(zone, arg.zone); arg.Vector().Len != rows {
			return Failed(errs.New("LENGTH_SHOULD_BE_THE_SAME", "`%s` needs Series of one length, but got %d and %d rows", op.Name, rows, arg.Vector().Len))
		}
	}
	p := idlePrograms.Get().(*programs)
	defer idlePrograms.Put(p)
	result, err := p.run(op, args, rows, orUTC(zone))
	if err != nil {
		return Failed(err)
	}
	return Of(result, zone)
}

func (p *programs) run(op Operation, args []Series, rows int, zone *time.Location) (_ *vector.Vector, err error) {
	defer errs.Recover(&err)
	if p.zone != zone || len(p.compiled) >= maxPrograms {
		p.zone = zone
		clear(p.compiled)
	}
	p.key, p.batch = append(p.key[:0], op.Name...), vector.Batch{Columns: p.batch.Columns[:0], Rows: rows}
	for _, arg := range args {
		p.key = append(append(p.key, 0), arg.Vector().Type.String()...)
		p.batch.Columns = append(p.batch.Columns, arg.Vector())
	}
	program := p.compiled[string(p.key)]
	if program == nil || rows == 0 {
		env := runenv.Default() // A Series may outlive the action that made it.
		env.Zone = zone
		columns, e, err := op.bind(env, p.batch.Columns)
		if err != nil {
			return nil, err
		}
		if rows == 0 {
			return vector.New(e.Type(), 0), nil
		}
		if program, err = eval.Compile(env, columns, e); err != nil {
			return nil, err
		}
		p.compiled[string(p.key)] = program
	}
	return program.EvalOne(&p.batch)
}

func (op Operation) bind(env *runenv.Env, args []*vector.Vector) (columns []*expr.Column, e expr.Expr, err error) {
	for _, arg := range args {
		columns = append(columns, expr.NewColumn("series", arg.Type))
	}
	if b := builtin.NewBinder(env, op.Name); op.Bind != nil {
		e, err = op.Bind(b, expr.Upcast(columns))
	} else {
		e, err = b.Call(op.Name, expr.Upcast(columns)...)
	}
	return columns, e, err
}
