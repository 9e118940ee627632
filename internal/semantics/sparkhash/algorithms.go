package sparkhash

import (
	"encoding/binary"
	"math/bits"
	"unsafe"

	"github.com/cespare/xxhash/v2"
)

// hash selects the algorithm by its width, at compile time: Murmur3 has 32 bits and XXH64 has 64.
type hash interface{ int32 | int64 }

func ofInt[H hash](x uint32, h H) H {
	if unsafe.Sizeof(h) == 4 {
		return H(murmurFinish(murmurBlock(uint32(h), x), 4))
	}
	return H(xxFinish(bits.RotateLeft64((uint64(h)+prime5+4)^uint64(x)*prime1, 23)*prime2 + prime3))
}

func ofLong[H hash](x uint64, h H) H {
	if unsafe.Sizeof(h) == 4 {
		return H(murmurFinish(murmurBlock(murmurBlock(uint32(h), uint32(x)), uint32(x>>32)), 8))
	}
	lane := bits.RotateLeft64(x*prime2, 31) * prime1
	return H(xxFinish(bits.RotateLeft64((uint64(h)+prime5+8)^lane, 27)*prime1 + prime4))
}

func ofBytes[H hash](data []byte, h H) H {
	if unsafe.Sizeof(h) == 4 {
		return H(murmurBytes(data, uint32(h)))
	}
	var digest xxhash.Digest
	digest.ResetWithSeed(uint64(h))
	_, _ = digest.Write(data) // It never fails.
	return H(digest.Sum64())
}

// murmurBytes departs from the published Murmur3 as Spark does: each byte of the tail is a signed block of its own.
func murmurBytes(data []byte, h uint32) uint32 {
	size := uint32(len(data))
	for ; len(data) >= 4; data = data[4:] {
		h = murmurBlock(h, binary.LittleEndian.Uint32(data))
	}
	for _, b := range data {
		h = murmurBlock(h, uint32(int8(b)))
	}
	return murmurFinish(h, size)
}

func murmurBlock(h, block uint32) uint32 {
	return bits.RotateLeft32(h^bits.RotateLeft32(block*0xcc9e2d51, 15)*0x1b873593, 13)*5 + 0xe6546b64
}

func murmurFinish(h, size uint32) uint32 {
	h ^= size
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}

// The constants of XXH64.
const (
	prime1 = 0x9E3779B185EBCA87
	prime2 = 0xC2B2AE3D27D4EB4F
	prime3 = 0x165667B19E3779F9
	prime4 = 0x85EBCA77C2B2AE63
	prime5 = 0x27D4EB2F165667C5
)

func xxFinish(h uint64) uint64 {
	h = (h ^ h>>33) * prime2
	h = (h ^ h>>29) * prime3
	return h ^ h>>32
}
