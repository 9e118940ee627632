package parquet

import (
	"encoding/binary"
	"slices"
	"testing"

	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

func TestHadoopLZ4Framing(t *testing.T) {
	word := func(n int) []byte { return binary.BigEndian.AppendUint32(nil, uint32(n)) }
	chunk := func(text string) []byte {
		return slices.Concat(word(1+len(text)), []byte{byte(len(text) << 4)}, []byte(text))
	}
	for name, c := range map[string]struct {
		page    []byte
		isValid bool
	}{
		"one chunk":      {slices.Concat(word(5), chunk("abcde")), true},
		"two chunks":     {slices.Concat(word(5), chunk("ab"), chunk("cde")), true},
		"two blocks":     {slices.Concat(word(2), chunk("ab"), word(3), chunk("cde")), true},
		"last zero word": {slices.Concat(word(5), chunk("ab"), chunk("cde"), word(0)), true},
		"no framing":     {chunk("abcde")[4:], true},
		"short":          {slices.Concat(word(5), chunk("ab")), false},
		"long":           {slices.Concat(word(5), chunk("ab"), chunk("cdef")), false},
		"cut":            {slices.Concat(word(5), chunk("abcde")[:7]), false},
	} {
		out := make([]byte, 5)
		err := new(decompressor).decompress(meta.LZ4Hadoop, out, c.page)
		if (err == nil) != c.isValid || c.isValid && string(out) != "abcde" {
			t.Errorf("%s: got %q, %v", name, out, err)
		}
	}
}
