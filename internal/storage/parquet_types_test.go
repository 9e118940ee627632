package storage_test

import (
	"bytes"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	dfio "github.com/gleed/gleed/io"
)

// arrowFile has arrow-go write columns a, b, c and so on, from rows of JSON.
func arrowFile(t *testing.T, columns []arrow.DataType, rows string, properties ...parquet.WriterProperty) string {
	fields := make([]arrow.Field, len(columns))
	for i, column := range columns {
		fields[i] = arrow.Field{Name: string(rune('a' + i)), Type: column, Nullable: true}
	}
	record, _, err := array.RecordFromJSON(memory.DefaultAllocator, arrow.NewSchema(fields, nil), strings.NewReader(rows))
	must(t, err)
	var out bytes.Buffer
	table := array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record})
	must(t, pqarrow.WriteTable(table, &out, 10, parquet.NewWriterProperties(properties...), pqarrow.DefaultWriterProps()))
	return put(t, t.TempDir(), "a.parquet", out.String())
}

func TestUnsignedAndHalfFloats(t *testing.T) {
	p := arrow.PrimitiveTypes
	path := arrowFile(t, []arrow.DataType{p.Uint8, p.Uint16, p.Uint32, p.Uint64, arrow.FixedWidthTypes.Float16},
		`[{"a":255,"b":65535,"c":4294967295,"d":"18446744073709551615","e":-65504},{"e":0.5},{"e":"Inf"},{"e":"NaN"}]`)
	read(t, dfio.Parquet(path)).want(t, "a:smallint,b:int,c:bigint,d:decimal(20,0),e:float", "255|65535|4294967295|18446744073709551615|-65504.0",
		"NULL|NULL|NULL|NULL|0.5", "NULL|NULL|NULL|NULL|Infinity", "NULL|NULL|NULL|NULL|NaN")
}

func TestTimeUnits(t *testing.T) {
	f := arrow.FixedWidthTypes
	path := arrowFile(t, []arrow.DataType{f.Timestamp_ms, f.Timestamp_us, &arrow.TimestampType{Unit: arrow.Nanosecond}}, `[{"a":1500,"b":1500,"c":-1}]`)
	read(t, dfio.Parquet(path)).want(t, "a:timestamp,b:timestamp,c:timestamp_ntz", "1970-01-01 00:00:01.5|1970-01-01 00:00:00.0015|1969-12-31 23:59:59.999999")
	path = arrowFile(t, []arrow.DataType{f.Time32ms, f.Time64us, f.Time64ns}, `[{"a":3600500,"b":3600500000,"c":3600500000999}]`)
	if row := read(t, dfio.Parquet(path)).lines()[1]; strings.Count(row, "INTERVAL '01:00:00.5' HOUR TO SECOND") != 3 {
		t.Errorf("got %s", row)
	}
}

func TestDecimalForms(t *testing.T) {
	var columns []arrow.DataType
	for _, precision := range []int32{3, 12, 19, 38} {
		columns = append(columns, &arrow.Decimal128Type{Precision: precision, Scale: 2})
	}
	for _, asInteger := range []bool{false, true} {
		path := arrowFile(t, columns, `[{"a":"-9.99","b":"-9999999999.99","c":"-0.01","d":"-123456789012345678901234567890123456.78"}]`, parquet.WithStoreDecimalAsInteger(asInteger))
		read(t, dfio.Parquet(path)).want(t, "a:decimal(3,2),b:decimal(12,2),c:decimal(19,2),d:decimal(38,2)", "-9.99|-9999999999.99|-0.01|-123456789012345678901234567890123456.78")
	}
	path := arrowFile(t, []arrow.DataType{&arrow.Decimal256Type{Precision: 76, Scale: 38}, arrow.PrimitiveTypes.Int32}, `[{"a":"1","b":2}]`)
	wantError(t, tryRead(dfio.Parquet(path)), "PARQUET_TYPE_NOT_SUPPORTED", path, `"a"`, "76 digits")
	read(t, dfio.Parquet(path, dfio.Schema("b int"))).want(t, "b:int", "2")
}
