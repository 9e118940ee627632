package calendar

import (
	"math"
	"time"
)

// Zone converts between instants and a zone's wall clock, both in microseconds since 1970. It remembers the periods
// between transitions that it has seen, so it belongs to one goroutine.
type Zone struct {
	location *time.Location
	fixed    period
	periods  *[cachedPeriods]period // nil if the offset never changes
}

// A slot of the cache covers 24 days, and the slots together 68 years.
const (
	slotShift     = 21
	cachedPeriods = 1024
)

// period is a range of seconds with one offset.
type period struct{ start, end, offset int64 }

// NewZone returns a converter for the location.
func NewZone(location *time.Location) *Zone {
	z := &Zone{location: location, fixed: periodAt(location, 0)}
	if z.fixed.start != math.MinInt64 || z.fixed.end != math.MaxInt64 {
		z.periods = new([cachedPeriods]period)
	}
	return z
}

func periodAt(location *time.Location, second int64) period {
	t := time.Unix(second, 0).In(location)
	_, offset := t.Zone()
	p := period{math.MinInt64, math.MaxInt64, int64(offset)}
	start, end := t.ZoneBounds()
	if !start.IsZero() {
		p.start = start.Unix()
	}
	if !end.IsZero() {
		p.end = end.Unix()
	}
	return p
}

// Location returns the zone's rules.
func (z *Zone) Location() *time.Location { return z.location }

// IsFixed reports whether the offset never changes.
func (z *Zone) IsFixed() bool { return z.periods == nil }

// Offset returns the microseconds by which the wall clock is ahead of UTC at an instant.
func (z *Zone) Offset(instant int64) int64 {
	if z.periods == nil {
		return z.fixed.offset * MicrosPerSecond
	}
	return z.lookUp(instant)
}

func (z *Zone) lookUp(instant int64) int64 {
	second := FloorDiv(instant, MicrosPerSecond)
	p := &z.periods[second>>slotShift&(cachedPeriods-1)]
	if second < p.start || second >= p.end {
		*p = periodAt(z.location, second)
	}
	return p.offset * MicrosPerSecond
}

// ToWall returns the wall-clock time at an instant.
func (z *Zone) ToWall(instant int64) int64 { return instant + z.Offset(instant) }

// FromWall returns the instant of a wall-clock time. As in java.time, a time that occurs twice is the earlier one,
// and one that a transition skips moves forward by the length of the gap.
func (z *Zone) FromWall(wall int64) int64 {
	before := z.Offset(wall - MicrosPerDay)
	if z.Offset(wall-before) == before {
		return wall - before
	}
	return fromWall(wall, z.Offset)
}

func fromWall(wall int64, offset func(instant int64) int64) int64 {
	before := offset(wall - MicrosPerDay)
	if offset(wall-before) != before {
		if after := offset(wall + MicrosPerDay); offset(wall-after) == after {
			return wall - after
		}
	}
	return wall - before
}

// FromWallAt is FromWall, except that a time that occurs twice keeps the given offset if that is one of its two.
func (z *Zone) FromWallAt(wall, offset int64) int64 {
	if z.Offset(wall-offset) == offset {
		return wall - offset
	}
	return z.FromWall(wall)
}

// Wall is ToWall for a single value.
func Wall(location *time.Location, instant int64) int64 {
	_, offset := time.UnixMicro(instant).In(location).Zone()
	return instant + int64(offset)*MicrosPerSecond
}

// Instant is FromWall for a single value.
func Instant(location *time.Location, wall int64) int64 {
	return fromWall(wall, func(instant int64) int64 { return Wall(location, instant) - instant })
}
