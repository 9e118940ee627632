package datepattern

import (
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/calendar"
)

// field is a number that is part of a timestamp.
type field uint8

const (
	noField field = iota
	era
	year
	yearOfEra
	quarter
	month
	dayOfMonth
	dayOfYear
	dayOfWeek
	dayOfAlignedWeek // weeks start on the 1st of the month
	julianDay        // modified: days since 1858-11-17
	halfDay
	hour
	clockHour
	halfDayHour
	halfDayClockHour
	minute
	second
	nanosecond
	offsetSeconds
	fieldCount
)

const (
	julianEpoch = 40587
	maxDigits   = 19
)

// ranges bounds the fields that can be parsed, and gives the first value of those that have names.
var ranges = [fieldCount]struct{ least, most int64 }{
	era: {0, 1}, year: {-calendar.MaxYear, calendar.MaxYear}, yearOfEra: {1, calendar.MaxYear}, quarter: {1, 4}, month: {1, 12},
	dayOfMonth: {1, 31}, dayOfYear: {1, 366}, julianDay: {-1 << 30, 1 << 30}, halfDay: {0, 1}, hour: {0, 23}, clockHour: {1, 24},
	halfDayHour: {0, 11}, halfDayClockHour: {1, 12}, minute: {0, 59}, second: {0, 59}, nanosecond: {0, 1e9 - 1},
	offsetSeconds: {-18 * 3600, 18 * 3600},
}

// letterSpec is what a pattern letter means. A field with names is written by them from namedFrom letters on, and by
// the long ones with four.
type letterSpec struct {
	field       field
	longest     int
	namedFrom   int
	short, long []string
}

var (
	monthNames = lo.Times(12, func(i int) string { return time.Month(i + 1).String() })
	dayNames   = lo.Times(7, calendar.DayName)
	months     = letterSpec{month, 4, 3, abbreviated(monthNames), monthNames}
	quarters   = letterSpec{quarter, 4, 3, strings.Fields("Q1 Q2 Q3 Q4"), []string{"1st quarter", "2nd quarter", "3rd quarter", "4th quarter"}}
)

func abbreviated(names []string) []string {
	return lo.Map(names, func(name string, _ int) string { return name[:3] })
}

var letters = map[byte]letterSpec{
	'G': {era, 4, 1, []string{"BC", "AD"}, []string{"Before Christ", "Anno Domini"}},
	'E': {dayOfWeek, 4, 1, abbreviated(dayNames), dayNames},
	'a': {halfDay, 1, 1, []string{"AM", "PM"}, nil},
	'M': months, 'L': months, 'Q': quarters, 'q': quarters,
	'y': {field: year, longest: 6}, 'd': {field: dayOfMonth, longest: 2}, 'D': {field: dayOfYear, longest: 3},
	'F': {field: dayOfAlignedWeek, longest: 1}, 'g': {field: julianDay, longest: maxDigits},
	'H': {field: hour, longest: 2}, 'k': {field: clockHour, longest: 2},
	'K': {field: halfDayHour, longest: 2}, 'h': {field: halfDayClockHour, longest: 2},
	'm': {field: minute, longest: 2}, 's': {field: second, longest: 2}, 'S': {field: nanosecond, longest: 9},
	'V': {longest: 2}, 'z': {longest: 4}, 'O': {longest: 4}, 'X': {longest: 5}, 'x': {longest: 5}, 'Z': {longest: 5},
}

func (s letterSpec) element(letter byte, count int) element {
	e := element{kind: number, field: s.field, least: count, most: count}
	switch {
	case s.field == noField:
		return zoneElement(letter, count)
	case s.long != nil && count == 4:
		e.kind, e.names = name, s.long
	case s.short != nil && count >= s.namedFrom:
		e.kind, e.names = name, s.short
	case letter == 'S':
		e.kind = fraction
	case letter == 'y' && count == 2:
		e.kind = shortYear
	case letter == 'y' && count >= 4:
		e.most, e.sign = maxDigits, plusIfWide
	case letter == 'y' || letter == 'g' || count == 1:
		e.most, e.sign = maxDigits, minusOnly
	case letter == 'D':
		e.most = 3
	}
	return e
}

func zoneElement(letter byte, count int) element {
	switch {
	case letter == 'V':
		return element{kind: zoneID}
	case letter == 'z':
		return element{kind: zoneName, least: count}
	case letter == 'O' || letter == 'Z' && count == 4:
		return element{kind: localizedOffset, least: count}
	case letter == 'Z' && count < 4:
		return zoneElement('x', 2)
	case letter == 'x':
		return element{kind: offset, least: count, text: string(appendOffset(nil, 0, count))}
	}
	return element{kind: offset, least: count, text: "Z"}
}
