package sqlrows

import (
	"database/sql"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/gleed/gleed/internal/columnar/types"
)

// byName has the types that a database's name for them settles. INT and REAL are absent, since they have 64 bits in
// SQLite and 32 elsewhere.
var byName = map[string]types.Type{
	"BOOL": types.Boolean, "BOOLEAN": types.Boolean,
	"FLOAT4": types.Float, "FLOAT8": types.Double, "DOUBLE": types.Double, "DOUBLE PRECISION": types.Double,
	"DECIMAL": anyDecimal, "NUMERIC": anyDecimal, "NUMBER": anyDecimal, "UNSIGNED BIGINT": types.Decimal(20, 0),
	"DATE": types.Date, "TIMESTAMP": types.TimestampNTZ, "DATETIME": types.TimestampNTZ, "DATETIME2": types.TimestampNTZ,
	"SMALLDATETIME": types.TimestampNTZ, "TIMESTAMPTZ": types.Timestamp, "TIMESTAMP WITH TIME ZONE": types.Timestamp,
	"TEXT": types.String, "CHAR": types.String, "VARCHAR": types.String, "TIME": types.String, "TIMETZ": types.String,
	"BLOB": types.Binary, "TINYBLOB": types.Binary, "MEDIUMBLOB": types.Binary, "LONGBLOB": types.Binary, "BYTEA": types.Binary,
	"BINARY": types.Binary, "VARBINARY": types.Binary, "IMAGE": types.Binary, "RAW": types.Binary, "UNIQUEIDENTIFIER": types.Binary,
}

var anyDecimal = types.Type{Kind: types.KindDecimal}

var byScanType = map[reflect.Type]types.Type{
	reflect.TypeFor[bool](): types.Boolean, reflect.TypeFor[int8](): types.Short, reflect.TypeFor[uint8](): types.Short,
	reflect.TypeFor[int16](): types.Short, reflect.TypeFor[uint16](): types.Int, reflect.TypeFor[int32](): types.Int,
	reflect.TypeFor[uint32](): types.Long, reflect.TypeFor[int64](): types.Long, reflect.TypeFor[int](): types.Long,
	reflect.TypeFor[uint64](): types.Decimal(20, 0), reflect.TypeFor[float32](): types.Float, reflect.TypeFor[float64](): types.Double,
	reflect.TypeFor[time.Time](): types.Timestamp,
}

var (
	integerNames  = []string{"TINYINT", "SMALLINT", "MEDIUMINT", "INT", "INTEGER", "BIGINT", "INT2", "INT4", "INT8"}
	floatingNames = []string{"REAL", "FLOAT"}
)

// declaredType returns void if only the values can tell. A decimal's precision is 0 if that is not known.
func declaredType(c *sql.ColumnType) types.Type {
	name, arguments, _ := strings.Cut(strings.ToUpper(c.DatabaseTypeName()), "(")
	name = strings.TrimSpace(name)
	t, known := byName[name]
	switch {
	case t.Kind == types.KindDecimal && t.Precision == 0:
		precision, scale, ok := c.DecimalSize()
		if !ok {
			_, _ = fmt.Sscanf(strings.ReplaceAll(arguments, " ", ""), "%d,%d", &precision, &scale) // Either may be absent.
		}
		if precision >= 1 && precision <= types.MaxPrecision && scale >= 0 && scale <= precision {
			return types.Decimal(int(precision), int(scale))
		}
		return t
	case known:
		return t
	case name == "":
		return types.Void // SQLite's drivers would go by the first row.
	}
	t, known = byScanType[withoutNull(c.ScanType())]
	switch {
	case slices.Contains(integerNames, name) && !t.IsIntegral():
		return types.Long
	case slices.Contains(floatingNames, name) && !t.IsFloating():
		return types.Double
	case known:
		return t
	}
	return types.Void
}

// withoutNull returns T for *T and for the likes of sql.Null[T].
func withoutNull(t reflect.Type) reflect.Type {
	switch {
	case t == nil:
		return nil
	case t.Kind() == reflect.Pointer:
		return t.Elem()
	case t.Kind() == reflect.Struct && t.NumField() == 2 && t.Field(1).Name == "Valid":
		return t.Field(0).Type
	}
	return t
}
