package govalue

import (
	"bytes"
	"reflect"
	"time"
	"unsafe"

	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	unscaled "github.com/gleed/gleed/internal/semantics/decimal"
)

// Decoder sets the cells, which hold zero values, to the rows of v, in any encoding. The values may be kept and
// changed: for the sake of strings it freezes what they point into. It is safe for concurrent use.
type Decoder func(v *vector.Vector, dst Cells) error

// NewDecoder returns the decoder of a Spark type as a Go type, or an error if there is no such conversion.
func NewDecoder(from types.Type, to reflect.Type, zone *time.Location) (Decoder, error) {
	var decode Decoder
	var err error
	switch own, isScalar := scalarType(to); {
	case isAny(to):
		return boxDecoder(from, zone), nil
	case to.Kind() == reflect.Pointer && to.Elem() != to:
		return pointerDecoder(from, to, zone)
	case isNullWrapper(to):
		return wrapperDecoder(from, to, zone)
	case from.Kind == types.KindVoid && !HoldsNull(to):
		decode = func(*vector.Vector, Cells) error { return nil }
	case from.Kind == types.KindVariant && holdsJSON(to):
		decode = variantDecoder(to, zone)
	case isScalar:
		decode = scalarDecoder(from, to, own, zone)
	case from.Kind == types.KindArray && to.Kind() == reflect.Slice:
		decode, err = arrayDecoder(from, to, zone)
	case from.Kind == types.KindMap && to.Kind() == reflect.Map:
		decode, err = mapDecoder(from, to, zone)
	case from.Kind == types.KindStruct && to == rowType:
		decode = rowDecoder(from.Fields, zone)
	case from.Kind == types.KindStruct && to == namedValuesType:
		decode, err = namedValuesDecoder(from.Fields, zone)
	case from.Kind == types.KindStruct && IsRecord(to):
		decode, err = structDecoder(from, to, zone)
	}
	if err != nil {
		return nil, err
	}
	if decode != nil {
		return withoutNulls(decode, from, to), nil
	}
	if decode = methodDecoder(from, to, zone); decode == nil || isBuiltIn(to) {
		return nil, errs.New("DATATYPE_MISMATCH", "%s does not convert to Go type %s", from, to)
	}
	return decode, nil
}

// withoutNulls wraps a decoder that knows nothing of nulls or encodings. A null is a nil slice or map, and otherwise an error.
func withoutNulls(decode Decoder, from types.Type, to reflect.Type) Decoder {
	nilable := to.Kind() == reflect.Slice || to.Kind() == reflect.Map
	return func(v *vector.Vector, dst Cells) error {
		if v.Dict == nil || from.Kind != types.KindString {
			v = (*vector.Arena)(nil).Flatten(v)
		}
		if !vector.AnyMark(v.Nulls) {
			return decode(v, dst)
		}
		if nilable {
			return decode(v, dst.Without(v.Nulls))
		}
		for i, null := range v.Nulls {
			if null && dst.at(i) != nil {
				return errs.New("NOT_NULL_ASSERT_VIOLATION", "Go type %s cannot hold a null: use a pointer or a sql.Null type", to)
			}
		}
		return decode(v, dst)
	}
}

func scalarDecoder(from types.Type, to reflect.Type, own types.Type, zone *time.Location) Decoder {
	switch {
	case own.Kind == types.KindDouble:
		return doubleDecoder(from)
	case integerDecoders[to.Kind()] != nil && own.IsNumeric():
		return integerDecoders[to.Kind()](from)
	case own.Kind == types.KindTimestamp && from.Kind == types.KindDate:
		return decodeEach(func(days int32) (time.Time, error) {
			return timeOfWallClock(dateOfDays(days).In(time.UTC), zone), nil
		})
	case own.Kind == types.KindTimestamp && from.Kind == types.KindTimestampNTZ:
		return decodeEach(func(micros int64) (time.Time, error) { return timeOfWallClock(time.UnixMicro(micros), zone), nil })
	case own.Kind != from.Kind:
		return nil
	}
	switch from.Kind {
	case types.KindBoolean:
		return decodeNumbers[int8, int8]
	case types.KindFloat:
		return decodeNumbers[float32, float32]
	case types.KindDecimal:
		return decodeDecimals(from, func(x int128.Int) (decimal.Decimal, error) { return decimalOf(x, from.Scale), nil })
	case types.KindString:
		return decodeStrings
	case types.KindBinary:
		return decodeBinaries
	case types.KindDate:
		return decodeEach(func(days int32) (civil.Date, error) { return dateOfDays(days), nil })
	case types.KindTimestamp:
		return decodeEach(func(micros int64) (time.Time, error) { return time.UnixMicro(micros).In(zone), nil })
	case types.KindTimestampNTZ:
		return decodeEach(func(micros int64) (civil.DateTime, error) { return dateTimeOfMicros(micros), nil })
	case types.KindDayTime:
		return decodeEach(durationOfMicros)
	case types.KindYearMonth:
		return decodeNumbers[int32, int32]
	default:
		return decodeEach(intervalOfCalendar)
	}
}

