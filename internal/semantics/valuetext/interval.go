package valuetext

import (
	"bytes"
	"strconv"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
)

// fields describes each interval field: its size in months or microseconds, and what precedes it after another.
var fields = [...]struct {
	name      string
	size      int64
	separator byte
}{
	types.Year:   {"YEAR", 12, 0},
	types.Month:  {"MONTH", 1, '-'},
	types.Day:    {"DAY", calendar.MicrosPerDay, 0},
	types.Hour:   {"HOUR", calendar.MicrosPerHour, ' '},
	types.Minute: {"MINUTE", calendar.MicrosPerMinute, ':'},
	types.Second: {"SECOND", calendar.MicrosPerSecond, ':'},
}

// UnitSize returns the months in a year or month, or the microseconds in a smaller unit.
func UnitSize(unit types.Unit) int64 { return fields[unit].size }

// AppendInterval writes the months or microseconds of an interval of type t: INTERVAL '1 02:03:04' DAY TO SECOND.
func AppendInterval(dst []byte, value int64, t types.Type) []byte {
	dst = append(dst, "INTERVAL '"...)
	rest := uint64(value)
	if value < 0 {
		dst, rest = append(dst, '-'), -rest
	}
	for unit := t.Start; unit <= t.End; unit++ {
		if unit > t.Start {
			dst = append(dst, fields[unit].separator)
		}
		size, width := uint64(fields[unit].size), 1
		if unit > types.Day {
			width = 2
		}
		dst, rest = AppendPadded(dst, rest/size, width), rest%size
	}
	if t.End == types.Second {
		dst = appendFraction(dst, rest)
	}
	dst = append(append(dst, "' "...), fields[t.Start].name...)
	if t.End != t.Start {
		dst = append(append(dst, " TO "...), fields[t.End].name...)
	}
	return dst
}

// ParseInterval reads what AppendInterval writes for the type, or just the part between its quotes.
func ParseInterval(text []byte, t types.Type) (int64, bool) {
	text, negated, ok := unquoteInterval(Trim(text), t)
	if !ok {
		return 0, false
	}
	text, negative := cutSign(text)
	s := scanner{text: text}
	total := int128.Product(int64(s.number(1, 18)), fields[t.Start].size)
	for unit := t.Start + 1; unit <= t.End; unit++ {
		separated := s.skip(fields[unit].separator)
		part := int64(s.number(1, 2)) * fields[unit].size
		s.failed = s.failed || !separated || part >= fields[unit-1].size
		total = total.Add(int128.From(part))
	}
	if t.End == types.Second && s.skip('.') {
		s.failed = s.failed || len(s.text) == 0 || len(s.text) > 9
		total = total.Add(int128.From(s.fraction()))
	}
	total = total.NegIf(negative != negated)
	value := int64(total.Lo)
	fits := total.IsInt64() && (t.Kind == types.KindDayTime || value == int64(int32(value)))
	return value, fits && !s.failed && len(s.text) == 0
}

func unquoteInterval(text []byte, t types.Type) (quoted []byte, negated, ok bool) {
	word, rest := cutWord(text)
	if !isAnyOf(word, "interval") {
		return text, false, true
	}
	rest, negated = cutSign(rest)
	rest, opened := bytes.CutPrefix(rest, []byte{'\''})
	quoted, rest, _ = bytes.Cut(rest, []byte{'\''})
	word, rest = cutWord(Trim(rest))
	ok = opened && isAnyOf(word, fields[t.Start].name)
	if t.Start == t.End {
		return quoted, negated, ok && len(rest) == 0
	}
	word, rest = cutWord(rest)
	return quoted, negated, ok && isAnyOf(word, "to") && isAnyOf(rest, fields[t.End].name)
}

func cutWord(text []byte) (word, rest []byte) {
	n := 0
	for n < len(text) && !isBlank(text[n]) {
		n++
	}
	return text[:n], Trim(text[n:])
}

// AppendCalendar writes a calendar interval: 1 years 2 days 3.5 seconds.
func AppendCalendar(dst []byte, c types.Calendar) []byte {
	start := len(dst)
	for _, part := range [...]struct {
		count int64
		unit  string
	}{
		{int64(c.Months / 12), " years "}, {int64(c.Months % 12), " months "}, {int64(c.Days), " days "},
		{c.Micros / calendar.MicrosPerHour, " hours "}, {c.Micros / calendar.MicrosPerMinute % 60, " minutes "},
	} {
		if part.count != 0 {
			dst = append(strconv.AppendInt(dst, part.count, 10), part.unit...)
		}
	}
	micros := c.Micros % calendar.MicrosPerMinute
	if micros == 0 && len(dst) > start {
		return dst[:len(dst)-1]
	}
	if micros < 0 {
		dst, micros = append(dst, '-'), -micros
	}
	dst = strconv.AppendInt(dst, micros/calendar.MicrosPerSecond, 10)
	return append(appendFraction(dst, uint64(micros%calendar.MicrosPerSecond)), " seconds"...)
}

// calendarUnits gives each unit's place among months, days and microseconds, and its size there.
var calendarUnits = [...]struct {
	name  string
	place int
	size  int64
}{
	{"year", 0, 12}, {"month", 0, 1}, {"week", 1, 7}, {"day", 1, 1}, {"hour", 2, calendar.MicrosPerHour},
	{"minute", 2, calendar.MicrosPerMinute}, {"second", 2, calendar.MicrosPerSecond}, {"millisecond", 2, 1000},
	{"microsecond", 2, 1},
}

// ParseCalendar reads counts and units, after an optional "interval": 1 year -2 days 3.5 seconds.
func ParseCalendar(text []byte) (types.Calendar, bool) {
	text = Trim(text)
	if word, rest := cutWord(text); isAnyOf(word, "interval") {
		text = rest
	}
	var totals [3]int128.Int
	for ok := len(text) > 0; ok; ok = addCalendarPart(&totals, &text) {
		if len(text) == 0 {
			c := types.Calendar{Months: int32(totals[0].Lo), Days: int32(totals[1].Lo), Micros: int64(totals[2].Lo)}
			return c, totals == [3]int128.Int{int128.From(int64(c.Months)), int128.From(int64(c.Days)), int128.From(c.Micros)}
		}
	}
	return types.Calendar{}, false
}

// addCalendarPart takes one count and its unit off text.
func addCalendarPart(totals *[3]int128.Int, text *[]byte) bool {
	rest, negative := cutSign(*text)
	count, rest := cutWord(Trim(rest))
	name, rest := cutWord(rest)
	*text = rest
	if len(name) > 0 && name[len(name)-1]|0x20 == 's' {
		name = name[:len(name)-1]
	}
	s := scanner{text: count}
	whole, fraction := s.number(0, 18), int64(0)
	if isAnyOf(name, "second") && s.skip('.') {
		fraction = s.fraction()
	}
	for _, unit := range calendarUnits {
		if isAnyOf(name, unit.name) {
			part := int128.Product(int64(whole), unit.size).Add(int128.From(fraction))
			totals[unit.place] = totals[unit.place].Add(part.NegIf(negative))
			return !s.failed && len(s.text) == 0
		}
	}
	return false
}
