// Package simd has the innermost loops that the compiler does not vectorize.
//
// Each does what it can in assembly, where the processor has AVX2, and the rest in Go. The build tag purego leaves all
// of it to Go.
package simd

import (
	"encoding/binary"
	"unsafe"
)

// ShortMove is the size of Move.
const ShortMove = 32

// Move copies ShortMove bytes, which is faster than a call to copy for a value that fits in them.
func Move(out, in []byte) {
	// The compiler would turn one move of 32 bytes into that call, for fear of an overlap.
	to, from := (*[ShortMove]byte)(out), (*[ShortMove]byte)(in)
	*(*[16]byte)(to[:16]) = [16]byte(from[:16])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
}

// Prefetch asks the processor to start loading data into its cache.
func Prefetch(data []byte) {
	if len(data) > 0 {
		prefetch(&data[0], len(data))
	}
}

// Plain is a type without pointers.
type Plain interface {
	~bool | ~int8 | ~int16 | ~int32 | ~int64 | ~uint64 | ~[2]uint64
}

// Gather sets out[i] to values[rows[i]]. It stops at a row that is out of range, and returns how many it has set.
func Gather[T Plain](out, values []T, rows []int32) int {
	var zero T
	out = out[:len(rows)]
	done := gatherBlocks(unsafe.Pointer(unsafe.SliceData(out)), unsafe.Pointer(unsafe.SliceData(values)), len(values), rows, unsafe.Sizeof(zero))
	return done + gather(out[done:], values, rows[done:])
}

func gather[T Plain](out, values []T, rows []int32) int {
	out = out[:len(rows)]
	for i, row := range rows {
		if uint(row) >= uint(len(values)) {
			return i
		}
		out[i] = values[row]
	}
	return len(rows)
}

// Spread moves the first count values to the rows that are not gaps. A gap gets a copy of a value, or zero.
func Spread[T Plain](values []T, gaps []bool, count int) {
	var zero T
	rows, count := spreadBlocks(unsafe.Pointer(unsafe.SliceData(values[:len(gaps)])), gaps, count, unsafe.Sizeof(zero))
	spread(values, gaps[:rows], count)
}

func spread[T Plain](values []T, gaps []bool, count int) {
	values = values[:len(gaps)]
	i := len(gaps) - 1
	for ; count > 0; i-- {
		values[i] = values[count-1]
		taken := 1
		if gaps[i] {
			taken = 0
		}
		count -= taken
	}
	clear(values[:i+1])
}

// Where writes the positions of the marks that equal want, and returns how many they are. out is as long as marks.
func Where(out []int32, marks []bool, want bool) int {
	done, found := whereBlocks(out[:len(marks)], marks, want)
	return found + where(out[found:], marks, done, want)
}

func where(out []int32, marks []bool, from int, want bool) (found int) {
	for i := from; i < len(marks); i++ {
		out[found] = int32(i)
		if marks[i] == want {
			found++
		}
	}
	return found
}

// FindBytes sets bit i%64 of out[i/64] to whether data[i] is one of the wanted bytes. out has a word for each 64 bytes or part.
func FindBytes(out []uint64, data []byte, wanted [4]byte) {
	done := findBlocks(out[:len(data)/64], data, wanted)
	findBytes(out[done:], data[64*done:], wanted)
}

func findBytes(out []uint64, data []byte, wanted [4]byte) {
	const ones, lows = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	a, b, c, d := ones*uint64(wanted[0]), ones*uint64(wanted[1]), ones*uint64(wanted[2]), ones*uint64(wanted[3])
	nonzero := func(word uint64) uint64 { return word&lows + lows | word } // in each byte's high bit
	for block := 0; len(data) > 0; block++ {
		var padded [64]byte
		size, found := copy(padded[:], data), uint64(0)
		for at := 0; at < len(padded); at += 8 {
			word := binary.LittleEndian.Uint64(padded[at:])
			highs := ^(nonzero(word^a)&nonzero(word^b)&nonzero(word^c)&nonzero(word^d) | lows)
			found |= highs * 0x0002040810204081 >> 56 << at
		}
		out[block], data = found&(1<<size-1), data[size:]
	}
}

// AllBelow reports whether all the values are from 0 to limit-1.
func AllBelow(values []int32, limit int32) bool {
	for _, x := range values {
		if uint32(x) >= uint32(limit) {
			return false
		}
	}
	return true
}
