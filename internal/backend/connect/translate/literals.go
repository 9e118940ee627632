package translate

import (
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// Text returns a string constant.
func Text(value string) *wire.Expression {
	return &wire.Expression{Literal: &wire.Literal{String_: &value}}
}

func boolean(value bool) *wire.Expression {
	return &wire.Expression{Literal: &wire.Literal{Boolean: &value}}
}

func null(t types.Type) *wire.Expression {
	return &wire.Expression{Literal: &wire.Literal{Null: wire.TypeOf(t)}}
}

// constant returns a row of a flat vector.
func constant(v *vector.Vector, row int) *wire.Expression {
	switch t := v.Type; {
	case v.IsNull(row):
		return null(t)
	case t.IsNested():
		return nestedConstant(v, row)
	case t.Kind == types.KindVariant:
		// Spark Connect has no literal of this type.
		return Function("parse_json", Text(string(valuetext.AppendVariant(nil, variantvalue.Of(v.Bytes(row)), time.UTC))))
	case t.Kind == types.KindDayTime && !t.Equal(types.DayTime), t.Kind == types.KindYearMonth && !t.Equal(types.YearMonth):
		return cast(&wire.Expression{Literal: literal(v, row)}, t)
	}
	return &wire.Expression{Literal: literal(v, row)}
}

func nestedConstant(v *vector.Vector, row int) *wire.Expression {
	var parts []*wire.Expression
	if v.Type.Kind == types.KindStruct {
		for f, field := range v.Type.Fields {
			parts = append(parts, Text(field.Name), constant(v.Children[f], row))
		}
		return Function("named_struct", parts...)
	}
	start, end := v.Span(row)
	name, sources := "array", v.Children
	if v.Type.Kind == types.KindMap {
		name, sources = "map", v.Children[0].Children
	}
	for element := start; element < end; element++ {
		parts = append(parts, lo.Map(sources, func(source *vector.Vector, _ int) *wire.Expression { return constant(source, element) })...)
	}
	return lo.Ternary(parts == nil, cast(Function(name), v.Type), Function(name, parts...))
}

func literal(v *vector.Vector, row int) *wire.Literal {
	l := new(wire.Literal)
	short := map[types.Kind]**int32{types.KindByte: &l.Byte, types.KindShort: &l.Short, types.KindInt: &l.Integer, types.KindDate: &l.Date, types.KindYearMonth: &l.YearMonthInterval}
	long := map[types.Kind]**int64{types.KindLong: &l.Long, types.KindTimestamp: &l.Timestamp, types.KindTimestampNTZ: &l.TimestampNtz, types.KindDayTime: &l.DayTimeInterval}
	switch t := v.Type; {
	case short[t.Kind] != nil:
		*short[t.Kind] = new(int32(v.Integer(row)))
	case long[t.Kind] != nil:
		*long[t.Kind] = new(v.Integer(row))
	case t.Kind == types.KindBoolean:
		l.Boolean = &vector.Values[bool](v)[row]
	case t.Kind == types.KindFloat:
		l.Float = &vector.Values[float32](v)[row]
	case t.Kind == types.KindDouble:
		l.Double = &vector.Values[float64](v)[row]
	case t.Kind == types.KindString:
		l.String_ = new(v.Str(row))
	case t.Kind == types.KindBinary:
		l.Binary = append([]byte{}, v.Bytes(row)...)
	case t.Kind == types.KindDecimal:
		l.Decimal = &wire.DecimalValue{Value: string(valuetext.AppendDecimal(nil, v.Unscaled(row), t.Scale)), Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale))}
	default:
		c := vector.Values[types.Calendar](v)[row]
		l.CalendarInterval = &wire.CalendarValue{Months: c.Months, Days: c.Days, Microseconds: c.Micros}
	}
	return l
}
