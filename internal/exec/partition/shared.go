package partition

import (
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
)

// Shared is the rows of a subplan that runs once for several readers. The first of them to be opened runs it.
type Shared struct {
	Plan  *exec.Node
	store *Store
}

// SharedScan reads some columns of a Shared, in its order and its partitions.
type SharedScan struct {
	*Shared
	Columns []int
}

// Open implements exec.Operator.
func (s SharedScan) Open(q *exec.Query, n *exec.Node) (_ exec.Stream, err error) {
	if s.store == nil {
		if s.store, err = Gather(q, s.Plan, n.Hold(q, "a shared subplan"), Layout{Method: AsItComes}); err != nil {
			return nil, err
		}
	}
	n.Partitions = s.store.Count
	return s.store.Stream(q, n.Partitions).Through(func(next exec.Consumer) (exec.Consumer, error) {
		return exec.Step(next, func(b *vector.Batch) error { return next.Push(b.Pick(s.Columns)) }), nil
	}), nil
}
