package datepattern

import (
	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// moment is a timestamp on a wall clock.
type moment struct {
	days             int32
	year, month, day int
	seconds          int // of the day
	micros           int
}

// Append writes an instant as it is in the zone. For a date or a timestamp_ntz, pass its wall-clock time and UTC.
func (p *Pattern) Append(dst []byte, instant int64, z *calendar.Zone) []byte {
	ahead := z.Offset(instant)
	timeOfDay := calendar.FloorMod(instant+ahead, calendar.MicrosPerDay)
	m := moment{days: calendar.DayOf(instant + ahead), seconds: int(timeOfDay / calendar.MicrosPerSecond), micros: int(timeOfDay % calendar.MicrosPerSecond)}
	m.year, m.month, m.day = calendar.Date(m.days)
	for i := range p.elements {
		switch e := &p.elements[i]; e.kind {
		case literal:
			if len(e.text) == 1 {
				dst = append(dst, e.text[0])
			} else {
				dst = append(dst, e.text...)
			}
		case number:
			dst = e.appendNumber(dst, m.value(e.field))
		case shortYear:
			n := m.value(e.field) % 100
			dst = appendTwo(dst, max(n, -n))
		case fraction:
			dst = valuetext.AppendPadded(dst, uint64(m.micros)*1000/int128.Pow10[9-e.most].Lo, e.most)
		case name:
			dst = append(dst, e.names[m.value(e.field)-int(ranges[e.field].least)]...)
		case optional:
		default:
			dst = e.appendZone(dst, instant, z)
		}
	}
	return dst
}

func appendTwo(dst []byte, n int) []byte { return append(dst, byte('0'+n/10), byte('0'+n%10)) }

func (e *element) appendNumber(dst []byte, n int) []byte {
	switch {
	case n < 0:
		dst, n = append(dst, '-'), -n
	case e.least == 2 && n < 100:
		return appendTwo(dst, n)
	case e.least == 4 && n < 10000:
		return appendTwo(appendTwo(dst, n/100), n%100)
	case e.sign == plusIfWide && uint64(n) >= int128.Pow10[e.least].Lo:
		dst = append(dst, '+')
	}
	return valuetext.AppendPadded(dst, uint64(n), e.least)
}

func (m *moment) value(f field) int {
	switch f {
	case era:
		return min(max(m.year, 0), 1)
	case year:
		return m.year
	case yearOfEra:
		return max(m.year, 1-m.year)
	case quarter:
		return (m.month + 2) / 3
	case month:
		return m.month
	case dayOfMonth:
		return m.day
	case dayOfYear:
		return calendar.DayOfYear(m.days)
	case dayOfWeek:
		return calendar.Weekday(m.days)
	case dayOfAlignedWeek:
		return (m.day-1)%7 + 1
	case julianDay:
		return int(m.days) + julianEpoch
	case halfDay:
		return m.seconds / (12 * 3600)
	case hour:
		return m.seconds / 3600
	case clockHour:
		return (m.seconds/3600+23)%24 + 1
	case halfDayHour:
		return m.seconds / 3600 % 12
	case halfDayClockHour:
		return (m.seconds/3600+11)%12 + 1
	case minute:
		return m.seconds / 60 % 60
	}
	return m.seconds % 60
}
