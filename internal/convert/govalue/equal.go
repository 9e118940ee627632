package govalue

import (
	"fmt"
	"maps"
	"math"
	"reflect"
	"slices"
	"strconv"
	"time"

	"github.com/samber/lo"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/convert/row"
)

func asRow(value any) (row.Row, bool) {
	if reflect.TypeOf(value) != rowType {
		return row.Row{}, false
	}
	return reflect.TypeAssert[row.Row](reflect.ValueOf(value).Convert(reflect.TypeFor[row.Row]()))
}

// Tolerance is how far two fractional numbers may be apart: by Absolute, plus Relative times the second of them.
type Tolerance struct{ Relative, Absolute float64 }

// Equal compares values of rows. NaN equals NaN, and decimals and times go by their values, however they are held.
func (t Tolerance) Equal(a, b any) bool {
	if reflect.TypeOf(a) != reflect.TypeOf(b) {
		return false
	}
	if first, ok := asRow(a); ok {
		second, _ := asRow(b)
		return slices.Equal(row.Names(first), row.Names(second)) && slices.EqualFunc(first.Values(), second.Values(), t.Equal)
	}
	switch a := a.(type) {
	case float32:
		return t.isClose(float64(a), float64(b.(float32)))
	case float64:
		return t.isClose(a, b.(float64))
	case decimal.Decimal:
		b := b.(decimal.Decimal)
		return a.Sub(b).Abs().InexactFloat64() <= t.Absolute+t.Relative*b.Abs().InexactFloat64()
	case time.Time:
		return a.Equal(b.(time.Time))
	case []any:
		return slices.EqualFunc(a, b.([]any), t.Equal)
	case map[string]any:
		return maps.EqualFunc(a, b.(map[string]any), t.Equal)
	case map[any]any:
		return t.Equal(withTextKeys(a), withTextKeys(b.(map[any]any)))
	}
	return reflect.DeepEqual(a, b)
}

func (t Tolerance) isClose(a, b float64) bool {
	if a == b || math.IsNaN(a) && math.IsNaN(b) {
		return true
	}
	return !math.IsInf(b, 0) && math.Abs(a-b) <= t.Absolute+t.Relative*math.Abs(b)
}

// Fingerprint returns text that is the same for values that are equal but for their fractional numbers. It visits those.
func Fingerprint(value any, visit func(float64)) string {
	if r, ok := asRow(value); ok {
		value = r.Values()
	}
	switch value := value.(type) {
	case float32:
		visit(float64(value))
	case float64:
		visit(value)
	case decimal.Decimal:
		visit(value.InexactFloat64())
	case time.Time:
		return strconv.FormatInt(value.UnixMicro(), 10)
	case []any:
		return fmt.Sprintf("%q", lo.Map(value, func(part any, _ int) string { return Fingerprint(part, visit) }))
	case map[string]any:
		keys := slices.Sorted(maps.Keys(value))
		return fmt.Sprintf("%q", lo.Map(keys, func(key string, _ int) string {
			return key + "=" + Fingerprint(value[key], visit)
		}))
	case map[any]any:
		return Fingerprint(withTextKeys(value), visit)
	default:
		return fmt.Sprint(value)
	}
	return "a number"
}

// withTextKeys is for maps whose keys may be pointers, or NaN.
func withTextKeys(m map[any]any) map[string]any {
	return lo.MapKeys(m, func(_, key any) string { return sparkText(key) })
}
