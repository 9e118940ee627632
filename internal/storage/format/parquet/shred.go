package parquet

import (
	"bytes"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// stripe is one leaf's share of a batch.
type stripe struct {
	entries int
	// defs is nil if every entry is a value, and reps if every entry starts a row.
	defs, reps []uint8
	values     *vector.Vector // flat or a dictionary, without the nulls
	codes      []int32        // of the values in the chunk's dictionary, if it has one
}

func (s stripe) rows() int64 {
	if s.reps == nil {
		return int64(s.entries)
	}
	return int64(bytes.Count(s.reps, []byte{0}))
}

// shredder splits columns into the stripes of their leaves.
type shredder struct {
	arena   *vector.Arena
	stripes map[int][]stripe // by leaf
}

// entry is where the walk down a column stands: at a row of the current vector, or stopped by a null or empty parent.
type entry struct {
	row      int32 // negative once stopped
	def, rep uint8
}

func (s *shredder) levels(n int) []uint8 { return vector.Values[uint8](s.arena.New(types.Byte, n)) }

func (s *shredder) addColumn(column *node, v *vector.Vector) {
	if v.IsConstant() || column.children != nil {
		v = s.arena.Flatten(v)
	}
	if column.children != nil {
		entries := make([]entry, v.Len)
		for i := range entries {
			entries[i].row = int32(i)
		}
		s.descend(column, v, entries)
		return
	}
	part := stripe{entries: v.Len, values: v.WithoutNulls()}
	if vector.AnyMark(v.Nulls) {
		column.checkMayBeNull()
		part.defs = s.levels(v.Len)
		rows, present := s.arena.Indices(v.Len), 0
		for i, null := range v.Nulls {
			part.defs[i], rows[present] = uint8(1-vector.Bit(null)), int32(i)
			present += int(part.defs[i])
		}
		part.values = s.arena.Take(part.values, rows[:present])
	}
	s.stripes[column.leaf] = append(s.stripes[column.leaf], part)
}

// checkMayBeNull panics, as errs.Recover expects, where a null would make the file unreadable.
func (n *node) checkMayBeNull() {
	if n.isRequired {
		panic(errs.New("NOT_NULL_ASSERT_VIOLATION", "`%s` is NOT NULL, but has a null", n.Name))
	}
}

func (s *shredder) descend(n *node, v *vector.Vector, parents []entry) {
	if n.Type.Kind == types.KindVariant {
		v = variantvalue.Split(s.arena, v)
	}
	entries := make([]entry, 0, len(parents))
	for _, e := range parents {
		switch {
		case e.row < 0:
		case v.IsNull(int(e.row)):
			n.checkMayBeNull()
			e.row, e.def = -1, n.defined-1
		case n.Type.Storage() == types.StoreList:
			entries = appendElementEntries(entries, n, v, e)
			continue
		default:
			e.def = n.defined
		}
		entries = append(entries, e)
	}
	for i, child := range n.children {
		s.descend(child, v.Children[i], entries)
	}
	if n.children != nil {
		return
	}
	part := stripe{entries: len(entries), defs: s.levels(len(entries)), reps: s.levels(len(entries))}
	rows := s.arena.Indices(len(entries))[:0]
	for i, e := range entries {
		if part.defs[i], part.reps[i] = e.def, e.rep; e.row >= 0 {
			rows = append(rows, e.row)
		}
	}
	part.values = s.arena.Take(v.WithoutNulls(), rows)
	s.stripes[n.leaf] = append(s.stripes[n.leaf], part)
}

func appendElementEntries(entries []entry, list *node, v *vector.Vector, e entry) []entry {
	start, end := v.Span(int(e.row))
	if start == end {
		return append(entries, entry{-1, list.defined, e.rep})
	}
	for row := start; row < end; row++ {
		entries = append(entries, entry{row: int32(row), rep: e.rep})
		e.rep = list.rep + 1
	}
	return entries
}
