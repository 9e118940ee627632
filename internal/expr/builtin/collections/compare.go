package collections

import (
	"bytes"
	"cmp"

	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
)

// finder returns the first position from start to end of an element that equals a row's value, or absent.
// The value is not null.
type finder func(start, end int32, row int) int32

// newFinder returns a finder of values, which are flat or constant, among flat elements of the same type.
func newFinder(elements, values *vector.Vector) finder {
	switch elements.Type.Storage() {
	case types.StoreInt32:
		return fixedFinder[int32](elements, values)
	case types.StoreInt64:
		return fixedFinder[int64](elements, values)
	case types.StoreBytes:
		return func(start, end int32, row int) int32 {
			for i, value := start, values.Str(row); i < end; i++ {
				if elements.Str(int(i)) == value && !elements.IsNull(int(i)) {
					return i
				}
			}
			return absent
		}
	}
	return func(start, end int32, row int) int32 {
		for i := start; i < end; i++ {
			if vector.Compare(elements, int(i), values, row) == 0 {
				return i
			}
		}
		return absent
	}
}

func fixedFinder[T comparable](elements, values *vector.Vector) finder {
	all, wanted := vector.Values[T](elements), vector.Read[T](values)
	return func(start, end int32, row int) int32 {
		for i, value := start, wanted.At(row); i < end; i++ {
			if all[i] == value && !elements.IsNull(int(i)) {
				return i
			}
		}
		return absent
	}
}

// longList is the length from which a constant list is worth hashing.
const longList = 16

// locate returns, for each row, the position in elements of the first that equals the row's value, or absent.
// elements is the list's child, or a map's keys.
func locate(c *expr.Context, list, elements, values *vector.Vector) []int32 {
	found := c.Arena.Indices(c.Rows)
	if start, end := list.Span(0); list.IsConstant() && end-start >= longList {
		table, firsts := hashtable.New([]types.Type{elements.Type}), c.Arena.Indices(end-start)
		table.Insert([]*vector.Vector{elements.Slice(start, end)}, firsts)
		distinct := 0
		for i, id := range firsts {
			if int(id) == distinct {
				firsts[id], distinct = int32(start+i), distinct+1
			}
		}
		table.NewFinder().Find([]*vector.Vector{values}, found)
		for row, id := range found {
			if id != hashtable.Absent {
				found[row] = firsts[id]
			}
		}
		return found
	}
	find := newFinder(elements, values)
	for row := range found {
		start, end := span(c, list, row)
		found[row] = find(start, end, row)
	}
	return found
}

// newOrder returns the order of the rows of a flat vector that are not null.
func newOrder(v *vector.Vector) func(i, j int32) int {
	switch v.Type.Storage() {
	case types.StoreInt32:
		return fixedOrder(vector.Values[int32](v))
	case types.StoreInt64:
		return fixedOrder(vector.Values[int64](v))
	case types.StoreFloat64:
		values := vector.Values[float64](v)
		return func(i, j int32) int { return cmp.Compare(vector.FloatKey(values[i]), vector.FloatKey(values[j])) }
	case types.StoreBytes:
		return func(i, j int32) int { return bytes.Compare(v.Bytes(int(i)), v.Bytes(int(j))) }
	}
	return func(i, j int32) int { return vector.Compare(v, int(i), v, int(j)) }
}

func fixedOrder[T cmp.Ordered](values []T) func(i, j int32) int {
	return func(i, j int32) int { return cmp.Compare(values[i], values[j]) }
}

// numbering gives equal elements equal numbers, across a batch, so that a row's set of elements takes no hashing
// and no clearing: it is the numbers that bear the row's stamp.
type numbering struct {
	ids      []int32
	distinct int
}

func number(a *vector.Arena, elements *vector.Vector) numbering {
	table, ids := hashtable.New([]types.Type{elements.Type}), a.Indices(elements.Len)
	if len(ids) > 0 {
		table.Insert([]*vector.Vector{elements}, ids)
	}
	return numbering{ids, table.Len()}
}

// set holds elements, by their positions, for one row at a time.
type set struct{ ids, rows, members []int32 }

func (n numbering) newSet(a *vector.Arena) set {
	s := set{n.ids, a.Indices(n.distinct), a.Indices(n.distinct)}
	clear(s.rows)
	return s
}

// find returns the row's member that equals the element, or absent.
func (s *set) find(element int32, row int) int32 {
	if id := s.ids[element]; s.rows[id] == int32(row+1) {
		return s.members[id]
	}
	return absent
}

// add adds an element, and reports whether it was new to the row.
func (s *set) add(element int32, row int) bool {
	id := s.ids[element]
	if s.rows[id] == int32(row+1) {
		return false
	}
	s.rows[id], s.members[id] = int32(row+1), element
	return true
}
