package simd

// InBitmap32 sets out[i] to the bit keys[i]-origin of words. That has the bit cells too, which is 0 and stands for all
// the keys outside the range. cells is below 2³¹.
func InBitmap32(out []bool, keys []int32, words []uint64, origin, cells uint64) {
	done := bitmap32Blocks(out[:len(keys)], keys, words[:cells/64+1], origin, cells)
	inBitmap(out[done:], keys[done:], words, origin, cells)
}

// InBitmap64 is InBitmap32 for wider keys.
func InBitmap64(out []bool, keys []int64, words []uint64, origin, cells uint64) {
	done := bitmap64Blocks(out[:len(keys)], keys, words[:cells/64+1], origin, cells)
	inBitmap(out[done:], keys[done:], words, origin, cells)
}

func inBitmap[T int32 | int64](out []bool, keys []T, words []uint64, origin, cells uint64) {
	out = out[:len(keys)]
	for i, key := range keys {
		cell := min(uint64(key)-origin, cells)
		out[i] = words[cell>>6]>>(cell&63)&1 != 0
	}
}
