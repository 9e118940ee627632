package eval

import (
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// attemptNode is expr.Attempt.
type attemptNode struct {
	env             *runenv.Env
	value, fallback node
}

// eval halves a frame that fails, until it has found the rows that do.
func (n *attemptNode) eval(f *frame) (*vector.Vector, error) {
	v, err := n.value.eval(f)
	switch {
	case err == nil:
		return v, nil
	case n.env.Err() != nil:
		return nil, err
	case f.rows == 1:
		return n.fallback.eval(f)
	}
	rows := f.arena.Sequence(f.rows)
	first, err := n.eval(f.child(rows[:f.rows/2]))
	if err != nil {
		return nil, err
	}
	second, err := n.eval(f.child(rows[f.rows/2:]))
	if err != nil {
		return nil, err
	}
	return f.arena.Concat(first.Type, []*vector.Vector{first, second}), nil
}

// mayHoldNode is expr.MayHold.
type mayHoldNode struct {
	env       *runenv.Env
	condition node
}

var alwaysTrue = vector.Of(types.Boolean, true)

func (n *mayHoldNode) eval(f *frame) (*vector.Vector, error) {
	if v, err := n.condition.eval(f); err == nil {
		return v, nil
	}
	return alwaysTrue.Repeat(0, f.rows), n.env.Err()
}
