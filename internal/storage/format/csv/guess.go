package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"math"
	"regexp"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// readings is a set of ways to read a column, other than as text.
type readings uint8

const (
	isPointNumber readings = 1 << iota
	isCommaNumber
	isBoolean
	isDayFirst
	isMonthFirst
	isPatternDate // by the option DateFormat
	isPatternTimestamp

	isAnyNumber = isPointNumber | isCommaNumber
	isAnyDate   = isDayFirst | isMonthFirst
	isAnything  = isAnyNumber | isBoolean | isAnyDate | isPatternDate | isPatternTimestamp
)

// decimalMarks are in the order of isPointNumber and isCommaNumber.
var decimalMarks = [2]byte{'.', ','}

// The positions in decimalMarks.
const point, comma = 0, 1

// guess is what a column's values have shown so far. The type does not depend on the order in which guesses merge.
type guess struct {
	excluded readings
	numerals [2]numeral // under each decimal mark
	seen     evidence
	// spoiler says what keeps a column of numbers or dates from being read as that.
	spoiler string
	// dateGap is between the parts of a date whose day and month could be swapped.
	dateGap byte
}

type evidence uint8

const (
	sawValue evidence = 1 << iota
	sawNumeral
	sawLong
	sawClock
	sawShortYear
	sawSpecial // NaN or an infinity
)

func (g *guess) merge(other guess) {
	g.excluded, g.seen = g.excluded|other.excluded, g.seen|other.seen
	g.spoiler, g.dateGap = cmp.Or(g.spoiler, other.spoiler), max(g.dateGap, other.dateGap)
	g.numerals[0], g.numerals[1] = g.numerals[0]|other.numerals[0], g.numerals[1]|other.numerals[1]
}

func (g *guess) allows(r readings) bool { return g.excluded&r != r }

// addColumn looks at a column of a block.
func (g *guess) addColumn(r *rows, column int, p *parser) {
	for row := 0; g.excluded != isAnything; row++ {
		if row = g.skipKnownNumbers(r, column, row); row == r.count {
			return
		}
		text := valuetext.Trim(r.text(r.cell(row, column)))
		if len(text) == 0 {
			continue
		}
		g.seen |= sawValue
		if g.allows(isAnyNumber) {
			if g.addNumber(text); !g.allows(isAnyNumber) && !isCode(text) {
				g.spoiler = cmp.Or(g.spoiler, spoilerOfNumbers(r, column, text))
			}
		}
		if g.allows(isBoolean) && !bytes.EqualFold(text, []byte("true")) && !bytes.EqualFold(text, []byte("false")) {
			g.excluded |= isBoolean
		}
		if g.allows(isAnyDate) {
			if g.addMoment(text, p); !g.allows(isAnyDate) && isMostly(r, column, isMoment) {
				g.spoiler = fmt.Sprintf("it holds dates but also %.40q, so it stays text: see the options NullValue, DateFormat and TimestampFormat", text)
			}
		}
		if g.allows(isPatternDate) {
			g.addPatterned(text, p, p.Date, isPatternDate)
		}
		if g.allows(isPatternTimestamp) {
			g.addPatterned(text, p, p.Timestamp, isPatternTimestamp)
		}
	}
}

// skipKnownNumbers returns the first row, from the given one, that may show something new about a column of numbers.
func (g *guess) skipKnownNumbers(r *rows, column, row int) int {
	if g.excluded|isAnyNumber != isAnything || g.seen&sawNumeral == 0 {
		return row
	}
	data, cells, width := r.data, r.cells, len(r.file.names)
	hasPoint := !g.allows(isCommaNumber) && g.numerals[0]&hasFraction != 0
	for ; row < r.count; row++ {
		c := cells[row*width+column]
		if _, ok := shortDigits(data, c); !ok && (!hasPoint || !isPlainFraction(data[c.from:c.to])) {
			break
		}
		if data[c.from] == '0' && c.to > c.from+1 && data[c.from+1] != '.' {
			break
		}
	}
	return row
}

// isPlainFraction reports whether text is digits, a point and digits.
func isPlainFraction(text []byte) bool {
	whole, rest := cutDigits(text)
	if len(whole) == 0 || len(rest) < 2 || rest[0] != '.' {
		return false
	}
	_, rest = cutDigits(rest[1:])
	return len(rest) == 0
}

// addDeclared looks at a column whose type is given, for its spelling. A value that fits none is no evidence.
func (g *guess) addDeclared(r *rows, column int, p *parser, t types.Type) {
	wanted := isAnyDate
	if t.IsNumeric() {
		wanted = isAnyNumber
	}
	g.excluded |= isAnything &^ wanted
	for row := range r.count {
		trial, text := *g, valuetext.Trim(r.text(r.cell(row, column)))
		if trial.seen |= sawValue; t.IsNumeric() {
			trial.addNumber(text)
		} else {
			trial.addMoment(text, p)
		}
		if trial.allows(wanted) {
			*g = trial
		}
	}
}

