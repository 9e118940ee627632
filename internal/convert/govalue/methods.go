package govalue

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"encoding"
	"reflect"
	"time"

	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// A type with the methods of database/sql or of the text marshalers converts through them where it has no conversion of its own.

var (
	valuerType      = reflect.TypeFor[driver.Valuer]()
	scannerType     = reflect.TypeFor[sql.Scanner]()
	marshalerType   = reflect.TypeFor[encoding.TextMarshaler]()
	unmarshalerType = reflect.TypeFor[encoding.TextUnmarshaler]()
)

func has(t, methods reflect.Type) bool { return reflect.PointerTo(t).Implements(methods) }

func encodesItself(t reflect.Type) bool { return has(t, valuerType) || has(t, marshalerType) }
func decodesItself(t reflect.Type) bool { return has(t, scannerType) || has(t, unmarshalerType) }

// isOpaque reports whether t has such methods, and nothing else that says what it holds.
func isOpaque(t reflect.Type) bool {
	if t.Kind() != reflect.Array && t.Kind() != reflect.Struct || !encodesItself(t) && !decodesItself(t) {
		return false
	}
	if _, isScalar := scalarType(t); isScalar {
		return false
	}
	if t.Kind() == reflect.Array {
		return true
	}
	wrapsOne := t.NumField() == 1 && t.Field(0).Anonymous && isOpaque(t.Field(0).Type)
	return wrapsOne || len(appendMembers(nil, t, 0)) == 0
}

// callMethod calls users' code, and says in its error or panic which method it was.
func callMethod(t reflect.Type, method string, call func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errs.WithStack(errs.New("", "%s.%s panicked: %v", t, method, cause))
		}
	}()
	if err := call(); err != nil {
		return errs.New("CAST_INVALID_INPUT", "%s.%s: %w", t, method, err)
	}
	return nil
}

// plainValue returns what the value that a pointer points to makes of itself.
func plainValue(pointer reflect.Value) (value driver.Value, err error) {
	t := pointer.Type().Elem()
	if valuer, ok := reflect.TypeAssert[driver.Valuer](pointer); ok {
		err = callMethod(t, "Value", func() (err error) {
			value, err = valuer.Value()
			return err
		})
		if data, isBytes := value.([]byte); isBytes && data == nil {
			value = nil
		}
		if err == nil && value != nil && reflect.TypeOf(value) == t {
			err = errs.New("DATATYPE_MISMATCH", "%s.Value returns its own type", t)
		}
		return value, err
	}
	marshaler, _ := reflect.TypeAssert[encoding.TextMarshaler](pointer)
	err = callMethod(t, "MarshalText", func() error {
		text, err := marshaler.MarshalText()
		value = string(text)
		return err
	})
	return value, err
}

// addressOf returns a pointer to a copy of v.
func addressOf(v reflect.Value) reflect.Value {
	pointer := reflect.New(v.Type())
	pointer.Elem().Set(v)
	return pointer
}

// opaqueType goes by what the zero value makes of itself or, if that is null, the first other one in the sample. Failing that,
// it is text.
func opaqueType(t reflect.Type, sample reflect.Value) (types.Type, error) {
	if !has(t, valuerType) {
		return types.String, nil
	}
	value := cmp.Or(firstPlainType(t, reflect.Zero(t)), firstPlainType(t, sample), reflect.TypeFor[string]())
	if scalar, ok := scalarType(value); ok {
		return scalar, nil
	}
	return types.Void, errs.New("UNSUPPORTED_DATATYPE", "%s.Value returns a %s, which is no driver.Value", t, value)
}

