package valuetext

import (
	"cmp"
	"encoding/base64"
	"math"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// Escaping says which characters of a JSON string are escaped, beside those that must be.
type Escaping bool

// The ways of escaping.
const (
	Minimal Escaping = false
	// Astral also escapes the characters beyond U+FFFF, as Spark does when it copies a part of a document.
	Astral Escaping = true
)

// AppendJSONEscape writes a character of a JSON string with a backslash.
func AppendJSONEscape(dst []byte, r rune) []byte {
	if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
		return append(dst, '\\', `"\bfnrt`[i])
	}
	return AppendHex(append(dst, '\\', 'u'), byte(r>>8), byte(r))
}

var mayNeedEscape = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\' || c >= 0xF0
	}
	return table
}()

// AppendJSONString writes a text in quotes.
func AppendJSONString(dst, text []byte, mode Escaping) []byte {
	dst = append(dst, '"')
	start := 0
	for i, c := range text {
		switch {
		case !mayNeedEscape[c]:
		case c < ' ' || c == '"' || c == '\\':
			dst, start = AppendJSONEscape(append(dst, text[start:i]...), rune(c)), i+1
		case c >= 0xF0 && mode == Astral:
			if r, size := utf8.DecodeRune(text[i:]); size == utf8.UTFMax {
				high, low := utf16.EncodeRune(r)
				dst, start = AppendJSONEscape(AppendJSONEscape(append(dst, text[start:i]...), high), low), i+size
			}
		}
	}
	return append(append(dst, text[start:]...), '"')
}

// AppendJSONFloat writes NaN and the infinities as strings.
func AppendJSONFloat(dst []byte, f float64, bitSize int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(AppendFloat(append(dst, '"'), f, bitSize), '"')
	}
	return AppendFloat(dst, f, bitSize)
}

// AppendVariant writes a variant as JSON. A nil zone is UTC.
func AppendVariant(dst []byte, v variantvalue.Value, zone *time.Location) []byte {
	switch kind := v.Kind(); {
	case kind >= variantvalue.Object:
		return appendContainer(dst, v, zone)
	case kind == variantvalue.Null:
		return append(dst, "null"...)
	case kind <= variantvalue.False:
		return strconv.AppendBool(dst, kind == variantvalue.True)
	case kind <= variantvalue.Int64:
		return strconv.AppendInt(dst, v.Integer(), 10)
	case kind == variantvalue.Double:
		return AppendJSONFloat(dst, v.Float(), 64)
	case kind == variantvalue.Float:
		return AppendJSONFloat(dst, v.Float(), 32)
	case kind <= variantvalue.Decimal16:
		unscaled, scale := v.Decimal()
		return AppendDecimal(dst, unscaled, scale)
	case kind == variantvalue.String:
		return AppendJSONString(dst, v.Bytes(), Minimal)
	case kind == variantvalue.Binary:
		return append(base64.StdEncoding.AppendEncode(append(dst, '"'), v.Bytes()), '"')
	}
	value := vector.New(v.Type(), 0)
	v.AppendTo(value)
	dst = AppendValue(append(dst, '"'), value, 0, Style{Zone: zone})
	if value.Type.Kind == types.KindTimestamp {
		dst = time.UnixMicro(v.Integer()).In(cmp.Or(zone, time.UTC)).AppendFormat(dst, "-07:00")
	}
	return append(dst, '"')
}

func appendContainer(dst []byte, v variantvalue.Value, zone *time.Location) []byte {
	c, brackets := v.Container(), "[]"
	if v.Kind() == variantvalue.Object {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	for i := range c.Len {
		if i > 0 {
			dst = append(dst, ',')
		}
		if v.Kind() == variantvalue.Object {
			dst = append(AppendJSONString(dst, c.Key(i), Minimal), ':')
		}
		dst = AppendVariant(dst, c.At(i), zone)
	}
	return append(dst, brackets[1])
}
