// Package valuetext writes and reads Spark's text forms of values, without allocating.
//
// The Parse functions follow CAST: they ignore white space and control characters around the text.
package valuetext

import (
	"bytes"
	"math"
	"strconv"
	"unsafe"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Trim drops the ASCII white space and control characters around text.
func Trim(text []byte) []byte {
	for len(text) > 0 && isBlank(text[0]) {
		text = text[1:]
	}
	for len(text) > 0 && isBlank(text[len(text)-1]) {
		text = text[:len(text)-1]
	}
	return text
}

func isBlank(c byte) bool { return c <= ' ' || c == 0x7f }

func isDigit(c byte) bool { return c-'0' <= 9 }

func asString(text []byte) string { return unsafe.String(unsafe.SliceData(text), len(text)) }

func cutSign(text []byte) (rest []byte, negative bool) {
	if len(text) > 0 && (text[0] == '-' || text[0] == '+') {
		return text[1:], text[0] == '-'
	}
	return text, false
}

func cutDigits(text []byte) (digits, rest []byte) {
	n := 0
	for n < len(text) && isDigit(text[n]) {
		n++
	}
	return text[:n], text[n:]
}

func isAnyOf(text []byte, words ...string) bool {
	for _, word := range words {
		if len(text) == len(word) && bytes.EqualFold(text, []byte(word)) {
			return true
		}
	}
	return false
}

// ParseBool reads true, t, yes, y, 1, false, f, no, n or 0, in any case.
func ParseBool(text []byte) (value, ok bool) {
	text = Trim(text)
	value = isAnyOf(text, "true", "t", "yes", "y", "1")
	return value, value || isAnyOf(text, "false", "f", "no", "n", "0")
}

// ParseInt reads a whole number with an optional sign.
func ParseInt(text []byte) (int64, bool) {
	text, negative := cutSign(Trim(text))
	return parseMagnitude(text, negative)
}

func parseMagnitude(digits []byte, negative bool) (int64, bool) {
	var n uint64
	for _, c := range digits {
		if !isDigit(c) || n > math.MaxInt64/10 {
			return 0, false
		}
		n = n*10 + uint64(c-'0')
	}
	if negative {
		return -int64(n), len(digits) > 0 && n <= 1<<63
	}
	return int64(n), len(digits) > 0 && n < 1<<63
}

// ParseTruncatedInt is ParseInt that drops a fraction, as CAST does with ANSI mode off.
func ParseTruncatedInt(text []byte) (int64, bool) {
	text, negative := cutSign(Trim(text))
	whole, fraction, hasPoint := bytes.Cut(text, []byte{'.'})
	if _, rest := cutDigits(fraction); len(rest) > 0 || hasPoint && len(whole) == 0 {
		return 0, len(rest) == 0
	}
	return parseMagnitude(whole, negative)
}

// numeral is a number in decimal notation.
type numeral struct {
	negative        bool
	whole, fraction []byte
	exponent        int
}

const maxExponent = 1 << 30

func parseNumeral(text []byte) (n numeral, ok bool) {
	text, n.negative = cutSign(text)
	if n.whole, text = cutDigits(text); len(text) > 0 && text[0] == '.' {
		n.fraction, text = cutDigits(text[1:])
	}
	if len(text) > 0 && text[0]|0x20 == 'e' {
		signless, negative := cutSign(text[1:])
		var digits []byte
		if digits, text = cutDigits(signless); len(digits) == 0 {
			return n, false
		}
		for _, c := range digits {
			n.exponent = min(n.exponent*10+int(c-'0'), maxExponent)
		}
		if negative {
			n.exponent = -n.exponent
		}
	}
	return n, len(text) == 0 && len(n.whole)+len(n.fraction) > 0
}

// ParseFloat reads what Java's Double.parseDouble does, and inf, infinity and nan in any case. bitSize is 32 or 64.
func ParseFloat(text []byte, bitSize int) (float64, bool) {
	if f, ok := parsePlainFloat(text); ok && bitSize == 64 {
		return f, true
	}
	text = Trim(text)
	signless, negative := cutSign(text)
	switch {
	case len(signless) == 0:
		return 0, false
	case isAnyOf(signless, "inf", "infinity"):
		if negative {
			return math.Inf(-1), true
		}
		return math.Inf(1), true
	case isAnyOf(text, "nan") || string(signless) == "NaN":
		return math.NaN(), true
	}
	if suffix := text[len(text)-1] | 0x20; suffix == 'd' || suffix == 'f' {
		text = text[:len(text)-1]
	}
	isHex := len(signless) > 2 && signless[0] == '0' && signless[1]|0x20 == 'x' && bytes.IndexByte(text, '_') < 0
	if _, ok := parseNumeral(text); !ok && !isHex {
		return 0, false
	}
	f, err := strconv.ParseFloat(asString(text), bitSize)
	return f, err == nil || math.IsInf(f, 0)
}

// parsePlainFloat reads up to 15 digits with a point, for which one division is exact.
func parsePlainFloat(text []byte) (float64, bool) {
	text, negative := cutSign(text)
	if len(text) == 0 || len(text) > 16 {
		return 0, false
	}
	var n int64
	point := -1
	for i, c := range text {
		switch {
		case isDigit(c):
			n = n*10 + int64(c-'0')
		case c == '.' && point < 0 && len(text) > 1:
			point = i
		default:
			return 0, false
		}
	}
	f := float64(n)
	if point >= 0 {
		f /= math.Pow10(len(text) - 1 - point)
	}
	if negative {
		f = -f
	}
	return f, true
}

// Outcome is the result of reading a decimal.
type Outcome uint8

// The outcomes.
const (
	Parsed        Outcome = iota
	Malformed             // not a number
	OutOfRange            // too large for the type
	TooManyDigits         // too large for any decimal type
)

// ParseDecimal reads a number, with an optional exponent, as an unscaled value. It rounds half up to the scale.
func ParseDecimal(text []byte, precision, scale int) (int128.Int, Outcome) {
	n, ok := parseNumeral(Trim(text))
	if !ok {
		return int128.Int{}, Malformed
	}
	digit := func(i int) int64 {
		if i < len(n.whole) {
			return int64(n.whole[i] - '0')
		}
		if i -= len(n.whole); i < len(n.fraction) {
			return int64(n.fraction[i] - '0')
		}
		return 0
	}
	first, count, point := 0, len(n.whole)+len(n.fraction), len(n.whole)+n.exponent
	for first < count && digit(first) == 0 {
		first++
	}
	end := point + scale
	switch {
	case first == count || end < first:
		return int128.Int{}, Parsed
	case point-first > types.MaxPrecision:
		return int128.Int{}, TooManyDigits
	case end-first > precision:
		return int128.Int{}, OutOfRange
	}
	var x int128.Int
	for i := first; i < end; {
		var chunk int64
		size := min(end-i, types.MaxShortPrecision)
		for stop := i + size; i < stop; i++ {
			chunk = chunk*10 + digit(i)
		}
		x, _ = x.Mul(int128.Pow10[size])
		x = x.Add(int128.From(chunk))
	}
	if x = x.Add(int128.From(digit(end) / 5)); !x.Fits(precision) {
		return int128.Int{}, OutOfRange
	}
	return x.NegIf(n.negative), Parsed
}

// AppendFloat writes f as Java's Double.toString does, or Float.toString if bitSize is 32: 1.0, 1.0E7, NaN, -Infinity.
func AppendFloat(dst []byte, f float64, bitSize int) []byte {
	switch abs := math.Abs(f); {
	case f != f:
		return append(dst, "NaN"...)
	case math.IsInf(f, 1):
		return append(dst, "Infinity"...)
	case math.IsInf(f, -1):
		return append(dst, "-Infinity"...)
	case abs == 0 || abs >= 1e-3 && abs < 1e7:
		if dst = strconv.AppendFloat(dst, f, 'f', -1, bitSize); f == math.Trunc(f) {
			return append(dst, ".0"...)
		}
		return dst
	}
	start := len(dst)
	if dst = strconv.AppendFloat(dst, f, 'E', -1, bitSize); bytes.IndexByte(dst[start:], '.') < 0 {
		dst = strconv.AppendFloat(dst[:start], f, 'E', 1, bitSize)
	}
	mark := bytes.LastIndexByte(dst, 'E') + 1
	exponent, _ := ParseInt(dst[mark:])
	return strconv.AppendInt(dst[:mark], exponent, 10)
}

// AppendPadded writes n with zeros before it, up to width digits.
func AppendPadded(dst []byte, n uint64, width int) []byte {
	var buffer [20]byte
	digits := strconv.AppendUint(buffer[:0], n, 10)
	return append(appendZeros(dst, width-len(digits)), digits...)
}

func appendZeros(dst []byte, n int) []byte {
	for range n {
		dst = append(dst, '0')
	}
	return dst
}

// appendMagnitude writes the digits of |x|.
func appendMagnitude(dst []byte, x int128.Int) []byte {
	if x = x.Abs(); x.Hi == 0 {
		return strconv.AppendUint(dst, x.Lo, 10)
	}
	high, low := x.QuoRem(int128.Pow10[19])
	return AppendPadded(strconv.AppendUint(dst, high.Abs().Lo, 10), low.Abs().Lo, 19)
}

// AppendDecimal writes an unscaled value in plain notation, with all the digits of its scale.
func AppendDecimal(dst []byte, x int128.Int, scale int) []byte {
	if x.Hi < 0 {
		dst = append(dst, '-')
	}
	var buffer [40]byte
	digits := appendMagnitude(buffer[:0], x)
	switch point := len(digits) - scale; {
	case scale == 0:
		return append(dst, digits...)
	case point > 0:
		return append(append(append(dst, digits[:point]...), '.'), digits[point:]...)
	default:
		return append(appendZeros(append(dst, "0."...), -point), digits...)
	}
}

// AppendScientificDecimal is AppendDecimal that gives values below 1E-6 an exponent, as BigDecimal.toString does.
func AppendScientificDecimal(dst []byte, x int128.Int, scale int) []byte {
	var buffer [40]byte
	fraction := len(appendMagnitude(buffer[:0], x)) - 1
	if fraction-scale >= -6 {
		return AppendDecimal(dst, x, scale)
	}
	return strconv.AppendInt(append(AppendDecimal(dst, x, fraction), 'E'), int64(fraction-scale), 10)
}
