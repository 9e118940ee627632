package partition

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
)

// Repartition moves rows to the partitions of a layout. Without keys, it deals them out evenly.
type Repartition struct{ Layout }

// Open implements exec.Operator.
func (r Repartition) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	store, err := Gather(q, n.Inputs[0], n.Hold(q, "Repartition"), lo.Ternary(r.Keys == nil, Whole, r.Layout))
	if err != nil {
		return nil, err
	}
	n.Partitions = r.Visible(q.Env, r.Count, store.Size())
	if r.Keys != nil {
		n.Sizes, n.Inputs[0].Sizes = store.rows, nil
		return store.Stream(q, n.Partitions), nil
	}
	parts := store.All().deal(n.Partitions)
	n.Sizes = lo.Map(parts, func(p *Part, _ int) int64 { return int64(p.Rows) })
	return Morsels(q, parts, func(part int) int { return part }), nil
}

// Stream returns the rows partition by partition, with neighbours merged into the given number.
func (s *Store) Stream(q *exec.Query, visible int) exec.Stream {
	return Morsels(q, lo.Times(s.Count, func(p int) *Part { return s.Part(p, s.Count) }), func(p int) int { return p * visible / s.Count })
}

// deal cuts p into n parts whose numbers of rows differ by at most one.
func (p *Part) deal(n int) []*Part {
	return p.cut(func(run int) int { return p.Rows/n + vector.Bit(run < p.Rows%n) })
}

// Limit skips Offset rows and keeps the next Count. It stops its input as soon as it has them.
type Limit struct{ Count, Offset int64 }

// Open implements exec.Operator.
func (l Limit) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	if n.Partitions = 1; l.Count == 0 {
		return nil, nil
	}
	store := NewStore(q.Env, n.Hold(q, "Limit"), n.Types(), Whole)
	writer, skip, wanted := store.NewWriter(), l.Offset, l.Count
	err := exec.DrainOnDemand(q, n.Inputs[0], n.Demand, func(b *vector.Batch) error {
		from := min(skip, int64(b.Rows))
		rows := min(wanted, int64(b.Rows)-from)
		if skip, wanted = skip-from, wanted-rows; rows > 0 {
			if err := writer.Push(b.Slice(int(from), int(from+rows))); err != nil {
				return err
			}
		}
		if wanted > 0 {
			return nil
		}
		n.Demand.Meet()
		return exec.ErrEnough
	})
	if err == nil {
		err = store.Seal()
	}
	return store.Stream(q, 1), err
}
