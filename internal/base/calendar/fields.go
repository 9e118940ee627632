package calendar

import "time"

// Weekday returns the day of the week, from 0 for Monday to 6 for Sunday.
func Weekday(days int32) int { return int(FloorMod(int64(days)+3, 7)) }

// DayName returns the English name of a Weekday.
func DayName(weekday int) string { return time.Weekday((weekday + 1) % 7).String() }

// DayOfYear returns the day of the year, from 1.
func DayOfYear(days int32) int {
	year, _, _ := Date(days)
	return int(int64(days)-Days(year, 1, 1)) + 1
}

// MaxYear is a little beyond the years that a date can hold, on either side of 0.
const MaxYear = 6_000_000

// AddMonths returns the same day of another month, or that month's last day, and whether a date can hold it.
func AddMonths(days int32, months int64) (int32, bool) {
	year, month, day := Date(days)
	total := int64(year*12+month-1) + months
	if total < -12*MaxYear || total > 12*MaxYear {
		return 0, false
	}
	year, month = int(FloorDiv(total, 12)), int(FloorMod(total, 12))+1
	moved := Days(year, month, min(day, DaysInMonth(year, month)))
	return int32(moved), moved == int64(int32(moved))
}
