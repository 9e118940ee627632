package calendar

import (
	"testing"
	"time"
	_ "time/tzdata"

	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/dev/property"
)

func TestDatesMatchPackageTime(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		days := rapid.Int32().Draw(t, "days")
		want := time.Unix(int64(days)*SecondsPerDay, 0).UTC()
		year, month, day := Date(days)
		if year != want.Year() || month != int(want.Month()) || day != want.Day() || Days(year, month, day) != int64(days) {
			t.Fatalf("got %d-%d-%d, want %v", year, month, day, want)
		}
		if last := want.AddDate(0, 1, -day).Day(); DaysInMonth(year, month) != last {
			t.Fatalf("%v has %d days", want, last)
		}
	})
}

func TestZoneResolvesGapsAndOverlapsAsJavaDoes(t *testing.T) {
	location, err := time.LoadLocation("America/New_York")
	if err != nil {
		t.Fatal(err)
	}
	z := NewZone(location)
	for wall, want := range map[string]string{
		"2024-03-10 02:30:00": "2024-03-10 07:30:00", "2024-03-10 03:30:00": "2024-03-10 07:30:00",
		"2024-11-03 01:30:00": "2024-11-03 05:30:00", "2024-11-03 02:00:00": "2024-11-03 07:00:00",
	} {
		parsed, _ := time.Parse(time.DateTime, wall)
		if got := time.UnixMicro(z.FromWall(parsed.UnixMicro())).UTC().Format(time.DateTime); got != want {
			t.Errorf("%s is %s in UTC, want %s", wall, got, want)
		}
	}
	property.Check(t, func(t *rapid.T) {
		instant := rapid.Int64Range(-80_000, 80_000).Draw(t, "day") * MicrosPerDay
		if got, want := z.ToWall(instant), Wall(location, instant); got != want {
			t.Fatalf("got %d, want %d", got, want)
		}
	})
}

// The right values are those of Spark's RebaseDateTime.
func TestHybridCalendar(t *testing.T) {
	for hybrid, want := range map[int32]int32{
		-469286: -469289, -171597: -171606, -171596: -171605, -171595: -171605, -141428: -141438, -141427: -141427,
	} {
		if got := FromHybridDays(hybrid); got != want {
			t.Errorf("day %d is %d, want %d", hybrid, got, want)
		}
	}
	for _, c := range []struct {
		zone         string
		hybrid, want int64 // seconds
	}{
		{"UTC", -90000000000, -89999308800}, {"UTC", -12219292801, -12220156801}, {"UTC", -12219292800, -12219292800},
		{"Asia/Kolkata", -34473411572, -34473758580}, {"Europe/Dublin", -27482486874, -27483003753},
	} {
		location, err := LoadZone(c.zone)
		if err != nil {
			t.Fatal(err)
		}
		if got := NewHybridZone(location).Instant(c.hybrid * MicrosPerSecond); got != c.want*MicrosPerSecond {
			t.Errorf("%v: got %d", c, got)
		}
	}
}
