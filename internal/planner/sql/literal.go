package sql

import (
	"encoding/hex"
	"math"
	"strconv"
	"strings"

	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var typedLiterals = map[string]types.Type{
	"DATE": types.Date, "TIMESTAMP": types.Timestamp, "TIMESTAMP_LTZ": types.Timestamp, "TIMESTAMP_NTZ": types.TimestampNTZ,
}

func of[T any](t types.Type, value T) unresolved.Expr {
	return &unresolved.Literal{Value: vector.Of(t, value)}
}

// literal parses a constant, or returns nil if none comes next.
func (p *parser) literal() unresolved.Expr {
	t := p.peek()
	switch typed, isTyped := typedLiterals[t.key]; {
	case t.kind == stringToken:
		return text(p.strings())
	case t.kind == numberToken:
		return p.number(t.start, p.next().text)
	case t.key == "-" && p.ahead(1).kind == numberToken:
		p.next()
		return p.number(t.start, "-"+p.next().text)
	case t.kind == binaryToken:
		return p.hexLiteral(t.start, p.next().text)
	case p.accept("NULL"):
		return literal(expr.Null(types.Void))
	case p.sees("TRUE", "FALSE"):
		return literal(expr.Bool(p.next().key == "TRUE"))
	case isTyped && p.ahead(1).kind == stringToken:
		p.next()
		return &unresolved.TypedLiteral{Type: typed, Text: p.strings()}
	case t.key == "TIME" && p.ahead(1).kind == stringToken:
		p.fail("UNSUPPORTED_TIME_TYPE", "the TIME type is not supported")
	case t.key == "X" && p.ahead(1).kind == stringToken:
		p.next()
		return p.hexLiteral(t.start, p.strings())
	case t.key == "INTERVAL" && p.seesIntervalValue(1):
		return p.interval()
	}
	return nil
}

func (p *parser) hexLiteral(start int, digits string) unresolved.Expr {
	bytes, err := hex.DecodeString(strings.Repeat("0", len(digits)%2) + digits)
	if err != nil {
		p.failAt(start, "INVALID_TYPED_LITERAL", "X'%.40s' is not hexadecimal", digits)
	}
	return &unresolved.Literal{Value: vector.OfStrings(string(bytes)).As(types.Binary)}
}

func (p *parser) seesString() bool { return p.peek().kind == stringToken || p.sees("?", ":") }

// stringValue parses a string, or a parameter that is one.
func (p *parser) stringValue() string {
	if !p.seesString() {
		p.unexpected("a string")
	}
	start := p.peek().start
	value := p.constant(p.primary())
	if value == nil || value.Type.Kind != types.KindString || value.IsNull(0) {
		p.failAt(start, "INVALID_SQL_ARG", "the parameter must be a string")
	}
	return value.Str(0)
}

func (p *parser) wholeNumber() int {
	n, err := strconv.Atoi(p.peek().text)
	if err != nil || p.peek().kind != numberToken {
		p.unexpected("a whole number")
	}
	p.next()
	return n
}

// strings parses string literals that stand side by side, which are one.
func (p *parser) strings() string {
	var joined strings.Builder
	for p.peek().kind == stringToken {
		joined.WriteString(p.next().text)
	}
	return joined.String()
}

func (p *parser) number(start int, written string) unresolved.Expr {
	digits := strings.TrimRight(strings.ToUpper(written), "BDFLSY")
	var value unresolved.Expr
	var err error
	switch suffix := strings.ToUpper(written[len(digits):]); {
	case suffix == "Y":
		value, err = integer[int8](types.Byte, digits)
	case suffix == "S":
		value, err = integer[int16](types.Short, digits)
	case suffix == "L":
		value, err = integer[int64](types.Long, digits)
	case suffix == "F":
		value, err = float[float32](types.Float, digits)
	case suffix == "D", suffix == "" && strings.Contains(digits, "E"):
		value, err = float[float64](types.Double, digits)
	case suffix == "BD" || strings.Contains(digits, "."):
		return p.decimal(start, digits)
	default:
		if value, err = integer[int32](types.Int, digits); err != nil {
			value, err = integer[int64](types.Long, digits)
		}
		if err != nil {
			return p.decimal(start, digits)
		}
	}
	if err != nil {
		p.failAt(start, "INVALID_NUMERIC_LITERAL_RANGE", "%.60s does not fit its type", written)
	}
	return value
}

func integer[T int8 | int16 | int32 | int64](t types.Type, digits string) (unresolved.Expr, error) {
	n, err := strconv.ParseInt(digits, 10, 8*t.Width())
	return of(t, T(n)), err
}

func float[T float32 | float64](t types.Type, digits string) (unresolved.Expr, error) {
	x, err := strconv.ParseFloat(digits, 8*t.Width())
	return of(t, T(x)), err
}

// maxDecimalText bounds the work on a literal that has far too many digits.
const maxDecimalText = 1000

func (p *parser) decimal(start int, digits string) unresolved.Expr {
	d, err := decimal.NewFromString(digits[:min(len(digits), maxDecimalText)])
	scale := max(0, -int(d.Exponent()))
	precision := max(d.NumDigits()+max(0, int(d.Exponent())), scale)
	if err != nil || len(digits) > maxDecimalText || precision > types.MaxPrecision {
		p.failAt(start, "DECIMAL_PRECISION_EXCEEDS_MAX_PRECISION", "%.60s has more than %d digits", digits, types.MaxPrecision)
	}
	unscaled, _ := int128.FromBig(d.Shift(int32(scale)).BigInt())
	if precision > types.MaxShortPrecision {
		return of(types.Decimal(precision, scale), unscaled)
	}
	return of(types.Decimal(precision, scale), int64(unscaled.Lo))
}

var intervalUnits = map[string]types.Unit{
	"YEAR": types.Year, "MONTH": types.Month, "WEEK": types.Day, "DAY": types.Day, "HOUR": types.Hour, "MINUTE": types.Minute,
	"SECOND": types.Second, "MILLISECOND": types.Second, "MICROSECOND": types.Second,
}

func unitOf(word string) (types.Unit, bool) {
	unit, ok := intervalUnits[strings.TrimSuffix(strings.ToUpper(word), "S")]
	return unit, ok
}

// seesIntervalValue reports whether a signed number or string, and for a number a unit, starts so far ahead.
func (p *parser) seesIntervalValue(n int) bool {
	signed := p.ahead(n).key == "-" || p.ahead(n).key == "+"
	value := n + vector.Bit(signed)
	_, hasUnit := unitOf(p.ahead(value + 1).key)
	return p.ahead(value).kind == stringToken && (hasUnit || n == 1 && !signed) || p.ahead(value).kind == numberToken && hasUnit
}

func (p *parser) interval() unresolved.Expr {
	start := p.next().start
	if _, hasUnit := unitOf(p.ahead(1).key); p.peek().kind == stringToken && !hasUnit {
		return p.intervalOfUnits(start, p.strings())
	}
	var written strings.Builder
	for first := true; first || p.seesIntervalValue(0); first = false {
		negative, value, unit := p.acceptAny("-", "+") == "-", strings.TrimSpace(p.next().text), p.next().key
		if first && p.accept("TO") {
			return p.intervalOfSpan(start, negative, value, unit, p.next().key)
		}
		if unsigned, wasNegative := strings.CutPrefix(strings.TrimPrefix(value, "+"), "-"); negative {
			value = strings.Repeat("-", vector.Bit(!wasNegative)) + unsigned
		}
		written.WriteString(value + " " + unit + " ")
	}
	return p.intervalOfUnits(start, written.String())
}

// intervalOfSpan reads a value such as '1 02:03' DAY TO MINUTE.
func (p *parser) intervalOfSpan(start int, negative bool, written, from, to string) unresolved.Expr {
	first, _ := unitOf(from)
	last, ok := unitOf(to)
	if !ok || last <= first || (first < types.Day) != (last < types.Day) {
		p.failAt(start, "INVALID_INTERVAL_FORMAT", "there is no interval from %s to %s", from, to)
	}
	t := types.Interval(first, last)
	value, ok := valuetext.ParseInterval([]byte(written), t)
	if !ok {
		p.failAt(start, "INVALID_INTERVAL_FORMAT", "'%.60s' is not an %s", written, t)
	}
	if negative {
		value = -value
	}
	if t.Kind == types.KindYearMonth {
		return of(t, int32(value))
	}
	return of(t, value)
}

// intervalOfUnits reads a value such as 1 day 2 hours. Its type spans the units that it names.
func (p *parser) intervalOfUnits(start int, written string) unresolved.Expr {
	value, ok := valuetext.ParseCalendar([]byte(written))
	first, last := types.Second, types.Year
	for word := range strings.FieldsSeq(written) {
		if unit, isUnit := unitOf(word); isUnit {
			first, last = min(first, unit), max(last, unit)
		}
	}
	day := valuetext.UnitSize(types.Day)
	switch {
	case !ok || first > last || math.Abs(float64(value.Days)*float64(day)+float64(value.Micros)) >= math.MaxInt64:
		p.failAt(start, "INVALID_INTERVAL_FORMAT", "'%.60s' is not an interval", strings.TrimSpace(written))
	case last < types.Day:
		return of(types.Interval(first, last), value.Months)
	case first < types.Day:
		p.failAt(start, "INVALID_INTERVAL_FORMAT", "an interval has either years and months, or days and smaller units")
	}
	return of(types.Interval(first, last), int64(value.Days)*day+value.Micros)
}
