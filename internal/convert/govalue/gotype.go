package govalue

import (
	"fmt"
	"reflect"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/convert/row"
)

var (
	anyType      = reflect.TypeFor[any]()
	rowType      = reflect.TypeFor[row.Row]()
	timeType     = reflect.TypeFor[time.Time]()
	dateType     = reflect.TypeFor[civil.Date]()
	dateTimeType = reflect.TypeFor[civil.DateTime]()
	decimalType  = reflect.TypeFor[decimal.Decimal]()
	durationType = reflect.TypeFor[time.Duration]()
	monthsType   = reflect.TypeFor[arrow.MonthInterval]()
	calendarType = reflect.TypeFor[arrow.MonthDayNanoInterval]()

	namedValuesType = reflect.TypeFor[map[string]any]()
)

// The types of Go values whose own type does not say how many digits they have.
var (
	defaultDecimal  = types.Decimal(types.MaxPrecision, 18)
	unsignedDecimal = types.Decimal(20, 0)
)

var typesByKind = map[reflect.Kind]types.Type{
	reflect.Bool: types.Boolean, reflect.String: types.String, reflect.Float32: types.Float, reflect.Float64: types.Double,
	reflect.Int8: types.Byte, reflect.Int16: types.Short, reflect.Int32: types.Int, reflect.Int64: types.Long, reflect.Int: types.Long,
	reflect.Uint8: types.Short, reflect.Uint16: types.Int, reflect.Uint32: types.Long,
	reflect.Uint64: unsignedDecimal, reflect.Uint: unsignedDecimal,
}

// scalarType returns the Spark type of a Go type that stands for a single value.
func scalarType(t reflect.Type) (types.Type, bool) {
	switch {
	case t == durationType:
		return types.DayTime, true
	case t == monthsType:
		return types.YearMonth, true
	case t == calendarType:
		return types.CalendarInterval, true
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return types.Binary, true
	case t.Kind() != reflect.Struct:
		scalar, ok := typesByKind[t.Kind()]
		return scalar, ok
	case t.ConvertibleTo(timeType):
		return types.Timestamp, true
	case t.ConvertibleTo(dateType):
		return types.Date, true
	case t.ConvertibleTo(dateTimeType):
		return types.TimestampNTZ, true
	case t.ConvertibleTo(decimalType):
		return defaultDecimal, true
	}
	return types.Void, false
}

// isBuiltIn reports whether t is one of the structs whose conversions are all spelled out here, whatever methods it has.
func isBuiltIn(t reflect.Type) bool {
	return t == timeType || t == dateType || t == dateTimeType || t == decimalType
}

// isNullWrapper reports whether t is a value followed by a Valid flag, as sql.NullString and sql.Null[T] are.
func isNullWrapper(t reflect.Type) bool {
	return t.Kind() == reflect.Struct && strings.HasPrefix(t.Name(), "Null") && t.NumField() == 2 &&
		t.Field(1).Name == "Valid" && t.Field(1).Type.Kind() == reflect.Bool
}

func isAny(t reflect.Type) bool { return t.Kind() == reflect.Interface && t.NumMethod() == 0 }

// HoldsNull reports whether t is a pointer, an interface, a sql.Null type, or a type that scans a null and stays one.
func HoldsNull(t reflect.Type) bool {
	return t.Kind() == reflect.Pointer || isAny(t) || isNullWrapper(t) || isOpaque(t) && scansNull(t)
}

// IsRecord reports whether t is a struct whose fields stand for columns, or a pointer to one.
func IsRecord(t reflect.Type) bool {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	_, isScalar := scalarType(t)
	return t.Kind() == reflect.Struct && !isScalar && !isNullWrapper(t) && t != rowType && !isOpaque(t)
}

// member is a field of a Go struct that stands for a column.
type member struct {
	name   string
	tagged bool
	goType reflect.Type
	offset uintptr
}

// interpretedPrivate starts the name of a field that is unexported in a notebook's cell.
const interpretedPrivate = "\U00012038"

// membersOf lists the exported fields of t, with those of embedded structs in their place.
func membersOf(t reflect.Type) ([]member, error) {
	members := appendMembers(nil, t, 0)
	if len(members) == 0 && t.NumField() > 0 {
		return nil, errs.New("UNSUPPORTED_DATATYPE", "Go type %s has no exported fields", t)
	}
	return members, nil
}

func appendMembers(members []member, t reflect.Type, offset uintptr) []member {
	for f := range t.Fields() {
		tag := f.Tag.Get("gleed")
		switch {
		case tag == "-":
		case f.Anonymous && tag == "" && f.Type.Kind() == reflect.Struct && IsRecord(f.Type):
			members = appendMembers(members, f.Type, offset+f.Offset)
		case !f.IsExported() || strings.HasPrefix(f.Name, interpretedPrivate):
		case tag != "":
			members = append(members, member{tag, true, f.Type, offset + f.Offset})
		default:
			members = append(members, member{f.Name, false, f.Type, offset + f.Offset})
		}
	}
	return members
}

// find returns the position of m's column.
func (m member) find(columns []string) (int, error) {
	i, err := row.Find(columns, m.name)
	if m.tagged || errs.ClassOf(err) != "UNRESOLVED_COLUMN" {
		return i, err
	}
	return row.FindBy(columns, m.name, func(a, b string) bool {
		return strings.EqualFold(strings.ReplaceAll(a, "_", ""), strings.ReplaceAll(b, "_", ""))
	})
}

// locate says in which field or column err arose.
func locate(kind, name string, err error) error {
	if err == nil {
		return nil
	}
	return errs.Wrap(fmt.Errorf("%s `%s`: %w", kind, name, err))
}

func inField(name string, err error) error { return locate("field", name, err) }

// InColumn says in which column err arose. Nil stays nil.
func InColumn(name string, err error) error { return locate("column", name, err) }

// PointsToMutable reports whether a copy of a t shares memory with it that may change.
func PointsToMutable(t reflect.Type) bool {
	switch t.Kind() {
	case reflect.Pointer:
		return t != reflect.TypeFor[*time.Location]() // A zone is known by its address.
	case reflect.Slice, reflect.Map, reflect.Interface:
		return true
	case reflect.Array:
		return PointsToMutable(t.Elem())
	case reflect.Struct:
		for f := range t.Fields() {
			if PointsToMutable(f.Type) {
				return true
			}
		}
	}
	return false
}
