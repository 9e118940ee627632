package govalue

import (
	"math"
	"math/big"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
)

type integer interface {
	int8 | int16 | int32 | int64 | int | uint8 | uint16 | uint32 | uint64 | uint
}

type number interface{ integer | float32 | float64 }

const secondsPerDay = 24 * 60 * 60

func overflow(value, target any) error {
	return errs.New("CAST_OVERFLOW", "%v does not fit in %v", value, target)
}

// fit converts an integer, and reports whether it kept its value.
func fit[To, From integer](x From) (To, bool) {
	y := To(x)
	return y, From(y) == x && (x < 0) == (y < 0)
}

func bigOf(x int128.Int) *big.Int { return decimal128.New(x.Hi, x.Lo).BigInt() }

func decimalOf(unscaled int128.Int, scale int) decimal.Decimal {
	if unscaled.IsInt64() {
		return decimal.New(int64(unscaled.Lo), int32(-scale))
	}
	return decimal.NewFromBigInt(bigOf(unscaled), int32(-scale))
}

// unscaledOf rounds d half up to t's scale.
func unscaledOf(d decimal.Decimal, t types.Type) (int128.Int, error) {
	// The digits are counted first, as rounding a value with a huge exponent would take very long.
	switch whole := d.NumDigits() + int(d.Exponent()); {
	case d.IsZero() || whole < -t.Scale-1:
		return int128.Int{}, nil
	case whole <= t.Precision-t.Scale+1:
		if digits := d.Round(int32(t.Scale)).Coefficient(); digits.BitLen() < 128 {
			if n := decimal128.FromBigInt(digits); n.FitsInPrecision(int32(t.Precision)) {
				return int128.Int{Lo: n.LowBits(), Hi: n.HighBits()}, nil
			}
		}
	}
	return int128.Int{}, errs.New("NUMERIC_VALUE_OUT_OF_RANGE", "%ve%d does not fit in %s", d.Coefficient(), d.Exponent(), t)
}

func dateOfDays(days int32) civil.Date {
	return civil.DateOf(time.Unix(int64(days)*secondsPerDay, 0).UTC())
}

func dateTimeOfMicros(micros int64) civil.DateTime {
	return civil.DateTimeOf(time.UnixMicro(micros).UTC())
}

func daysOfDate(d civil.Date) (int32, error) {
	midnight := d.In(time.UTC)
	days, ok := fit[int32](midnight.Unix() / secondsPerDay)
	if !ok || civil.DateOf(midnight) != d {
		return 0, errs.New("DATETIME_FIELD_OUT_OF_BOUNDS", "%v is not a date", d)
	}
	return days, nil
}

func microsOfTime(t time.Time) (int64, error) {
	const limit = math.MaxInt64 / 1_000_000
	if seconds := t.Unix(); seconds >= limit || seconds <= -limit {
		return 0, overflow(t, types.Timestamp)
	}
	return t.UnixMicro(), nil
}

func microsOfDateTime(dt civil.DateTime) (int64, error) {
	t := dt.In(time.UTC)
	if civil.DateTimeOf(t) != dt {
		return 0, errs.New("DATETIME_FIELD_OUT_OF_BOUNDS", "%v is not a date and time", dt)
	}
	return microsOfTime(t)
}

func durationOfMicros(micros int64) (time.Duration, error) {
	const limit = math.MaxInt64 / int64(time.Microsecond)
	if micros > limit || micros < -limit {
		return 0, errs.New("CAST_OVERFLOW", "an interval of %d microseconds is longer than the 292 years of a %s", micros, durationType)
	}
	return time.Duration(micros) * time.Microsecond, nil
}

func intervalOfCalendar(c types.Calendar) (arrow.MonthDayNanoInterval, error) {
	nanos, err := durationOfMicros(c.Micros)
	return arrow.MonthDayNanoInterval{Months: c.Months, Days: c.Days, Nanoseconds: int64(nanos)}, err
}

func calendarOfInterval(i arrow.MonthDayNanoInterval) (types.Calendar, error) {
	return types.Calendar{Months: i.Months, Days: i.Days, Micros: time.Duration(i.Nanoseconds).Microseconds()}, nil
}

// timeOfWallClock returns the time at which the zone's clocks show what wall shows in UTC. It is the one that CAST gives,
// whereas time.Date does not say which it takes where the clocks change.
func timeOfWallClock(wall time.Time, zone *time.Location) time.Time {
	micros := wall.UnixMicro()
	offset := time.Duration(micros-calendar.Instant(zone, micros)) * time.Microsecond
	return wall.Add(-offset).In(zone)
}
