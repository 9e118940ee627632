package csv

import (
	"bytes"
	"strings"
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// dateOrder says how to read a date such as 03/04/2024.
type dateOrder uint8

const (
	unknownOrder dateOrder = iota
	dayFirst
	monthFirst
)

// moment is a date as it is spelled, and what follows it.
type moment struct {
	year, month, day int
	// swappable says that the text does not tell the day from the month. It was read with the day first.
	swappable bool
	// lacksCentury says that the year has two digits, which could also be the day. Only a pattern reads that.
	lacksCentury bool
	gap          byte // between the parts
	clock        []byte
}

// datePart is a number, or the name of a month.
type datePart struct {
	value, digits int
	isName        bool
}

func cutDatePart(text []byte) (part datePart, rest []byte) {
	digits, rest := cutDigits(text)
	for _, digit := range digits[:min(len(digits), 5)] {
		part.value = part.value*10 + int(digit-'0')
	}
	if part.digits = len(digits); part.digits > 0 {
		return part, rest
	}
	n := 0
	for n < len(text) && text[n]|0x20-'a' < 26 {
		n++
	}
	for month := time.January; month <= time.December && n >= 3; month++ {
		if name := month.String(); n <= len(name) && strings.EqualFold(name[:n], string(text[:n])) {
			return datePart{value: int(month), isName: true}, text[n:]
		}
	}
	return part, text
}

func (p datePart) isShort() bool { return p.digits == 1 || p.digits == 2 }

func cutDateGap(text []byte) (gap, rest []byte) {
	n := 0
	for n < len(text) && n < 2 && (text[n] == '-' || text[n] == '/' || text[n] == '.' || text[n] == ' ' || text[n] == ',') {
		n++
	}
	return text[:n], text[n:]
}

// parseMoment reads 2024-03-25, 25/03/2024, 03/25/2024, 25.03.2024, 25 Mar 2024, March 25, 2024 and the like.
func parseMoment(text []byte) (m moment, ok bool) {
	a, text := cutDatePart(text)
	gap, text := cutDateGap(text)
	b, text := cutDatePart(text)
	secondGap, text := cutDateGap(text)
	c, text := cutDatePart(text)
	if len(gap) == 0 || len(secondGap) == 0 || !a.isName && !b.isName && (!bytes.Equal(gap, secondGap) || gap[0] == ' ' || gap[0] == ',') {
		return m, false
	}
	switch {
	case a.digits == 4 && (b.isShort() || b.isName) && c.isShort():
		m = moment{year: a.value, month: b.value, day: c.value}
	case c.digits == 4 && a.isName && b.isShort():
		m = moment{year: c.value, month: a.value, day: b.value}
	case c.digits == 4 && a.isShort() && (b.isShort() || b.isName):
		// Those who write points between the parts put the day first.
		m = moment{year: c.value, month: b.value, day: a.value, gap: gap[0], swappable: !b.isName && gap[0] != '.' && a.value != b.value}
	case c.digits == 2 && a.isShort() && (b.isShort() || b.isName) && (gap[0] != '.' || a.digits+b.digits == 4):
		m = moment{year: 2000 + c.value, month: b.value, day: a.value, gap: gap[0], swappable: !b.isName, lacksCentury: true}
	default:
		return m, false
	}
	if len(text) == 0 {
		return m, true
	}
	m.clock = bytes.TrimLeft(text[1:], " ")
	return m, (text[0] == ' ' || text[0] == 'T' || text[0] == ',') && len(m.clock) > 0
}

// days returns the date as days since 1970.
func (m moment) days(order dateOrder) (int32, bool) {
	if m.swappable && order == monthFirst {
		m.month, m.day = m.day, m.month
	}
	if m.swappable && order == unknownOrder || !calendar.IsDate(m.year, m.month, m.day) {
		return 0, false
	}
	return int32(calendar.Days(m.year, m.month, m.day)), true
}

// appendPlainTimestamp rewrites a day and a clock, which may lack its seconds or end in AM or PM, as CAST reads them.
func appendPlainTimestamp(out []byte, days int32, clock []byte) ([]byte, bool) {
	if out = valuetext.AppendDate(out, days); clock == nil {
		return out, true
	}
	first, rest := cutDatePart(clock)
	if !first.isShort() || len(rest) < len(":mm") || rest[0] != ':' {
		return out, false
	}
	hour := first.value
	if half := rest[len(rest)-2:]; half[1]|0x20 == 'm' && (half[0]|0x20 == 'a' || half[0]|0x20 == 'p') {
		if rest = bytes.TrimRight(rest[:len(rest)-2], " \u202f"); hour > 12 || len(rest) < len(":mm") {
			return out, false
		}
		if hour %= 12; half[0]|0x20 == 'p' {
			hour += 12
		}
	}
	out, rest = append(append(out, ' ', byte('0'+hour/10), byte('0'+hour%10)), rest[:3]...), rest[3:]
	if len(rest) == 0 || rest[0] != ':' {
		out = append(out, ":00"...)
	}
	return append(out, rest...), true
}
