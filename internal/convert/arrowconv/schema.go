// Package arrowconv converts between vectors and Arrow arrays, without a copy where their layouts agree.
package arrowconv

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
)

// Schema returns the Arrow schema of columns. Timestamps carry the zone.
func Schema(fields []types.Field, zone *time.Location) *arrow.Schema {
	return arrow.NewSchema(arrowFields(fields, zone), nil)
}

func arrowFields(fields []types.Field, zone *time.Location) []arrow.Field {
	result := make([]arrow.Field, len(fields))
	for i, f := range fields {
		result[i] = arrow.Field{Name: f.Name, Type: DataType(f.Type, zone), Nullable: !f.NotNull}
	}
	return result
}

var arrowTypes = map[types.Kind]arrow.DataType{
	types.KindVoid: arrow.Null, types.KindBoolean: arrow.FixedWidthTypes.Boolean,
	types.KindByte: arrow.PrimitiveTypes.Int8, types.KindShort: arrow.PrimitiveTypes.Int16,
	types.KindInt: arrow.PrimitiveTypes.Int32, types.KindLong: arrow.PrimitiveTypes.Int64,
	types.KindFloat: arrow.PrimitiveTypes.Float32, types.KindDouble: arrow.PrimitiveTypes.Float64,
	types.KindString: arrow.BinaryTypes.String, types.KindBinary: arrow.BinaryTypes.Binary,
	types.KindDate: arrow.FixedWidthTypes.Date32, types.KindTimestampNTZ: &arrow.TimestampType{Unit: arrow.Microsecond},
	types.KindDayTime: arrow.FixedWidthTypes.Duration_us, types.KindYearMonth: arrow.FixedWidthTypes.MonthInterval,
	types.KindCalendarInterval: arrow.FixedWidthTypes.MonthDayNanoInterval,
}

// DataType returns the Arrow type that values of t are exported as.
func DataType(t types.Type, zone *time.Location) arrow.DataType {
	switch t.Kind {
	case types.KindDecimal:
		return &arrow.Decimal128Type{Precision: int32(t.Precision), Scale: int32(t.Scale)}
	case types.KindTimestamp:
		return &arrow.TimestampType{Unit: arrow.Microsecond, TimeZone: zoneName(zone)}
	case types.KindArray:
		return arrow.ListOfField(arrowFields(t.Fields, zone)[0])
	case types.KindMap:
		entries := arrow.MapOf(DataType(t.Key(), zone), DataType(t.Value(), zone))
		entries.SetItemNullable(!t.Fields[1].NotNull)
		return entries
	case types.KindVariant:
		return variantType
	case types.KindStruct:
		return arrow.StructOf(arrowFields(t.Fields, zone)...)
	}
	return arrowTypes[t.Kind]
}

// variantType is a variant as Spark gives it to Arrow.
var variantType = arrow.StructOf(
	arrow.Field{Name: "value", Type: arrow.BinaryTypes.Binary},
	arrow.Field{Name: "metadata", Type: arrow.BinaryTypes.Binary,
		Metadata: arrow.NewMetadata([]string{"variant"}, []string{"true"})},
)

func isVariant(dt arrow.DataType) bool {
	if extension, ok := dt.(arrow.ExtensionType); ok {
		return strings.HasSuffix(extension.ExtensionName(), "parquet.variant")
	}
	pair, ok := dt.(*arrow.StructType)
	if !ok {
		return false
	}
	metadata, _ := pair.FieldByName("metadata")
	mark, _ := metadata.Metadata.GetValue("variant")
	return mark == "true"
}

// zoneName spells a zone as Arrow wants it: a region, or an offset such as +07:00.
func zoneName(zone *time.Location) string {
	if name := zone.String(); strings.Contains(name, "/") || !strings.ContainsAny(name, "+-") {
		return name
	}
	return time.Unix(0, 0).In(zone).Format("-07:00")
}

var sparkTypes = map[arrow.Type]types.Type{
	arrow.NULL: types.Void, arrow.BOOL: types.Boolean,
	arrow.INT8: types.Byte, arrow.INT16: types.Short, arrow.INT32: types.Int, arrow.INT64: types.Long,
	arrow.UINT8: types.Short, arrow.UINT16: types.Int, arrow.UINT32: types.Long, arrow.UINT64: types.Decimal(20, 0),
	arrow.FLOAT16: types.Float, arrow.FLOAT32: types.Float, arrow.FLOAT64: types.Double,
	arrow.STRING: types.String, arrow.LARGE_STRING: types.String, arrow.STRING_VIEW: types.String,
	arrow.BINARY: types.Binary, arrow.LARGE_BINARY: types.Binary, arrow.BINARY_VIEW: types.Binary, arrow.FIXED_SIZE_BINARY: types.Binary,
	arrow.DATE32: types.Date, arrow.DATE64: types.Date, arrow.DURATION: types.DayTime, arrow.INTERVAL_MONTHS: types.YearMonth,
	arrow.INTERVAL_DAY_TIME: types.CalendarInterval, arrow.INTERVAL_MONTH_DAY_NANO: types.CalendarInterval,
}

