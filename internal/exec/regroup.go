package exec

import (
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// Regroup joins the small batches of each morsel into ones of at least half the given rows, and at most all.
func Regroup(stream Stream, columnTypes []types.Type, rows int) Stream {
	return stream.Through(func(next Consumer) (Consumer, error) {
		return &regrouper{next: next, types: columnTypes, target: rows}, nil
	})
}

type regrouper struct {
	next   Consumer
	types  []types.Type
	target int

	held  []*vector.Batch
	rows  int
	size  int64
	arena vector.Arena
}

func (r *regrouper) Push(b *vector.Batch) error {
	if r.rows+b.Rows > r.target {
		if err := r.flush(); err != nil {
			return err
		}
	}
	if r.rows == 0 && 2*b.Rows >= r.target {
		return r.next.Push(b)
	}
	r.held, r.rows, r.size = append(r.held, b.Freeze()), r.rows+b.Rows, r.size+b.Size()
	if 2*r.rows < r.target && r.size < vector.MaxBatchBytes {
		return nil
	}
	return r.flush()
}

func (r *regrouper) flush() error {
	if r.rows == 0 {
		return nil
	}
	r.arena.Reset()
	joined := r.arena.ConcatBatches(r.types, r.held)
	joined.Origin = r.held[0].Origin
	r.held, r.rows, r.size = nil, 0, 0
	return r.next.Push(joined)
}

func (r *regrouper) EndMorsel(morsel int) error {
	if err := r.flush(); err != nil {
		return err
	}
	return r.next.EndMorsel(morsel)
}
