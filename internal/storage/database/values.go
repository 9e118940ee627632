package database

import (
	"math"
	"strconv"
	"time"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// appendText appends a number, a boolean or a time that is not null, as every database reads it. A timestamp is in UTC.
func appendText(text []byte, v *vector.Vector, row int) []byte {
	switch t := v.Type; {
	case t.IsIntegral():
		return strconv.AppendInt(text, v.Integer(row), 10)
	case t.Kind == types.KindDouble:
		return strconv.AppendFloat(text, vector.Values[float64](v)[row], 'g', -1, 64)
	}
	return valuetext.AppendValue(text, v, row, valuetext.Style{Zone: time.UTC})
}

// argument returns a value as a parameter, in one of the types that every driver takes.
func argument(v *vector.Vector, row int) any {
	if v.IsNull(row) {
		return nil
	}
	v, row = v.Resolve(row)
	switch t := v.Type; {
	case t.IsIntegral():
		return v.Integer(row)
	case t.Kind == types.KindBoolean:
		return vector.Values[bool](v)[row]
	case t.Kind == types.KindFloat:
		return float64(vector.Values[float32](v)[row])
	case t.Kind == types.KindDouble:
		return vector.Values[float64](v)[row]
	case t.Kind == types.KindString:
		return string(v.Bytes(row))
	case t.Kind == types.KindBinary:
		return append([]byte{}, v.Bytes(row)...)
	}
	return string(appendText(nil, v, row))
}

// The days of the years 1 to 9999, which all the databases spell alike.
const firstDay, lastDay = -719_162, 2_932_896

// firstUnfit returns the first row whose value the database would change or misread, or -1.
func (s *syntax) firstUnfit(v *vector.Vector) int {
	if !v.Type.IsFloating() && !v.Type.IsDatetime() {
		return -1
	}
	for row := range v.Len {
		if !v.IsNull(row) && !s.fits(v.Resolve(row)) {
			return row
		}
	}
	return -1
}

func (s *syntax) fits(v *vector.Vector, row int) bool {
	var x float64
	switch v.Type.Kind {
	case types.KindFloat:
		x = float64(vector.Values[float32](v)[row])
	case types.KindDouble:
		x = vector.Values[float64](v)[row]
	case types.KindDate:
		return v.Integer(row) >= firstDay && v.Integer(row) <= lastDay
	default:
		return v.Integer(row) >= firstDay*calendar.MicrosPerDay && v.Integer(row) < (lastDay+1)*calendar.MicrosPerDay
	}
	return (s.hasNaN || !math.IsNaN(x)) && (s.hasInfinity || !math.IsInf(x, 0))
}
