package text

import (
	"bytes"
	"testing"
	"unicode"
	"unicode/utf8"
)

func TestEveryCharacterMapsAsTheLibrarySays(t *testing.T) {
	for _, k := range []*casing{newUpper(), newLower()} {
		inPlace := 0
		for r := rune(1); r <= unicode.MaxRune/8; r++ {
			text := append(utf8.AppendRune([]byte("Az "), r), " Quite Long"...)
			want, mapped := k.full.Bytes(text), make([]byte, len(text))
			if got := k.append(nil, text); !bytes.Equal(got, want) {
				t.Fatalf("%q became %q, want %q", text, got, want)
			}
			if k.mapASCII(mapped, text) || k.mapOthers(mapped) {
				if inPlace++; !bytes.Equal(mapped, want) {
					t.Fatalf("%q became %q in place, want %q", text, mapped, want)
				}
			}
		}
		if inPlace < unicode.MaxRune/9 {
			t.Errorf("only %d characters were mapped in place", inPlace)
		}
	}
}
