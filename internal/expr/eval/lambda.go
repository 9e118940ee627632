package eval

import (
	"slices"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// capturedBytes is the size from which the values that a lambda captures are not copied for each element of their row.
const capturedBytes = 1 << 10

// lambdaNode has no value. The call that holds it runs it through apply.
type lambdaNode struct {
	program *Program
	slots   []int
	body    node
	result  types.Type
	// captured has the slots of the columns of unbounded size that the body reads from around it.
	captured []int
	scratch  vector.Arena
}

func (p *Program) compileLambda(e *expr.Lambda) (_ node, err error) {
	lambda := &lambdaNode{program: p, result: e.Body.Type()}
	outer, readBefore := p.width, len(p.read)
	for _, param := range e.Params {
		lambda.slots = append(lambda.slots, p.declare(param))
	}
	lambda.body, err = p.compile(e.Body)
	for _, column := range p.read[readBefore:] {
		if column.slot < outer && column.of.IsUnbounded() && !slices.Contains(lambda.captured, column.slot) {
			lambda.captured = append(lambda.captured, column.slot)
		}
	}
	return lambda, err
}

func (*lambdaNode) eval(*frame) (*vector.Vector, error) { return nil, nil }

// apply evaluates the body for elements, which belong to the given rows of f.
func (n *lambdaNode) apply(f *frame, arena *vector.Arena, params []*vector.Vector, rows []int32) (*vector.Vector, error) {
	if len(n.captured) == 0 || n.stretch(f, rows) == len(rows) && n.capturedSize(f, rows[0]) < capturedBytes {
		return n.body.eval(n.frameOf(f, arena, params, rows))
	}
	out := arena.New(n.result, 0)
	for from := 0; from < len(rows); {
		to := from + n.stretch(f, rows[from:])
		n.scratch.Reset()
		n.scratch.LimitLike(arena)
		elements := n.frameOf(f, &n.scratch, (&vector.Batch{Columns: params}).Slice(from, to).Columns, rows[from:to])
		if row := rows[from]; row == rows[to-1] && n.capturedSize(f, row) >= capturedBytes {
			for _, slot := range n.captured {
				column, at := f.locate(slot, row)
				elements.columns[slot] = column.Repeat(at, to-from)
			}
		}
		values, err := n.body.eval(elements)
		if err != nil {
			return nil, err
		}
		out.AppendRange(values, 0, to-from)
		from = to
	}
	return out, nil
}

func (n *lambdaNode) frameOf(f *frame, arena *vector.Arena, params []*vector.Vector, rows []int32) *frame {
	elements := f.child(rows)
	elements.arena = arena
	for i, slot := range n.slots {
		elements.columns[slot] = params[i]
	}
	return elements
}

func (n *lambdaNode) capturedSize(f *frame, row int32) (size int64) {
	for _, slot := range n.captured {
		column, at := f.locate(slot, row)
		size += column.RowSize(at)
	}
	return size
}

// stretch returns how many of the first elements to evaluate together: so few that a function may copy what they capture,
// and only those of one row if that captures much, which then becomes a constant.
func (n *lambdaNode) stretch(f *frame, rows []int32) int {
	room, size := n.program.stepBytes(), n.capturedSize(f, rows[0])
	isAlone := size >= capturedBytes
	for i := 1; i < len(rows); i++ {
		if rows[i] != rows[i-1] {
			size = n.capturedSize(f, rows[i])
			if isAlone || size >= capturedBytes {
				return i
			}
		}
		room -= size
		if room < size {
			return i
		}
	}
	return len(rows)
}
