package hashes

import (
	"bytes"
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

var (
	decryptParams   = kit.Params{kit.Binary, kit.Binary, kit.String, kit.String, kit.Binary}
	decryptDefaults = []*expr.Literal{expr.String("GCM"), expr.String("DEFAULT"), expr.String("")}
)

var ciphers = []kit.Entry{
	{
		Usage: "aes_encrypt(expr, key[, mode[, padding[, iv[, aad]]]])",
		Doc: "Encrypts with a key of 16, 24 or 32 bytes, in the mode GCM (the default), CBC or ECB. " +
			"The initialization vector, which is random unless given, starts the result. Only GCM takes additional authenticated data.",
		Params: append(slices.Clip(decryptParams), kit.Binary), Defaults: append(slices.Clip(decryptDefaults), expr.String("")),
		Result: types.Binary, Impl: cipherImpl((*crypter).encrypt, expr.CanFail|expr.Nondeterministic),
	},
	{
		Usage: "aes_decrypt(expr, key[, mode[, padding[, aad]]])", Doc: "Undoes `aes_encrypt`.",
		Params: decryptParams, Defaults: decryptDefaults, Result: types.Binary, Impl: cipherImpl((*crypter).decrypt, expr.CanFail),
	},
	{
		Usage: "try_aes_decrypt(expr, key[, mode[, padding[, aad]]])", Doc: "Is `aes_decrypt` that gives null where that fails.",
		Params: decryptParams, Defaults: decryptDefaults, Result: types.Binary, Impl: cipherImpl((*crypter).decrypt, 0),
	},
}

// cipherImpl makes a row null where it cannot be computed, unless the traits let it fail.
func cipherImpl(run func(c *crypter, dst []byte, args []*vector.Vector, row int) ([]byte, error), traits expr.Traits) kit.Impl {
	impl := kit.PerWorker(func() kit.Impl {
		var c crypter
		return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) error {
			data, err := out.Data, c.configure(args, row)
			if err == nil {
				data, err = run(&c, data, args, row)
			}
			switch {
			case err == nil:
				out.Data = data
				out.EndString()
			case traits&expr.CanFail != 0:
				return err
			default:
				out.AppendNull()
			}
			return nil
		})
	})
	impl.Traits = traits
	return impl
}

type blockMode struct {
	name, padding string
	ivSize        int
}

var (
	gcm = blockMode{"GCM", "NONE", 12}
	cbc = blockMode{"CBC", "PKCS", aes.BlockSize}
	ecb = blockMode{"ECB", "PKCS", 0}
)

// crypter keeps the cipher of the last key. Its errors never quote a key or a message.
type crypter struct {
	blockMode
	key, aad []byte
	block    cipher.Block
	sealer   cipher.AEAD
}

func invalid(format string, args ...any) error {
	return errs.New("INVALID_PARAMETER_VALUE", format, args...)
}

func (c *crypter) configure(args []*vector.Vector, row int) error {
	if key := args[1].Bytes(row); c.block == nil || !bytes.Equal(key, c.key) {
		block, err := aes.NewCipher(key)
		if err != nil {
			return invalid("an AES key has 16, 24 or 32 bytes, not %d", len(key))
		}
		if c.sealer, err = cipher.NewGCM(block); err != nil {
			return errs.Wrap(err)
		}
		c.key, c.block = append(c.key[:0], key...), block
	}
	name, padding := args[2].Str(row), args[3].Str(row)
	for _, mode := range [...]blockMode{gcm, cbc, ecb} {
		if strings.EqualFold(name, mode.name) && (strings.EqualFold(padding, mode.padding) || strings.EqualFold(padding, "DEFAULT")) {
			if c.blockMode, c.aad = mode, args[len(args)-1].Bytes(row); len(c.aad) > 0 && mode != gcm {
				return errs.New("UNSUPPORTED_FEATURE", "AES-%s takes no additional authenticated data", mode.name)
			}
			return nil
		}
	}
	return errs.New("UNSUPPORTED_FEATURE", "AES works in the mode GCM with the padding NONE, and in CBC or ECB with PKCS")
}

func (c *crypter) encrypt(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	message, iv := args[0].Bytes(row), args[4].Bytes(row)
	switch {
	case len(iv) == 0:
		dst = append(dst, make([]byte, c.ivSize)...)
		iv = dst[len(dst)-c.ivSize:]
		_, _ = rand.Read(iv) // It never fails.
	case c.blockMode == ecb:
		return nil, errs.New("UNSUPPORTED_FEATURE", "AES-ECB takes no initialization vector")
	case len(iv) != c.ivSize:
		return nil, invalid("the initialization vector of AES-%s has %d bytes, not %d", c.name, c.ivSize, len(iv))
	default:
		dst = append(dst, iv...)
	}
	if c.blockMode == gcm {
		return c.sealer.Seal(dst, iv, message, c.aad), nil
	}
	start, padding := len(dst), aes.BlockSize-len(message)%aes.BlockSize
	dst = append(dst, message...)
	for range padding {
		dst = append(dst, byte(padding))
	}
	if c.blockMode == cbc {
		cipher.NewCBCEncrypter(c.block, iv).CryptBlocks(dst[start:], dst[start:])
	} else {
		eachBlock(dst[start:], c.block.Encrypt)
	}
	return dst, nil
}

func eachBlock(data []byte, crypt func(dst, src []byte)) {
	for block := range slices.Chunk(data, aes.BlockSize) {
		crypt(block, block)
	}
}

var errUndecryptable = invalid("cannot decrypt: the key, the mode or the additional data is wrong, or the input is damaged")

func (c *crypter) decrypt(dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	input := args[0].Bytes(row)
	if len(input) < c.ivSize {
		return nil, errUndecryptable
	}
	iv, input := input[:c.ivSize], input[c.ivSize:]
	switch {
	case c.blockMode == gcm:
		if opened, err := c.sealer.Open(dst, iv, input, c.aad); err == nil {
			return opened, nil
		}
		return nil, errUndecryptable
	case len(input) == 0:
		return dst, nil
	case len(input)%aes.BlockSize != 0:
		return nil, errUndecryptable
	}
	dst = append(dst, input...)
	padded := dst[len(dst)-len(input):]
	if c.blockMode == cbc {
		cipher.NewCBCDecrypter(c.block, iv).CryptBlocks(padded, padded)
	} else {
		eachBlock(padded, c.block.Decrypt)
	}
	last := padded[len(padded)-1:]
	padding := int(last[0])
	if padding == 0 || padding > aes.BlockSize || bytes.Count(padded[len(padded)-padding:], last) != padding {
		return nil, errUndecryptable
	}
	return dst[:len(dst)-padding], nil
}
