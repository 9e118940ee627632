// Package rowsort orders the rows of a batch.
//
// Rows are sorted by one key at a time, as 64-bit words that order as the values do, with a stable radix sort. Only
// the rows that tie go on to the next word or key.
package rowsort

import (
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Key is a column with a direction.
type Key struct {
	Column                 int
	Descending, NullsFirst bool
}

// Ascending returns keys for the first n columns.
func Ascending(n int) []Key {
	keys := make([]Key, n)
	for k := range keys {
		keys[k] = Key{Column: k, NullsFirst: true}
	}
	return keys
}

// Compare orders row i of a and row j of b by the keys.
func Compare(keys []Key, a *vector.Batch, i int, b *vector.Batch, j int) int {
	for _, key := range keys {
		x, y := a.Columns[key.Column], b.Columns[key.Column]
		order := vector.Compare(x, i, y, j)
		if order == 0 {
			continue
		}
		if hasNull := x.IsNull(i) || y.IsNull(j); hasNull && !key.NullsFirst || !hasNull && key.Descending {
			return -order
		}
		return order
	}
	return 0
}

type item struct {
	word uint64
	row  int32
}

// Sorter sorts for one goroutine, and keeps its buffers.
type Sorter struct {
	// Stopped, if set, is polled. Once it is true a long sort ends early, and leaves the rows in any order.
	Stopped func() bool

	batch        *vector.Batch
	items, spare []item
}

// Sort reorders rows, which are row numbers of b. Ties keep their order. The key columns are not constant.
func (s *Sorter) Sort(b *vector.Batch, keys []Key, rows []int32) {
	if len(rows) < 2 || len(keys) == 0 {
		return
	}
	s.batch = b
	s.items, s.spare = slices.Grow(s.items[:0], len(rows))[:len(rows)], slices.Grow(s.spare[:0], len(rows))[:len(rows)]
	for i, row := range rows {
		s.items[i].row = row
	}
	s.sortByKeys(s.items, keys)
	for i, item := range s.items {
		rows[i] = item.row
	}
}

func (s *Sorter) sortByKeys(items []item, keys []Key) {
	if len(items) < 2 || len(keys) == 0 {
		return
	}
	column := s.batch.Columns[keys[0].Column]
	if column.Type.IsNested() {
		s.sortByComparing(items, keys)
		return
	}
	if column.Nulls != nil {
		var nulls []item
		items, nulls = s.splitNulls(items, column.Nulls, keys[0].NullsFirst)
		s.sortByKeys(nulls, keys[1:])
	}
	s.sortByWord(items, keys, 0)
}

// pollItems is how many rows are sorted without a look at Stopped.
const pollItems = 1 << 10

func (s *Sorter) givesUp(rows int) bool { return rows > pollItems && s.Stopped != nil && s.Stopped() }

func (s *Sorter) sortByComparing(items []item, keys []Key) {
	slices.SortStableFunc(items, func(a, b item) int {
		if s.givesUp(len(items)) {
			return 0
		}
		return Compare(keys, s.batch, int(a.row), s.batch, int(b.row))
	})
}

func (s *Sorter) splitNulls(items []item, marks []bool, nullsFirst bool) (values, nulls []item) {
	first, second := items[:0], s.spare[:0]
	for _, item := range items {
		if marks[item.row] == nullsFirst {
			first = append(first, item)
		} else {
			second = append(second, item)
		}
	}
	rest := items[len(first):]
	if copy(rest, second); nullsFirst {
		return rest, first
	}
	return first, rest
}

// sortByWord sorts rows whose first key is not null, and ties in the words before the given one.
func (s *Sorter) sortByWord(items []item, keys []Key, depth int) {
	column := s.batch.Columns[keys[0].Column]
	fillWords(items, column, depth, keys[0].Descending)
	s.radixSort(items)
	storage := column.Type.Storage()
	if len(keys) == 1 && storage < types.StoreInt128 {
		return
	}
	for len(items) > 1 {
		word, n := items[0].word, 1
		for n < len(items) && items[n].word == word {
			n++
		}
		if keys[0].Descending {
			word = ^word
		}
		switch {
		case n == 1:
		case s.givesUp(len(items)):
			return
		case depth == maxDepth:
			s.sortByComparing(items[:n], keys)
		case storage == types.StoreInt128 && depth == 0, storage == types.StoreBytes && byte(word) > wordText:
			s.sortByWord(items[:n], keys, depth+1)
		default:
			s.sortByKeys(items[:n], keys[1:])
		}
		items = items[n:]
	}
}

// wordText is how many bytes of a string a word holds. Its last byte is how many are left, up to one more than that.
const wordText = 7

// maxDepth is the words after which strings that still tie are compared whole, as each word takes a level of the stack.
const maxDepth = 32

const signBit = 1 << 63

// fillWords sets each item's word from its row of a flat or dictionary column that is not nested.
func fillWords(items []item, v *vector.Vector, depth int, descending bool) {
	flip := -uint64(vector.Bit(descending))
	switch storage := v.Type.Storage(); {
	case storage == types.StoreBytes:
		for i := range items {
			values, row := v.Resolve(int(items[i].row))
			items[i].word = textWord(values.Bytes(row)[depth*wordText:]) ^ flip
		}
	case v.Dict != nil:
		entries, codes := make([]item, len(items)), v.Codes()
		for i, item := range items {
			entries[i].row = codes[item.row]
		}
		fillWords(entries, v.Dict, depth, descending)
		for i, entry := range entries {
			items[i].word = entry.word
		}
	case storage == types.StoreInt128:
		for i, values := 0, vector.Values[int128.Int](v); i < len(items); i++ {
			value := values[items[i].row]
			items[i].word = [2]uint64{uint64(value.Hi) ^ signBit, value.Lo}[depth] ^ flip
		}
	case storage == types.StoreFloat32:
		floatWords(items, vector.Values[float32](v), flip)
	case storage == types.StoreFloat64:
		floatWords(items, vector.Values[float64](v), flip)
	case storage == types.StoreInt64:
		integerWords(items, vector.Values[int64](v), flip)
	case storage == types.StoreInt32:
		integerWords(items, vector.Values[int32](v), flip)
	case storage == types.StoreInt16:
		integerWords(items, vector.Values[int16](v), flip)
	default:
		integerWords(items, vector.Values[int8](v), flip)
	}
}

func textWord(text []byte) uint64 {
	if len(text) > wordText {
		return binary.BigEndian.Uint64(text)&^0xFF | (wordText + 1)
	}
	var padded [8]byte
	padded[wordText] = byte(copy(padded[:], text))
	return binary.BigEndian.Uint64(padded[:])
}

func integerWords[T int8 | int16 | int32 | int64](items []item, values []T, flip uint64) {
	for i := range items {
		items[i].word = uint64(values[items[i].row]) ^ signBit ^ flip
	}
}

func floatWords[T float32 | float64](items []item, values []T, flip uint64) {
	for i := range items {
		items[i].word = vector.FloatKey(float64(values[items[i].row])) ^ flip
	}
}

const (
	insertionItems = 24
	maxDigitBits   = 11
)

// radixSort sorts stably by the highest bits in which the words differ, and then each bucket likewise.
func (s *Sorter) radixSort(items []item) {
	if len(items) <= insertionItems {
		insertionSort(items)
		return
	}
	low, high, descents := items[0].word, items[0].word, 0
	for i := 1; i < len(items); i++ {
		word := items[i].word
		low, high, descents = min(low, word), max(high, word), descents+vector.Bit(word < items[i-1].word)
	}
	if descents == 0 || s.givesUp(len(items)) {
		return
	}
	digitBits := min(maxDigitBits, bits.Len(uint(len(items))))
	shift := max(0, bits.Len64(high-low)-digitBits) & 63
	if digitBits <= 8 {
		var ends [1 << 8]int32
		s.distribute(items, ends[:(high-low)>>shift+1], low, shift)
		return
	}
	var ends [1 << maxDigitBits]int32
	s.distribute(items, ends[:(high-low)>>shift+1], low, shift)
}

func (s *Sorter) distribute(items []item, ends []int32, low uint64, shift int) {
	spare := s.spare
	for _, item := range items {
		ends[(item.word-low)>>shift]++
	}
	next := int32(0)
	for digit, n := range ends {
		ends[digit], next = next, next+n
	}
	for _, item := range items {
		digit := (item.word - low) >> shift
		spare[ends[digit]] = item
		ends[digit]++
	}
	if copy(items, spare); shift == 0 {
		return
	}
	start := int32(0)
	for _, end := range ends {
		if end-start > 1 {
			s.radixSort(items[start:end])
		}
		start = end
	}
}

func insertionSort(items []item) {
	for i := 1; i < len(items); i++ {
		moving, j := items[i], i
		for ; j > 0 && items[j-1].word > moving.word; j-- {
			items[j] = items[j-1]
		}
		items[j] = moving
	}
}

// Leader finds a word for each row by its first key. Words never order against the rows, but may tie.
type Leader struct {
	items []item
	words []uint64
}

// Words returns those of b's rows, which are valid until the next call.
func (l *Leader) Words(b *vector.Batch, key Key) []uint64 {
	l.items, l.words = slices.Grow(l.items[:0], b.Rows)[:b.Rows], slices.Grow(l.words[:0], b.Rows)[:b.Rows]
	column := b.Columns[key.Column]
	if column.Type.IsNested() {
		clear(l.words)
		return l.words
	}
	if column.IsConstant() {
		column = (*vector.Arena)(nil).Flatten(column)
	}
	for i := range l.items {
		l.items[i].row = int32(i)
	}
	fillWords(l.items, column, 0, key.Descending)
	for i, item := range l.items {
		if l.words[i] = item.word; column.IsNull(i) {
			l.words[i] = -uint64(vector.Bit(!key.NullsFirst))
		}
	}
	return l.words
}
