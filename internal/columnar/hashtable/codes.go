package hashtable

import (
	"math"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

const (
	maxCells = 1 << 21
	unknown  = -2
	// advance is the credit that each of a grouping's first rows gets, so that its keys need not be hashed meanwhile.
	advance = 64
)

// codeCache skips hashing where every key column is a dictionary or a narrow range of integers. The columns' codes
// then make one index into an array, which remembers what the table answered.
type codeCache struct {
	dimensions []dimension
	ids        []int32
	// complete is set while ids has every key of the table.
	complete bool
	// Each row earns the credit for a cell, which bounds the cost of rebuilding. wanted is what the last try lacked.
	credit, wanted int
	started        bool
	arena          vector.Arena
}

// dimension maps a column's values to 0 to size-1, and null to size.
type dimension struct {
	dict *vector.Vector
	low  int64
	size uint64
}

// find fills ids and reports true, or reports false if the keys do not suit it. f answers for unknown keys.
func (c *codeCache) find(keys []*vector.Vector, ids []int32, f *Finder) bool {
	for _, key := range keys {
		if key.Dict == nil && (key.Type.Storage() > types.StoreInt64 || key.IsConstant()) {
			return false
		}
	}
	if !c.started && f.table.ForGroups {
		c.started, c.credit = true, advance*len(ids)
	}
	if c.credit = min(c.credit+len(ids), 2*maxCells); c.credit < c.wanted {
		return false
	}
	c.arena.Reset()
	cells, ok := c.cellsOf(keys, len(ids))
	if !ok {
		if !c.rebuild(keys) {
			return false
		}
		if c.complete = false; f.inserts && f.table.ForGroups {
			c.learn(f.table)
		}
		cells, _ = c.cellsOf(keys, len(ids))
	}
	if lookUp(ids, c.ids, cells) {
		return true
	}
	rows := c.arena.Indices(len(ids))[:0]
	for i, cell := range cells {
		if c.ids[cell] == unknown {
			c.ids[cell], rows = Absent, append(rows, int32(i))
		}
	}
	found := c.arena.Indices(len(rows))
	if c.complete {
		f.addNew(c.arena.TakeAll(keys, rows), found)
	} else {
		f.probe(c.arena.TakeAll(keys, rows), found)
	}
	for i, row := range rows {
		c.ids[cells[row]] = found[i]
	}
	return lookUp(ids, c.ids, cells)
}

// lookUp sets ids[i] to known[cells[i]], and reports whether none is unknown.
func lookUp(ids, known, cells []int32) bool {
	ids = ids[:len(cells)]
	var missing int32
	for i, cell := range cells {
		id := known[cell]
		ids[i] = id
		missing |= id + 1
	}
	return missing >= 0
}

// cellsOf returns each row's index, unless a key lies outside the dimensions.
func (c *codeCache) cellsOf(keys []*vector.Vector, rows int) ([]int32, bool) {
	if c.ids == nil {
		return nil, false
	}
	var cells []int32
	for k, key := range keys {
		d := c.dimensions[k]
		if key.Dict != d.dict {
			return nil, false
		}
		codes, ok := d.codesOf(&c.arena, key)
		if !ok {
			return nil, false
		}
		if k > 0 {
			combined, scale := c.arena.Indices(rows), int32(d.size+1)
			for i, code := range codes {
				combined[i] = cells[i]*scale + code
			}
			codes = combined
		}
		cells = codes
	}
	return cells, true
}

func (d dimension) codesOf(arena *vector.Arena, key *vector.Vector) ([]int32, bool) {
	if key.Dict != nil && key.Nulls == nil {
		return key.Codes(), true
	}
	codes := arena.Indices(key.Len)
	switch width := key.Type.Width(); {
	case key.Dict != nil || width == 4:
		return codes, offsetCodes(codes, vector.Values[int32](key), key.Nulls, d)
	case width == 1:
		return codes, offsetCodes(codes, vector.Values[int8](key), key.Nulls, d)
	case width == 2:
		return codes, offsetCodes(codes, vector.Values[int16](key), key.Nulls, d)
	}
	return codes, offsetCodes(codes, vector.Values[int64](key), key.Nulls, d)
}

type signed interface{ int8 | int16 | int32 | int64 }

func offsetCodes[T signed](codes []int32, values []T, nulls []bool, d dimension) bool {
	codes = codes[:len(values)]
	for i, value := range values {
		code := uint64(int64(value) - d.low)
		if nulls != nil && nulls[i] {
			code = d.size
		} else if code >= d.size {
			return false
		}
		codes[i] = int32(code)
	}
	return true
}

// rebuild widens the dimensions to take in the keys, and forgets all answers, if that is affordable.
func (c *codeCache) rebuild(keys []*vector.Vector) bool {
	dimensions, cells := make([]dimension, len(keys)), uint64(1)
	for k, key := range keys {
		var old dimension
		if c.dimensions != nil {
			old = c.dimensions[k]
		}
		dimensions[k] = old.widened(key)
		if cells *= min(dimensions[k].size, maxCells) + 1; cells > maxCells {
			c.dimensions, c.ids, c.credit, c.wanted = nil, nil, 0, maxCells/8
			return false
		}
	}
	if c.wanted = int(cells); c.wanted > c.credit {
		return false
	}
	c.credit, c.wanted = c.credit-c.wanted, 0
	c.dimensions, c.ids = dimensions, resize(c.ids, int(cells))
	fill(c.ids, unknown)
	return true
}

func (d dimension) widened(key *vector.Vector) dimension {
	if key.Dict != nil {
		return dimension{dict: key.Dict, size: uint64(key.Dict.Len)}
	}
	low, high := int64(math.MaxInt64), int64(math.MinInt64)
	for i := range key.Len {
		if !key.IsNull(i) {
			value := key.Integer(i)
			low, high = min(low, value), max(high, value)
		}
	}
	if d.dict == nil && d.size > 0 {
		low, high = min(low, d.low), max(high, d.low+int64(d.size)-1)
	}
	if low > high {
		return dimension{}
	}
	span := uint64(high - low)
	if span >= maxCells || low < math.MinInt64+maxCells || high > math.MaxInt64-maxCells {
		return dimension{size: maxCells}
	}
	if span < d.size {
		return dimension{low: low, size: span + 1}
	}
	margin := span / 8 // One batch seldom shows a column's whole range.
	return dimension{low: low - int64(margin), size: span + 1 + 2*margin}
}
