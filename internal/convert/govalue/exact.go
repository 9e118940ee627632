package govalue

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
)

// exactly returns a value as people write it, such as 1.5 for a decimal or text for a date, in a Go type that converts to the
// column's. It fails if that would change it. What it does not know it leaves to the Encoder.
func exactly(value any, to types.Type, zone *time.Location) (any, error) {
	v := reflect.ValueOf(value)
	switch {
	case !v.IsValid():
		return nil, nil
	case v.Kind() == reflect.Slice || v.Kind() == reflect.Map:
		return exactParts(v, to, zone)
	case v.Type().PkgPath() != "":
		return value, nil // A named type, such as time.Duration, is more than its number.
	case v.Kind() == reflect.String && to.IsDatetime():
		return exactTime(v.String(), to, zone)
	case v.Kind() == reflect.String && to.Kind == types.KindDecimal:
		return exactDecimal(v.String(), to)
	case !v.CanInt() && !v.CanUint() && !v.CanFloat():
		return value, nil
	case to.Kind == types.KindDecimal:
		return exactDecimal(fmt.Sprint(value), to)
	case to.Kind == types.KindFloat:
		return exactFloat(fmt.Sprint(value))
	case to.IsIntegral() && v.CanFloat():
		const exactInDouble = 1 << 53
		if x := v.Float(); x != math.Trunc(x) || math.Abs(x) > exactInDouble {
			return nil, inexact(value, to)
		}
		return int64(v.Float()), nil
	}
	return value, nil
}

func inexact(value any, to types.Type) error {
	return errs.New("DATATYPE_MISMATCH", "%v does not convert to %s without a change", value, to)
}

func exactDecimal(text string, to types.Type) (decimal.Decimal, error) {
	const mostDigits = 400 // Rounding takes as long as the exponent is large.
	d, err := decimal.NewFromString(text)
	if err != nil {
		return d, errs.New("CAST_INVALID_INPUT", "%q is not a number, so it does not convert to %s", text, to)
	}
	if d.Exponent() < -mostDigits || !d.Truncate(int32(to.Scale)).Equal(d) {
		return d, inexact(text, to)
	}
	return d, nil
}

// exactFloat takes a number that the nearest float prints as, which 0.1 is.
func exactFloat(text string) (float32, error) {
	wanted, _ := strconv.ParseFloat(text, 64)
	nearest := float32(wanted)
	printed, _ := strconv.ParseFloat(fmt.Sprint(nearest), 64)
	if printed != wanted && float64(nearest) != wanted && !math.IsNaN(wanted) {
		return 0, inexact(text, types.Float)
	}
	return nearest, nil
}

// exactTime reads ISO 8601, with a T or a space.
func exactTime(text string, to types.Type, zone *time.Location) (any, error) {
	iso := strings.Replace(text, " ", "T", 1)
	if date, err := civil.ParseDate(iso); err == nil && to.Kind == types.KindDate {
		return date, nil
	}
	for _, layout := range []string{time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05", time.RFC3339} {
		t, err := time.Parse(layout, iso)
		switch hasOffset := layout == time.RFC3339; {
		case err != nil:
		case to.Kind == types.KindDate, t.Nanosecond()%int(time.Microsecond) != 0, hasOffset && to.Kind != types.KindTimestamp:
			return nil, inexact(text, to)
		case hasOffset || to.Kind == types.KindTimestampNTZ:
			return t, nil
		default:
			return timeOfWallClock(t, zone), nil
		}
	}
	return nil, errs.New("CAST_INVALID_INPUT",
		"%q does not convert to %s: write it as 2024-01-31 or 2024-01-31 23:59:00", text, to)
}

// exactParts is exactly for a slice or a map.
func exactParts(v reflect.Value, to types.Type, zone *time.Location) (_ any, err error) {
	switch parts := v.Interface().(type) {
	case []any:
		if to.Kind == types.KindStruct {
			return exactTuple(parts, to.Fields, zone)
		}
	case map[string]any:
		if to.Kind == types.KindStruct {
			tuple, err := tupleOfMap(types.Names(to.Fields), parts)
			if err != nil {
				return nil, err
			}
			return exactTuple(tuple, to.Fields, zone)
		}
	}
	switch {
	case v.Kind() == reflect.Slice && to.Kind == types.KindArray:
		elements := make([]any, v.Len())
		for i := 0; i < len(elements) && err == nil; i++ {
			elements[i], err = exactly(v.Index(i).Interface(), to.Elem(), zone)
		}
		return elements, err
	case v.Kind() == reflect.Map && to.Kind == types.KindMap:
		return exactMap(v, to, zone)
	}
	return v.Interface(), nil
}

// exactMap holds the keys by pointer, since Go could not hash all of them.
func exactMap(v reflect.Value, to types.Type, zone *time.Location) (map[*any]any, error) {
	entries := make(map[*any]any, v.Len())
	for key, value := range v.Seq2() {
		exactKey, err := exactly(key.Interface(), to.Key(), zone)
		if err == nil {
			entries[&exactKey], err = exactly(value.Interface(), to.Value(), zone)
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func exactTuple(values []any, fields []types.Field, zone *time.Location) (_ []any, err error) {
	converted := slices.Clone(values)
	for f := range min(len(values), len(fields)) {
		if converted[f], err = exactly(values[f], fields[f].Type, zone); err != nil {
			return nil, inField(fields[f].Name, err)
		}
	}
	return converted, nil
}
