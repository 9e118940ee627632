package asof

import (
	"cmp"
	"slices"

	"github.com/gleed/gleed/internal/columnar/rowsort"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/exec/sorting"
	"github.com/gleed/gleed/internal/expr"
)

// partitioned joins right rows that are too many for memory, a piece of both sides at a time.
func (j typed[T]) partitioned(n *exec.Node, holder *exec.Holder, right *partition.Store) (_ exec.Stream, err error) {
	if len(j.Right.Keys) > 0 {
		if right, err = right.Moved(partition.Hashed(j.Right.Keys)); err != nil {
			return nil, err
		}
	}
	left, err := partition.Gather(j.q, n.Inputs[0], holder, partition.Hashed(j.Left.Keys))
	if err != nil {
		return nil, err
	}
	parts := left.Count
	n.Partitions = left.Visible(j.q.Env, parts, left.Size()+right.Size())
	return exec.Produce(j.q.Env, parts, func() (func(int, expr.Emit) error, error) {
		return func(part int, emit expr.Emit) error {
			sides := []partition.Side{
				{Part: left.Part(part, parts), Keys: j.Left.Keys, Streams: true},
				{Part: right.Part(part, parts), Keys: j.Right.Keys, RowBytes: indexRowBytes},
			}
			return partition.Split(sides, func(pieces []*partition.Part) error {
				return j.joinPiece(pieces[0], pieces[1], exec.InPartition(part*n.Partitions/parts, emit))
			})
		}, nil
	}), nil
}

func (j typed[T]) joinPiece(left, right *partition.Part, emit expr.Emit) error {
	if left.Rows == 0 {
		return nil
	}
	hasOneKey := right.HasOneKey() || len(j.Right.Keys) == 0
	if hasOneKey && right.Weight(indexRowBytes) > j.q.WorkingSet {
		return j.merge(left, right, emit)
	}
	rows, err := right.Load(new(vector.Builder), "the right rows of an as-of join")
	if err != nil {
		return err
	}
	x, err := j.indexOf(rows)
	if err != nil {
		return err
	}
	return left.Each(new(vector.Builder), j.newProber(emit).use(x).probe)
}

// merge sorts both sides of one key by time, and moves a window over the right rows.
func (j typed[T]) merge(left, right *partition.Part, emit expr.Emit) (err error) {
	sorted := right.NewStore(partition.Whole)
	defer func() { err = cmp.Or(err, sorted.Free()) }()
	writer := sorted.NewWriter()
	err = j.sort(right, j.Right, func(b *vector.Batch) error {
		return writer.Push(&vector.Batch{Columns: b.Columns, Rows: b.Rows})
	})
	if err = cmp.Or(err, sorted.Seal()); err != nil {
		return err
	}
	all := sorted.All()
	w := &window[T]{typed: j, prober: j.newProber(emit), ahead: all.Divide(all.RowsIn(j.q.WorkingSet / 4))}
	if err := w.advance(); err != nil {
		return err
	}
	return j.sort(left, j.Left, w.probe)
}

func (j typed[T]) sort(rows *partition.Part, side Side, emit expr.Emit) error {
	return new(sorting.Worker).Emit(j.q.Env, rows, []rowsort.Key{{Column: side.Time, NullsFirst: true}}, nil, emit)
}

// window is some of the sorted right rows. It has the match of every left row whose time is before its last.
type window[T instant] struct {
	typed[T]
	rows   *vector.Batch
	prober *prober[T]
	ahead  []*partition.Part
}

func (w *window[T]) probe(b *vector.Batch) error {
	column := (*vector.Arena)(nil).Flatten(b.Columns[w.Left.Time])
	times := vector.Values[T](column)
	for from := 0; ; {
		last := w.prober.times[len(w.prober.times)-1]
		to := from
		for to < b.Rows && (len(w.ahead) == 0 || column.IsNull(to) || times[to] < last) {
			to++
		}
		if err := w.prober.probe(b.Slice(from, to)); err != nil || to == b.Rows {
			return err
		}
		if err := w.advance(); err != nil {
			return err
		}
		from = to
	}
}

// advance takes in more rows. Of those before them, only three can still be a match: the first and the last that have the last
// time, and the one before those.
func (w *window[T]) advance() error {
	next, err := w.ahead[0].Load(new(vector.Builder), "the right rows of an as-of join")
	if err != nil {
		return err
	}
	w.ahead = w.ahead[1:]
	if w.rows != nil {
		var fresh *vector.Arena
		times := w.prober.times
		first, _ := slices.BinarySearch(times, times[len(times)-1])
		kept := fresh.TakeBatch(w.rows, slices.Compact([]int32{int32(max(first-1, 0)), int32(first), int32(len(times) - 1)}))
		next = fresh.ConcatBatches(vector.Types(next.Columns), []*vector.Batch{kept, next})
	}
	x, err := w.indexOf(next)
	w.rows = next
	w.prober.use(x)
	return err
}
