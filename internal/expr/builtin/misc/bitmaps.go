package misc

import (
	"math/bits"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// bitmapBits is how many numbers one bitmap of bitmap_construct_agg has.
const bitmapBits = 1 << 15

var bitmapEntries = []kit.Entry{
	{
		Usage: "bitmap_bucket_number(n)", Doc: "The number of the bitmap that has the bit for n.",
		Params: kit.Params{kit.Long}, Result: types.Long, Impl: kit.Map1(func(n int64) int64 {
			if n > 0 {
				return 1 + (n-1)/bitmapBits
			}
			return n / bitmapBits
		}),
	},
	{
		Usage: "bitmap_bit_position(n)", Doc: "The position of the bit for n in its bitmap.",
		Params: kit.Params{kit.Long}, Result: types.Long, Impl: kit.Map1(func(n int64) int64 {
			if n > 0 {
				return (n - 1) % bitmapBits
			}
			return -n % bitmapBits
		}),
	},
	{
		Usage: "bitmap_count(bitmap)", Doc: "The number of bits that are set.",
		Params: kit.Params{kit.Exactly(types.Binary)}, Result: types.Long, Impl: kit.Map1(func(bitmap []byte) int64 {
			return int64(lo.SumBy(bitmap, bits.OnesCount8))
		}),
	},
}
