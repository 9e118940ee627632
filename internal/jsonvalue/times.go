package jsonvalue

import (
	"bytes"
	"time"

	"github.com/gleed/gleed/internal/calendar"
	"github.com/gleed/gleed/internal/textual"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// TimeFormats says how dates and timestamps are spelled. They are written as in ISO 8601, to the
// millisecond, and read as CAST reads them.
type TimeFormats struct {
	Zone *time.Location
	Now  time.Time // gives its day to a time without one
}

// Times reads and writes dates, timestamps and intervals.
type Times struct {
	TimeFormats
	zone   *calendar.Zone
	parser *textual.TimestampParser
}

// NewTimes returns a Times for the formats.
func (f TimeFormats) NewTimes() *Times {
	return &Times{TimeFormats: f, zone: calendar.NewZone(f.Zone), parser: textual.NewTimestampParser(f.Zone, f.Now)}
}

// Decode appends what text spells to out, and reports whether it is a value of out's type.
func (t *Times) Decode(out *vector.Vector, text []byte) bool {
	var n int64
	var ok bool
	switch out.Type.Kind {
	case types.KindDate:
		days, isDate := textual.ParseDate(text)
		n, ok = int64(days), isDate
	case types.KindTimestamp:
		n, ok = t.parser.Parse(text)
	case types.KindTimestampNTZ:
		n, ok = t.parser.ParseWall(text)
		_, clock, _ := bytes.Cut(text, []byte(":"))
		ok = ok && len(bytes.TrimLeft(clock, "0123456789:. ")) == 0 // Unlike CAST, it refuses a zone.
	case types.KindDayTime, types.KindYearMonth:
		n, ok = textual.ParseInterval(text, out.Type)
	case types.KindCalendarInterval:
		interval, ok := textual.ParseCalendar(text)
		if ok {
			vector.Append(out, interval)
		}
		return ok
	}
	return ok && AppendInteger(out, n)
}

// Append writes a row of v, which is flat or constant.
func (t *Times) Append(dst []byte, v *vector.Vector, row int) []byte {
	switch v.Type.Kind {
	case types.KindTimestamp:
		offset := t.zone.Offset(v.Integer(row))
		return appendOffset(appendWallClock(dst, v.Integer(row)+offset), offset)
	case types.KindTimestampNTZ:
		return appendWallClock(dst, v.Integer(row))
	}
	return textual.AppendValue(dst, v, row, textual.Style{})
}

func appendWallClock(dst []byte, wall int64) []byte {
	millis := uint64(calendar.FloorMod(wall, calendar.MicrosPerDay) / 1000)
	dst = appendMinutes(append(textual.AppendDate(dst, calendar.DayOf(wall)), 'T'), millis/60_000)
	dst = textual.AppendPadded(append(dst, ':'), millis/1000%60, 2)
	return textual.AppendPadded(append(dst, '.'), millis%1000, 3)
}

func appendMinutes(dst []byte, minutes uint64) []byte {
	return textual.AppendPadded(append(textual.AppendPadded(dst, minutes/60, 2), ':'), minutes%60, 2)
}

func appendOffset(dst []byte, micros int64) []byte {
	if micros == 0 {
		return append(dst, 'Z')
	}
	seconds := uint64(max(micros, -micros) / calendar.MicrosPerSecond)
	if dst = appendMinutes(append(dst, "+-"[vector.Bit(micros < 0)]), seconds/60); seconds%60 != 0 {
		return textual.AppendPadded(append(dst, ':'), seconds%60, 2)
	}
	return dst
}
