// Package exec runs physical plans as push pipelines over morsels.
//
// Opening a node runs whatever must finish before its first row, such as a join's build side, and returns a
// Stream. Draining the stream makes each worker build a private chain of consumers, and push morsels through it.
package exec

import (
	"slices"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// Consumer takes one worker's batches.
type Consumer interface {
	// Push takes a batch that is borrowed and not empty.
	Push(b *vector.Batch) error
	// EndMorsel follows a morsel's last batch. A consumer that holds rows back passes them on now.
	EndMorsel(morsel int) error
}

// Stage is morsels that may run at the same time.
type Stage struct {
	Morsels   int
	NewWorker func(next Consumer) (Work, error)
}

// Work pushes one of a stage's morsels.
type Work func(morsel int) error

// Stream is rows, in stages that run one after another. Its batches number the morsels through all the stages.
type Stream []Stage

// Produce returns a stream that starts a pipeline. newReader is called once for each worker.
func Produce(env *runenv.Env, morsels int, newReader func() (func(morsel int, emit expr.Emit) error, error)) Stream {
	return Stream{{morsels, func(next Consumer) (Work, error) {
		read, err := newReader()
		return func(morsel int) error {
			err := read(morsel, func(b *vector.Batch) error {
				if err := env.Err(); err != nil || b.Rows == 0 {
					return err
				}
				numbered := *b
				numbered.Morsel = morsel
				return next.Push(&numbered)
			})
			if err != nil {
				return err
			}
			return next.EndMorsel(morsel)
		}, err
	}}}
}

// Through returns s with a step added to each worker's chain.
func (s Stream) Through(newStep func(next Consumer) (Consumer, error)) Stream {
	extended := make(Stream, len(s))
	for i, stage := range s {
		extended[i] = Stage{stage.Morsels, func(next Consumer) (Work, error) {
			step, err := newStep(next)
			if err != nil {
				return nil, err
			}
			return stage.NewWorker(step)
		}}
	}
	return extended
}

// Then returns s followed by another stream.
func (s Stream) Then(other Stream) Stream {
	before := 0
	for _, stage := range s {
		before += stage.Morsels
	}
	return slices.Concat(s, other.Through(func(next Consumer) (Consumer, error) { return &renumberer{next, before}, nil }))
}

type renumberer struct {
	next   Consumer
	before int
}

func (r *renumberer) Push(b *vector.Batch) error {
	numbered := *b
	numbered.Morsel += r.before
	return r.next.Push(&numbered)
}

func (r *renumberer) EndMorsel(morsel int) error { return r.next.EndMorsel(morsel + r.before) }

// Step returns a consumer that holds no rows back. next may be nil at the end of a pipeline.
func Step(next Consumer, push expr.Emit) Consumer { return &step{next, push} }

type step struct {
	next Consumer
	push expr.Emit
}

func (s *step) Push(b *vector.Batch) error { return s.push(b) }

func (s *step) EndMorsel(morsel int) error {
	if s.next == nil {
		return nil
	}
	return s.next.EndMorsel(morsel)
}

// InPartition returns emit for batches that it first puts in a partition.
func InPartition(partition int, emit expr.Emit) expr.Emit {
	return func(b *vector.Batch) error {
		return emit(&vector.Batch{Columns: b.Columns, Rows: b.Rows, Origin: vector.Origin{Partition: partition}})
	}
}

// Relabelled returns s with each batch in the partition that change makes of its own.
func (s Stream) Relabelled(change func(partition int) int) Stream {
	return s.Through(func(next Consumer) (Consumer, error) {
		return Step(next, func(b *vector.Batch) error {
			moved := *b
			moved.Partition = change(b.Partition)
			return next.Push(&moved)
		}), nil
	})
}

// Positions numbers a worker's rows so that the numbers of all workers grow in input order.
type Positions struct{ morsel, next int64 }

// Fill writes the numbers of b's rows.
func (p *Positions) Fill(out []int64, b *vector.Batch) {
	if morsel := int64(b.Morsel); morsel != p.morsel {
		p.morsel, p.next = morsel, morsel<<36
	}
	for i := range out {
		out[i] = p.next + int64(i)
	}
	p.next += int64(len(out))
}
