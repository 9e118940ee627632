package calendar

import "time"

// Older programs, such as Spark 2 and Hive, count days by a hybrid calendar, which is Julian before 1582-10-15.
const (
	firstGregorianDay = -141427
	// ModernMicros is the start of 1900. From then on, those programs agree with today's on every instant.
	ModernMicros = -2208988800 * MicrosPerSecond
)

// FromHybridDays returns the day that has the same year, month and day as one of the hybrid calendar. A 29th of
// February that only the Julian calendar has becomes the 1st of March.
func FromHybridDays(days int32) int32 {
	if days >= firstGregorianDay {
		return days
	}
	const julianMarchOfYearZero, daysInFourYears = -719470, 1461
	quarters := 4*(int64(days)-julianMarchOfYearZero) + 3
	year, sinceMarch := FloorDiv(quarters, daysInFourYears), FloorMod(quarters, daysInFourYears)/4
	return int32(Days(int(year), 3, 1) + sinceMarch)
}

// HybridZone reads instants of the hybrid calendar. It belongs to one goroutine.
type HybridZone struct {
	zone *Zone
	// standard is the zone's present offset outside summer time, which java.util.TimeZone uses for all times before 1900.
	standard int64
}

// NewHybridZone returns a reader of the instants that were written in a location.
func NewHybridZone(location *time.Location) *HybridZone {
	const lateYear = 2100 // after every change that is planned
	z := NewZone(location)
	january, july := z.Offset(Days(lateYear, 1, 1)*MicrosPerDay), z.Offset(Days(lateYear, 7, 1)*MicrosPerDay)
	return &HybridZone{zone: z, standard: min(january, july)}
}

// Instant returns the instant whose date and wall-clock time are those of a hybrid one.
func (h *HybridZone) Instant(hybrid int64) int64 {
	if hybrid >= ModernMicros {
		return hybrid
	}
	wall := hybrid + h.standard
	day := DayOf(wall)
	return h.zone.FromWall(wall + int64(FromHybridDays(day)-day)*MicrosPerDay)
}
