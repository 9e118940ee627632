//go:build !amd64 || purego

package simd

import "unsafe"

func gatherBlocks(_, _ unsafe.Pointer, _ int, _ []int32, _ uintptr) int { return 0 }

func whereBlocks([]int32, []bool, bool) (done, found int) { return 0, 0 }

func findBlocks([]uint64, []byte, [4]byte) int { return 0 }

func divideBlocks(_, _, _ []float64) (done int, anyZero bool) { return 0, false }

func numberBlocks([]float64) int { return 0 }

func bitmap32Blocks(_ []bool, _ []int32, _ []uint64, _, _ uint64) int { return 0 }

func bitmap64Blocks(_ []bool, _ []int64, _ []uint64, _, _ uint64) int { return 0 }

func spreadBlocks(_ unsafe.Pointer, gaps []bool, count int, _ uintptr) (rowsLeft, countLeft int) {
	return len(gaps), count
}

func prefetch(*byte, int) {}
