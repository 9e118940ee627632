package delta

import (
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

var statsParsers fastjson.ParserPool

// count returns a whole number of the statistics, or -1.
func count(value *fastjson.Value) int64 {
	if value == nil {
		return -1
	}
	n, err := value.Int64()
	if err != nil {
		return -1
	}
	return max(n, -1)
}

// rows returns -1 if the statistics do not say.
func (f *fileAction) rows() int64 {
	stats := f.statsText()
	if rest, isFirst := strings.CutPrefix(stats, `{"numRecords":`); isFirst {
		digits, _, _ := strings.Cut(rest, ",")
		if n, err := strconv.ParseUint(digits, 10, 63); err == nil {
			return int64(n)
		}
	}
	parser := statsParsers.Get()
	defer statsParsers.Put(parser)
	parsed, _ := parser.Parse(stats) // Statistics are optional, so those that cannot be read are absent.
	return count(parsed.Get("numRecords"))
}

// bounds takes a column as it is stored, and whether its type has ever been widened.
func (f *fileAction) bounds(column types.Field, wasWidened bool) versioned.Bounds {
	parser := statsParsers.Get()
	defer statsParsers.Put(parser)
	stats, _ := parser.Parse(f.statsText())
	b := versioned.Bounds{Nulls: count(stats.Get("nullCount", column.Name))}
	isInexact := f.deletions != nil || stats.Exists("tightBounds") && !stats.GetBool("tightBounds")
	if isInexact && b.Nulls != 0 && b.Nulls != count(stats.Get("numRecords")) {
		b.Nulls = -1
	}
	low := parseBound(stats.Get("minValues", column.Name), column.Type)
	high := parseBound(stats.Get("maxValues", column.Name), column.Type)
	if low == nil || high == nil || !loosen(low, -1, wasWidened) || !loosen(high, +1, wasWidened) {
		return b
	}
	if vector.Compare(low, 0, high, 0) <= 0 {
		b.Low, b.High = low, high
	}
	return b
}

func hasBounds(t types.Type) bool {
	return t.IsNumeric() || t.IsDatetime() || t.Kind == types.KindString || t.Kind == types.KindBoolean
}

func parseBound(value *fastjson.Value, t types.Type) *vector.Vector {
	if !isSet(value) || !hasBounds(t) || t.Kind == types.KindString && value.Type() != fastjson.TypeString {
		return nil
	}
	text := value.GetStringBytes()
	if value.Type() != fastjson.TypeString {
		text = value.MarshalTo(nil)
	}
	bound := vector.New(t, 0)
	if parser := (valueParser{zone: time.UTC}); !parser.append(bound, text) {
		return nil
	}
	return bound
}

// doubleDigits is how many digits of a decimal are still right after a few operations on doubles.
const doubleDigits = 14

// loosen moves a bound outwards, in the direction of sign, by as much as a writer may have lost. It reports false if the bound
// says nothing.
func loosen(bound *vector.Vector, sign int64, wasWidened bool) bool {
	switch t := bound.Type; {
	case t.Kind == types.KindString && sign > 0:
		// The text may have been cut, and older writers then ended it with U+FFFD, which is not the greatest character.
		prefix := strings.Clone(strings.TrimSuffix(bound.Str(0), "\ufffd"))
		bound.Data, bound.Offsets = []byte(prefix+"\xff"), []int32{0, int32(len(prefix) + 1)}
	case t.Kind == types.KindTimestamp || t.Kind == types.KindTimestampNTZ:
		// Writers cut it to milliseconds, and some of them towards 1970.
		micros := &vector.Values[int64](bound)[0]
		if sign > 0 || *micros <= 0 {
			if !vector.Fits(*micros>>31, 4) {
				return false
			}
			*micros += sign * 999
		}
	case t.Kind == types.KindDouble && wasWidened:
		// It may be the shortest text of a float, which is another number as a double.
		x := &vector.Values[float64](bound)[0]
		*x += float64(sign) * (math.Abs(*x)/(1<<23) + math.SmallestNonzeroFloat32)
		return !math.IsNaN(*x)
	case t.Kind == types.KindDecimal && t.Precision > doubleDigits:
		x := bound.Unscaled(0)
		if x == int128.From(math.MaxInt64) || x == int128.From(math.MinInt64) {
			return false // It was cut to fit a long.
		}
		margin, _ := x.Abs().QuoRem(int128.Pow10[doubleDigits])
		x = x.Add(margin.NegIf(sign < 0))
		if t.Storage() == types.StoreInt64 {
			vector.Values[int64](bound)[0] = int64(x.Lo)
		} else {
			vector.Values[int128.Int](bound)[0] = x
		}
	}
	return true
}
