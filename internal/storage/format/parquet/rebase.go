package parquet

import (
	"fmt"
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

// The footer properties with which Spark marks times of the hybrid calendar, and names the zone that they were made in.
const (
	legacyDateTimeKey = "org.apache.spark.legacyDateTime"
	legacyInt96Key    = "org.apache.spark.legacyINT96"
	writerZoneKey     = "org.apache.spark.timeZone"
)

// rebaseLegacyTimes makes the leaves turn hybrid dates and timestamps into proleptic Gregorian ones, in the files for
// which Spark does. A file that does not name its zone is taken to be from the session's.
func (s *schema) rebaseLegacyTimes(listed []meta.Property, zone *time.Location) (err error) {
	properties := map[string]string{}
	for _, property := range listed {
		properties[property.Key] = property.Value
	}
	isLegacy := func(mark, firstModernVersion string) bool {
		_, isMarked := properties[mark]
		version := properties[sparkVersionKey]
		return isMarked || version != "" && version < firstModernVersion
	}
	legacyDateTime, legacyInt96 := isLegacy(legacyDateTimeKey, "3.0.0"), isLegacy(legacyInt96Key, "3.1.0")
	if name := properties[writerZoneKey]; name != "" && (legacyDateTime || legacyInt96) {
		if zone, err = calendar.LoadZone(name); err != nil {
			return fmt.Errorf("its footer has %s: %w", writerZoneKey, err)
		}
	}
	for _, leaf := range s.leaves {
		switch kind, isInt96 := leaf.Type.Kind, leaf.Physical == meta.Int96; {
		case kind == types.KindDate && legacyDateTime:
			leaf.convert = fromHybridDays
		case isInt96 && legacyInt96, !isInt96 && kind == types.KindTimestamp && legacyDateTime:
			leaf.convert, leaf.hybrid = fromHybridTimes(leaf.convert, zone), true
		}
	}
	return nil
}

func fromHybridDays(out, in []byte) error {
	values := view[int32](out)
	for i, days := range view[int32](in) {
		values[i] = calendar.FromHybridDays(days)
	}
	return nil
}

// fromHybridTimes adds rebasing to a converter, which is nil for microseconds.
func fromHybridTimes(toMicros converter, location *time.Location) converter {
	return func(out, in []byte) error {
		if toMicros == nil {
			copy(out, in)
		} else if err := toMicros(out, in); err != nil {
			return err
		}
		var zone *calendar.HybridZone // Workers share the converter, and few files have such old times.
		values := view[int64](out)
		for i, micros := range values {
			if micros >= calendar.ModernMicros {
				continue
			}
			if zone == nil {
				zone = calendar.NewHybridZone(location)
			}
			values[i] = zone.Instant(micros)
		}
		return nil
	}
}