// typeOf returns the type that dt is imported as. What has no Spark type, at any depth, becomes text, and is added to
// *unmapped.
func typeOf(dt arrow.DataType, unmapped *[]arrow.DataType) types.Type {
	if isVariant(dt) {
		return types.Variant
	}
	switch dt := dt.(type) {
	case arrow.ExtensionType:
		return typeOf(dt.StorageType(), unmapped)
	case *arrow.DictionaryType:
		return typeOf(dt.ValueType, unmapped)
	case *arrow.RunEndEncodedType:
		return typeOf(dt.Encoded(), unmapped)
	case *arrow.TimestampType:
		if dt.TimeZone == "" {
			return types.TimestampNTZ
		}
		return types.Timestamp
	case arrow.DecimalType:
		if isMappedDecimal(dt) {
			return types.Decimal(int(dt.GetPrecision()), int(dt.GetScale()))
		}
	case *arrow.MapType:
		return types.Map(typeOf(dt.KeyType(), unmapped), typeOf(dt.ItemType(), unmapped))
	case arrow.ListLikeType:
		return types.Array(typeOf(dt.Elem(), unmapped))
	case *arrow.StructType:
		fields := make([]types.Field, dt.NumFields())
		for i, f := range dt.Fields() {
			fields[i] = types.Field{Name: f.Name, Type: typeOf(f.Type, unmapped)}
		}
		return types.Struct(fields...)
	}
	if t, ok := sparkTypes[dt.ID()]; ok {
		return t
	}
	*unmapped = append(*unmapped, dt)
	return types.String
}

func isMappedDecimal(dt arrow.DecimalType) bool {
	return dt.GetPrecision() >= 1 && dt.GetPrecision() <= types.MaxPrecision && dt.GetScale() >= 0 && dt.GetScale() <= dt.GetPrecision()
}

// Fields returns the columns that an Arrow schema is imported as. It warns of each that goes value by value.
func Fields(env *runenv.Env, schema *arrow.Schema) ([]types.Field, error) {
	fields, fallbacks, err := fieldsOf(env, schema)
	for _, f := range fallbacks {
		warning := fmt.Sprintf("Column `%s` has Arrow type %s, which has no columnar mapping, so its conversion fell back to text, value by value.", f.Name, f.Type)
		if _, advice := env.Gathered(); !slices.Contains(advice, warning) {
			env.Logger.WarnContext(env.Ctx, "Arrow conversion fell back to text, value by value", "column", f.Name, "type", f.Type.String())
			env.Advise(warning)
		}
	}
	return fields, err
}

func fieldsOf(env *runenv.Env, schema *arrow.Schema) (fields []types.Field, fallbacks []arrow.Field, err error) {
	fields = make([]types.Field, schema.NumFields())
	for i, f := range schema.Fields() {
		var unmapped []arrow.DataType
		fields[i] = types.Field{Name: f.Name, Type: typeOf(f.Type, &unmapped)}
		if unmapped == nil {
			continue
		}
		if env.ArrowEnabled && !env.ArrowFallback {
			return nil, nil, errs.New("UNSUPPORTED_ARROWTYPE", "column `%s` has Arrow type %s, which has no columnar mapping: set %s to read it as text",
				f.Name, f.Type, settings.ArrowFallbackEnabled)
		}
		fallbacks = append(fallbacks, f)
	}
	return fields, fallbacks, nil
}

// Declared returns the fields that a schema is imported as, with NotNull where it says so.
func Declared(fields []types.Field, described []arrow.Field) []types.Field {
	return lo.Map(fields, func(f types.Field, i int) types.Field {
		f.NotNull = !described[i].Nullable
		nested, ok := described[i].Type.(arrow.NestedType)
		if entries, isMap := nested.(*arrow.MapType); isMap {
			nested = entries.Elem().(arrow.NestedType)
		}
		if _, isRuns := nested.(*arrow.RunEndEncodedType); ok && !isRuns && f.Type.IsNested() {
			f.Type.Fields = Declared(f.Type.Fields, nested.Fields())
		}
		return f
	})
}
