package wire

import (
	"errors"
	"fmt"

	"github.com/gleed/gleed/internal/columnar/types"
)

// plainTypes gives the member of a DataType for each kind without parameters.
var plainTypes = map[types.Kind]func(*DataType) **Empty{
	types.KindVoid:             func(d *DataType) **Empty { return &d.Null },
	types.KindBoolean:          func(d *DataType) **Empty { return &d.Boolean },
	types.KindByte:             func(d *DataType) **Empty { return &d.Byte },
	types.KindShort:            func(d *DataType) **Empty { return &d.Short },
	types.KindInt:              func(d *DataType) **Empty { return &d.Integer },
	types.KindLong:             func(d *DataType) **Empty { return &d.Long },
	types.KindFloat:            func(d *DataType) **Empty { return &d.Float },
	types.KindDouble:           func(d *DataType) **Empty { return &d.Double },
	types.KindString:           func(d *DataType) **Empty { return &d.String_ },
	types.KindBinary:           func(d *DataType) **Empty { return &d.Binary },
	types.KindDate:             func(d *DataType) **Empty { return &d.Date },
	types.KindTimestamp:        func(d *DataType) **Empty { return &d.Timestamp },
	types.KindTimestampNTZ:     func(d *DataType) **Empty { return &d.TimestampNtz },
	types.KindCalendarInterval: func(d *DataType) **Empty { return &d.CalendarInterval },
	types.KindVariant:          func(d *DataType) **Empty { return &d.Variant },
}

// TypeOf returns t for Spark, with everything in it nullable.
func TypeOf(t types.Type) *DataType {
	d := new(DataType)
	interval := func(first types.Unit) *IntervalType {
		return &IntervalType{StartField: new(int32(t.Start - first)), EndField: new(int32(t.End - first))}
	}
	switch t.Kind {
	case types.KindDecimal:
		d.Decimal = &DecimalType{Precision: new(int32(t.Precision)), Scale: new(int32(t.Scale))}
	case types.KindYearMonth:
		d.YearMonthInterval = interval(types.Year)
	case types.KindDayTime:
		d.DayTimeInterval = interval(types.Day)
	case types.KindArray:
		d.Array = &ArrayType{ElementType: TypeOf(t.Elem()), ContainsNull: true}
	case types.KindMap:
		d.Map = &MapType{KeyType: TypeOf(t.Key()), ValueType: TypeOf(t.Value()), ValueContainsNull: true}
	case types.KindStruct:
		d.Struct = new(StructType)
		for _, f := range t.Fields {
			d.Struct.Fields = append(d.Struct.Fields, &StructField{Name: f.Name, DataType: TypeOf(f.Type), Nullable: true})
		}
	default:
		*plainTypes[t.Kind](d) = &Empty{}
	}
	return d
}

// Type is the inverse of TypeOf, but keeps what cannot be null.
func (d *DataType) Type() (types.Type, error) {
	for kind, member := range plainTypes {
		if *member(d) != nil {
			return types.Type{Kind: kind}, nil
		}
	}
	interval := func(i *IntervalType, first types.Unit) types.Type {
		return types.Interval(first+types.Unit(i.GetStartField()), first+types.Unit(i.GetEndField()))
	}
	switch {
	case d.Char != nil, d.VarChar != nil:
		return types.String, nil
	case d.Decimal != nil:
		return types.Decimal(int(d.Decimal.GetPrecision()), int(d.Decimal.GetScale())), nil
	case d.YearMonthInterval != nil:
		return interval(d.YearMonthInterval, types.Year), nil
	case d.DayTimeInterval != nil:
		return interval(d.DayTimeInterval, types.Day), nil
	case d.Array != nil:
		element, err := d.Array.ElementType.Type()
		t := types.Array(element)
		t.Fields[0].NotNull = !d.Array.ContainsNull
		return t, err
	case d.Map != nil:
		key, keyErr := d.Map.KeyType.Type()
		value, err := d.Map.ValueType.Type()
		t := types.Map(key, value)
		t.Fields[0].NotNull, t.Fields[1].NotNull = true, !d.Map.ValueContainsNull
		return t, errors.Join(keyErr, err)
	case d.Struct != nil:
		fields := make([]types.Field, len(d.Struct.Fields))
		for i, f := range d.Struct.Fields {
			t, err := f.DataType.Type()
			if err != nil {
				return t, fmt.Errorf("`%s`: %w", f.Name, err)
			}
			fields[i] = types.Field{Name: f.Name, Type: t, NotNull: !f.Nullable}
		}
		return types.Struct(fields...), nil
	}
	return types.Void, errors.New("its type is one that Gleed does not have, such as time: cast it")
}
