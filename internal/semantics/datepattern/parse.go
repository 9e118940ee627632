package datepattern

import (
	"bytes"
	"strings"
	"time"
	"unsafe"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
)

// Parser reads texts by patterns that were compiled for Parsing. It belongs to one goroutine.
type Parser struct {
	home  *calendar.Zone
	named calendar.ZoneCache
	state
	values  [fieldCount]int64
	scratch [longestZoneID]byte
}

// state is what an optional section that does not match rolls back.
type state struct {
	text []byte
	seen uint32 // a bit for each field
	zone *calendar.Zone
}

// NewParser returns a parser for which a text without a zone is in location.
func NewParser(location *time.Location) *Parser { return &Parser{home: calendar.NewZone(location)} }

// Parse reads an instant. Fields that the pattern lacks are those of 1970-01-01 00:00.
func (p *Parser) Parse(pattern *Pattern, text []byte) (instant int64, ok bool) {
	wall, ok := p.ParseWall(pattern, text)
	switch {
	case p.zone != nil:
		return p.zone.FromWall(wall), ok
	case p.has(offsetSeconds):
		return wall - p.values[offsetSeconds]*calendar.MicrosPerSecond, ok
	}
	return p.home.FromWall(wall), ok
}

// ParseWall reads a wall-clock time. It ignores a zone.
func (p *Parser) ParseWall(pattern *Pattern, text []byte) (wall int64, ok bool) {
	p.state = state{text: text}
	if !p.match(pattern.elements) || len(p.text) > 0 || p.has(noField) {
		return 0, false
	}
	days, isDate := p.date()
	timeOfDay, isTime := p.timeOfDay()
	wall, ok = calendar.Micros(days, timeOfDay)
	return wall, ok && isDate && isTime
}

func (p *Parser) match(elements []element) bool {
	for i := 0; i < len(elements); i++ {
		var ok bool
		switch e := &elements[i]; e.kind {
		case literal:
			ok = p.skip(e.text)
		case number, shortYear, fraction:
			ok = p.number(e)
		case name:
			ok = p.name(e)
		case optional:
			if before := p.state; !p.match(elements[i+1 : i+1+e.span]) {
				p.state = before
			}
			i, ok = i+e.span, true
		default:
			ok = p.matchZone(e)
		}
		if !ok {
			return false
		}
	}
	return true
}

// skip passes over a word, in any case, if it is next.
func (p *Parser) skip(word string) bool {
	n := len(word)
	if len(p.text) < n || (n > 1 || p.text[0] != word[0]) && !strings.EqualFold(unsafe.String(&p.text[0], n), word) {
		return false
	}
	p.text = p.text[n:]
	return true
}

func (p *Parser) name(e *element) bool {
	for i, name := range e.names {
		if p.skip(name) {
			return p.set(e.field, ranges[e.field].least+int64(i))
		}
	}
	return false
}

func (p *Parser) countDigits(most int) int {
	n, text := 0, p.text[:min(most, len(p.text))]
	for n < len(text) && text[n]-'0' < 10 {
		n++
	}
	return n
}

// digits takes n digits. A value beyond every field's range stays so.
func (p *Parser) digits(n int) (value int64) {
	for _, digit := range p.text[:n] {
		value = min(value*10+int64(digit-'0'), 1<<40)
	}
	p.text = p.text[n:]
	return value
}

func (p *Parser) number(e *element) bool {
	var negative, positive bool
	if e.sign != unsigned {
		if p.text, negative = bytes.CutPrefix(p.text, []byte{'-'}); !negative && e.sign == plusIfWide {
			p.text, positive = bytes.CutPrefix(p.text, []byte{'+'})
		}
	}
	n := p.countDigits(e.most + e.reserved)
	if n < e.least {
		return false
	}
	n = max(e.least, n-e.reserved)
	switch value := p.digits(n); {
	case e.kind == shortYear:
		return p.set(e.field, 2000+value)
	case e.kind == fraction:
		return p.set(e.field, value*int64(int128.Pow10[9-n].Lo))
	case negative:
		return value != 0 && p.set(e.field, -value)
	default:
		return (e.sign != plusIfWide || positive == (n > e.least)) && p.set(e.field, value)
	}
}

func (p *Parser) has(f field) bool { return p.seen&(1<<f) != 0 }

func (p *Parser) valueOr(f field, otherwise int64) int64 {
	if p.has(f) {
		return p.values[f]
	}
	return otherwise
}

// set records a field, and reports false if it has another value already. A value out of range still matches, so
// that an optional section keeps it, but it marks noField, which fails the whole text.
func (p *Parser) set(f field, value int64) bool {
	if p.has(f) {
		return p.values[f] == value
	}
	if value < ranges[f].least || value > ranges[f].most {
		p.seen |= 1 << noField
	}
	p.values[f], p.seen = value, p.seen|1<<f
	return true
}

// date returns the day that the fields give, and whether it exists and agrees with them all.
func (p *Parser) date() (days int64, ok bool) {
	if p.has(yearOfEra) && p.has(era) {
		p.set(year, [...]int64{1 - p.values[yearOfEra], p.values[yearOfEra]}[p.values[era]])
	}
	y := int(p.valueOr(year, 1970))
	switch {
	case p.has(julianDay):
		days = p.values[julianDay] - julianEpoch
		y, _, _ = calendar.Date(int32(days))
	case p.has(dayOfYear):
		days = calendar.Days(y, 1, int(p.values[dayOfYear]))
	default:
		m, d := int(p.valueOr(month, 1)), int(p.valueOr(dayOfMonth, 1))
		return calendar.Days(y, m, d), calendar.IsDate(y, m, d)
	}
	actual, m, d := calendar.Date(int32(days))
	return days, actual == y && p.set(year, int64(y)) && p.set(month, int64(m)) && p.set(dayOfMonth, int64(d))
}

// timeOfDay returns the microseconds since midnight, and whether the fields agree on the hour.
func (p *Parser) timeOfDay() (micros int64, ok bool) {
	ok = (!p.has(clockHour) || p.set(hour, p.values[clockHour]%24)) &&
		(!p.has(halfDayClockHour) || p.set(halfDayHour, p.values[halfDayClockHour]%12))
	h := p.valueOr(hour, 12*p.valueOr(halfDay, 0)+p.valueOr(halfDayHour, 0))
	seconds := h*3600 + p.valueOr(minute, 0)*60 + p.valueOr(second, 0)
	return seconds*calendar.MicrosPerSecond + p.valueOr(nanosecond, 0)/1000, ok && p.set(halfDay, h/12) && p.set(halfDayHour, h%12)
}
