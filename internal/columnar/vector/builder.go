package vector

import (
	"math"

	"github.com/gleed/gleed/internal/columnar/types"
)

// Builder joins ranges of batches into one, without a view of each. A column keeps a dictionary that all its ranges share.
type Builder struct {
	arena   Arena
	types   []types.Type
	columns []*Vector
	// Rows is the number so far.
	Rows     int
	expected int
}

// Reset starts a batch that may come to the expected rows. It ends the life of the last one, unless that was frozen.
func (b *Builder) Reset(columnTypes []types.Type, expected int) {
	b.arena.Reset()
	b.types, b.columns, b.Rows, b.expected = columnTypes, make([]*Vector, len(columnTypes)), 0, expected
}

// Add appends rows from to to of src.
func (b *Builder) Add(src *Batch, from, to int) {
	b.Rows += to - from
	for c, column := range src.Columns {
		out := b.columns[c]
		switch {
		case out == nil && column.Dict != nil:
			out = b.arena.NewCodes(column.Dict, 0)
			out.Reserve(4 * b.expected)
		case out == nil:
			out = b.arena.New(b.types[c], 0)
			out.Reserve(b.types[c].Width() * b.expected)
		case out.Dict != column.Dict:
			out = b.arena.Flatten(out)
		}
		if b.columns[c] = out; out.Dict == nil {
			out.AppendRange(column, from, to)
		} else {
			copy(out.extend(4*(to-from)), column.Data[4*from:])
			out.copyNulls(column, from, to)
		}
	}
}

// Expect makes room for rows like those so far, of so many bytes in all, so that text does not grow by doubling.
func (b *Builder) Expect(bytes int64) {
	scale := float64(bytes) / float64(max(b.Batch().Size(), 1))
	for _, v := range b.columns {
		if need := int(min(scale*float64(len(v.Data)), math.MaxInt32)); v.Offsets != nil && need > cap(v.Data) {
			v.Data = append(make([]byte, 0, need), v.Data...)
		}
	}
}

// Batch returns the rows so far, borrowed. No column is constant.
func (b *Builder) Batch() *Batch {
	for c, column := range b.columns {
		if column == nil {
			b.columns[c] = b.arena.New(b.types[c], 0)
		}
	}
	return &Batch{Columns: b.columns, Rows: b.Rows}
}
