package sqlrows

import (
	"cmp"
	"database/sql/driver"
	"fmt"
	"math"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// candidates returns the types to try, in order, for a value that does not fit in from.
func (c *column) candidates(from types.Type, value driver.Value) []types.Type {
	var wider []types.Type
	switch _, isBytes := value.([]byte); {
	case from.Kind == types.KindVoid && isBytes && c.databaseType == "":
		return []types.Type{types.Binary}
	case from.Kind == types.KindVoid:
		if _, isBool := value.(bool); isBool {
			return []types.Type{types.Boolean}
		}
		if _, isFloat := value.(float64); isFloat {
			return []types.Type{types.Double}
		}
		wider = []types.Type{types.Long, types.Timestamp}
	case from.Kind == types.KindBoolean || from.IsIntegral():
		wider = []types.Type{types.Long, types.Double}
	case from.Kind == types.KindFloat:
		wider = []types.Type{types.Double}
	case from.Kind == types.KindDate || from.Kind == types.KindTimestampNTZ:
		wider = []types.Type{types.TimestampNTZ, types.Timestamp}
	}
	return append(wider, types.String, types.Binary)
}

// valueAt returns a value again as a driver would give it, to be added to a vector of type to.
func valueAt(v *vector.Vector, i int, to types.Type) driver.Value {
	switch kind := v.Type.Kind; {
	case to.Storage() == types.StoreBytes && v.Type.Storage() == types.StoreBytes:
		return v.Bytes(i)
	case kind == types.KindBoolean:
		return vector.Values[bool](v)[i]
	case kind == types.KindFloat:
		return float64(vector.Values[float32](v)[i])
	case kind == types.KindDouble:
		return vector.Values[float64](v)[i]
	case v.Type.IsIntegral():
		return v.Integer(i)
	case to.Storage() == types.StoreBytes && kind != types.KindTimestamp:
		return valuetext.AppendValue(nil, v, i, valuetext.Style{})
	case kind == types.KindDate:
		return time.UnixMicro(v.Integer(i) * calendar.MicrosPerDay).UTC()
	}
	return time.UnixMicro(v.Integer(i)).UTC()
}

// add appends a value, unless that would change it.
func (c *column) add(v *vector.Vector, value driver.Value) bool {
	switch {
	case value == nil:
		v.AppendNull()
		return true
	case v.Type.Storage() == types.StoreBytes:
		return c.addText(v, value)
	}
	switch x := value.(type) {
	case bool:
		return addInteger(v, int64(vector.Bit(x)))
	case int64:
		return addInteger(v, x)
	case float64:
		return addFloat(v, x)
	case time.Time:
		return addTime(v, x)
	case []byte:
		return c.declared.Kind != types.KindVoid && addParsed(v, string(x))
	case string:
		return c.declared.Kind != types.KindVoid && addParsed(v, x)
	}
	return false
}

func appendIf[T any](v *vector.Vector, x T, fits bool) bool {
	if fits {
		vector.Append(v, x)
	}
	return fits
}

func addInteger(v *vector.Vector, x int64) bool {
	const exactInDouble = 1 << 53
	switch v.Type.Kind {
	case types.KindBoolean:
		return appendIf(v, x == 1, x == 0 || x == 1)
	case types.KindByte:
		return appendIf(v, int8(x), x == int64(int8(x)))
	case types.KindShort:
		return appendIf(v, int16(x), x == int64(int16(x)))
	case types.KindInt:
		return appendIf(v, int32(x), x == int64(int32(x)))
	case types.KindLong:
		return appendIf(v, x, true)
	}
	return x >= -exactInDouble && x <= exactInDouble && addFloat(v, float64(x))
}

func addFloat(v *vector.Vector, x float64) bool {
	if v.Type.Kind == types.KindFloat {
		return appendIf(v, float32(x), float64(float32(x)) == x || math.IsNaN(x))
	}
	return appendIf(v, x, v.Type.Kind == types.KindDouble)
}

// addTime takes a time in UTC to be a wall clock, as that is how drivers give one.
func addTime(v *vector.Vector, t time.Time) bool {
	const maxYear = 290_000 // Microseconds overflow beyond it.
	if year := t.Year(); year > maxYear || year < -maxYear {
		return false
	}
	switch _, offset := t.Zone(); v.Type.Kind {
	case types.KindDate:
		wall := t.UnixMicro() + int64(offset)*1e6
		return appendIf(v, calendar.DayOf(wall), wall%calendar.MicrosPerDay == 0)
	case types.KindTimestampNTZ:
		return appendIf(v, t.UnixMicro(), offset == 0)
	}
	return appendIf(v, t.UnixMicro(), v.Type.Kind == types.KindTimestamp)
}

// Parsing takes a fraction after the seconds too.
var timeLayouts = []string{
	time.DateTime, time.DateOnly, time.RFC3339, "2006-01-02T15:04:05", "2006-01-02 15:04:05Z07:00", "2006-01-02 15:04:05Z07",
}

// addParsed is for the drivers that give numbers and times as text.
func addParsed(v *vector.Vector, text string) bool {
	switch t := v.Type; {
	case t.Kind == types.KindBoolean:
		x, err := strconv.ParseBool(text)
		return appendIf(v, x, err == nil)
	case t.IsIntegral():
		x, err := strconv.ParseInt(text, 10, 64)
		return err == nil && addInteger(v, x)
	case t.IsFloating():
		x, err := strconv.ParseFloat(text, 8*t.Width())
		return err == nil && addFloat(v, x)
	}
	for _, layout := range timeLayouts {
		if x, err := time.Parse(layout, text); err == nil {
			return addTime(v, x)
		}
	}
	return false
}

// timeOfDay has the layouts of the types for which some drivers make up a date.
var timeOfDay = map[string]string{"TIME": "15:04:05.999999999", "TIMETZ": "15:04:05.999999999Z07:00"}

func (c *column) addText(v *vector.Vector, value driver.Value) bool {
	var scratch [64]byte
	switch x := value.(type) {
	case string:
		v.AppendString(x)
	case []byte:
		if v.Type.Kind == types.KindString && !utf8.Valid(x) {
			return false
		}
		v.AppendBytes(x)
	case bool:
		v.AppendString(strconv.FormatBool(x))
	case int64:
		v.AppendBytes(strconv.AppendInt(scratch[:0], x, 10))
	case float64:
		v.AppendBytes(strconv.AppendFloat(scratch[:0], x, 'f', -1, 64))
	case time.Time:
		v.AppendBytes(x.AppendFormat(scratch[:0], cmp.Or(timeOfDay[c.databaseType], time.RFC3339Nano)))
	default:
		v.AppendString(fmt.Sprint(x)) // a driver's own decimal, which driver.IsValue lets through
	}
	return true
}
