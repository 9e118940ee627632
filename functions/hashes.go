package functions

// MD5 returns the MD5 digest in hexadecimal.
func MD5(col any) Column { return callColumns("md5", col) }

// SHA is SHA1.
func SHA(col any) Column { return callColumns("sha", col) }

// SHA1 returns the SHA-1 digest in hexadecimal.
func SHA1(col any) Column { return callColumns("sha1", col) }

// SHA2 returns the SHA-2 digest of 224, 256, 384 or 512 bits in hexadecimal. 0 means 256, and any other size gives null.
func SHA2(col, numBits any) Column { return callColumns("sha2", col, numBits) }

// CRC32 returns the CRC-32 checksum, as a bigint.
func CRC32(col any) Column { return callColumns("crc32", col) }

// Hash returns the 32-bit Murmur3 hash of the columns, as Spark computes it. It is never null.
func Hash(cols ...any) Column { return CallFunction("hash", cols...) }

// XXHash64 returns the 64-bit xxHash of the columns, as Spark computes it. It is never null.
func XXHash64(cols ...any) Column { return CallFunction("xxhash64", cols...) }

// AESEncrypt encrypts with a key of 16, 24 or 32 bytes. The options are the mode (GCM, CBC or ECB), the padding, the
// initialization vector and the additional authenticated data. All strings are column names: write Lit("CBC").
func AESEncrypt(input, key any, options ...any) Column {
	return callOptional("aes_encrypt", []any{input, key}, options...)
}

// AESDecrypt undoes AESEncrypt. The options are the mode, the padding and the additional authenticated data.
func AESDecrypt(input, key any, options ...any) Column {
	return callOptional("aes_decrypt", []any{input, key}, options...)
}

// TryAESDecrypt is AESDecrypt that gives null where that fails.
func TryAESDecrypt(input, key any, options ...any) Column {
	return callOptional("try_aes_decrypt", []any{input, key}, options...)
}
