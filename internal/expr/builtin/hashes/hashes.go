// Package hashes holds the hash, digest and cipher functions.
package hashes

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"hash/crc32"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/sparkhash"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function { return kit.Functions(digests, ciphers) }

var digests = []kit.Entry{
	{
		Usage: "md5(expr)", Doc: "Returns the MD5 digest in hexadecimal.", Params: kit.Params{kit.Binary}, Result: types.String,
		Impl: kit.Text1(func(dst, data []byte) []byte {
			sum := md5.Sum(data)
			return hex.AppendEncode(dst, sum[:])
		}),
	},
	{
		Usage: "sha1(expr)", Aliases: []string{"sha"}, Doc: "Returns the SHA-1 digest in hexadecimal.",
		Params: kit.Params{kit.Binary}, Result: types.String,
		Impl: kit.Text1(func(dst, data []byte) []byte {
			sum := sha1.Sum(data)
			return hex.AppendEncode(dst, sum[:])
		}),
	},
	{
		Usage:  "sha2(expr, bits)",
		Doc:    "Returns the SHA-2 digest of 224, 256, 384 or 512 bits in hexadecimal. 0 means 256, and any other size gives null.",
		Params: kit.Params{kit.Binary, kit.Int}, Result: types.String, Impl: kit.TryText2(appendSHA2, nil),
	},
	{
		Usage: "crc32(expr)", Doc: "Returns the CRC-32 checksum.", Params: kit.Params{kit.Binary}, Result: types.Long,
		Impl: kit.Map1(func(data []byte) int64 { return int64(crc32.ChecksumIEEE(data)) }),
	},
	rowHash("hash", "Returns the 32-bit Murmur3 hash of the arguments, as Spark computes it. It is never null.", types.Int, sparkhash.Murmur3),
	rowHash("xxhash64", "Returns the 64-bit xxHash of the arguments, as Spark computes it. It is never null.", types.Long, sparkhash.XXH64),
}

func appendSHA2(dst, data []byte, bits int32) ([]byte, bool) {
	switch bits {
	case 224:
		sum := sha256.Sum224(data)
		return hex.AppendEncode(dst, sum[:]), true
	case 0, 256:
		sum := sha256.Sum256(data)
		return hex.AppendEncode(dst, sum[:]), true
	case 384:
		sum := sha512.Sum384(data)
		return hex.AppendEncode(dst, sum[:]), true
	case 512:
		sum := sha512.Sum512(data)
		return hex.AppendEncode(dst, sum[:]), true
	}
	return dst, false
}

func rowHash[H any](name, doc string, result types.Type, hash func(*vector.Arena, []H, ...*vector.Vector)) kit.Entry {
	return kit.Entry{
		Usage: name + "(expr[, expr...])", Doc: doc, Params: kit.Params{kit.Hashable}, Variadic: true, Result: result,
		Impl: kit.Kernel(expr.OwnNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
			out := c.Result()
			hash(c.Arena, vector.Values[H](out), args...)
			return out, nil
		}),
	}
}