// firstPlainType returns the type of the first value that is not null among those that the ts within v make, or nil.
func firstPlainType(t reflect.Type, v reflect.Value) (found reflect.Type) {
	switch {
	case !v.IsValid() || v.Kind() == reflect.Slice && v.Type().Elem().Kind() == reflect.Uint8:
	case v.Type() == t:
		if value, err := plainValue(addressOf(v)); err == nil {
			return reflect.TypeOf(value)
		}
	case v.Kind() == reflect.Pointer:
		return firstPlainType(t, v.Elem())
	case v.Kind() == reflect.Struct:
		for field, value := range v.Fields() {
			if found == nil && field.IsExported() && field.Tag.Get("gleed") != "-" {
				found = firstPlainType(t, value)
			}
		}
	case v.Kind() == reflect.Slice, v.Kind() == reflect.Map:
		for _, element := range v.Seq2() {
			if found = firstPlainType(t, element); found != nil {
				break
			}
		}
	}
	return found
}

// scansNull reports whether t takes a null, and does not make a value of it, as a UUID would.
func scansNull(t reflect.Type) bool {
	pointer := reflect.New(t)
	scanner, ok := reflect.TypeAssert[sql.Scanner](pointer)
	if !ok || callMethod(t, "Scan", func() error { return scanner.Scan(nil) }) != nil {
		return false
	}
	if !has(t, valuerType) {
		return true
	}
	value, err := plainValue(pointer)
	return value == nil && err == nil
}

// methodEncoder returns nil if from has no method that could give the type.
func methodEncoder(from reflect.Type, to types.Type) Encoder {
	if to.IsNested() || !has(from, valuerType) && (!has(from, marshalerType) || to.Kind != types.KindString) {
		return nil
	}
	encode := boxEncoder(to)
	return func(a *vector.Arena, src Cells) (*vector.Vector, error) {
		values := make([]any, src.len)
		for i := range values {
			if src.at(i) == nil {
				continue
			}
			value, err := plainValue(reflect.NewAt(from, src.at(i)))
			if data, isBytes := value.([]byte); isBytes && to.Kind != types.KindBinary {
				value = string(data)
			}
			if err == nil {
				values[i], err = exactly(value, to, time.UTC)
			}
			if err != nil {
				return nil, err
			}
		}
		return encode(a, CellsOf(values))
	}
}

// methodDecoder returns nil if to has no method that could take the type.
func methodDecoder(from types.Type, to reflect.Type, zone *time.Location) Decoder {
	scans := has(to, scannerType) && !from.IsNested()
	if !scans && (!has(to, unmarshalerType) || from.Kind != types.KindString) {
		return nil
	}
	box := boxDecoder(from, zone)
	decode := func(v *vector.Vector, dst Cells) error {
		values := make([]any, v.Len)
		if err := box(v, CellsOf(values)); err != nil {
			return err
		}
		for i, value := range values {
			if dst.at(i) == nil {
				continue
			}
			if err := setByMethod(reflect.NewAt(to, dst.at(i)), value); err != nil {
				return err
			}
		}
		return nil
	}
	if scansNull(to) {
		return decode
	}
	return withoutNulls(decode, from, to)
}

func setByMethod(pointer reflect.Value, value any) error {
	t := pointer.Type().Elem()
	if scanner, ok := reflect.TypeAssert[sql.Scanner](pointer); ok {
		return callMethod(t, "Scan", func() error { return scanner.Scan(driverValue(value)) })
	}
	unmarshaler, _ := reflect.TypeAssert[encoding.TextUnmarshaler](pointer)
	return callMethod(t, "UnmarshalText", func() error { return unmarshaler.UnmarshalText([]byte(value.(string))) })
}

// driverValue returns a value of a row in one of the few types that drivers give to a Scanner.
func driverValue(value any) driver.Value {
	switch value := value.(type) {
	case decimal.Decimal:
		return value.StringFixed(-value.Exponent())
	case civil.Date:
		return value.In(time.UTC)
	case civil.DateTime:
		return value.In(time.UTC)
	}
	if converted, err := driver.DefaultParameterConverter.ConvertValue(value); err == nil {
		return converted
	}
	return value
}
