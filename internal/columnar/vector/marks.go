package vector

import (
	"bytes"
	"encoding/binary"

	"github.com/gleed/gleed/internal/base/simd"
)

// Bit returns 1 for true and 0 for false. It compiles without a branch.
func Bit(b bool) int {
	if b {
		return 1
	}
	return 0
}

// CountMarks returns how many marks are true.
func CountMarks(marks []bool) int { return bytes.Count(bytesOf(marks), []byte{1}) }

// AnyMark reports whether a mark is true.
func AnyMark(marks []bool) bool { return bytes.IndexByte(bytesOf(marks), 1) >= 0 }

// Or sets each mark that is set in other.
func Or(marks, other []bool) {
	dst, src := bytesOf(marks), bytesOf(other[:len(marks)])
	for ; len(dst) >= 8 && len(src) >= 8; dst, src = dst[8:], src[8:] {
		binary.NativeEndian.PutUint64(dst, binary.NativeEndian.Uint64(dst)|binary.NativeEndian.Uint64(src))
	}
	for i := range dst {
		dst[i] |= src[i]
	}
}

// Clear clears each mark that is set in other, which may be nil.
func Clear(marks, other []bool) {
	dst, src := bytesOf(marks), bytesOf(other)
	for ; len(dst) >= 8 && len(src) >= 8; dst, src = dst[8:], src[8:] {
		binary.NativeEndian.PutUint64(dst, binary.NativeEndian.Uint64(dst)&^binary.NativeEndian.Uint64(src))
	}
	for i := range src {
		dst[i] &^= src[i]
	}
}

// Where returns the positions of the marks that equal want: a selection.
func (a *Arena) Where(marks []bool, want bool) []int32 {
	rows := a.Indices(len(marks))
	return rows[:simd.Where(rows, marks, want)]
}

// Truth returns marks for the rows of a boolean vector that are true, and so not null. They are read-only.
func (a *Arena) Truth(v *Vector) []bool {
	v = a.Flatten(v)
	values := Values[bool](v)
	if v.Nulls == nil {
		return values
	}
	marks := a.Marks(v.Len)
	copy(marks, values)
	Clear(marks, v.Nulls)
	return marks
}

// AnyNull returns read-only marks for the rows that are null in any of the vectors, or nil if no row is.
// It passes over nil vectors.
func (a *Arena) AnyNull(vectors []*Vector) []bool {
	var marks []bool
	for _, v := range vectors {
		if v == nil || !AnyMark(v.Nulls) {
			continue
		}
		if marks == nil {
			marks = a.Marks(v.Len)
		}
		if v.pin != 0 {
			fill(marks, true)
		} else {
			Or(marks, v.Nulls)
		}
	}
	return marks
}

// Sequence returns the row numbers 0 to n-1.
func (a *Arena) Sequence(n int) []int32 {
	rows := a.Indices(n)
	for i := range rows {
		rows[i] = int32(i)
	}
	return rows
}

// Spread is the inverse of Take: it returns n rows that are null except at rows, which hold those of v.
func (a *Arena) Spread(v *Vector, rows []int32, n int) *Vector {
	sources := a.Indices(n)
	fill(sources, -1)
	for i, row := range rows {
		sources[row] = int32(i)
	}
	return a.TakeOrNull(v, sources)
}

// Pick returns numbers[rows[0]], numbers[rows[1]] and so on.
func (a *Arena) Pick(numbers, rows []int32) []int32 {
	picked := a.Indices(len(rows))
	Gather(picked, numbers, rows)
	return picked
}
