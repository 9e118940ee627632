package jsonvalue

import (
	"bytes"
	"cmp"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// TimeFormats says how dates and timestamps are spelled.
type TimeFormats struct {
	Zone *time.Location
	Now  time.Time // gives its day to a time without one
	// Patterns may have one for date, timestamp and timestamp_ntz. Without one, a value is written as in ISO 8601,
	// to the millisecond, and read as CAST reads it.
	Patterns [types.KindStruct + 1]*datepattern.Pattern
	// Exact writes the microseconds of a timestamp that has any, as a file must keep them.
	Exact bool
}

var isoPatterns = [types.KindStruct + 1]*datepattern.Pattern{
	types.KindTimestamp:    lo.Must(datepattern.Compile("yyyy-MM-dd'T'HH:mm:ss.SSSXXXXX", datepattern.Formatting)),
	types.KindTimestampNTZ: lo.Must(datepattern.Compile("yyyy-MM-dd'T'HH:mm:ss.SSS", datepattern.Formatting)),
}

// Times reads and writes dates, timestamps and intervals.
type Times struct {
	TimeFormats
	zone, utc *calendar.Zone
	parser    *valuetext.TimestampParser
	patterned *datepattern.Parser
}

// NewTimes returns a Times for the formats.
func (f TimeFormats) NewTimes() *Times {
	return &Times{f, calendar.NewZone(f.Zone), calendar.NewZone(time.UTC), valuetext.NewTimestampParser(f.Zone, f.Now), datepattern.NewParser(f.Zone)}
}

// Decode appends what text spells to out, and reports whether it is a value of out's type.
func (t *Times) Decode(out *vector.Vector, text []byte) bool {
	pattern := t.Patterns[out.Type.Kind]
	if pattern == nil {
		return t.decodeAsCast(out, text)
	}
	if out.Type.Kind == types.KindTimestamp {
		instant, ok := t.patterned.Parse(pattern, text)
		return ok && AppendInteger(out, instant)
	}
	wall, ok := t.patterned.ParseWall(pattern, text)
	if out.Type.Kind == types.KindDate {
		wall = int64(calendar.DayOf(wall))
	}
	return ok && AppendInteger(out, wall)
}

func (t *Times) decodeAsCast(out *vector.Vector, text []byte) bool {
	var n int64
	var ok bool
	switch out.Type.Kind {
	case types.KindDate:
		days, isDate := valuetext.ParseDate(text)
		n, ok = int64(days), isDate
	case types.KindTimestamp:
		n, ok = t.parser.Parse(text)
	case types.KindTimestampNTZ:
		n, ok = t.parser.ParseWall(text)
		_, clock, _ := bytes.Cut(text, []byte(":"))
		ok = ok && len(bytes.TrimLeft(clock, "0123456789:. ")) == 0 // Unlike CAST, it refuses a zone.
	case types.KindDayTime, types.KindYearMonth:
		n, ok = valuetext.ParseInterval(text, out.Type)
	case types.KindCalendarInterval:
		interval, ok := valuetext.ParseCalendar(text)
		if ok {
			vector.Append(out, interval)
		}
		return ok
	}
	return ok && AppendInteger(out, n)
}

// Append writes a row of v, which is flat or constant.
func (t *Times) Append(dst []byte, v *vector.Vector, row int) []byte {
	switch pattern := cmp.Or(t.Patterns[v.Type.Kind], isoPatterns[v.Type.Kind]); {
	case pattern == nil:
		return valuetext.AppendValue(dst, v, row, valuetext.Style{})
	case t.Exact && pattern == isoPatterns[types.KindTimestampNTZ]:
		return appendISO(dst, v.Integer(row))
	case t.Exact && pattern == isoPatterns[types.KindTimestamp]:
		offset := t.zone.Offset(v.Integer(row))
		return appendOffset(appendISO(dst, v.Integer(row)+offset), offset/calendar.MicrosPerSecond)
	case v.Type.Kind == types.KindDate:
		return pattern.Append(dst, v.Integer(row)*calendar.MicrosPerDay, t.utc)
	default:
		return pattern.Append(dst, v.Integer(row), lo.Ternary(v.Type.Kind == types.KindTimestamp, t.zone, t.utc))
	}
}

// appendISO writes milliseconds, as Spark does, or microseconds where there are any.
func appendISO(out []byte, wall int64) []byte {
	out = valuetext.AppendTimestamp(out, wall)
	space := bytes.LastIndexByte(out, ' ')
	out[space] = 'T'
	out = append(out[:space+len(" hh:mm:ss")], '.')
	fraction := uint64(calendar.FloorMod(wall, calendar.MicrosPerSecond))
	if fraction%1000 == 0 {
		return valuetext.AppendPadded(out, fraction/1000, 3)
	}
	return valuetext.AppendPadded(out, fraction, 6)
}

func appendOffset(out []byte, seconds int64) []byte {
	if seconds == 0 {
		return append(out, 'Z')
	}
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	out = valuetext.AppendPadded(append(out, sign), uint64(seconds/3600), 2)
	if out = valuetext.AppendPadded(append(out, ':'), uint64(seconds/60%60), 2); seconds%60 != 0 {
		out = valuetext.AppendPadded(append(out, ':'), uint64(seconds%60), 2)
	}
	return out
}
