package parquet

import (
	"fmt"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format/parquet/encoding"
	"github.com/gleed/gleed/internal/storage/format/parquet/meta"
)

// storage is how a leaf's values are kept in the file.
type storage struct {
	encoding.Layout
	// convert turns PLAIN values of a fixed width into a vector's. It is nil if they are the same.
	convert  converter
	unsigned bool
	// hybrid says that convert rebases timestamps, which does not keep the order of old ones.
	hybrid bool
	// unreadable says why the values have no type here. The file's other columns can still be read.
	unreadable error
}

var physicalWidths = map[meta.Physical]int{meta.Boolean: 1, meta.Int32: 4, meta.Int64: 8, meta.Int96: 12, meta.Float: 4, meta.Double: 8, meta.ByteArray: 0}

// primitiveOf returns a leaf's type. An annotation that Gleed does not know leaves the physical type as it is.
func primitiveOf(e *meta.Element) (t types.Type, s storage, err error) {
	width, known := physicalWidths[*e.Physical]
	if *e.Physical == meta.FixedByteArray {
		width, known = int(e.Length), e.Length > 0
	}
	if !known {
		return t, s, errSchema
	}
	s.Layout = encoding.Layout{Physical: *e.Physical, Width: width}
	switch logical := logicalOf(e); {
	case logical.Null != nil && width > 0:
		t, s.convert = types.Void, zeros
	case logical.Decimal != nil && logical.Decimal.Precision > types.MaxPrecision:
		s.unreadable = fmt.Errorf("it is a decimal of %d digits, and the limit is %d", logical.Decimal.Precision, types.MaxPrecision)
	case logical.Decimal != nil:
		t, s.convert, err = decimalOf(logical.Decimal, s.Layout)
	case s.Physical == meta.Int32:
		t, s.convert = int32Of(logical)
		s.unsigned = logical.Integer != nil && !logical.Integer.Signed
	case s.Physical == meta.Int64:
		t, s.convert = int64Of(logical)
		s.unsigned = logical.Integer != nil && !logical.Integer.Signed
	case s.Physical == meta.Int96:
		t, s.convert = types.Timestamp, fromInt96
	case s.Physical == meta.Boolean:
		t = types.Boolean
	case s.Physical == meta.Float:
		t = types.Float
	case s.Physical == meta.Double:
		t = types.Double
	case logical.Float16 != nil && width == 2:
		t, s.convert = types.Float, fromFloat16
	case e.Converted != nil && *e.Converted == meta.Interval && width == 12:
		t, s.convert = types.CalendarInterval, fromInterval
	case logical.String != nil || logical.Enum != nil || logical.JSON != nil:
		t = types.String
	default:
		t = types.Binary
	}
	return t, s, err
}

// logicalOf returns e's annotation in its newer form.
func logicalOf(e *meta.Element) meta.Logical {
	if e.Logical != (meta.Logical{}) || e.Converted == nil {
		return e.Logical
	}
	set := &meta.Flag{}
	millis, micros := &meta.TimeType{UTC: true, Unit: meta.TimeUnit{Millis: set}}, &meta.TimeType{UTC: true, Unit: meta.TimeUnit{Micros: set}}
	switch c := *e.Converted; c {
	case meta.UTF8, meta.Enum, meta.JSON:
		return meta.Logical{String: set}
	case meta.Decimal:
		decimal := new(meta.DecimalType)
		if e.Precision != nil {
			decimal.Precision = *e.Precision
		}
		if e.Scale != nil {
			decimal.Scale = *e.Scale
		}
		return meta.Logical{Decimal: decimal}
	case meta.Date:
		return meta.Logical{Date: set}
	case meta.TimeMillis:
		return meta.Logical{Time: millis}
	case meta.TimeMicros:
		return meta.Logical{Time: micros}
	case meta.TimestampMillis:
		return meta.Logical{Timestamp: millis}
	case meta.TimestampMicros:
		return meta.Logical{Timestamp: micros}
	case meta.Unsigned8, meta.Unsigned16, meta.Unsigned32, meta.Unsigned64:
		return meta.Logical{Integer: &meta.IntegerType{Bits: 8 << (c - meta.Unsigned8)}}
	case meta.Signed8, meta.Signed16, meta.Signed32, meta.Signed64:
		return meta.Logical{Integer: &meta.IntegerType{Bits: 8 << (c - meta.Signed8), Signed: true}}
	}
	return meta.Logical{}
}

// timeOfDay is the type of a TIME column: the time since midnight.
var timeOfDay = types.Interval(types.Hour, types.Second)

func int32Of(logical meta.Logical) (types.Type, converter) {
	switch {
	case logical.Date != nil:
		return types.Date, nil
	case logical.Time != nil:
		return timeOfDay, fromMillis[int32]
	case logical.Integer == nil:
		return types.Int, nil
	}
	switch *logical.Integer {
	case meta.IntegerType{Bits: 8, Signed: true}:
		return types.Byte, cast[int32, int8]
	case meta.IntegerType{Bits: 16, Signed: true}, meta.IntegerType{Bits: 8}:
		return types.Short, cast[int32, int16]
	case meta.IntegerType{Bits: 32}:
		return types.Long, cast[uint32, int64]
	}
	return types.Int, nil
}

func int64Of(logical meta.Logical) (types.Type, converter) {
	t, clock := timeOfDay, logical.Time
	if logical.Timestamp != nil {
		t, clock = types.TimestampNTZ, logical.Timestamp
		if clock.UTC {
			t = types.Timestamp
		}
	}
	switch {
	case logical.Integer != nil && !logical.Integer.Signed:
		return types.Decimal(20, 0), widen[uint64]
	case clock == nil:
		return types.Long, nil
	case clock.Unit.Millis != nil:
		return t, fromMillis[int64]
	case clock.Unit.Nanos != nil:
		return t, fromNanos
	case clock.Unit.Micros != nil:
		return t, nil
	}
	return types.Long, nil
}

func decimalOf(d *meta.DecimalType, layout encoding.Layout) (types.Type, converter, error) {
	t := types.Decimal(int(d.Precision), int(d.Scale))
	if t.Precision < 1 || t.Scale < 0 || t.Scale > t.Precision {
		return t, nil, fmt.Errorf("%s is not supported: a decimal has 1 to %d digits, and a scale within them", t, types.MaxPrecision)
	}
	long := t.Storage() == types.StoreInt128
	switch {
	case layout.Physical == meta.Int32 && !long:
		return t, cast[int32, int64], nil
	case layout.Physical == meta.Int64 && !long:
		return t, nil, nil
	case layout.Physical == meta.Int64:
		return t, widen[int64], nil
	case layout.Physical == meta.ByteArray:
		return t, fromBigEndian(paddedDecimal, long), nil
	case layout.Physical == meta.FixedByteArray:
		return t, fromBigEndian(layout.Width, long), nil
	}
	return t, nil, errSchema
}
