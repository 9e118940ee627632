package functions

// CurrentDate returns the day on which the action started, in the session's time zone.
func CurrentDate() Column { return callColumns("current_date") }

// CurDate is CurrentDate.
func CurDate() Column { return callColumns("curdate") }

// CurrentTimestamp returns the time at which the action started, for every row.
func CurrentTimestamp() Column { return callColumns("current_timestamp") }

// Now is CurrentTimestamp.
func Now() Column { return callColumns("now") }

// LocalTimestamp is CurrentTimestamp on the session's wall clock, as a timestamp_ntz.
func LocalTimestamp() Column { return callColumns("localtimestamp") }

// CurrentTimezone returns the session's time zone.
func CurrentTimezone() Column { return callColumns("current_timezone") }

// Year returns the year. Like the other parts of a timestamp, it is taken in the session's time zone.
func Year(col any) Column { return callColumns("year", col) }

// Quarter returns the quarter, from 1 to 4.
func Quarter(col any) Column { return callColumns("quarter", col) }

// Month returns the month, from 1 to 12.
func Month(col any) Column { return callColumns("month", col) }

// MonthName returns the month in three English letters.
func MonthName(col any) Column { return callColumns("monthname", col) }

// WeekOfYear returns the ISO week: weeks start on Monday, and week 1 has the year's first Thursday.
func WeekOfYear(col any) Column { return callColumns("weekofyear", col) }

// DayOfYear returns the day of the year, from 1.
func DayOfYear(col any) Column { return callColumns("dayofyear", col) }

// DayOfMonth returns the day of the month, from 1.
func DayOfMonth(col any) Column { return callColumns("dayofmonth", col) }

// Day is DayOfMonth.
func Day(col any) Column { return callColumns("day", col) }

// DayOfWeek returns the day of the week, from 1 for Sunday to 7 for Saturday.
func DayOfWeek(col any) Column { return callColumns("dayofweek", col) }

// Weekday returns the day of the week, from 0 for Monday to 6 for Sunday.
func Weekday(col any) Column { return callColumns("weekday", col) }

// DayName returns the day of the week in three English letters.
func DayName(col any) Column { return callColumns("dayname", col) }

// Hour returns the hour, from 0 to 23.
func Hour(col any) Column { return callColumns("hour", col) }

// Minute returns the minute of the hour.
func Minute(col any) Column { return callColumns("minute", col) }

// Second returns the whole seconds of the minute.
func Second(col any) Column { return callColumns("second", col) }

// Extract returns a field of a date, timestamp or interval. field is a constant, such as Lit("YEAR"): YEAR, YEAROFWEEK,
// QUARTER, MONTH, WEEK, DAY, DOW, DOW_ISO, DOY, HOUR, MINUTE or SECOND, which has the fraction.
func Extract(field Column, source any) Column { return callColumns("extract", field, source) }

// DatePart is Extract.
func DatePart(field Column, source any) Column { return callColumns("date_part", field, source) }

// DateAdd returns the date a number of days later.
func DateAdd(start, days any) Column { return callColumns("date_add", start, days) }

// DateSub returns the date a number of days earlier.
func DateSub(start, days any) Column { return callColumns("date_sub", start, days) }

// AddMonths returns the same day a number of months later, or that month's last day if it is shorter.
func AddMonths(start, months any) Column { return callColumns("add_months", start, months) }

// DateDiff returns the number of days from start to end.
func DateDiff(end, start any) Column { return callColumns("datediff", end, start) }

// MonthsBetween returns the months from date2 to date1, with a fraction of 31 days unless both are on the same day of
// their months, or on the last. It rounds to 8 places unless roundOff is false.
func MonthsBetween(date1, date2 any, roundOff ...bool) Column {
	return callOptional("months_between", []any{date1, date2}, lits(roundOff)...)
}

// TimestampAdd adds a number of units: YEAR, QUARTER, MONTH, WEEK, DAY, HOUR, MINUTE, SECOND, MILLISECOND or
// MICROSECOND.
func TimestampAdd(unit string, quantity, ts any) Column {
	return callColumns("timestampadd", Lit(unit), quantity, ts)
}

// TimestampDiff returns the whole units, as for TimestampAdd, from start to end.
func TimestampDiff(unit string, start, end any) Column {
	return callColumns("timestampdiff", Lit(unit), start, end)
}

// LastDay returns the last day of the date's month.
func LastDay(date any) Column { return callColumns("last_day", date) }

// NextDay returns the first later date that falls on a day of the week: "Monday", "Mon" or "Mo".
func NextDay(date any, dayOfWeek string) Column { return callColumns("next_day", date, Lit(dayOfWeek)) }

// Trunc returns the first day of the date's "year", "quarter", "month" or "week". Another format gives null.
func Trunc(date any, format string) Column { return callColumns("trunc", date, Lit(format)) }

// DateTrunc is Trunc for a timestamp. It also takes "day", "hour", "minute", "second", "millisecond" and "microsecond".
func DateTrunc(format string, timestamp any) Column {
	return callColumns("date_trunc", Lit(format), timestamp)
}

// FromUTCTimestamp moves a timestamp forward by a zone's offset. A string tz is a literal.
func FromUTCTimestamp(timestamp, tz any) Column {
	return callColumns("from_utc_timestamp", timestamp, Lit(tz))
}

// ToUTCTimestamp is the reverse of FromUTCTimestamp. A string tz is a literal.
func ToUTCTimestamp(timestamp, tz any) Column {
	return callColumns("to_utc_timestamp", timestamp, Lit(tz))
}

// ConvertTimezone returns what the clocks of targetTz show when those of sourceTz show a timestamp_ntz. A nil sourceTz
// is the session's zone. Strings are column names: write Lit for a zone.
func ConvertTimezone(sourceTz, targetTz, sourceTs any) Column {
	if sourceTz == nil {
		sourceTz = CurrentTimezone()
	}
	return callColumns("convert_timezone", sourceTz, targetTz, sourceTs)
}

// Window returns a column named window, a struct of start and end, with a row for each time window that holds the time.
// Lengths are written as "10 minutes". Windows begin at the start, by default 0, after 1970 in UTC, and then at each
// slide, by default the duration. A row whose time is null is dropped.
func Window(timeColumn any, windowDuration string, slideAndStart ...string) Column {
	return callOptional("window", []any{timeColumn, Lit(windowDuration)}, lits(slideAndStart)...)
}

// SessionWindow is a grouping key named session_window, a struct of start and end. A session lasts until no row of its group
// has come for the gap, which is written as "5 minutes" or is a Column.
func SessionWindow(timeColumn, gapDuration any) Column {
	return callColumns("session_window", timeColumn, Lit(gapDuration))
}

// WindowTime returns the last microsecond of a Window.
func WindowTime(windowColumn any) Column { return callColumns("window_time", windowColumn) }
