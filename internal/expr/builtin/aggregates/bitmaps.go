package aggregates

import (
	"bytes"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// A bitmap has a bit for each of the numbers in one bucket.
const (
	bitmapBytes = 4 << 10
	bitmapBits  = 8 * bitmapBytes
)

var bitmapEntries = []kit.Entry{
	bitmapAggregate("bitmap_construct_agg(position)", "A bitmap with the bits at the positions set.", kit.Long, bitmaps{}),
	bitmapAggregate("bitmap_or_agg(bitmap)", "The union of the bitmaps.", kit.Binary, bitmaps{}),
	bitmapAggregate("bitmap_and_agg(bitmap)", "The intersection of the bitmaps.", kit.Binary, bitmaps{intersects: true}),
}

func bitmapAggregate(usage, doc string, param kit.Param, empty bitmaps) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		impl := &expr.Aggregate{New: func() expr.Accumulator { return new(empty) }}
		return expr.NewCall(&expr.Op{Name: b.Name(), Result: types.Binary, Impl: impl}, args...), nil
	}
	return kit.Entry{Usage: usage, Doc: doc, Params: kit.Params{param}, Bind: bind}
}

// bitmaps has that of each group.
type bitmaps struct {
	intersects bool
	groups     [][]byte
}

func (m *bitmaps) Grow(groups int) {
	for len(m.groups) < groups {
		m.groups = append(m.groups, bytes.Repeat([]byte{0xFF * byte(vector.Bit(m.intersects))}, bitmapBytes))
	}
}

func (m *bitmaps) Update(groups []int32, args []*vector.Vector) error {
	for row, group := range groups {
		switch v := args[0]; {
		case v.IsNull(row):
		case v.Type.Kind == types.KindBinary:
			m.combine(m.groups[group], v.Bytes(row))
		case uint64(v.Integer(row)) >= bitmapBits:
			return errs.New("INVALID_BITMAP_POSITION", "a bitmap has the positions 0 to %d, not %d", bitmapBits-1, v.Integer(row))
		default:
			m.groups[group][v.Integer(row)/8] |= 1 << (v.Integer(row) % 8)
		}
	}
	return nil
}

func (m *bitmaps) combine(bitmap, other []byte) {
	other = other[:min(len(other), bitmapBytes)]
	if !m.intersects {
		for i, b := range other {
			bitmap[i] |= b
		}
		return
	}
	for i, b := range other {
		bitmap[i] &= b
	}
	clear(bitmap[len(other):])
}

func (m *bitmaps) Merge(groups []int32, from expr.Accumulator, sources []int32) error {
	for i, group := range groups {
		m.combine(m.groups[group], from.(*bitmaps).groups[sources[i]])
	}
	return nil
}

func (m *bitmaps) Result(from, to int) (*vector.Vector, error) {
	out := vector.New(types.Binary, 0)
	for _, bitmap := range m.groups[from:to] {
		out.AppendBytes(bitmap)
	}
	return out, nil
}

func (m *bitmaps) Size() int64 { return bitmapBytes * int64(len(m.groups)) }
