package govalue

import (
	"maps"
	"math"
	"reflect"
	"slices"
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
		// Keys may be pointers, or NaN.
		byText := func(_, key any) string { return sparkText(key) }
		return t.Equal(lo.MapKeys(a, byText), lo.MapKeys(b.(map[any]any), byText))
	}
	return reflect.DeepEqual(a, b)
}

func (t Tolerance) isClose(a, b float64) bool {
	if a == b || math.IsNaN(a) && math.IsNaN(b) {
		return true
	}
	return !math.IsInf(b, 0) && math.Abs(a-b) <= t.Absolute+t.Relative*math.Abs(b)
}
