package csv

import (
	"bytes"
	"cmp"
	"fmt"
	"math"

	"github.com/gleed/gleed/internal/datepattern"
	"github.com/gleed/gleed/internal/textual"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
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

// guess is what a column's values have shown so far. The type does not depend on the order in which guesses merge.
type guess struct {
	excluded readings
	numerals [2]numeral // under each decimal mark
	seen     evidence
	// spoiler is a value that is no number, among many that are.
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
	for row := 0; row < r.count && g.excluded != isAnything; row++ {
		text := textual.Trim(r.text(r.cell(row, column)))
		if len(text) == 0 {
			continue
		}
		g.seen |= sawValue
		if g.allows(isAnyNumber) {
			if g.addNumber(text); !g.allows(isAnyNumber) && !isCode(text) && isMostlyNumbers(r, column) {
				g.spoiler = fmt.Sprintf("%.40q", text)
			}
		}
		if g.allows(isBoolean) && !bytes.EqualFold(text, []byte("true")) && !bytes.EqualFold(text, []byte("false")) {
			g.excluded |= isBoolean
		}
		if g.allows(isAnyDate) {
			g.addMoment(text, p)
		}
		if g.allows(isPatternDate) {
			g.addPatterned(text, p, p.Date, isPatternDate)
		}
		if g.allows(isPatternTimestamp) {
			g.addPatterned(text, p, p.Timestamp, isPatternTimestamp)
		}
	}
}

// addDeclared looks at a column whose type is given, for its spelling. A value that fits none is no evidence.
func (g *guess) addDeclared(r *rows, column int, p *parser, t types.Type) {
	wanted := isAnyDate
	if t.IsNumeric() {
		wanted = isAnyNumber
	}
	g.excluded |= isAnything &^ wanted
	for row := range r.count {
		trial, text := *g, textual.Trim(r.text(r.cell(row, column)))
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

func isMostlyNumbers(r *rows, column int) bool {
	balance := 0
	for row := range r.count {
		if text := r.text(r.cell(row, column)); len(text) > 0 {
			balance += 2*vector.Bit(isNumber(text)) - 1
		}
	}
	return balance > 0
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
			n, ok = textual.ParseInt(plain)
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
	_, ok := textual.ParseFloat(text, 64)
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

// spelling is how a column's numbers or dates are written.
type spelling struct {
	mark  byte // the decimal mark, or 0 if the numbers are as CAST reads them
	order dateOrder
	// byPattern says that the option DateFormat or TimestampFormat reads them.
	byPattern bool
}

// provenMark returns the position of the decimal mark that the column's fractions leave no doubt of, or -1.
func (g *guess) provenMark() int {
	for i := range decimalMarks {
		if g.excluded&isAnyNumber == isAnyNumber&^(isPointNumber<<i) && g.numerals[i]&hasFraction != 0 {
			return i
		}
	}
	return -1
}

// verdict is how to read a column.
type verdict struct {
	types.Type
	spelling
	doubt string // what to warn of
}

// decide picks a reading. usual is the provenMark on which the dataset's columns agree, or -1.
func (g *guess) decide(usual int, sep string) verdict {
	switch {
	case g.seen&sawValue == 0:
	case g.allows(isPatternDate):
		return verdict{Type: types.Date, spelling: spelling{byPattern: true}}
	case g.allows(isPatternTimestamp):
		return verdict{Type: types.Timestamp, spelling: spelling{byPattern: true}}
	case g.spoiler != "":
		return verdict{Type: types.String, doubt: "it holds numbers but also " + g.spoiler + ", so it stays text: if that means null, give it as the option NullValue"}
	case g.allows(isBoolean):
		return verdict{Type: types.Boolean}
	case g.allows(isAnyNumber) && g.seen&sawNumeral != 0:
		return g.decideNumber(usual, sep)
	case g.excluded&isAnyDate == 0 && g.dateGap != 0:
		option, clock := "DateFormat", ""
		if g.seen&sawClock != 0 {
			option, clock = "TimestampFormat", " H:mm[:ss]"
		}
		return verdict{Type: types.String, doubt: fmt.Sprintf("its dates could have the day or the month first, so it stays text: "+
			"give the option %s, with a pattern such as d%[2]cM%[2]cyyyy%[3]s or M%[2]cd%[2]cyyyy%[3]s", option, g.dateGap, clock)}
	case g.allows(isAnyDate):
		v := verdict{Type: types.Date, spelling: spelling{order: monthFirst}}
		if g.allows(isDayFirst) {
			v.order = dayFirst
		}
		if g.seen&sawClock != 0 {
			v.Type = types.Timestamp
		}
		return v
	}
	return verdict{Type: types.String}
}

func (g *guess) decideNumber(usual int, sep string) (v verdict) {
	const point, comma = 0, 1
	i := vector.Bit(!g.allows(isPointNumber))
	if g.excluded&isAnyNumber == 0 && g.numerals[point] != g.numerals[comma] {
		// Each value is like 1.234 or like 1,234.
		hasComma := g.numerals[point]&hasMarkGroup != 0
		switch {
		case !hasComma && sep == ",":
		case usual >= 0:
			i = usual
		case hasComma:
			return verdict{Type: types.String, doubt: "its commas could mark decimals or thousands, so it stays text: give the option DecimalMark"}
		case sep == ";":
			v.doubt = "its points could mark thousands, but are read as decimal points: if that is wrong, give the option DecimalMark"
		}
	}
	shows := g.numerals[i]
	if shows&^hasFraction != 0 || i == comma {
		v.mark = decimalMarks[i]
	}
	switch {
	case shows&hasFraction != 0 || g.seen&sawSpecial != 0:
		v.Type = types.Double
	case usual != i && (shows&hasGapGroup != 0 || i == comma):
		v.Type = types.String // It may be 555 123 456 or 192.168.100.200.
	case g.seen&sawLong != 0:
		v.Type = types.Long
	default:
		v.Type = types.Int
	}
	return v
}
