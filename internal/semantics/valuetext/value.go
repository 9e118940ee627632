package valuetext

import (
	"strconv"
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// Style picks among Spark's ways to write a value.
type Style struct {
	// Zone is where timestamps are shown. Nil is UTC.
	Zone *time.Location
	// Show writes null as NULL and binary as [01 AB], where CAST writes null and the bytes themselves.
	Show bool
	// Scientific gives tiny decimals an exponent, as CAST does with ANSI mode off.
	Scientific bool
}

// AppendValue writes a row of v, which has any type and encoding.
func AppendValue(dst []byte, v *vector.Vector, row int, style Style) []byte {
	if v.IsNull(row) {
		if style.Show {
			return append(dst, "NULL"...)
		}
		return append(dst, "null"...)
	}
	v, row = v.Resolve(row)
	switch v.Type.Kind {
	case types.KindBoolean:
		return strconv.AppendBool(dst, vector.Values[bool](v)[row])
	case types.KindFloat:
		return AppendFloat(dst, float64(vector.Values[float32](v)[row]), 32)
	case types.KindDouble:
		return AppendFloat(dst, vector.Values[float64](v)[row], 64)
	case types.KindDecimal:
		if style.Scientific {
			return AppendScientificDecimal(dst, v.Unscaled(row), v.Type.Scale)
		}
		return AppendDecimal(dst, v.Unscaled(row), v.Type.Scale)
	case types.KindString, types.KindBinary:
		if style.Show && v.Type.Kind == types.KindBinary {
			return appendHexList(dst, v.Bytes(row))
		}
		return append(dst, v.Bytes(row)...)
	case types.KindDate:
		return AppendDate(dst, vector.Values[int32](v)[row])
	case types.KindTimestamp, types.KindTimestampNTZ:
		micros := vector.Values[int64](v)[row]
		if v.Type.Kind == types.KindTimestamp && style.Zone != nil && style.Zone != time.UTC {
			micros = calendar.Wall(style.Zone, micros)
		}
		return AppendTimestamp(dst, micros)
	case types.KindDayTime, types.KindYearMonth:
		return AppendInterval(dst, v.Integer(row), v.Type)
	case types.KindCalendarInterval:
		return AppendCalendar(dst, vector.Values[types.Calendar](v)[row])
	case types.KindVariant:
		return AppendVariant(dst, variantvalue.Of(v.Bytes(row)), style.Zone)
	case types.KindArray, types.KindMap:
		return appendList(dst, v, row, style)
	case types.KindStruct:
		dst = append(dst, '{')
		for i, field := range v.Children {
			dst = AppendValue(appendComma(dst, i > 0), field, row, style)
		}
		return append(dst, '}')
	default:
		return strconv.AppendInt(dst, v.Integer(row), 10)
	}
}

func appendComma(dst []byte, needed bool) []byte {
	if needed {
		return append(dst, ", "...)
	}
	return dst
}

func appendList(dst []byte, v *vector.Vector, row int, style Style) []byte {
	brackets, elements := "[]", v.Children[0]
	if v.Type.Kind == types.KindMap {
		brackets = "{}"
	}
	dst = append(dst, brackets[0])
	start, end := v.Span(row)
	for i := start; i < end; i++ {
		if dst = appendComma(dst, i > start); v.Type.Kind == types.KindArray {
			dst = AppendValue(dst, elements, i, style)
			continue
		}
		dst = append(AppendValue(dst, elements.Children[0], i, style), " -> "...)
		dst = AppendValue(dst, elements.Children[1], i, style)
	}
	return append(dst, brackets[1])
}

func appendHexList(dst, data []byte) []byte {
	dst = append(dst, '[')
	for i, b := range data {
		if i > 0 {
			dst = append(dst, ' ')
		}
		dst = AppendHex(dst, b)
	}
	return append(dst, ']')
}