func (g *guess) addPatterned(text []byte, p *parser, pattern *datepattern.Pattern, r readings) {
	if _, ok := p.patterned.Parse(pattern, text); !ok {
		g.excluded |= r
	}
}

func isCode(text []byte) bool {
	_, unsigned := cutSign(text)
	_, rest := cutDigits(unsigned)
	return len(rest) == 0 && len(unsigned) > 0
}

func isMoment(text []byte) bool {
	m, ok := parseMoment(text)
	return ok && !m.lacksCentury
}

func isMostly(r *rows, column int, is func([]byte) bool) bool {
	balance := 0
	for row := range r.count {
		if text := valuetext.Trim(r.text(r.cell(row, column))); len(text) > 0 {
			balance += 2*vector.Bit(is(text)) - 1
		}
	}
	return balance > 0
}

// missingMark matches what people and spreadsheets write for a number that they do not have.
var missingMark = regexp.MustCompile(`(?i)^(n/?a|null|none|-+|#[A-Z/0]+[!?]?)$`)

// isNumbersAndMarks reports whether a column has some numbers, and nothing else but such marks, however many.
func isNumbersAndMarks(r *rows, column int) (hasNumber bool) {
	for row := range r.count {
		switch text := valuetext.Trim(r.text(r.cell(row, column))); {
		case len(text) == 0:
		case r.isNumber(text):
			hasNumber = true
		case !missingMark.Match(text):
			return false
		}
	}
	return hasNumber
}

// spoilerOfNumbers takes a value that is no number, and returns "" if the column is plainly text.
func spoilerOfNumbers(r *rows, column int, text []byte) string {
	if isMostly(r, column, r.isNumber) || isNumbersAndMarks(r, column) {
		remedy := "if that means null, give it as the option NullValue, or several as NullValues"
		if r.start == r.file.start && bytes.Equal(text, r.text(r.cell(0, column))) {
			remedy += "; if the header has two rows, give the option SkipRows"
		}
		return fmt.Sprintf("it holds numbers but also %.40q, so it stays text: %s", text, remedy)
	}
	if unit := unitOf(text); unit != nil && isMostly(r, column, func(other []byte) bool { return bytes.Equal(unitOf(other), unit) }) {
		return fmt.Sprintf("its numbers have the unit %.20q, so it stays text: take that off with replace, and cast it", unit)
	}
	return ""
}

// isNumber goes by the option DecimalMark, if that was given.
func (d *dialect) isNumber(text []byte) bool {
	if d.decimalMark == 0 {
		return isNumber(text)
	}
	_, _, ok := appendPlainNumber(nil, text, d.decimalMark)
	return ok
}

// A plus sign before this many digits starts a telephone number.
const minPhoneDigits = 8

func (g *guess) addNumber(text []byte) {
	const alwaysInt = 9 // digits
	if digits, rest := cutDigits(text); len(rest) == 0 && len(digits) > 0 && len(digits) <= alwaysInt && digits[0] != '0' {
		g.seen |= sawNumeral
		return
	}
	var buffer [48]byte
	for i, mark := range decimalMarks {
		if !g.allows(isPointNumber << i) {
			continue
		}
		plain, shows, ok := appendPlainNumber(buffer[:0], text, mark)
		switch {
		case !ok:
			ok = isSpecialFloat(text)
			g.seen |= sawSpecial * evidence(vector.Bit(ok))
		case shows&hasFraction == 0:
			var n int64
			n, ok = valuetext.ParseInt(plain)
			ok = ok && (plain[0] != '+' || len(plain) <= minPhoneDigits)
			g.seen |= sawLong * evidence(vector.Bit(n > math.MaxInt32 || n < math.MinInt32))
			fallthrough
		default:
			g.seen, g.numerals[i] = g.seen|sawNumeral, g.numerals[i]|shows
		}
		if !ok || shows&hasPadding != 0 {
			g.excluded |= isPointNumber << i
		}
	}
}

func isSpecialFloat(text []byte) bool {
	_, word := cutSign(text)
	if len(word) == 0 || word[0]|0x20 != 'n' && word[0]|0x20 != 'i' {
		return false
	}
	_, ok := valuetext.ParseFloat(text, 64)
	return ok
}

func (g *guess) addMoment(text []byte, p *parser) {
	m, ok := parseMoment(text)
	if ok && m.clock != nil {
		g.seen |= sawClock
		if p.buffer, ok = appendPlainTimestamp(p.buffer[:0], 0, m.clock); ok {
			_, ok = p.timestamps.Parse(p.buffer)
		}
	}
	if m.lacksCentury {
		g.seen |= sawShortYear
	}
	if m.swappable {
		g.dateGap = max(g.dateGap, m.gap)
	}
	if _, valid := m.days(dayFirst); !ok || !valid {
		g.excluded |= isDayFirst
	}
	if _, valid := m.days(monthFirst); !ok || !valid {
		g.excluded |= isMonthFirst
	}
}
