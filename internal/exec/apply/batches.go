package apply

import (
	"iter"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Batches calls a function on the batches of its input, or a streaming one on each morsel.
type Batches struct {
	Function *expr.BoundTableFunction
	Columns  []int
}

// Open implements exec.Operator.
func (m *Batches) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	stream, err := n.Inputs[0].Open(q)
	stream = exec.Metered(q, n, stream, true)
	if calls := m.Function.Concurrency; calls > 1 && !n.Demand.IsSmall(q) {
		// The function is given many batches at a time, so that it can spread them over its goroutines.
		stream = exec.RegroupTo(stream, n.Inputs[0].Types(), 2*calls*m.batchRows(q), max(q.WorkingSet, q.BatchBytes))
	}
	return stream.Through(func(next exec.Consumer) (exec.Consumer, error) {
		w := &batchWorker{Batches: m, q: q, next: next}
		q.OnClose(func() error {
			w.abandon()
			return nil
		})
		return w, nil
	}), err
}

// batchRows is the most rows that the function gets in one call.
func (m *Batches) batchRows(q *exec.Query) int { return min(m.Function.RowsPerCall, q.BatchRows) }

type batchWorker struct {
	*Batches
	q      *exec.Query
	next   exec.Consumer
	origin vector.Origin
	// claimed is the most bytes that have been gathered for concurrent calls.
	claimed int64

	apply  expr.Apply
	stream expr.Stream
	// While a streaming function is between two batches, resume gives it pending, or ends its input if that is nil.
	resume  func() (struct{}, bool)
	stop    func()
	pending *vector.Batch
	// open is cleared when the action has ended, and what the function still emits has nowhere to go.
	open bool
	err  error
}

func (w *batchWorker) Push(b *vector.Batch) error {
	w.origin, w.open = b.Origin, true
	b = (&vector.Batch{Columns: (*vector.Arena)(nil).FlattenAll(b.Pick(w.Columns).Columns), Rows: b.Rows}).Freeze()
	if w.Function.NewApply != nil {
		return w.applyTo(b)
	}
	for from := 0; from < b.Rows; from += w.q.MaxRecordsPerBatch {
		if err := w.feed(b.Slice(from, min(from+w.q.MaxRecordsPerBatch, b.Rows))); err != nil {
			return err
		}
	}
	return nil
}

// applyTo calls the function on each batch's worth of the rows.
func (w *batchWorker) applyTo(b *vector.Batch) (err error) {
	if w.apply == nil {
		if w.apply, err = w.Function.NewApply(); err != nil {
			return err
		}
	}
	size := w.Function.RowsPerCall
	if w.Function.Concurrency > 1 {
		size = w.batchRows(w.q)
		more := max(b.Size()-w.claimed, 0)
		w.claimed += more
		if err := w.q.Claim(more); err != nil {
			return err
		}
	}
	groups := &expr.Groups{Columns: b.Columns}
	for from := 0; from < b.Rows; from += size {
		groups.Starts = append(groups.Starts, int32(from))
		groups.Ends = append(groups.Ends, int32(min(from+size, b.Rows)))
	}
	return w.apply([]*expr.Groups{groups}, w.emit)
}

// feed gives a streaming function its next batch.
func (w *batchWorker) feed(b *vector.Batch) (err error) {
	if w.stream == nil {
		if w.stream, err = w.Function.NewStream(); err != nil {
			return err
		}
	}
	if w.resume == nil {
		w.resume, w.stop = iter.Pull(w.runStream)
	}
	w.pending = b
	w.resume()
	return w.err
}

// runStream is a coroutine that runs the function, and yields whenever that wants another batch.
func (w *batchWorker) runStream(wait func(struct{}) bool) {
	w.err = w.stream(nil, func(yield func(*vector.Batch) bool) {
		for w.pending != nil && yield(w.pending) && wait(struct{}{}) {
			continue
		}
	}, w.emit)
}

func (w *batchWorker) emit(b *vector.Batch) error {
	if !w.open {
		return exec.ErrEnough
	}
	return datasource.EmitInPieces(w.q.Env, &vector.Batch{Columns: b.Columns, Rows: b.Rows, Origin: w.origin}, w.next.Push)
}

func (w *batchWorker) EndMorsel(morsel int) error {
	if w.resume != nil {
		w.pending = nil
		w.resume()
		w.abandon()
	}
	if w.err != nil {
		return w.err
	}
	return w.next.EndMorsel(morsel)
}

func (w *batchWorker) abandon() {
	if w.open = false; w.resume != nil {
		w.stop()
		w.resume = nil
	}
}
