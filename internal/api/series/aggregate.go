package series

import (
	"sync"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/overframes"
)

// Aggregate runs a built-in aggregate on flat columns of one type.
type Aggregate struct {
	name  string
	input types.Type
	plain func() (*expr.Aggregate, error) // bound once, where it has no constants
}

// A Series may outlive the action that made it, so its aggregates run outside any.
var detached = sync.OnceValue(runenv.Default)

// oneGroup puts a batch of rows in group 0. It is never written.
var oneGroup [4096]int32

// NewAggregate returns the built-in of that name.
func NewAggregate(name string, input types.Type) *Aggregate {
	a := &Aggregate{name: name, input: input}
	a.plain = sync.OnceValues(func() (*expr.Aggregate, error) {
		call, err := a.bind(nil)
		if err != nil {
			return nil, err
		}
		return call.Impl.(*expr.Aggregate), nil
	})
	return a
}

func (a *Aggregate) bind(constants []float64) (*expr.Call, error) {
	args := []expr.Expr{expr.NewColumn("series", a.input)}
	for _, constant := range constants {
		args = append(args, expr.Double(constant))
	}
	e, err := builtin.NewBinder(detached(), a.name).Call(a.name, args...)
	call, _ := e.(*expr.Call)
	return call, err
}

// OfAll returns the aggregate of all of v, as one row. Constants are the further arguments of one that sees whole groups.
func (a *Aggregate) OfAll(v *vector.Vector, constants ...float64) (*vector.Vector, error) {
	if len(constants) > 0 {
		return a.reduce(v, constants)
	}
	impl, err := a.plain()
	if err != nil {
		return nil, err
	}
	state := impl.New()
	state.Grow(1)
	for from := 0; from < v.Len; from += len(oneGroup) {
		to := min(from+len(oneGroup), v.Len)
		if err := state.Update(oneGroup[:to-from], []*vector.Vector{v.Slice(from, to)}); err != nil {
			return nil, err
		}
	}
	return state.Result(0, 1)
}

func (a *Aggregate) reduce(v *vector.Vector, constants []float64) (*vector.Vector, error) {
	call, err := a.bind(constants)
	if err != nil {
		return nil, err
	}
	reducer, err := call.Impl.(*expr.Aggregate).NewReducer(detached())
	if err != nil {
		return nil, err
	}
	all := &expr.Groups{Columns: []*vector.Vector{v.Freeze()}, Starts: []int32{0}, Ends: []int32{int32(v.Len)}}
	for _, arg := range call.Args[1:] {
		all.Columns = append(all.Columns, builtin.NewBinder(detached(), a.name).Constant(arg).Repeat(0, v.Len))
	}
	return reducer(all)
}

// OfLatest returns, for each row, the aggregate of it and those before it, so many rows in all.
func (a *Aggregate) OfLatest(v *vector.Vector, rows int) (*vector.Vector, error) {
	impl, err := a.plain()
	if err != nil {
		return nil, err
	}
	starts, ends := make([]int32, v.Len), make([]int32, v.Len)
	for row := range v.Len {
		starts[row], ends[row] = int32(max(0, row+1-rows)), int32(row+1)
	}
	args := &vector.Batch{Columns: []*vector.Vector{v}, Rows: v.Len}
	var states expr.Accumulator
	if rows >= v.Len {
		states, err = overframes.Growing(nil, impl, args, starts, ends, nil)
	} else {
		states, err = overframes.Sliding(nil, impl, args, starts, ends)
	}
	if err != nil {
		return nil, err
	}
	return states.Result(0, v.Len)
}
