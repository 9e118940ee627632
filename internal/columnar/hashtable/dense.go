package hashtable

import (
	"math"
	"math/bits"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// How many integers of its range an index may span for each key, with an array over the range and with a bitmap.
const (
	arraySpread  = 4
	bitmapSpread = 128
	// cellsPerHash is how much of a bitmap is made in the time that hashing would take for one row.
	cellsPerHash = 24
	// smallArray is a range that is cheap however few the keys.
	smallArray = 1 << 14
)

// Dense numbers the keys of one integer column as a Table does, but without hashing, and never finds a null. It does
// not change, so many may read it. Integer x has the cell x-origin. No key has cell 0, which stands for all outside the range.
type Dense struct {
	origin, cells uint64
	// numbers has each key's number plus 1: by cell or, if there are blocks, by its place among the keys, from 1.
	numbers []int32
	blocks  []block
	count   int
}

// block marks which of 32 cells have a key, and counts the keys before them.
type block struct{ marks, before uint32 }

// NewDense indexes the keys and sets ids to their numbers. It returns nil unless they are integers in a range
// that is narrow for their number, and for the given number of rows to look up.
func NewDense(keys *vector.Vector, ids []int32, lookUps int) *Dense {
	switch storage := keys.Type.Storage(); {
	case !keys.IsFlat():
	case storage == types.StoreInt32:
		return newDense(vector.Values[int32](keys), keys.Nulls, ids, lookUps)
	case storage == types.StoreInt64:
		return newDense(vector.Values[int64](keys), keys.Nulls, ids, lookUps)
	}
	return nil
}

func newDense[T signed](keys []T, nulls []bool, ids []int32, lookUps int) *Dense {
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i, key := range keys {
		if nulls == nil || !nulls[i] {
			low, high = min(low, int64(key)), max(high, int64(key))
		}
	}
	span, rows := uint64(high-low), uint64(len(keys))
	if low > high || span > min(bitmapSpread*(rows+smallArray), cellsPerHash*(rows+uint64(lookUps))+smallArray, math.MaxInt32-2) {
		return nil
	}
	d := &Dense{origin: uint64(low) - 1, cells: span + 2}
	cellsOf(d, ids, keys)
	for i, null := range nulls {
		ids[i] &= int32(vector.Bit(null)) - 1
	}
	if span <= arraySpread*rows+smallArray {
		d.numbers = make([]int32, int(d.cells))
	} else {
		d.numbers = make([]int32, d.mark(ids)+1)
		d.places(ids)
	}
	for i, place := range ids {
		if d.numbers[place] == 0 {
			d.count++
			d.numbers[place] = int32(d.count)
		}
		ids[i] = d.numbers[place] - 1
	}
	d.numbers[0] = 0
	return d
}

func cellsOf[T signed](d *Dense, cells []int32, keys []T) {
	origin, limit := d.origin, d.cells
	for i, key := range keys[:len(cells)] {
		cell := uint64(key) - origin
		cells[i] = int32(cell) & -int32(vector.Bit(cell < limit))
	}
}

// mark makes the blocks, and returns how many cells have a key.
func (d *Dense) mark(cells []int32) int {
	d.blocks = make([]block, int(d.cells/32+1))
	for _, cell := range cells {
		d.blocks[cell>>5].marks |= 1 << (cell & 31)
	}
	d.blocks[0].marks &^= 1
	count := 0
	for i, b := range d.blocks {
		d.blocks[i].before = uint32(count)
		count += bits.OnesCount32(b.marks)
	}
	return count
}

// places turns each cell into its place among the keys, or 0.
func (d *Dense) places(cells []int32) {
	blocks := d.blocks
	for i, cell := range cells {
		b := blocks[cell>>5]
		upToCell := b.marks << (^cell & 31)
		cells[i] = (int32(b.before) + int32(bits.OnesCount32(upToCell))) & (int32(upToCell) >> 31)
	}
}

// Len returns the number of keys, counting null as one.
func (d *Dense) Len() int { return d.count }

// Size returns the bytes that d holds. It may be nil.
func (d *Dense) Size() int64 {
	if d == nil {
		return 0
	}
	return int64(4*len(d.numbers) + 8*len(d.blocks))
}

// Find sets ids[i] to the number of the key in row i, or to Absent. The answer for a null is arbitrary.
func (d *Dense) Find(keys []*vector.Vector, ids []int32) {
	if key := (*vector.Arena)(nil).Flatten(keys[0]); key.Type.Width() == 4 {
		cellsOf(d, ids, vector.Values[int32](key))
	} else {
		cellsOf(d, ids, vector.Values[int64](key))
	}
	if d.blocks != nil {
		d.places(ids)
	}
	numbers := d.numbers
	for i, place := range ids {
		ids[i] = numbers[place] - 1
	}
}
