package functions

// DateFormat writes a date or timestamp by a pattern of java.time, such as "yyyy-MM-dd HH:mm".
func DateFormat(date any, format string) Column { return callColumns("date_format", date, Lit(format)) }

// ToDate reads a date by a pattern of java.time or, without one, as Cast does.
func ToDate(col any, format ...string) Column {
	return callOptional("to_date", []any{col}, lits(format)...)
}

// TryToDate is ToDate with null for text that does not match.
func TryToDate(col any, format ...string) Column {
	return callOptional("try_to_date", []any{col}, lits(format)...)
}

// ToTimestamp reads a timestamp by a pattern of java.time or, without one, as Cast does.
func ToTimestamp(col any, format ...string) Column {
	return callOptional("to_timestamp", []any{col}, lits(format)...)
}

// TryToTimestamp is ToTimestamp with null for text that does not match. As in PySpark, a string format is a column
// name: write Lit for a pattern.
func TryToTimestamp(col any, format ...any) Column {
	return callOptional("try_to_timestamp", []any{col}, format...)
}

// ToTimestampLTZ is ToTimestamp. A string format is a column name.
func ToTimestampLTZ(timestamp any, format ...any) Column {
	return callOptional("to_timestamp_ltz", []any{timestamp}, format...)
}

// ToTimestampNTZ is ToTimestamp for a timestamp_ntz. A string format is a column name.
func ToTimestampNTZ(timestamp any, format ...any) Column {
	return callOptional("to_timestamp_ntz", []any{timestamp}, format...)
}

// UnixTimestamp returns the seconds since 1970 of a date, a timestamp, or text in a format, which is a literal and by
// default "yyyy-MM-dd HH:mm:ss". Without arguments it returns those of CurrentTimestamp.
func UnixTimestamp(timestampAndFormat ...any) Column {
	n := min(len(timestampAndFormat), 1)
	return callOptional("unix_timestamp", timestampAndFormat[:n], lits(timestampAndFormat[n:])...)
}

// ToUnixTimestamp is UnixTimestamp, but a string format is a column name.
func ToUnixTimestamp(timestamp any, format ...any) Column {
	return callOptional("to_unix_timestamp", []any{timestamp}, format...)
}

// FromUnixTime writes seconds since 1970 as DateFormat does, by default as "yyyy-MM-dd HH:mm:ss".
func FromUnixTime(timestamp any, format ...string) Column {
	return callOptional("from_unixtime", []any{timestamp}, lits(format)...)
}

// UnixDate returns a date's days since 1970-01-01.
func UnixDate(col any) Column { return callColumns("unix_date", col) }

// DateFromUnixDate is the reverse of UnixDate.
func DateFromUnixDate(days any) Column { return callColumns("date_from_unix_date", days) }

// UnixSeconds returns a timestamp's seconds since 1970 began in UTC, rounded down.
func UnixSeconds(col any) Column { return callColumns("unix_seconds", col) }

// UnixMillis is UnixSeconds in milliseconds.
func UnixMillis(col any) Column { return callColumns("unix_millis", col) }

// UnixMicros is UnixSeconds in microseconds.
func UnixMicros(col any) Column { return callColumns("unix_micros", col) }

// TimestampSeconds is the reverse of UnixSeconds. The seconds may have a fraction.
func TimestampSeconds(col any) Column { return callColumns("timestamp_seconds", col) }

// TimestampMillis is the reverse of UnixMillis.
func TimestampMillis(col any) Column { return callColumns("timestamp_millis", col) }

// TimestampMicros is the reverse of UnixMicros.
func TimestampMicros(col any) Column { return callColumns("timestamp_micros", col) }

// MakeDate returns the date with the given fields.
func MakeDate(year, month, day any) Column { return callColumns("make_date", year, month, day) }

// MakeTimestamp takes years, months, days, hours, mins, secs and, if it is not the session's, a time zone; or a date
// alone, for its midnight. Strings are column names: write Lit for a zone.
func MakeTimestamp(fields ...any) Column { return callColumns("make_timestamp", fields...) }

// TryMakeTimestamp is MakeTimestamp with null for a field that is out of range.
func TryMakeTimestamp(fields ...any) Column { return callColumns("try_make_timestamp", fields...) }

// MakeTimestampLTZ is MakeTimestamp.
func MakeTimestampLTZ(years, months, days, hours, mins, secs any, timezone ...any) Column {
	return callOptional("make_timestamp_ltz", []any{years, months, days, hours, mins, secs}, timezone...)
}

// TryMakeTimestampLTZ is TryMakeTimestamp.
func TryMakeTimestampLTZ(years, months, days, hours, mins, secs any, timezone ...any) Column {
	return callOptional("try_make_timestamp_ltz", []any{years, months, days, hours, mins, secs}, timezone...)
}

// MakeTimestampNTZ returns the timestamp_ntz with the given years, months, days, hours, mins and secs.
func MakeTimestampNTZ(fields ...any) Column { return callColumns("make_timestamp_ntz", fields...) }

// TryMakeTimestampNTZ is MakeTimestampNTZ with null for a field that is out of range.
func TryMakeTimestampNTZ(fields ...any) Column {
	return callColumns("try_make_timestamp_ntz", fields...)
}

// MakeYMInterval returns a year-month interval of years and months. Fields that are left out are 0.
func MakeYMInterval(fields ...any) Column { return callColumns("make_ym_interval", fields...) }

// MakeDTInterval returns a day-time interval of days, hours, mins and secs. Fields that are left out are 0.
func MakeDTInterval(fields ...any) Column { return callColumns("make_dt_interval", fields...) }

// MakeInterval returns a calendar interval of years, months, weeks, days, hours, mins and secs. Fields that are left
// out are 0.
func MakeInterval(fields ...any) Column { return callColumns("make_interval", fields...) }

// TryMakeInterval is MakeInterval with null on overflow.
func TryMakeInterval(fields ...any) Column { return callColumns("try_make_interval", fields...) }
