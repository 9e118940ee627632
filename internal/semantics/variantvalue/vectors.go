package variantvalue

import (
	"cmp"
	"slices"

	"github.com/google/uuid"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Holds reports whether a variant can have the values of a type. Those of a struct or a map become objects.
func Holds(t types.Type) bool {
	return !t.IsInterval() && (t.Kind != types.KindMap || t.Key().Kind == types.KindString) &&
		!slices.ContainsFunc(t.Fields, func(f types.Field) bool { return !Holds(f.Type) })
}

var kindsOfTimes = map[types.Kind]Kind{types.KindDate: Date, types.KindTimestamp: Timestamp, types.KindTimestampNTZ: TimestampNTZ}

// Row adds a row of a vector whose type a variant Holds.
func (b *Builder) Row(v *vector.Vector, row int) error {
	if v.IsNull(row) {
		b.Fixed(Null, 0)
		return nil
	}
	switch v, row = v.Resolve(row); v.Type.Kind {
	case types.KindBoolean:
		b.Bool(vector.Values[bool](v)[row])
	case types.KindFloat:
		b.Fixed(Float, int64(vector.Values[uint32](v)[row]))
	case types.KindDouble:
		b.Double(vector.Values[float64](v)[row])
	case types.KindDecimal:
		b.Decimal(v.Unscaled(row), v.Type.Scale)
	case types.KindString:
		b.Bytes(String, v.Bytes(row))
	case types.KindBinary:
		b.Bytes(Binary, v.Bytes(row))
	case types.KindDate, types.KindTimestamp, types.KindTimestampNTZ:
		b.Fixed(kindsOfTimes[v.Type.Kind], v.Integer(row))
	case types.KindVariant:
		return b.Copy(Of(v.Bytes(row)))
	case types.KindArray, types.KindMap, types.KindStruct:
		return b.nestedRow(v, row)
	default:
		b.Integer(v.Integer(row))
	}
	return nil
}

func (b *Builder) nestedRow(v *vector.Vector, row int) (err error) {
	start := b.Begin()
	switch v.Type.Kind {
	case types.KindStruct:
		for i := 0; i < len(v.Children) && err == nil; i++ {
			b.Key(vector.Bytes(v.Type.Fields[i].Name))
			err = b.Row(v.Children[i], row)
		}
	case types.KindMap:
		keys, values := v.Children[0].Children[0], v.Children[0].Children[1]
		for i, end := v.Span(row); i < end && err == nil; i++ {
			b.Key(keys.Bytes(i))
			err = b.Row(values, i)
		}
	default:
		for i, end := v.Span(row); i < end && err == nil; i++ {
			b.Element()
			err = b.Row(v.Children[0], i)
		}
		b.EndArray(start)
		return err
	}
	return cmp.Or(err, b.EndObject(start))
}

var primitiveTypes = [...]types.Type{
	Null: types.Void, True: types.Boolean, False: types.Boolean, Int8: types.Long, Int16: types.Long, Int32: types.Long,
	Int64: types.Long, Double: types.Double, Date: types.Date, Timestamp: types.Timestamp, TimestampNTZ: types.TimestampNTZ,
	Float: types.Float, Binary: types.Binary, String: types.String, Time: types.Interval(types.Hour, types.Second),
	TimestampNanos: types.Timestamp, TimestampNTZNanos: types.TimestampNTZ, UUID: types.String,
}

// Type returns that of a primitive. A time of day is the time since midnight, and a UUID is its text.
func (v Value) Type() types.Type {
	if kind := v.Kind(); kind < Decimal4 || kind > Decimal16 {
		return primitiveTypes[kind]
	}
	unscaled, scale := v.Decimal()
	precision := max(scale, 1)
	for !unscaled.Fits(precision) {
		precision++
	}
	return types.Decimal(precision, scale)
}

// AppendTo appends a primitive to a vector of its Type.
func (v Value) AppendTo(out *vector.Vector) {
	switch kind, storage := v.Kind(), out.Type.Storage(); {
	case kind == Null:
		out.AppendNull()
	case kind == UUID:
		out.AppendString(uuid.UUID(v.Bytes()).String())
	case storage == types.StoreBytes:
		out.AppendBytes(v.Bytes())
	case storage == types.StoreBool:
		vector.Append(out, kind == True)
	case kind == Double:
		vector.Append(out, v.Float())
	case kind == Float:
		vector.Append(out, float32(v.Float()))
	case kind == Date:
		vector.Append(out, int32(v.Integer()))
	case out.Type.Kind != types.KindDecimal:
		vector.Append(out, v.Integer())
	default:
		unscaled, _ := v.Decimal()
		if storage == types.StoreInt128 {
			vector.Append(out, unscaled)
		} else {
			vector.Append(out, unscaled.Lo)
		}
	}
}

// Pair is a variant as Parquet and Arrow have it, in Spark's order.
var Pair = types.Struct(types.Field{Name: "value", Type: types.Binary}, types.Field{Name: "metadata", Type: types.Binary})

// Split returns variants as a flat vector of Pair.
func Split(arena *vector.Arena, v *vector.Vector) *vector.Vector {
	out := arena.New(Pair, 0)
	for row := range v.Len {
		var metadata, value []byte
		if !v.IsNull(row) {
			metadata, value = Of(v.Bytes(row)).Parts()
		}
		out.Children[0].AppendBytes(value)
		out.Children[1].AppendBytes(metadata)
		out.EndRow()
		if v.IsNull(row) {
			out.SetNull(row)
		}
	}
	return out
}
