package functions_test

import (
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
)

func TestDateWrappers(t *testing.T) {
	df := frametest.Session(t, dataframe.WithConf(conf.SessionTimeZone, "Asia/Tokyo")).SQL(
		"SELECT DATE '2024-02-29' AS d, TIMESTAMP '2024-03-10 13:14:15' AS ts, 2 AS n, '05/03/2021' AS s, 'dd/MM/yyyy' AS p, 'UTC' AS z")
	for _, c := range []struct {
		want    string
		columns []F.Column
	}{
		{"2024 1 2 Feb 9 60 29 29", []F.Column{
			F.Year("d"), F.Quarter("d"), F.Month("d"), F.MonthName("d"), F.WeekOfYear("d"), F.DayOfYear("d"), F.DayOfMonth("d"), F.Day("d"),
		}},
		{"5 3 Thu 13 14 15 70 13", []F.Column{
			F.DayOfWeek("d"), F.Weekday("d"), F.DayName("d"), F.Hour("ts"), F.Minute("ts"), F.Second("ts"),
			F.Extract(F.Lit("doy"), "ts"), F.DatePart(F.Lit("hour"), "ts"),
		}},
		{"2024-03-02 2024-02-28 2025-02-28 10 0.40488911 2024-03-31 2024-03-04 2024-01-01", []F.Column{
			F.DateAdd("d", "n"), F.DateSub("d", 1), F.AddMonths("d", 12), F.DateDiff("ts", "d"), F.MonthsBetween("ts", "d", true),
			F.LastDay("ts"), F.NextDay("d", "Mon"), F.Trunc("d", "year"),
		}},
		{"2024-03-10 13:00:00 2024-03-24 13:14:15 253", []F.Column{F.DateTrunc("hour", "ts"), F.TimestampAdd("week", "n", "ts"), F.TimestampDiff("HOUR", "d", "ts")}},
		{"2024-03-10 14:14:15 2024-03-10 12:14:15 2024-03-10 04:14:15", []F.Column{
			F.FromUTCTimestamp("ts", "CET"), F.ToUTCTimestamp("ts", "CET"), F.ConvertTimezone(nil, "z", "ts"),
		}},
		{"10 Mar 2021-03-05 <nil> 1970-01-01 09:00:02 02", []F.Column{
			F.DateFormat("ts", "d MMM"), F.ToDate("s", "dd/MM/yyyy"), F.TryToDate("s"), F.FromUnixTime("n"), F.FromUnixTime("n", "ss"),
		}},
		{"2021-05-03 00:00:00 2021-03-05 00:00:00 2021-03-05 00:00:00 2021-03-05 00:00:00 1614870000 1614870000", []F.Column{
			F.ToTimestamp("s", "MM/dd/yyyy"), F.TryToTimestamp("s", "p"), F.ToTimestampLTZ("s", "p"), F.ToTimestampNTZ("s", "p"),
			F.UnixTimestamp("s", "dd/MM/yyyy"), F.ToUnixTimestamp("s", "p"),
		}},
		{"2 2000000 2 0", []F.Column{
			F.UnixDate(F.DateFromUnixDate("n")), F.UnixMicros(F.TimestampSeconds("n")), F.UnixMillis(F.TimestampMillis("n")), F.UnixSeconds(F.TimestampMicros("n")),
		}},
		{"2024-02-01 2024-02-01 09:00:00 2024-02-01 00:00:00 2024-02-01 00:00:00 <nil> <nil> <nil>", []F.Column{
			F.MakeDate(2024, "n", 1), F.MakeTimestamp(2024, "n", 1, 0, 0, 0, "z"), F.MakeTimestampLTZ(2024, "n", 1, 0, 0, 0), F.MakeTimestampNTZ(2024, "n", 1, 0, 0, 0),
			F.TryMakeTimestamp(2024, "n", 30, 0, 0, 0), F.TryMakeTimestampLTZ(2024, "n", 30, 0, 0, 0), F.TryMakeTimestampNTZ(2024, "n", 30, 0, 0, 0),
		}},
		{"INTERVAL '2-0' YEAR TO MONTH INTERVAL '0 02:00:00' DAY TO SECOND 14 days <nil>", []F.Column{
			F.MakeYMInterval("n"), F.MakeDTInterval(0, "n"), F.MakeInterval(0, 0, "n"), F.TryMakeInterval(1 << 30),
		}},
		{"true true true true Asia/Tokyo", []F.Column{
			F.Now().Eq(F.CurrentTimestamp()), F.CurDate().Eq(F.CurrentDate()), F.ToDate(F.LocalTimestamp()).Eq(F.ToDate(F.Now())),
			F.UnixTimestamp().Eq(F.UnixSeconds(F.Now())), F.CurrentTimezone(),
		}},
	} {
		for i, column := range c.columns {
			c.columns[i] = column.Cast("string")
		}
		frametest.Want(t, df.Select(c.columns), c.want)
	}
	_ = frametest.WantError(t, df.Select(F.DateFormat("d", "YYYY")), "YYYY", "use y")
	_ = frametest.WantError(t, df.Select(F.ToDate("s", "yyyy-MM-dd")), "CANNOT_PARSE_TIMESTAMP", "05/03/2021")
	_ = frametest.WantError(t, df.Select(F.TimestampAdd("century", 1, "ts")), "century", "is not a unit")
}

func TestTimeWindows(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "n int", 10, 70, nil, 80).Select(F.TimestampSeconds("n").Alias("ts"))
	counts := func(window F.Column) *dataframe.DataFrame {
		return df.GroupBy(window).Count().OrderBy("window").Select(F.UnixSeconds("window.start"), F.UnixSeconds(F.WindowTime("window")), "count")
	}
	frametest.Want(t, counts(F.Window("ts", "1 minute")), "0 59 1; 60 119 2")
	frametest.Want(t, counts(F.Window("ts", "1 minute", "30 seconds", "15 seconds")), "-45 14 1; -15 44 1; 15 74 1; 45 104 2; 75 134 1")
	frametest.Want(t, df.WithColumn("w", F.Window("ts", "1 minute")).Select(F.UnixSeconds("w.end")), "60; 120; 120")
	frametest.Want(t, df.Select(F.Window("ts", "1 day", "1 second")).Agg(F.Count("window")), "259200")
}
