package avro

import (
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// hybridZoneOf returns the zone of a file that Spark wrote by the hybrid Julian calendar, and otherwise nil.
func hybridZoneOf(metadata map[string]string, session *time.Location) (*time.Location, error) {
	_, isMarked := metadata["org.apache.spark.legacyDateTime"]
	if version := metadata["org.apache.spark.version"]; !isMarked && (version == "" || version >= "3.0.0") {
		return nil, nil
	}
	if name := metadata["org.apache.spark.timeZone"]; name != "" {
		return calendar.LoadZone(name)
	}
	return session, nil
}

// rebase turns the hybrid dates and timestamps in v into proleptic Gregorian ones.
func rebase(v *vector.Vector, location *time.Location) {
	for _, child := range v.Children {
		rebase(child, location)
	}
	switch v.Type.Kind {
	case types.KindDate:
		values := vector.Values[int32](v)
		for i, days := range values {
			values[i] = calendar.FromHybridDays(days)
		}
	case types.KindTimestamp:
		var zone *calendar.HybridZone
		values := vector.Values[int64](v)
		for i, micros := range values {
			if micros >= calendar.ModernMicros {
				continue
			}
			if zone == nil {
				zone = calendar.NewHybridZone(location)
			}
			values[i] = zone.Instant(micros)
		}
	}
}
