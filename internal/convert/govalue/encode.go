package govalue

import (
	"reflect"
	"time"
	"unsafe"

	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Encoder copies Go values into a flat vector from a, which may be nil. It is safe for concurrent use.
type Encoder func(a *vector.Arena, src Cells) (*vector.Vector, error)

// NewEncoder returns the encoder of a Go type as a Spark type, or an error if there is no such conversion.
func NewEncoder(from reflect.Type, to types.Type) (Encoder, error) {
	var encode Encoder
	switch own, isScalar := scalarType(from); {
	case to.Kind == types.KindVariant && holdsJSON(from):
		encode = variantEncoder(from)
	case isScalar:
		encode = scalarEncoder(from, own, to)
	case isAny(from):
		encode = boxEncoder(to)
	case from.Kind() == reflect.Pointer && from.Elem() != from:
		return indirectEncoder(from.Elem(), to, func(_ int, cell unsafe.Pointer) unsafe.Pointer { return *(*unsafe.Pointer)(cell) })
	case isNullWrapper(from):
		valid := from.Field(1).Offset
		return indirectEncoder(from.Field(0).Type, to, func(_ int, cell unsafe.Pointer) unsafe.Pointer {
			if *(*bool)(unsafe.Add(cell, valid)) {
				return cell
			}
			return nil
		})
	case to.Kind == types.KindArray && from.Kind() == reflect.Slice:
		return arrayEncoder(from, to)
	case to.Kind == types.KindMap && from.Kind() == reflect.Map:
		return mapEncoder(from, to)
	case to.Kind == types.KindStruct && IsRecord(from):
		return structEncoder(from, to)
	case to.Kind == types.KindStruct:
		encode = looseStructEncoder(from, to)
	}
	if encode == nil && !isBuiltIn(from) {
		encode = methodEncoder(from, to)
	}
	if encode == nil {
		return nil, errs.New("DATATYPE_MISMATCH", "Go type %s does not convert to %s", from, to)
	}
	return encode, nil
}

// SharesLayout reports whether a slice of a Go type is, bit for bit, the values of a vector of type t.
func SharesLayout(goType reflect.Type, t types.Type) bool {
	own, ok := scalarType(goType)
	return ok && own.Kind == t.Kind && (t.Kind == types.KindBoolean || t.IsIntegral() || t.IsFloating()) && int(goType.Size()) == t.Width()
}

func scalarEncoder(from reflect.Type, own, to types.Type) Encoder {
	switch {
	case own.IsNumeric() && from.Kind() != reflect.Struct:
		return numberEncoders[from.Kind()](to)
	case own.Kind == types.KindDecimal && to.Kind == types.KindDouble:
		return encodeEach(to, func(d decimal.Decimal) (float64, error) { return d.InexactFloat64(), nil })
	case own.Kind == types.KindTimestamp && to.Kind == types.KindDate:
		return encodeEach(to, func(t time.Time) (int32, error) { return daysOfDate(civil.DateOf(t)) })
	case own.Kind == types.KindTimestamp && to.Kind == types.KindTimestampNTZ:
		return encodeEach(to, func(t time.Time) (int64, error) { return microsOfDateTime(civil.DateTimeOf(t)) })
	case own.Kind != to.Kind:
		return nil
	}
	switch to.Kind {
	case types.KindBoolean:
		return encodeNumbers[int8, int8](to)
	case types.KindDecimal:
		return encodeDecimals(to, func(d decimal.Decimal) decimal.Decimal { return d })
	case types.KindString:
		return encodeText[string](to)
	case types.KindBinary:
		return encodeText[[]byte](to)
	case types.KindDate:
		return encodeEach(to, daysOfDate)
	case types.KindTimestamp:
		return encodeEach(to, microsOfTime)
	case types.KindTimestampNTZ:
		return encodeEach(to, microsOfDateTime)
	case types.KindDayTime:
		return encodeEach(to, func(d time.Duration) (int64, error) { return d.Microseconds(), nil })
	case types.KindYearMonth:
		return encodeNumbers[int32, int32](to)
	default:
		return encodeEach(to, calendarOfInterval)
	}
}

var numberEncoders = map[reflect.Kind]func(types.Type) Encoder{
	reflect.Int8: integerEncoder[int8], reflect.Int16: integerEncoder[int16], reflect.Int32: integerEncoder[int32],
	reflect.Int64: integerEncoder[int64], reflect.Int: integerEncoder[int],
	reflect.Uint8: integerEncoder[uint8], reflect.Uint16: integerEncoder[uint16], reflect.Uint32: integerEncoder[uint32],
	reflect.Uint64: integerEncoder[uint64], reflect.Uint: integerEncoder[uint],
	reflect.Float64: doubleEncoder[float64],
	reflect.Float32: func(to types.Type) Encoder {
		if to.Kind == types.KindFloat {
			return encodeNumbers[float32, float32](to)
		}
		return doubleEncoder[float32](to)
	},
}

func doubleEncoder[G number](to types.Type) Encoder {
	if to.Kind != types.KindDouble {
		return nil
	}
	return encodeNumbers[G, float64](to)
}

func integerEncoder[G integer](to types.Type) Encoder {
	switch {
	case to.Kind == types.KindByte:
		return encodeIntegers[G, int8](to)
	case to.Kind == types.KindShort:
		return encodeIntegers[G, int16](to)
	case to.Kind == types.KindInt:
		return encodeIntegers[G, int32](to)
	case to.Kind == types.KindLong:
		return encodeIntegers[G, int64](to)
	case to.Kind == types.KindDecimal && to.Scale == 0:
		return encodeDecimals(to, func(x G) decimal.Decimal {
			if x < 0 {
				return decimal.NewFromInt(int64(x))
			}
			return decimal.NewFromUint64(uint64(x))
		})
	}
	return doubleEncoder[G](to)
}

// alwaysFits reports whether every From is a To.
func alwaysFits[To, From integer]() bool {
	fromSigned, toSigned := ^From(0) < 0, ^To(0) < 0
	from, to := unsafe.Sizeof(From(0)), unsafe.Sizeof(To(0))
	return fromSigned == toSigned && from <= to || toSigned && from < to
}

func encodeIntegers[G, S integer](to types.Type) Encoder {
	if alwaysFits[S, G]() {
		return encodeNumbers[G, S](to)
	}
	return encodeEach(to, func(x G) (S, error) {
		if y, ok := fit[S](x); ok {
			return y, nil
		}
		return 0, overflow(x, to)
	})
}

func encodeDecimals[G any](to types.Type, asDecimal func(G) decimal.Decimal) Encoder {
	if to.Storage() == types.StoreInt128 {
		return encodeEach(to, func(x G) (int128.Int, error) { return unscaledOf(asDecimal(x), to) })
	}
	return encodeEach(to, func(x G) (int64, error) {
		unscaled, err := unscaledOf(asDecimal(x), to)
		return int64(unscaled.Lo), err
	})
}

func encodeNumbers[G, S number](to types.Type) Encoder {
	return func(a *vector.Arena, src Cells) (*vector.Vector, error) {
		out := a.New(to, src.len)
		stored := vector.Values[S](out)
		if values, ok := dense[G](&src); ok {
			convertAll(stored, values)
			return out, nil
		}
		for i := range stored {
			if cell := src.at(i); cell != nil {
				stored[i] = S(*(*G)(cell))
			} else {
				out.SetNull(i)
			}
		}
		return out, nil
	}
}

func convertAll[To, From number](out []To, values []From) {
	if same, ok := any(out).([]From); ok {
		copy(same, values)
		return
	}
	for i, x := range values[:len(out)] {
		out[i] = To(x)
	}
}

func encodeEach[G, S any](to types.Type, convert func(G) (S, error)) Encoder {
	return func(a *vector.Arena, src Cells) (_ *vector.Vector, err error) {
		out := a.New(to, src.len)
		stored := vector.Values[S](out)
		for i := range stored {
			if cell := src.at(i); cell == nil {
				out.SetNull(i)
			} else if stored[i], err = convert(*(*G)(cell)); err != nil {
				return nil, err
			}
		}
		return out, nil
	}
}
