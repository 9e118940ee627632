package partition

import (
	"math/rand/v2"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// Part is some of a sealed store's rows, in input order. It may be read many times, and by many workers.
type Part struct {
	store    *Store
	segments []segment
	// only, if set, is the one key whose rows count.
	only *hotKey
	// Rows and Size, the bytes that they take in memory. Size is an estimate.
	Rows int
	Size int64
}

func newPart(s *Store, segments []segment) *Part {
	p := &Part{store: s, segments: segments}
	for _, seg := range segments {
		p.Rows, p.Size = p.Rows+seg.rows(), p.Size+int64(seg.rows())*int64(seg.rowSize)
	}
	return p
}

// Types returns the types of the columns.
func (p *Part) Types() []types.Type { return p.store.types }

// NewStore returns an empty store for rows like p's, at the expense of the same operator.
func (p *Part) NewStore(layout Layout) *Store {
	return NewStore(p.store.env, p.store.holder, p.store.types, layout)
}

// Account changes by so many bytes what p's operator has reserved, for rows that it holds outside a store.
func (p *Part) Account(bytes int64) { p.store.holder.Force(bytes) }

// Share asks to have all threads work on p, beside the operator's own workers. Each of them loads a working set, so if
// memory is short only one part at a time may. Unless it reports false, call done afterwards.
func (p *Part) Share() (done func(), ok bool) {
	sharing := &p.store.holder.Sharing
	if !p.store.IsSpilled() {
		return func() {}, true
	}
	return func() { sharing.Store(false) }, sharing.CompareAndSwap(false, true)
}

// RowsIn returns about how many of the rows take so many bytes, and at least one.
func (p *Part) RowsIn(bytes int64) int { return int(max(1, bytes/(p.Size/int64(max(p.Rows, 1))+1))) }

// Weight is Size with so many bytes more for each row, for what an operator keeps beside it.
func (p *Part) Weight(rowBytes int64) int64 { return p.Size + rowBytes*int64(p.Rows) }

// Divide cuts p into runs of the given number of rows, or fewer of them where only one key's count.
func (p *Part) Divide(rows int) []*Part { return p.cut(func(int) int { return rows }) }

func (p *Part) cut(rowsOf func(run int) int) []*Part {
	var runs []*Part
	var current []segment
	room := rowsOf(0)
	closeRun := func() {
		run := newPart(p.store, current)
		run.only = p.only
		runs, current, room = append(runs, run), nil, rowsOf(len(runs)+1)
	}
	for _, rest := range p.segments {
		for rest.from < rest.to {
			taken := rest
			taken.to = rest.from + int32(min(room, rest.rows()))
			current, room, rest.from = append(current, taken), room-taken.rows(), taken.to
			if room == 0 {
				closeRun()
			}
		}
	}
	if current != nil {
		closeRun()
	}
	return runs
}

// eachSegment visits the batch of each segment. A block is read once, and kept until its last rows.
func (p *Part) eachSegment(visit func(b *vector.Batch, seg segment) error) error {
	open, last := map[*block]*vector.Batch{}, map[*block]int{}
	for i, seg := range p.segments {
		if seg.block != nil {
			last[seg.block] = i
		}
	}
	for i, seg := range p.segments {
		if err := p.store.env.Err(); err != nil {
			return err
		}
		if i+1 < len(p.segments) {
			p.segments[i+1].prefetch()
		}
		b := seg.batch
		if b == nil {
			b = open[seg.block]
		}
		if b == nil {
			var err error
			if b, err = seg.block.file.Read(seg.block.place, p.store.types); err != nil {
				return err
			}
			open[seg.block] = b
		}
		if seg.block != nil && last[seg.block] == i {
			delete(open, seg.block)
		}
		if err := visit(b, seg); err != nil {
			return err
		}
	}
	return nil
}

// Each emits the rows in borrowed batches of the usual size.
func (p *Part) Each(builder *vector.Builder, emit expr.Emit) error {
	env := p.store.env
	expected := min(env.BatchRows, p.RowsIn(env.BatchBytes), p.Rows)
	if p.only != nil {
		emit = p.only.keeping(emit)
	}
	var size int64
	pass := func(b *vector.Batch) error {
		if err := env.Err(); err != nil || b.Rows == 0 {
			return err
		}
		defer builder.Reset(p.store.types, expected)
		size, b.Origin = 0, vector.Origin{}
		return emit(b)
	}
	builder.Reset(p.store.types, expected)
	err := p.eachSegment(func(b *vector.Batch, seg segment) (err error) {
		for from, to := int(seg.from), int(seg.to); from < to && err == nil; {
			room := min(env.BatchRows-builder.Rows, int((env.BatchBytes-size)/int64(seg.rowSize))+1)
			n := min(to-from, room)
			if n == room && builder.Rows == 0 {
				err = pass(b.Slice(from, from+n))
			} else {
				builder.Add(b, from, from+n)
				size += int64(n) * int64(seg.rowSize)
				if n == room {
					err = pass(builder.Batch())
				}
			}
			from += n
		}
		return err
	})
	if err != nil {
		return err
	}
	return pass(builder.Batch())
}

// EachMorsel is Each that numbers the batches' morsels. If parallel, all threads share them, each with an emit of its own.
func (p *Part) EachMorsel(parallel bool, newEmit func(morsels int) expr.Emit) error {
	env := p.store.env
	morsels := p.Divide(min(datasource.MorselRows, p.RowsIn(env.WorkingSet/4)))
	newWorker := func() (func(int) error, error) {
		emit := newEmit(len(morsels))
		var builder vector.Builder
		return func(m int) error {
			return morsels[m].Each(&builder, func(b *vector.Batch) error {
				b.Morsel = m
				return emit(b)
			})
		}, nil
	}
	if parallel {
		return env.Parallel(len(morsels), newWorker)
	}
	work, err := newWorker()
	for m := 0; m < len(morsels) && err == nil; m++ {
		err = work(m)
	}
	return err
}

// Load returns all the rows as one borrowed batch. It fails if they are too many; what names them in that error.
func (p *Part) Load(builder *vector.Builder, what string) (_ *vector.Batch, err error) {
	need := 2 * p.Weight(8) // Whoever loads rows reorders them into a copy.
	if env := p.store.env; p.Rows > 1 && p.Size > env.WorkingSet && need > env.MemoryLimit {
		return nil, memory.TooLarge(what, need, env.MemoryLimit)
	}
	builder.Reset(p.store.types, p.Rows)
	add := func(b *vector.Batch, from, to int) error {
		isFirst := builder.Rows == 0
		builder.Add(b, from, to)
		if isFirst && builder.Rows > 0 && p.Size > chunkBytes {
			builder.Expect(p.Size)
		}
		return nil
	}
	if p.only == nil {
		err = p.eachSegment(func(b *vector.Batch, seg segment) error { return add(b, int(seg.from), int(seg.to)) })
	} else {
		err = p.Each(new(vector.Builder), func(b *vector.Batch) error { return add(b, 0, b.Rows) })
	}
	return builder.Batch(), err
}

// Batches returns frozen rows that are in memory, without a copy.
func (p *Part) Batches() []*vector.Batch {
	return lo.Map(p.segments, func(seg segment, _ int) *vector.Batch { return seg.batch.Slice(int(seg.from), int(seg.to)) })
}

// EachColumn visits one column of the rows, in frozen pieces. p is not the piece of one key.
func (p *Part) EachColumn(column int, visit func(*vector.Vector)) error {
	return p.eachSegment(func(b *vector.Batch, seg segment) error {
		visit(b.Columns[column].Slice(int(seg.from), int(seg.to)))
		return nil
	})
}

// LoadColumn returns one column of the rows, frozen. p is not the piece of one key.
func (p *Part) LoadColumn(column int) (*vector.Vector, error) {
	var size int64
	if err := p.EachColumn(column, func(v *vector.Vector) { size += v.Size() }); err != nil {
		return nil, err
	}
	var builder vector.Builder
	builder.Reset(p.store.types[column:column+1], p.Rows)
	err := p.EachColumn(column, func(v *vector.Vector) {
		builder.Add(&vector.Batch{Columns: []*vector.Vector{v}}, 0, v.Len)
		if builder.Rows == v.Len {
			builder.Expect(size)
		}
	})
	return builder.Batch().Columns[0].Freeze(), err
}

// Sample returns some columns of about so many rows from all over p, or of fewer if they are large. The rows do not
// depend on how they came in batches.
func (p *Part) Sample(rows int, columns []int) (*vector.Batch, error) {
	columnTypes := lo.Map(columns, func(c, _ int) types.Type { return p.store.types[c] })
	leastRows := 256
	if slices.ContainsFunc(columnTypes, types.Type.IsUnbounded) {
		leastRows = 8
	}
	rows = min(rows, max(leastRows, p.RowsIn(max(p.store.env.WorkingSet, chunkBytes))))
	// Reading a spilled block costs the same for one row as for several.
	together := 1
	if p.store.IsSpilled() {
		together = min(16, max(1, rows/32))
	}
	sample := &Part{store: p.store, only: p.only}
	stride := max(together, newPart(p.store, p.segments).Rows/max(rows/together, 1))
	random := rand.New(rand.NewPCG(0, 0)) // An even stride could fall in step with the data.
	next, passed := 0, 0
	for _, seg := range p.segments {
		for ; next < passed+seg.rows(); next += max(together, stride/2+random.IntN(stride)) {
			spot := seg
			spot.from += int32(next - passed)
			spot.to = min(spot.from+int32(together), seg.to)
			sample.segments = append(sample.segments, spot)
		}
		passed += seg.rows()
	}
	var picked vector.Builder
	picked.Reset(columnTypes, rows)
	err := sample.Each(new(vector.Builder), func(b *vector.Batch) error {
		picked.Add(b.Pick(columns), 0, b.Rows)
		return nil
	})
	return picked.Batch(), err
}

// Morsels returns a stream of the parts, each cut into morsels and in the partition that partitionOf gives it.
func Morsels(q *exec.Query, parts []*Part, partitionOf func(part int) int) exec.Stream {
	var morsels []*Part
	var partitions []int
	for i, part := range parts {
		for _, morsel := range part.Divide(min(datasource.MorselRows, part.RowsIn(q.WorkingSet))) {
			morsels, partitions = append(morsels, morsel), append(partitions, partitionOf(i))
		}
	}
	return exec.Produce(q.Env, len(morsels), func() (func(int, expr.Emit) error, error) {
		var builder vector.Builder
		return func(m int, emit expr.Emit) error {
			return morsels[m].Each(&builder, exec.InPartition(partitions[m], emit))
		}, nil
	})
}
