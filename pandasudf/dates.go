package pandasudf

// Year returns the year of each date or timestamp. Like the other parts, it is taken in the session's time zone or, for
// a Series from [NewSeries], in UTC.
func (s Series) Year() Series { return s.need("Year", datetimes).call("year") }

// Quarter returns the quarter, from 1 to 4.
func (s Series) Quarter() Series { return s.need("Quarter", datetimes).call("quarter") }

// Month returns the month, from 1 to 12.
func (s Series) Month() Series { return s.need("Month", datetimes).call("month") }

// Day returns the day of the month.
func (s Series) Day() Series { return s.need("Day", datetimes).call("day") }

// DayOfYear returns the day of the year, from 1.
func (s Series) DayOfYear() Series { return s.need("DayOfYear", datetimes).call("dayofyear") }

// Weekday returns the day of the week, from 0 for Monday to 6 for Sunday.
func (s Series) Weekday() Series { return s.need("Weekday", datetimes).call("weekday") }

// Hour returns the hour, from 0 to 23.
func (s Series) Hour() Series { return s.need("Hour", datetimes).call("hour") }

// Minute returns the minute.
func (s Series) Minute() Series { return s.need("Minute", datetimes).call("minute") }

// Second returns the whole second.
func (s Series) Second() Series { return s.need("Second", datetimes).call("second") }
