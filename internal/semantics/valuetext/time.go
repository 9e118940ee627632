package valuetext

import (
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
)

func appendTwo(dst []byte, separator byte, n int) []byte {
	return append(dst, separator, byte('0'+n/10), byte('0'+n%10))
}

// AppendDate writes days since 1970 as 2024-02-29. A year outside 0 to 9999 has a sign.
func AppendDate(dst []byte, days int32) []byte {
	year, month, day := calendar.Date(days)
	switch {
	case year < 0:
		dst = AppendPadded(append(dst, '-'), uint64(-year), 4)
	case year > 9999:
		dst = AppendPadded(append(dst, '+'), uint64(year), 4)
	default:
		dst = append(dst, byte('0'+year/1000), byte('0'+year/100%10), byte('0'+year/10%10), byte('0'+year%10))
	}
	return appendTwo(appendTwo(dst, '-', month), '-', day)
}

// AppendTimestamp writes a wall-clock time as 2024-02-29 13:05:00.25.
func AppendTimestamp(dst []byte, wall int64) []byte {
	micros := calendar.FloorMod(wall, calendar.MicrosPerDay)
	seconds := int(micros / calendar.MicrosPerSecond)
	dst = appendTwo(AppendDate(dst, calendar.DayOf(wall)), ' ', seconds/3600)
	dst = appendTwo(appendTwo(dst, ':', seconds/60%60), ':', seconds%60)
	return appendFraction(dst, uint64(micros%calendar.MicrosPerSecond))
}

// appendFraction writes the microseconds of a second, if there are any, without trailing zeros.
func appendFraction(dst []byte, micros uint64) []byte {
	if micros == 0 {
		return dst
	}
	width := 6
	for ; micros%10 == 0; micros /= 10 {
		width--
	}
	return AppendPadded(append(dst, '.'), micros, width)
}

// scanner reads the fields of a date, time or interval.
type scanner struct {
	text   []byte
	failed bool
}

// skip passes over c if it is next.
func (s *scanner) skip(c byte) bool {
	if len(s.text) == 0 || s.text[0] != c {
		return false
	}
	s.text = s.text[1:]
	return true
}

func (s *scanner) number(minDigits, maxDigits int) int {
	n, i := 0, 0
	for ; i < len(s.text) && isDigit(s.text[i]); i++ {
		n = n*10 + int(s.text[i]-'0')
	}
	s.text, s.failed = s.text[i:], s.failed || i < minDigits || i > maxDigits
	return n
}

// fraction reads the digits after a point as microseconds, and drops any beyond.
func (s *scanner) fraction() int64 {
	digits, rest := cutDigits(s.text)
	s.text = rest
	var micros int64
	for i := range 6 {
		if micros *= 10; i < len(digits) {
			micros += int64(digits[i] - '0')
		}
	}
	return micros
}

// date reads [+-]yyyy[-m[-d]], after which a time may follow only if the day was there.
func (s *scanner) date(maxYearDigits int) int64 {
	var negative bool
	s.text, negative = cutSign(s.text)
	year, month, day, hasDay := s.number(4, maxYearDigits), 1, 1, false
	if negative {
		year = -year
	}
	if s.skip('-') {
		month = s.number(1, 2)
		if hasDay = s.skip('-'); hasDay {
			day = s.number(1, 2)
		}
	}
	ends := len(s.text) == 0 || hasDay && (s.text[0] == ' ' || s.text[0] == 'T')
	if s.failed = s.failed || !ends || !calendar.IsDate(year, month, day); s.failed {
		return 0
	}
	return calendar.Days(year, month, day)
}

// clock reads h[:m[:s[.f]]], after which a zone may follow only if the seconds were there.
func (s *scanner) clock() int64 {
	hour, minute, second, hasSeconds := s.number(1, 2), 0, 0, false
	var micros int64
	if s.skip(':') {
		minute = s.number(1, 2)
		if hasSeconds = s.skip(':'); hasSeconds {
			if second = s.number(1, 2); s.skip('.') {
				micros = s.fraction()
			}
		}
	}
	s.failed = s.failed || hour > 23 || minute > 59 || second > 59 || !hasSeconds && len(s.text) > 0
	return int64(hour*3600+minute*60+second)*calendar.MicrosPerSecond + micros
}

// ParseDate reads yyyy, yyyy-m or yyyy-m-d, and ignores what follows a space or T after the day.
func ParseDate(text []byte) (days int32, ok bool) {
	s := scanner{text: Trim(text)}
	n := s.date(7)
	return int32(n), !s.failed && n == int64(int32(n))
}

// TimestampParser reads timestamps. It remembers the zones that the texts name, so it belongs to one goroutine.
type TimestampParser struct {
	zone  *calendar.Zone
	now   int64
	named calendar.ZoneCache
}

// NewTimestampParser returns a parser for which a text without a zone is in location, and one without a date is on
// the day of now.
func NewTimestampParser(location *time.Location, now time.Time) *TimestampParser {
	return &TimestampParser{zone: calendar.NewZone(location), now: now.UnixMicro()}
}

// Parse reads a date, a time, or both, and an optional zone, as an instant.
func (p *TimestampParser) Parse(text []byte) (instant int64, ok bool) {
	s := scanner{text: Trim(text)}
	if !s.skip('T') && !startsWithHour(s.text) {
		wall, z, ok := p.parse(s.text)
		return z.FromWall(wall), ok
	}
	timeOfDay := s.clock()
	z := p.zoneAfter(&s)
	return z.FromWall(int64(calendar.DayOf(z.ToWall(p.now)))*calendar.MicrosPerDay + timeOfDay), !s.failed
}

// ParseWall reads a date and an optional time as a timestamp_ntz. It ignores a zone.
func (p *TimestampParser) ParseWall(text []byte) (wall int64, ok bool) {
	wall, _, ok = p.parse(Trim(text))
	return wall, ok
}

func startsWithHour(text []byte) bool { return len(text) > 2 && (text[1] == ':' || text[2] == ':') }

func (p *TimestampParser) parse(text []byte) (wall int64, z *calendar.Zone, ok bool) {
	s := scanner{text: text}
	days := s.date(6)
	var timeOfDay int64
	if s.skip(' ') || s.skip('T') {
		timeOfDay = s.clock()
	}
	z = p.zoneAfter(&s)
	wall, ok = calendar.Micros(days, timeOfDay)
	return wall, z, ok && !s.failed
}

// zoneAfter returns the zone that the rest of the text names, or else the parser's.
func (p *TimestampParser) zoneAfter(s *scanner) *calendar.Zone {
	if s.failed || len(s.text) == 0 {
		return p.zone
	}
	z := p.named.Find(Trim(s.text))
	if s.failed = z == nil; s.failed {
		return p.zone
	}
	return z
}
