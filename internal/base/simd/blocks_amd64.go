//go:build !purego

package simd

import (
	"bytes"
	"math"
	"math/bits"
	"unsafe"

	"golang.org/x/sys/cpu"
)

//go:noescape
func gather8(out, values unsafe.Pointer, last int, rows *int32, count int) (done int)

//go:noescape
func gather32(out, values unsafe.Pointer, last int, rows *int32, count int) (done int)

//go:noescape
func gather64(out, values unsafe.Pointer, last int, rows *int32, count int) (done int)

// gatherBlocks gathers eight rows at a time, and returns how many.
func gatherBlocks(out, values unsafe.Pointer, limit int, rows []int32, width uintptr) int {
	last, count := min(limit-1, math.MaxInt32), len(rows)&^7
	switch {
	case !cpu.X86.HasAVX2 || count == 0 || last < 0:
	case width == 1:
		return gather8(out, values, last, &rows[0], count)
	case width == 4:
		return gather32(out, values, last, &rows[0], count)
	case width == 8:
		return gather64(out, values, last, &rows[0], count)
	}
	return 0
}

// setBits has, for each byte, the positions of its set bits.
var setBits = func() (table [256][8]byte) {
	for mask := range table {
		positions := table[mask][:0]
		for bit := range byte(8) {
			if mask>>bit&1 == 1 {
				positions = append(positions, bit)
			}
		}
	}
	return table
}()

//go:noescape
func whereAVX2(out *int32, marks *bool, count int, table *[256][8]byte, want bool) (found int)

func whereBlocks(out []int32, marks []bool, want bool) (done, found int) {
	if done = len(marks) &^ 31; !cpu.X86.HasAVX2 || done == 0 {
		return 0, 0
	}
	return done, whereAVX2(&out[0], &marks[0], done, &setBits, want)
}

//go:noescape
func findAVX2(out *uint64, data *byte, blocks int, wanted *[4]byte)

func findBlocks(out []uint64, data []byte, wanted [4]byte) int {
	if !cpu.X86.HasAVX2 || len(out) == 0 {
		return 0
	}
	findAVX2(&out[0], &data[0], len(out), &wanted)
	return len(out)
}

//go:noescape
func divideAVX2(out, x, y *float64, count int) (anyZero bool)

func divideBlocks(out, x, y []float64) (done int, anyZero bool) {
	if done = len(out) &^ 3; !cpu.X86.HasAVX2 || done == 0 {
		return 0, false
	}
	return done, divideAVX2(&out[0], &x[0], &y[0], done)
}

//go:noescape
func numbersAVX2(values *float64, count int) (done int)

// numberBlocks returns how many values it has passed over, none of which is NaN.
func numberBlocks(values []float64) int {
	if !cpu.X86.HasAVX2 || len(values) < 8 {
		return 0
	}
	return numbersAVX2(&values[0], len(values)&^7)
}

//go:noescape
func bitmap32AVX2(out *bool, keys *int32, count int, words *uint64, origin, cells uint64)

//go:noescape
func bitmap64AVX2(out *bool, keys *int64, count int, words *uint64, origin, cells uint64)

// bitmap32Blocks tests eight keys at a time, and returns how many. It subtracts in 32 bits, which the range must be within.
func bitmap32Blocks(out []bool, keys []int32, words []uint64, origin, cells uint64) int {
	count, low := len(keys)&^7, int64(origin)
	if !cpu.X86.HasAVX2 || count == 0 || low < math.MinInt32 || low > math.MaxInt32-int64(cells) {
		return 0
	}
	bitmap32AVX2(&out[0], &keys[0], count, &words[0], origin, cells)
	return count
}

func bitmap64Blocks(out []bool, keys []int64, words []uint64, origin, cells uint64) int {
	count := len(keys) &^ 7
	if !cpu.X86.HasAVX2 || count == 0 {
		return 0
	}
	bitmap64AVX2(&out[0], &keys[0], count, &words[0], origin, cells)
	return count
}

// spreadFrom has, for the gaps among eight rows, which of the last eight values each row gets.
var spreadFrom = func() (table [256][8]byte) {
	for gaps := range table {
		for row := range table[gaps] {
			table[gaps][row] = byte(7 - bits.OnesCount8(^uint8(gaps)>>(row+1)))
		}
	}
	return table
}()

//go:noescape
func spreadAVX2(values *int32, gaps *bool, rows, count int, table *[256][8]byte) (rowsLeft, countLeft int)

// spreadBlocks spreads the last values, and returns how many rows and values are left.
func spreadBlocks(values unsafe.Pointer, gaps []bool, count int, width uintptr) (rowsLeft, countLeft int) {
	if !cpu.X86.HasAVX2 || width != 4 || count < 8 || count != len(gaps)-countTrue(gaps) {
		return len(gaps), count
	}
	return spreadAVX2((*int32)(values), &gaps[0], len(gaps), count, &spreadFrom)
}

func countTrue(marks []bool) int {
	return bytes.Count(unsafe.Slice((*byte)(unsafe.Pointer(&marks[0])), len(marks)), []byte{1})
}

//go:noescape
func prefetch(data *byte, size int)
