package sorting

import (
	"math/rand/v2"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

const samplesPerPartition = 32

// Sort orders all rows. It divides them into ranges by a sample, and sorts the ranges in parallel.
type Sort struct {
	Keys   []Key
	Output []int
}

// Open implements exec.Operator.
func (s *Sort) Open(q *exec.Query, n *exec.Node) (exec.Stream, error) {
	columnTypes, memory := n.Inputs[0].Types(), n.Memory(q, "Sort")
	rows, err := partition.Gather(q, n.Inputs[0], nil, memory)
	if err != nil {
		return nil, err
	}
	parts := partition.Parts(rows.Rows(), exec.MorselRows)
	if parts > 1 {
		unsorted := rows
		rows = partition.NewStore(memory)
		if err := n.Timed(func() error { return s.divide(q, columnTypes, unsorted, rows) }); err != nil {
			return nil, err
		}
	}
	return exec.Produce(q.Env, parts, func() (func(int, expr.Emit) error, error) {
		var sorter Sorter
		var whole, piece vector.Arena
		return func(part int, emit expr.Emit) error {
			whole.Reset()
			b := whole.ConcatBatches(columnTypes, rows.Read(part, parts))
			order := whole.Sequence(b.Rows)
			sorter.Sort(b, s.Keys, order)
			b.Partition = part
			return EmitRows(q, &piece, b.Pick(s.Output), order, emit)
		}, nil
	}), nil
}

// EmitRows passes on the given rows of b, in batches of the usual size.
func EmitRows(q *exec.Query, arena *vector.Arena, b *vector.Batch, rows []int32, emit expr.Emit) error {
	for step := exec.RowsPerBatch(q.Env, b); len(rows) > 0; rows = rows[min(step, len(rows)):] {
		arena.Reset()
		if err := emit(arena.TakeBatch(b, rows[:min(step, len(rows))])); err != nil {
			return err
		}
	}
	return nil
}

// divide moves the rows to the partitions of their ranges.
func (s *Sort) divide(q *exec.Query, columnTypes []types.Type, from, to *partition.Store) error {
	morsels := vector.Divide(from.Read(0, 1), exec.MorselRows)
	bounds := s.chooseBounds(columnTypes, morsels)
	var boundWords [partition.Count]uint64
	for i, item := range leadingWords(nil, bounds, s.Keys[0]) {
		boundWords[i] = item.word
	}
	from.Free()
	defer to.Seal()
	return q.Parallel(len(morsels), func() (func(int) error, error) {
		writer, partitions := to.NewWriter(), make([]uint8, exec.MorselRows)
		var arena vector.Arena
		var items []item
		return func(morsel int) error {
			arena.Reset()
			b := arena.ConcatBatches(columnTypes, morsels[morsel])
			b.Morsel, morsels[morsel] = morsel, nil
			items = leadingWords(items, b, s.Keys[0])
			for row, item := range items {
				p := 0
				for step := partition.Count / 2; step > 0; step /= 2 {
					bound := (p + step - 1) % partition.Count
					after := item.word > boundWords[bound]
					if item.word == boundWords[bound] {
						after = Compare(s.Keys, b, row, bounds, bound) > 0
					}
					p += step * vector.Bit(after)
				}
				partitions[row] = uint8(p)
			}
			return writer.Add(b, partitions[:b.Rows])
		}, nil
	})
}

// chooseBounds returns the last row of each partition but the final one.
func (s *Sort) chooseBounds(columnTypes []types.Type, morsels [][]*vector.Batch) *vector.Batch {
	sample := &vector.Batch{Rows: partition.Count * samplesPerPartition}
	for _, t := range columnTypes {
		sample.Columns = append(sample.Columns, vector.New(t, 0))
	}
	random := rand.New(rand.NewPCG(0, 0))
	for i := range sample.Rows {
		batches := morsels[i*len(morsels)/sample.Rows]
		row := random.IntN(lo.SumBy(batches, func(b *vector.Batch) int { return b.Rows }))
		for ; row >= batches[0].Rows; batches = batches[1:] {
			row -= batches[0].Rows
		}
		for c, column := range sample.Columns {
			column.AppendRow(batches[0].Columns[c], row)
		}
	}
	var arena vector.Arena
	order := arena.Sequence(sample.Rows)
	new(Sorter).Sort(sample, s.Keys, order)
	for p := range partition.Count - 1 {
		order[p] = order[(p+1)*samplesPerPartition]
	}
	return arena.TakeBatch(sample, order[:partition.Count-1])
}
