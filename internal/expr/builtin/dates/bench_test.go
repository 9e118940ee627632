package dates_test

import (
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
)

func BenchmarkFunctions(b *testing.B) {
	const rows = 1_000_000
	for _, zone := range []string{"UTC", "America/New_York"} {
		s := frametest.Session(b, dataframe.WithConf(conf.SessionTimeZone, zone), dataframe.WithConf(conf.Threads, 1))
		times := s.Range(0, rows).SelectExpr("timestamp_seconds(1700000000 + id * 7919 % 31536000) AS ts").SelectExpr("ts", "string(ts) AS s").Cache()
		for _, call := range []string{
			"ts", "month(ts)", "hour(ts)", "date_trunc('day', ts)", "ts + INTERVAL 1 DAY", "date_format(ts, 'yyyy-MM-dd HH:mm:ss')", "unix_timestamp(s)",
		} {
			b.Run(zone+" "+call, func(b *testing.B) {
				df := times.SelectExpr("count(" + call + ")")
				for b.Loop() {
					if _, err := df.Collect(b.Context()); err != nil {
						b.Fatal(err)
					}
				}
				b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/rows, "ns/row")
			})
		}
	}
}