func doubleDecoder(from types.Type) Decoder {
	if from.Kind == types.KindDecimal {
		return decodeDecimals(from, func(x int128.Int) (float64, error) { return unscaled.Float(x, from.Scale, 64), nil })
	}
	return doubleDecoders[from.Kind]
}

var doubleDecoders = map[types.Kind]Decoder{
	types.KindByte: decodeNumbers[int8, float64], types.KindShort: decodeNumbers[int16, float64],
	types.KindInt: decodeNumbers[int32, float64], types.KindLong: decodeNumbers[int64, float64],
	types.KindFloat: decodeNumbers[float32, float64], types.KindDouble: decodeNumbers[float64, float64],
}

var integerDecoders = map[reflect.Kind]func(types.Type) Decoder{
	reflect.Int8: integerDecoder[int8], reflect.Int16: integerDecoder[int16], reflect.Int32: integerDecoder[int32],
	reflect.Int64: integerDecoder[int64], reflect.Int: integerDecoder[int],
	reflect.Uint8: integerDecoder[uint8], reflect.Uint16: integerDecoder[uint16], reflect.Uint32: integerDecoder[uint32],
	reflect.Uint64: integerDecoder[uint64], reflect.Uint: integerDecoder[uint],
}

func integerDecoder[G integer](from types.Type) Decoder {
	switch {
	case from.Kind == types.KindByte:
		return decodeIntegers[int8, G]()
	case from.Kind == types.KindShort:
		return decodeIntegers[int16, G]()
	case from.Kind == types.KindInt:
		return decodeIntegers[int32, G]()
	case from.Kind == types.KindLong:
		return decodeIntegers[int64, G]()
	case from.Kind == types.KindDecimal && from.Scale == 0:
		return decodeDecimals(from, func(x int128.Int) (G, error) {
			switch {
			case x.Hi == 0:
				return narrow[G](x.Lo)
			case x.IsInt64():
				return narrow[G](int64(x.Lo))
			}
			return 0, overflow(bigOf(x), reflect.TypeFor[G]())
		})
	}
	return nil
}

func narrow[G, S integer](x S) (G, error) {
	if y, ok := fit[G](x); ok {
		return y, nil
	}
	return 0, overflow(x, reflect.TypeFor[G]())
}

func decodeIntegers[S, G integer]() Decoder {
	if alwaysFits[G, S]() {
		return decodeNumbers[S, G]
	}
	return decodeEach(narrow[G, S])
}

func decodeDecimals[G any](from types.Type, convert func(int128.Int) (G, error)) Decoder {
	if from.Storage() == types.StoreInt128 {
		return decodeEach(convert)
	}
	return decodeEach(func(x int64) (G, error) { return convert(int128.From(x)) })
}

func decodeNumbers[S, G number](v *vector.Vector, dst Cells) error {
	stored := vector.Values[S](v)
	if values, ok := dense[G](&dst); ok {
		convertAll(values, stored)
		return nil
	}
	for i, x := range stored {
		if cell := dst.at(i); cell != nil {
			*(*G)(cell) = G(x)
		}
	}
	return nil
}

func decodeEach[S, G any](convert func(S) (G, error)) Decoder {
	return func(v *vector.Vector, dst Cells) (err error) {
		for i, x := range vector.Values[S](v) {
			if cell := dst.at(i); cell != nil {
				if *(*G)(cell), err = convert(x); err != nil {
					return err
				}
			}
		}
		return nil
	}
}

func decodeStrings(v *vector.Vector, dst Cells) error {
	if v.Dict != nil {
		for i, code := range v.Codes() {
			if cell := dst.at(i); cell != nil {
				*(*string)(cell) = v.Dict.Str(int(code))
			}
		}
		return nil
	}
	text, start := unsafe.String(unsafe.SliceData(v.Freeze().Data), len(v.Data)), v.Offsets[0]
	if values, ok := dense[string](&dst); ok {
		for i, end := range v.Offsets[1:][:len(values)] {
			values[i], start = text[start:end], end
		}
		return nil
	}
	for i, end := range v.Offsets[1:] {
		if cell := dst.at(i); cell != nil {
			*(*string)(cell) = text[start:end]
		}
		start = end
	}
	return nil
}

func decodeBinaries(v *vector.Vector, dst Cells) error {
	first := v.Offsets[0]
	own := bytes.Clone(v.Data[first:v.Offsets[v.Len]])
	if own == nil {
		own = []byte{} // Only a null is nil.
	}
	for i := range v.Len {
		if cell := dst.at(i); cell != nil {
			start, end := v.Offsets[i]-first, v.Offsets[i+1]-first
			*(*[]byte)(cell) = own[start:end:end]
		}
	}
	return nil
}
