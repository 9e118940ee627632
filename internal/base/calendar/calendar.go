// Package calendar is the arithmetic of the proleptic Gregorian calendar and of time zones, on day and microsecond counts.
package calendar

// Lengths of time.
const (
	MicrosPerSecond = 1_000_000
	MicrosPerMinute = 60 * MicrosPerSecond
	MicrosPerHour   = 60 * MicrosPerMinute
	MicrosPerDay    = 24 * MicrosPerHour
	SecondsPerDay   = 86400
)

// The conversions count 400-year eras whose years start in March, from an origin so early that all is unsigned.
const (
	daysPerEra = 146097
	originEras = 1 << 16
	originDays = originEras*daysPerEra + 719468
)

// FloorDiv returns x/y rounded down. y is positive.
func FloorDiv(x, y int64) int64 { return x/y + x%y>>63 }

// FloorMod returns the remainder of FloorDiv, from 0 to y-1.
func FloorMod(x, y int64) int64 { return x%y + x%y>>63&y }

// Days returns the days since 1970-01-01. month is from 1 to 12, and the year within 26 million of 0.
func Days(year, month, day int) int64 {
	y, m := uint64(year+400*originEras), uint64(month)
	if m <= 2 {
		y, m = y-1, m+12
	}
	return int64(y*365+y/4-y/100+y/400+(153*(m-3)+2)/5) + int64(day) - 1 - originDays
}

// Date is the inverse of Days.
func Date(days int32) (year, month, day int) {
	quarters := 4*uint64(int64(days)+originDays) + 3
	century, inCentury := quarters/daysPerEra, quarters%daysPerEra|3
	y, dayOfYear := 100*century+inCentury/1461, inCentury%1461/4
	m := (5*dayOfYear + 2) / 153
	year, month, day = int(y)-400*originEras, int(m)+3, int(dayOfYear-(153*m+2)/5)+1
	if month > 12 {
		return year + 1, month - 12, day
	}
	return year, month, day
}

// IsLeap reports whether the year has a 29th of February.
func IsLeap(year int) bool { return year%4 == 0 && (year%100 != 0 || year%400 == 0) }

// DaysInMonth returns the length of a month, from 1 to 12.
func DaysInMonth(year, month int) int {
	switch {
	case month != 2:
		return 30 + (month+month/8)&1
	case IsLeap(year):
		return 29
	}
	return 28
}

// IsDate reports whether the month and day exist in the year.
func IsDate(year, month, day int) bool {
	return month >= 1 && month <= 12 && day >= 1 && day <= DaysInMonth(year, month)
}

// DayOf returns the day on which a wall-clock time in microseconds falls.
func DayOf(wall int64) int32 { return int32(FloorDiv(wall, MicrosPerDay)) }

// Micros returns the microseconds at a time of day, and whether they fit in an int64.
func Micros(days, timeOfDay int64) (int64, bool) {
	micros := days*MicrosPerDay + timeOfDay
	return micros, FloorDiv(micros, MicrosPerDay) == days+FloorDiv(timeOfDay, MicrosPerDay)
}
