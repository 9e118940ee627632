package govalue

import (
	"encoding/json"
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
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// AppendJSON appends a value of a row. Decimals are numbers, and what JSON has no form for is Spark's text for it.
func AppendJSON(out []byte, value any) (_ []byte, err error) {
	if r, ok := asRow(value); ok {
		return appendObject(out, row.Names(r), r.Values())
	}
	switch value := value.(type) {
	case []any:
		out = append(out, '[')
		for i := 0; i < len(value) && err == nil; i++ {
			out, err = AppendJSON(appendComma(out, i), value[i])
		}
		return append(out, ']'), err
	case map[string]any:
		names := slices.Sorted(maps.Keys(value))
		return appendObject(out, names, lo.Map(names, func(name string, _ int) any { return value[name] }))
	case map[any]any:
		return AppendJSON(out, withTextKeys(value))
	case decimal.Decimal:
		return append(out, value.StringFixed(-value.Exponent())...), nil
	case time.Time:
		return strconv.AppendQuote(out, value.Format(time.RFC3339Nano)), nil
	}
	if !hasJSONForm(value) {
		value = sparkText(value)
	}
	text, err := json.Marshal(value)
	return append(out, text...), err
}

func hasJSONForm(value any) bool {
	switch v := reflect.ValueOf(value); {
	case !v.IsValid():
		return true
	case v.CanFloat():
		return !math.IsNaN(v.Float()) && !math.IsInf(v.Float(), 0)
	default:
		return v.Type() != durationType && v.Type() != monthsType && v.Type() != calendarType
	}
}

func sparkText(value any) string {
	v, err := Literal(value)
	if err != nil {
		return fmt.Sprint(value)
	}
	style := valuetext.Style{Zone: time.UTC}
	if t, ok := value.(time.Time); ok {
		style.Zone = t.Location()
	}
	return string(valuetext.AppendValue(nil, v, 0, style))
}

func appendObject(out []byte, names []string, values []any) (_ []byte, err error) {
	out = append(out, '{')
	for i := 0; i < len(names) && err == nil; i++ {
		name, _ := json.Marshal(names[i]) // Every string has a JSON form.
		out, err = AppendJSON(append(append(appendComma(out, i), name...), ':'), values[i])
	}
	return append(out, '}'), err
}

func appendComma(out []byte, position int) []byte {
	if position == 0 {
		return out
	}
	return append(out, ',')
}
