// Package types describes Spark's data types.
package types

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a type without its parameters.
type Kind uint8

// The kinds. The numeric ones are in order of widening, with KindDecimal between the integers and the floats.
const (
	KindVoid Kind = iota
	KindBoolean
	KindByte
	KindShort
	KindInt
	KindLong
	KindDecimal
	KindFloat
	KindDouble
	KindString
	KindBinary
	KindDate             // days since 1970-01-01
	KindTimestamp        // microseconds since the epoch
	KindTimestampNTZ     // microseconds since 1970-01-01 00:00 on the wall clock
	KindDayTime          // microseconds
	KindYearMonth        // months
	KindCalendarInterval // a Calendar
	KindVariant          // the metadata and then the value, in Parquet's variant encoding
	KindArray
	KindMap
	KindStruct
)

// Unit is a field of an interval type.
type Unit uint8

// The interval fields, largest first.
const (
	Year Unit = iota
	Month
	Day
	Hour
	Minute
	Second
)

var unitNames = [...]string{"year", "month", "day", "hour", "minute", "second"}

func (u Unit) String() string { return unitNames[u] }

// The most digits in a decimal, and in one that is stored as an int64.
const (
	MaxPrecision      = 38
	MaxShortPrecision = 18
)

// Type is an immutable data type. The zero Type is void.
type Type struct {
	Kind       Kind
	Start, End Unit // of a day-time or year-month interval
	// Bound and Length are set only in a declared type: see [Type.Plain].
	Bound     Bound
	Length    int32
	Precision int // of a decimal
	Scale     int
	Fields    []Field // a struct's fields, an array's element, or a map's key and value
}

// Field is a named type: a column of a schema, or a field of a struct.
type Field struct {
	Name string
	Type Type
	// NotNull and Comment are set only in a declared schema: see [Type.Plain].
	NotNull bool
	// ID is the field id in the files of a table format, or 0 for none. Plain drops it too.
	ID      int32
	Comment string
}

// Calendar is a value of the calendar interval type. It is as wide as an int128.Int.
type Calendar struct {
	Months, Days int32
	Micros       int64
}

// The types without parameters, and the widest interval types.
var (
	Void             = Type{Kind: KindVoid}
	Boolean          = Type{Kind: KindBoolean}
	Byte             = Type{Kind: KindByte}
	Short            = Type{Kind: KindShort}
	Int              = Type{Kind: KindInt}
	Long             = Type{Kind: KindLong}
	Float            = Type{Kind: KindFloat}
	Double           = Type{Kind: KindDouble}
	String           = Type{Kind: KindString}
	Binary           = Type{Kind: KindBinary}
	Date             = Type{Kind: KindDate}
	Timestamp        = Type{Kind: KindTimestamp}
	TimestampNTZ     = Type{Kind: KindTimestampNTZ}
	DayTime          = Interval(Day, Second)
	YearMonth        = Interval(Year, Month)
	CalendarInterval = Type{Kind: KindCalendarInterval}
	Variant          = Type{Kind: KindVariant}
)

// Decimal returns decimal(precision, scale).
func Decimal(precision, scale int) Type {
	return Type{Kind: KindDecimal, Precision: precision, Scale: scale}
}

// Interval returns the year-month or day-time interval type that spans the given fields.
func Interval(start, end Unit) Type {
	if start < Day {
		return Type{Kind: KindYearMonth, Start: start, End: end}
	}
	return Type{Kind: KindDayTime, Start: start, End: end}
}

// Array returns array<element>.
func Array(element Type) Type {
	return Type{Kind: KindArray, Fields: []Field{{Name: "element", Type: element}}}
}

// Map returns map<key,value>.
func Map(key, value Type) Type {
	return Type{Kind: KindMap, Fields: []Field{{Name: "key", Type: key}, {Name: "value", Type: value}}}
}

// Struct returns a struct of the fields.
func Struct(fields ...Field) Type { return Type{Kind: KindStruct, Fields: fields} }

// Elem returns an array's element type, or a map's entry type: struct<key,value>.
func (t Type) Elem() Type {
	if t.Kind == KindMap {
		return Struct(t.Fields...)
	}
	return t.Fields[0].Type
}

