// Package dates holds the date, time and interval functions.
package dates

import (
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// Functions returns the family's registry entries.
func Functions() []*expr.Function {
	return kit.Functions(partEntries, extractEntries, operatorEntries, shiftEntries, distanceEntries, truncEntries,
		epochEntries, textEntries, zoneEntries, makeEntries, currentEntries, windowEntries)
}

var (
	anyTimestamp = kit.OneOf(kit.Timestamp, kit.TimestampNTZ)
	anyDatetime  = kit.OneOf(kit.Date, kit.Timestamp, kit.TimestampNTZ)
	oneDate      = kit.Params{kit.Date}
	oneTimestamp = kit.Params{anyTimestamp}
)

// zoned returns a kernel that reads values of type t on their wall clock: the session's for a timestamp, and one
// without an offset for the other types.
func zoned(b expr.Binder, t types.Type, build func(z *calendar.Zone) kit.Impl) kit.Impl {
	location := time.UTC
	if t.Kind == types.KindTimestamp {
		location = b.Env().Zone
	}
	return kit.PerWorker(func() kit.Impl { return build(calendar.NewZone(location)) })
}

func fitsInt(x int64) bool { return x == int64(int32(x)) }

func addExact(x, y int64) (int64, bool) { return x + y, (x+y > x) == (y > 0) }

func subtractExact(x, y int64) (int64, bool) { return x - y, (x-y < x) == (y > 0) }
