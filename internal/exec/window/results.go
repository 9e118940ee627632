package window

import (
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// result is a call's values for the worker's rows. They are made a batch at a time, since all together they may be far
// larger than the rows: each row can have the list of its whole partition.
type result interface {
	// fitting returns how many rows, from the given one and up to the given end, have values that make a batch.
	fitting(from, to int, bytes int64) int
	values(arena *vector.Arena, from, to int) (*vector.Vector, error)
}

// picked is values that exist already. Row i has the one at sources[i], or at i if there are no sources.
type picked struct {
	all     *vector.Vector
	sources []int32
	gauge   vector.Gauge
}

func pick(all *vector.Vector, sources []int32) *picked {
	p := &picked{all: all, sources: sources}
	if sources != nil {
		p.gauge = vector.NewGauge(&vector.Batch{Columns: []*vector.Vector{all}})
	}
	return p
}

func (p *picked) fitting(from, to int, bytes int64) int {
	if p.sources == nil {
		return to - from
	}
	return p.gauge.Fitting(p.sources[from:to], bytes)
}

func (p *picked) values(arena *vector.Arena, from, to int) (*vector.Vector, error) {
	if p.sources == nil {
		return p.all.Slice(from, to), nil
	}
	return arena.TakeOrNull(p.all, p.sources[from:to]), nil
}

// reduced is the values of an aggregate that are as large as their frames. It computes them as they are asked for.
type reduced struct {
	reducer expr.Reducer
	args    *vector.Batch
	frames  distinctFrames
	// last is the value of frame lastFrame, which the next rows may have too.
	last      *vector.Vector
	lastFrame int32
}

func (r *reduced) frameSize(frame int32) int64 {
	return r.args.Columns[0].RangeSize(int(r.frames.starts[frame]), int(r.frames.ends[frame]))
}

func (r *reduced) fitting(from, to int, bytes int64) int {
	rows := r.frames.ofRow[from:to]
	size := r.frameSize(rows[0])
	for i, frame := range rows {
		if i > 0 && frame != rows[i-1] {
			size = r.frameSize(frame)
		}
		bytes -= size
		if bytes < 0 && frame != rows[0] { // Rows of one frame are a constant, which takes no room.
			return i
		}
	}
	return len(rows)
}

func (r *reduced) values(arena *vector.Arena, from, to int) (*vector.Vector, error) {
	rows := r.frames.ofRow[from:to]
	first, last := rows[0], rows[len(rows)-1]
	if first == last && r.last != nil && r.lastFrame == first {
		return r.last.Repeat(0, len(rows)), nil
	}
	offset := r.frames.starts[first]
	shifted := func(positions []int32, by int32) []int32 {
		out := arena.Indices(len(positions))
		for i, position := range positions {
			out[i] = position - by
		}
		return out
	}
	values, err := r.reducer(&expr.Groups{
		Columns: r.args.Slice(int(offset), int(r.frames.ends[last])).Columns,
		Starts:  shifted(r.frames.starts[first:last+1], offset),
		Ends:    shifted(r.frames.ends[first:last+1], offset),
	})
	if err != nil {
		return nil, err
	}
	r.last, r.lastFrame = values.Repeat(int(last-first), 1), last
	if first == last {
		return r.last.Repeat(0, len(rows)), nil
	}
	return arena.Take(values, shifted(rows, first)), nil
}

// shiftedResult is a result whose rows start earlier than those that are emitted.
type shiftedResult struct {
	result
	by int
}

func (s shiftedResult) fitting(from, to int, bytes int64) int {
	return s.result.fitting(from+s.by, to+s.by, bytes)
}

func (s shiftedResult) values(arena *vector.Arena, from, to int) (*vector.Vector, error) {
	return s.result.values(arena, from+s.by, to+s.by)
}

// emitWith passes on rows with the results of the calls, in batches of the usual size.
func (w *worker) emitWith(rows *vector.Batch, results []result, emit expr.Emit) error {
	step := datasource.RowsPerBatch(w.q.Env, rows)
	var to int
	for from := 0; from < rows.Rows; from = to {
		to = min(from+step, rows.Rows)
		for _, r := range results {
			to = from + r.fitting(from, to, w.q.BatchBytes)
		}
		w.perBatch.Reset()
		out := rows.Slice(from, to)
		for _, r := range results {
			values, err := r.values(&w.perBatch, from, to)
			if err != nil {
				return err
			}
			out.Columns = append(out.Columns, values)
		}
		if err := emit(out.Pick(w.Output)); err != nil {
			return err
		}
	}
	return nil
}
