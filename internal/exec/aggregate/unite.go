package aggregate

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
)

// Up to these sizes, the tables are merged sooner than they could be partitioned.
const lightGroups, lightBytes = 1 << 18, 32 << 20

func (r *run) isLight() bool {
	return !r.callsUser() &&
		lo.SumBy(r.partials, func(p *partial) int { return p.table.Len() }) <= lightGroups &&
		lo.SumBy(r.partials, func(p *partial) int64 { return p.reserved }) <= min(lightBytes, r.q.WorkingSet)
}

// unite merges the workers' groups into the first one's, in pairs and in parallel, and returns them.
func (r *run) unite(n *exec.Node) (exec.Stream, error) {
	all := r.partials[0].states
	if len(r.partials) == 1 {
		return exec.Produce(r.q.Env, 1, func() (func(int, expr.Emit) error, error) {
			return func(_ int, emit expr.Emit) error { return all.emit(nil, emit) }, nil
		}), nil
	}
	var batches []*vector.Batch
	err := n.Timed(func() error {
		for left := r.partials; len(left) > 1; left = left[:(len(left)+1)/2] {
			err := r.q.Each(len(left)/2, func(i int) error { return left[i].absorb(left[len(left)-1-i].states) })
			if err != nil {
				return err
			}
		}
		return all.emit(nil, func(b *vector.Batch) error {
			batches = append(batches, b.Freeze())
			return nil
		})
	})
	// All workers share what follows.
	return exec.Produce(r.q.Env, len(batches), func() (func(int, expr.Emit) error, error) {
		return func(morsel int, emit expr.Emit) error { return emit(batches[morsel]) }, nil
	}), err
}

func (s *states) absorb(other *states) error {
	defer s.account()
	return other.eachGroups(func(keys []*vector.Vector, numbers []int32) error { return s.merge(other, keys, numbers) })
}
