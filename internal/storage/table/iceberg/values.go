package iceberg

import (
	"encoding/hex"
	"encoding/json"
	"fmt"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
)

// literalAt returns a row of a flat vector of a type that Iceberg has, or nil for null.
func literalAt(v *vector.Vector, row int) iceberg.Literal {
	if v.IsNull(row) {
		return nil
	}
	v, row = v.Resolve(row)
	switch v.Type.Kind {
	case types.KindBoolean:
		return iceberg.BoolLiteral(vector.Values[bool](v)[row])
	case types.KindInt:
		return iceberg.Int32Literal(v.Integer(row))
	case types.KindLong:
		return iceberg.Int64Literal(v.Integer(row))
	case types.KindDate:
		return iceberg.DateLiteral(v.Integer(row))
	case types.KindTimestamp, types.KindTimestampNTZ:
		return iceberg.TimestampLiteral(v.Integer(row))
	case types.KindFloat:
		return iceberg.Float32Literal(vector.Values[float32](v)[row])
	case types.KindDouble:
		return iceberg.Float64Literal(vector.Values[float64](v)[row])
	case types.KindDecimal:
		unscaled := v.Unscaled(row)
		return iceberg.DecimalLiteral{Val: decimal128.New(unscaled.Hi, unscaled.Lo), Scale: v.Type.Scale}
	case types.KindString:
		return iceberg.StringLiteral(v.Bytes(row))
	default:
		return iceberg.BinaryLiteral(append([]byte{}, v.Bytes(row)...))
	}
}

// vectorOf returns one of iceberg-go's values as one frozen row of a type, to which it may have been promoted since.
func vectorOf(value any, t types.Type) (*vector.Vector, error) {
	v := ownVector(value, t)
	if v == nil || !fileschema.Convertible(v.Type, t) {
		return nil, fmt.Errorf("%v is no value of the type %s", value, t)
	}
	return fileschema.Convert(nil, v, t).Freeze(), nil
}

func ownVector(value any, t types.Type) *vector.Vector {
	switch value := value.(type) {
	case nil:
		v := vector.New(t, 0)
		v.AppendNull()
		return v
	case iceberg.Literal:
		return ownVector(value.Any(), t)
	case bool:
		return vector.Of(types.Boolean, value)
	case int:
		return ownVector(int32(value), t)
	case int32:
		if t.Kind == types.KindDate {
			return vector.Of(t, value)
		}
		return vector.Of(types.Int, value)
	case int64:
		if t.Kind == types.KindTimestamp || t.Kind == types.KindTimestampNTZ {
			return vector.Of(t, value)
		}
		return vector.Of(types.Long, value)
	case iceberg.Date:
		return vector.Of(types.Date, int32(value))
	case iceberg.Timestamp:
		return vector.Of(types.Timestamp, int64(value))
	case float32:
		return vector.Of(types.Float, value)
	case float64:
		return vector.Of(types.Double, value)
	case iceberg.Decimal:
		return decimalVector(value, t)
	case string:
		return vector.OfStrings(value)
	case []byte:
		return vector.OfStrings(string(value))
	case uuid.UUID:
		return vector.OfStrings(string(value[:]))
	}
	return nil
}

func decimalVector(d iceberg.Decimal, t types.Type) *vector.Vector {
	unscaled := int128.Int{Lo: d.Val.LowBits(), Hi: d.Val.HighBits()}
	switch {
	case t.Kind != types.KindDecimal || d.Scale != t.Scale:
		return nil
	case t.Storage() == types.StoreInt128:
		return vector.Of(t, unscaled)
	case unscaled.IsInt64():
		return vector.Of(t, int64(unscaled.Lo))
	}
	return nil
}

// promotedFrom has the types whose bounds have four bytes, by those that they can be promoted to.
var promotedFrom = map[types.Kind]iceberg.Type{
	types.KindLong: iceberg.Int32Type{}, types.KindDouble: iceberg.Float32Type{}, types.KindTimestampNTZ: iceberg.DateType{},
}

// boundOf decodes a bound of a manifest, or returns nil.
func boundOf(encoded []byte, own iceberg.Type, t types.Type) *vector.Vector {
	if narrow, ok := promotedFrom[t.Kind]; ok && len(encoded) == 4 {
		own = narrow
	}
	switch own.(type) {
	case iceberg.FixedType:
		own = iceberg.BinaryType{} // It may have been cut short.
	case iceberg.UUIDType:
		return nil // Writers have disagreed on their order.
	}
	literal, err := iceberg.LiteralFromBytes(own, encoded)
	if err != nil {
		return nil
	}
	v, _ := vectorOf(literal, t) // A bound is only a help.
	return v
}

// initialDefault returns the value of a field in the files from before it was added, or nil for null.
func initialDefault(f iceberg.NestedField, t types.Type) (*vector.Vector, error) {
	if f.InitialDefault == nil {
		return nil, nil
	}
	value, err := parseDefault(f, t)
	if err != nil {
		return nil, unsupported("the initial default of `%s` cannot be read: %w", f.Name, err)
	}
	return vectorOf(value, t)
}

// parseDefault reads the spec's JSON form of a single value.
func parseDefault(f iceberg.NestedField, t types.Type) (any, error) {
	encoded, err := json.Marshal(f.InitialDefault)
	if err != nil {
		return nil, err
	}
	text, isText := f.InitialDefault.(string)
	switch _, isUUID := f.Type.(iceberg.UUIDType); {
	case t.IsNested():
		return nil, fmt.Errorf("defaults of the type %s are not supported", t)
	case t.Kind == types.KindBinary && !isUUID:
		return hex.DecodeString(text)
	case t.Kind == types.KindFloat:
		return unmarshal[float32](encoded)
	case t.Kind == types.KindDouble:
		return unmarshal[float64](encoded)
	case t.Kind == types.KindBoolean:
		return unmarshal[bool](encoded)
	case isText:
		return iceberg.StringLiteral(text).To(f.Type)
	case t.Storage() == types.StoreInt32:
		return unmarshal[int32](encoded)
	}
	return unmarshal[int64](encoded)
}

func unmarshal[T any](encoded []byte) (value T, err error) {
	err = json.Unmarshal(encoded, &value)
	return value, err
}
