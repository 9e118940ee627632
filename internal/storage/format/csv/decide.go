package csv

import (
	"cmp"
	"fmt"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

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
		return verdict{Type: types.String, doubt: g.spoiler}
	case g.allows(isBoolean):
		return verdict{Type: types.Boolean}
	case g.allows(isAnyNumber) && g.seen&sawNumeral != 0:
		return g.decideNumber(usual, sep)
	case g.allows(isAnyDate) && g.seen&sawShortYear != 0:
		return g.undecidedDates("its dates have years of two digits", "yy")
	case g.excluded&isAnyDate == 0 && g.dateGap != 0:
		return g.undecidedDates("its dates could have the day or the month first", "yyyy")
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

func (g *guess) undecidedDates(why, year string) verdict {
	option := "DateFormat"
	if g.seen&sawClock != 0 {
		option, year = "TimestampFormat", year+" H:mm[:ss]"
	}
	return verdict{Type: types.String, doubt: fmt.Sprintf("%s, so it stays text: give the option %s, with a pattern such as d%[3]cM%[3]c%[4]s or M%[3]cd%[3]c%[4]s",
		why, option, cmp.Or(g.dateGap, '/'), year)}
}

func (g *guess) decideNumber(usual int, sep string) (v verdict) {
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
	case i == comma && usual != comma && shows&hasFraction != 0:
		v.Type = types.String
		v.doubt = "its commas may mark decimals or divide lists, so it stays text: " +
			"if they mark decimals, give the option DecimalMark"
	case shows&hasFraction != 0 || g.seen&sawSpecial != 0:
		v.Type = types.Double
	case shows&hasLedgerMinus != 0 && shows&hasMarkGroup == 0:
		v.Type, v.doubt = types.String, "its brackets or last dashes may or may not be minus signs, so it stays text: if they are, make it a number with the option Schema"
	case usual < 0 && shows&hasGapGroup != 0, usual != i && i == comma:
		v.Type, v.doubt = types.String, "its groups of digits may be thousands, or codes such as 555 123 456, so it stays text: if they are thousands, give the option DecimalMark"
	case g.seen&sawLong != 0:
		v.Type = types.Long
	default:
		v.Type = types.Int
	}
	return v
}
