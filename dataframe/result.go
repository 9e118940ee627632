package dataframe

import (
	"cmp"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
)

// result is rows that an action keeps for its caller. They must fit in the memory limit, as what they will become too.
type result struct {
	env     *runenv.Env
	memory  *memory.Reservation
	size    func(*vector.Batch) int64
	batches []*vector.Batch
	rows    int
}

// newResult takes what tells the bytes of a batch in its final form.
func newResult(env *runenv.Env, size func(*vector.Batch) int64) *result {
	return &result{env: env, memory: env.Reserve("the result"), size: size}
}

// newGoResult returns a result that a collector will make Go values of.
func newGoResult(env *runenv.Env, collector *govalue.Collector) *result {
	return newResult(env, func(b *vector.Batch) int64 { return b.Size() + collector.Footprint(b) })
}

func (r *result) add(b *vector.Batch) error {
	size := r.size(b)
	if err := r.memory.Grow(size); err != nil {
		return errs.New(memory.ErrorClass, "%s. Stream it with Rows or Batches, or Write it", errs.Message(err))
	}
	r.batches = append(r.batches, b)
	r.rows += b.Rows
	return r.env.Claim(size)
}

// keepLast drops the batches that hold none of the last n rows.
func (r *result) keepLast(n int) {
	for len(r.batches) > 0 && r.rows-r.batches[0].Rows >= n {
		r.memory.Shrink(r.size(r.batches[0]))
		r.rows -= r.batches[0].Rows
		r.batches[0] = nil
		r.batches = r.batches[1:]
	}
}

// moveTo converts the rows, and lets go of each batch once it has.
func (r *result) moveTo(collector *govalue.Collector) error {
	collector.Expect(r.rows)
	for i, b := range r.batches {
		r.batches[i] = nil
		if err := cmp.Or(r.env.Err(), collector.Add(b)); err != nil {
			return err
		}
	}
	collector.Finish()
	return nil
}

// gather returns all of a query's rows, for a caller that flattens them unless it wants dictionaries.
func gather(env *runenv.Env, q backend.Query) ([]*vector.Batch, error) {
	r := newResult(env, (*vector.Batch).FlatSize)
	if env.ArrowDictionaries {
		r.size = (*vector.Batch).Size
	}
	err := q.Run(r.add)
	return r.batches, err
}
