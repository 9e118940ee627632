package jsonvalue

import (
	"math"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// escaping says which characters of a string are escaped, beside those that must be.
type escaping bool

const (
	minimal escaping = false
	// astral also escapes the characters beyond U+FFFF, as Spark does when it copies a part of a document.
	astral escaping = true
)

func appendEscape(dst []byte, r rune) []byte {
	if i := strings.IndexRune("\"\\\b\f\n\r\t", r); i >= 0 {
		return append(dst, '\\', `"\bfnrt`[i])
	}
	return valuetext.AppendHex(append(dst, '\\', 'u'), byte(r>>8), byte(r))
}

var mayNeedEscape = func() (table [256]bool) {
	for c := range table {
		table[c] = c < ' ' || c == '"' || c == '\\' || c >= 0xF0
	}
	return table
}()

func appendQuoted(dst, text []byte, mode escaping) []byte {
	dst = append(dst, '"')
	start := 0
	for i, c := range text {
		switch {
		case !mayNeedEscape[c]:
		case c < ' ' || c == '"' || c == '\\':
			dst, start = appendEscape(append(dst, text[start:i]...), rune(c)), i+1
		case c >= 0xF0 && mode == astral:
			if r, size := utf8.DecodeRune(text[i:]); size == utf8.UTFMax {
				high, low := utf16.EncodeRune(r)
				dst, start = appendEscape(appendEscape(append(dst, text[start:i]...), high), low), i+size
			}
		}
	}
	return append(append(dst, text[start:]...), '"')
}

// appendFloat writes NaN and the infinities as strings.
func appendFloat(dst []byte, f float64, bitSize int) []byte {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return append(valuetext.AppendFloat(append(dst, '"'), f, bitSize), '"')
	}
	return valuetext.AppendFloat(dst, f, bitSize)
}

// separate writes a comma, unless dst ends with the start of an array or an object.
func separate(dst []byte) []byte {
	if last := dst[len(dst)-1]; last == '[' || last == '{' {
		return dst
	}
	return append(dst, ',')
}

// AppendText writes a value as Spark reads it into a string: a string's own text, or else compact JSON.
func AppendText(dst []byte, value *fastjson.Value) []byte {
	if value.Type() == fastjson.TypeString {
		return append(dst, value.GetStringBytes()...)
	}
	return appendCompact(dst, value, astral)
}

func appendCompact(dst []byte, value *fastjson.Value, mode escaping) []byte {
	switch value.Type() {
	case fastjson.TypeString:
		return appendQuoted(dst, value.GetStringBytes(), mode)
	case fastjson.TypeArray:
		dst = append(dst, '[')
		for _, element := range value.GetArray() {
			dst = appendCompact(separate(dst), element, mode)
		}
		return append(dst, ']')
	case fastjson.TypeObject:
		dst = append(dst, '{')
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			dst = appendCompact(append(appendQuoted(separate(dst), key, mode), ':'), member, mode)
		})
		return append(dst, '}')
	case fastjson.TypeNumber:
		return appendNumber(dst, value)
	default:
		return value.MarshalTo(dst)
	}
}

// appendNumber keeps the digits of a whole number, and writes any other as a double.
func appendNumber(dst []byte, value *fastjson.Value) []byte {
	written := value.MarshalTo(dst)
	switch number := written[len(dst):]; {
	case string(number) == "-0":
		return append(dst, '0')
	case !isWhole(number):
		f, _ := valuetext.ParseFloat(number, 64)
		return appendFloat(dst, f, 64)
	}
	return written
}
