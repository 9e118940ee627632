package avrovalue

import (
	"encoding/binary"
	"math/bits"

	"github.com/gleed/gleed/internal/base/int128"
)

// decimalBytes returns the fewest bytes that hold x in two's complement.
func decimalBytes(x int128.Int) int {
	sign := uint64(x.Hi >> 63)
	if high := uint64(x.Hi) ^ sign; high != 0 {
		return (64+bits.Len64(high))/8 + 1
	}
	return bits.Len64(x.Lo^sign)/8 + 1
}

// appendDecimal appends x as so many bytes, most significant first.
func appendDecimal(dst []byte, x int128.Int, size int) []byte {
	var whole [16]byte
	binary.BigEndian.PutUint64(whole[:], uint64(x.Hi))
	binary.BigEndian.PutUint64(whole[8:], x.Lo)
	for ; size > len(whole); size-- {
		dst = append(dst, byte(x.Hi>>63))
	}
	return append(dst, whole[len(whole)-size:]...)
}

// decimalOf is the inverse of appendDecimal. It reports false if the number has more than 128 bits.
func decimalOf(encoded []byte) (x int128.Int, fits bool) {
	if len(encoded) > 0 {
		x = int128.From(int64(int8(encoded[0]) >> 7))
	}
	for _, b := range encoded {
		if x.Hi>>55 != x.Hi>>63 {
			return x, false
		}
		x = int128.Int{Hi: x.Hi<<8 | int64(x.Lo>>56), Lo: x.Lo<<8 | uint64(b)}
	}
	return x, true
}
