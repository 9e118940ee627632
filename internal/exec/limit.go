package exec

import "github.com/gleed/gleed/internal/vector"

// Limit skips Offset rows and keeps the next Count. It stops its input as soon as it has them.
type Limit struct{ Count, Offset int64 }

// Open implements Operator.
func (l *Limit) Open(q *Query, n *Node) (Stream, error) {
	if l.Count == 0 {
		return nil, nil
	}
	var kept []*vector.Batch
	memory, skip, wanted := n.Memory(q, "Limit"), l.Offset, l.Count
	err := DrainInOrder(q, n.Inputs[0], true, func(b *vector.Batch) error {
		from := min(skip, int64(b.Rows))
		rows := min(wanted, int64(b.Rows)-from)
		skip, wanted = skip-from, wanted-rows
		if rows > 0 {
			b = b.Slice(int(from), int(from+rows))
			kept = append(kept, b)
			if err := memory.Grow(b.Size()); err != nil {
				return err
			}
		}
		if wanted == 0 {
			return ErrEnough
		}
		return nil
	})
	return replay(q.Env, kept), err
}