// Key returns a map's key type.
func (t Type) Key() Type { return t.Fields[0].Type }

// Value returns a map's value type.
func (t Type) Value() Type { return t.Fields[1].Type }

// IsIntegral reports whether t is tinyint, smallint, int or bigint.
func (t Type) IsIntegral() bool { return t.Kind >= KindByte && t.Kind <= KindLong }

// IsFloating reports whether t is float or double.
func (t Type) IsFloating() bool { return t.Kind == KindFloat || t.Kind == KindDouble }

// IsNumeric reports whether t is integral, floating or decimal.
func (t Type) IsNumeric() bool { return t.Kind >= KindByte && t.Kind <= KindDouble }

// IsDatetime reports whether t is date, timestamp or timestamp_ntz.
func (t Type) IsDatetime() bool { return t.Kind >= KindDate && t.Kind <= KindTimestampNTZ }

// IsInterval reports whether t is one of the three interval types.
func (t Type) IsInterval() bool { return t.Kind >= KindDayTime && t.Kind <= KindCalendarInterval }

// IsNested reports whether t is an array, map or struct.
func (t Type) IsNested() bool { return t.Kind >= KindArray }

// Contains reports whether t, or a type nested in it, is of the kind.
func (t Type) Contains(kind Kind) bool {
	return t.Kind == kind || slices.ContainsFunc(t.Fields, func(f Field) bool { return f.Type.Contains(kind) })
}

// Orderable reports whether values of t can be compared and sorted.
func (t Type) Orderable() bool { return t.Groupable() && !t.Contains(KindCalendarInterval) }

// Groupable reports whether equal values of t are stored alike, which those of a map or a variant need not be.
func (t Type) Groupable() bool { return !t.Contains(KindMap) && !t.Contains(KindVariant) }

// Equal reports whether the types are the same, field names included. It ignores what Plain removes.
func (t Type) Equal(other Type) bool {
	return t.Kind == other.Kind && t.Precision == other.Precision && t.Scale == other.Scale &&
		t.Start == other.Start && t.End == other.End &&
		slices.EqualFunc(t.Fields, other.Fields, func(a, b Field) bool { return a.Name == b.Name && a.Type.Equal(b.Type) })
}

var kindNames = [...]string{
	KindVoid: "void", KindBoolean: "boolean", KindByte: "tinyint", KindShort: "smallint", KindInt: "int",
	KindLong: "bigint", KindFloat: "float", KindDouble: "double", KindString: "string", KindBinary: "binary",
	KindDate: "date", KindTimestamp: "timestamp", KindTimestampNTZ: "timestamp_ntz", KindCalendarInterval: "interval",
	KindVariant: "variant",
}

// String returns Spark's simpleString: "bigint", "array<string>".
func (t Type) String() string {
	switch t.Kind {
	case KindDecimal:
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	case KindDayTime, KindYearMonth:
		if t.Start == t.End {
			return "interval " + t.Start.String()
		}
		return "interval " + t.Start.String() + " to " + t.End.String()
	case KindArray:
		return "array<" + t.Elem().String() + ">"
	case KindMap:
		return "map<" + t.Key().String() + "," + t.Value().String() + ">"
	case KindStruct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Name + ":" + f.Type.String()
		}
		return "struct<" + strings.Join(fields, ",") + ">"
	default:
		return kindNames[t.Kind]
	}
}

// SQL returns the type as Spark writes it in SQL and in messages: "BIGINT", "STRUCT<a: INT>".
func (t Type) SQL() string {
	switch t.Kind {
	case KindArray:
		return "ARRAY<" + t.Elem().SQL() + ">"
	case KindMap:
		return "MAP<" + t.Key().SQL() + ", " + t.Value().SQL() + ">"
	case KindStruct:
		fields := make([]string, len(t.Fields))
		for i, f := range t.Fields {
			fields[i] = f.Name + ": " + f.Type.SQL()
		}
		return "STRUCT<" + strings.Join(fields, ", ") + ">"
	default:
		return strings.ToUpper(t.String())
	}
}

// Names returns the names of the fields.
func Names(fields []Field) []string {
	names := make([]string, len(fields))
	for i, f := range fields {
		names[i] = f.Name
	}
	return names
}
