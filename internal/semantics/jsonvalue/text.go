package jsonvalue

import (
	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/semantics/valuetext"
)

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
	return appendCompact(dst, value, valuetext.Astral)
}

func appendCompact(dst []byte, value *fastjson.Value, mode valuetext.Escaping) []byte {
	switch value.Type() {
	case fastjson.TypeString:
		return valuetext.AppendJSONString(dst, value.GetStringBytes(), mode)
	case fastjson.TypeArray:
		dst = append(dst, '[')
		for _, element := range value.GetArray() {
			dst = appendCompact(separate(dst), element, mode)
		}
		return append(dst, ']')
	case fastjson.TypeObject:
		dst = append(dst, '{')
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			dst = appendCompact(append(valuetext.AppendJSONString(separate(dst), key, mode), ':'), member, mode)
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
		return valuetext.AppendJSONFloat(dst, f, 64)
	}
	return written
}
