package types

// Storage is how a vector holds a type's values. Kernels that only move or compare values switch on it.
type Storage uint8

// The storage classes, named after the Go type of one value.
const (
	StoreBool Storage = iota // boolean and void
	StoreInt8
	StoreInt16
	StoreInt32 // int, date, year-month interval
	StoreInt64 // bigint, timestamps, day-time interval, decimals of up to 18 digits (unscaled)
	StoreFloat32
	StoreFloat64
	StoreInt128 // longer decimals (unscaled), calendar interval
	StoreBytes  // string, binary and variant
	StoreList   // array and map
	StoreStruct
)

var storages = [...]Storage{
	KindVoid: StoreBool, KindBoolean: StoreBool, KindByte: StoreInt8, KindShort: StoreInt16, KindInt: StoreInt32,
	KindLong: StoreInt64, KindDecimal: StoreInt64, KindFloat: StoreFloat32, KindDouble: StoreFloat64,
	KindString: StoreBytes, KindBinary: StoreBytes, KindDate: StoreInt32, KindTimestamp: StoreInt64,
	KindTimestampNTZ: StoreInt64, KindDayTime: StoreInt64, KindYearMonth: StoreInt32,
	KindCalendarInterval: StoreInt128, KindArray: StoreList, KindMap: StoreList, KindStruct: StoreStruct,
	KindVariant: StoreBytes,
}

var widths = [...]int{
	StoreBool: 1, StoreInt8: 1, StoreInt16: 2, StoreInt32: 4, StoreInt64: 8, StoreFloat32: 4, StoreFloat64: 8,
	StoreInt128: 16, StoreStruct: 0,
}

// Storage returns t's storage class.
func (t Type) Storage() Storage {
	if t.Precision > MaxShortPrecision {
		return StoreInt128
	}
	return storages[t.Kind]
}

// Width returns the bytes in one value, or 0 if values vary in size.
func (t Type) Width() int { return widths[t.Storage()] }

// IsUnbounded reports whether a value may be of any size.
func (t Type) IsUnbounded() bool { return t.Storage() == StoreBytes || t.IsNested() }
