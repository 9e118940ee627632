package arrowconv_test

import (
	"bytes"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/convert/row"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// scribbler overwrites what is freed, as a C allocator may.
type scribbler struct{ memory.Allocator }

func (s scribbler) Free(b []byte) {
	for i := range b {
		b[i] = 0xEE
	}
	s.Allocator.Free(b)
}

// tableOf returns the JSON values without the first, in two sliced chunks.
func tableOf(t *testing.T, mem memory.Allocator, dt arrow.DataType, values string) arrow.Table {
	t.Helper()
	arr, _, err := array.FromJSON(mem, dt, strings.NewReader(values))
	if err != nil {
		t.Fatal(err)
	}
	defer arr.Release()
	head, tail := array.NewSlice(arr, 1, 2), array.NewSlice(arr, 2, int64(arr.Len()))
	defer head.Release()
	defer tail.Release()
	return array.NewTableFromSlice(arrow.NewSchema([]arrow.Field{{Name: "x", Type: dt, Nullable: true}}, nil), [][]arrow.Array{{head, tail}})
}

func describe(fields []types.Field, batches []*vector.Batch) string {
	var values []any
	for _, b := range batches {
		for _, r := range must(govalue.Rows[row.Row](fields, b, time.UTC)) {
			values = append(values, r.Values()...)
		}
	}
	return fmt.Sprint(fields[0].Type, " ", values)
}

// throughIPC checks that a table is one that Arrow can write and read.
func throughIPC(t *testing.T, table arrow.Table) arrow.Table {
	t.Helper()
	var stream bytes.Buffer
	writer := ipc.NewWriter(&stream, ipc.WithSchema(table.Schema()))
	for reader := array.NewTableReader(table, 0); reader.Next(); {
		if err := writer.Write(reader.RecordBatch()); err != nil {
			t.Fatal(err)
		}
	}
	if err := writer.Close(); err != nil {
		t.Fatal(err)
	}
	var records []arrow.RecordBatch
	for reader := must(ipc.NewReader(&stream)); reader.Next(); {
		reader.RecordBatch().Retain()
		records = append(records, reader.RecordBatch())
	}
	return array.NewTableFromRecords(table.Schema(), records)
}

var (
	int32s = arrow.PrimitiveTypes.Int32
	texts  = arrow.BinaryTypes.String
	union  = arrow.DenseUnionOf([]arrow.Field{{Name: "n", Type: int32s, Nullable: true}, {Name: "s", Type: texts}}, []arrow.UnionTypeCode{0, 1})
	codes  = &arrow.DictionaryType{IndexType: arrow.PrimitiveTypes.Int8, ValueType: texts}
)

const (
	someTexts = `["a", "bc", null, "a string too long for a view"]`
	someLists = `[[0], [1, null], null, [3, 4]]`
)

var cases = []struct {
	dt           arrow.DataType
	values, want string
}{
	{arrow.Null, `[null, null, null]`, "void [<nil> <nil>]"},
	{arrow.FixedWidthTypes.Boolean, `[true, false, null, true, true, true, false, true, true, null, true]`, "boolean [false <nil> true true true false true true <nil> true]"},
	{arrow.PrimitiveTypes.Int64, `[0, 9007199254740993, null]`, "bigint [9007199254740993 <nil>]"},
	{arrow.PrimitiveTypes.Uint8, `[0, 255, null]`, "smallint [255 <nil>]"},
	{arrow.PrimitiveTypes.Uint16, `[0, 65535, null]`, "int [65535 <nil>]"},
	{arrow.PrimitiveTypes.Uint32, `[0, 4294967295, null]`, "bigint [4294967295 <nil>]"},
	{arrow.PrimitiveTypes.Uint64, `[0, 18446744073709551615, null]`, "decimal(20,0) [18446744073709551615 <nil>]"},
	{arrow.FixedWidthTypes.Float16, `[0, 1.5, null]`, "float [1.5 <nil>]"},
	{&arrow.Decimal32Type{Precision: 5, Scale: 2}, `["0", "-1.25", null]`, "decimal(5,2) [-1.25 <nil>]"},
	{&arrow.Decimal64Type{Precision: 15, Scale: 2}, `["0", "-1.25", null]`, "decimal(15,2) [-1.25 <nil>]"},
	{&arrow.Decimal128Type{Precision: 15, Scale: 2}, `["0", "-1.25", null]`, "decimal(15,2) [-1.25 <nil>]"},
	{&arrow.Decimal128Type{Precision: 30, Scale: 2}, `["0", "-1.25", null]`, "decimal(30,2) [-1.25 <nil>]"},
	{&arrow.Decimal256Type{Precision: 30, Scale: 2}, `["0", "-1.25", null]`, "decimal(30,2) [-1.25 <nil>]"},
	{&arrow.Decimal256Type{Precision: 50, Scale: 2}, `["0", "-1.25", null]`, "string [-1.25 <nil>]"},
	{texts, someTexts, "string [bc <nil> a string too long for a view]"},
	{arrow.BinaryTypes.LargeString, someTexts, "string [bc <nil> a string too long for a view]"},
	{arrow.BinaryTypes.StringView, someTexts, "string [bc <nil> a string too long for a view]"},
	{codes, someTexts, "string [bc <nil> a string too long for a view]"},
	{codes, `[null, null, null]`, "string [<nil> <nil>]"},
	{arrow.RunEndEncodedOf(int32s, texts), `["a", "a", "b", "b", null]`, "string [a b b <nil>]"},
	{&arrow.FixedSizeBinaryType{ByteWidth: 1}, `["AA==", "AQ==", null]`, "binary [[1] <nil>]"},
	{arrow.FixedWidthTypes.Date64, `[0, -1, null]`, "date [1969-12-31 <nil>]"},
	{&arrow.TimestampType{Unit: arrow.Nanosecond}, `[0, -1, null]`, "timestamp_ntz [1969-12-31T23:59:59.999999000 <nil>]"},
	{&arrow.TimestampType{Unit: arrow.Second, TimeZone: "Asia/Jakarta"}, `[0, 1, null]`, "timestamp [1970-01-01 00:00:01 +0000 UTC <nil>]"},
	{arrow.FixedWidthTypes.Duration_ms, `[0, 1500, null]`, "interval day to second [1.5s <nil>]"},
	{arrow.FixedWidthTypes.MonthDayNanoInterval, `[null, {"months": 1, "days": 2, "nanoseconds": 3000}, null]`, "interval [{1 2 3000} <nil>]"},
	{arrow.FixedWidthTypes.Time32s, `[0, 61, null]`, "string [00:01:01 <nil>]"},
	{arrow.ListOf(int32s), someLists, "array<int> [[1 <nil>] <nil> [3 4]]"},
	{arrow.LargeListOf(int32s), someLists, "array<int> [[1 <nil>] <nil> [3 4]]"},
	{arrow.ListViewOf(int32s), someLists, "array<int> [[1 <nil>] <nil> [3 4]]"},
	{arrow.FixedSizeListOf(2, int32s), `[[0, 0], [1, 2], [3, 4], null, [5, 6]]`, "array<int> [[1 2] [3 4] <nil> [5 6]]"},
	{arrow.ListOf(codes), `[["a"], ["b"], [], ["a", null]]`, "array<string> [[b] [] [a <nil>]]"},
	{arrow.MapOf(texts, int32s), `[[{"key": "z", "value": 0}], [{"key": "a", "value": 1}], null, []]`, "map<string,int> [map[a:1] <nil> map[]]"},
	{arrow.StructOf(arrow.Field{Name: "s", Type: texts, Nullable: true}), `[{"s": "z"}, {"s": "a"}, null, {"s": null}]`, `struct<s:string> [Row(s="a") <nil> Row(s=NULL)]`},
	{union, `[[0, 1], [1, "a"], [0, 2], [0, null]]`, `string ["a" 2 <nil>]`},
}

func TestEveryTypeComesInAndGoesOut(t *testing.T) {
	for _, c := range cases {
		for _, enabled := range []bool{true, false} {
			t.Run(fmt.Sprint(c.dt, enabled), func(t *testing.T) {
				env := runenv.Default()
				env.ArrowEnabled, env.Logger = enabled, slog.New(slog.DiscardHandler)
				mem := memory.NewCheckedAllocator(scribbler{memory.NewGoAllocator()})
				table := tableOf(t, mem, c.dt, c.values)
				fields, batches, err := arrowconv.FromTable(env, table)
				if table.Release(); err != nil {
					t.Fatal(err)
				}
				mem.AssertSize(t, 0)
				if got := describe(fields, batches); got != c.want {
					t.Fatalf("got %s, want %s", got, c.want)
				}
				last := batches[1]
				batches = append(batches[:1], last.Slice(0, 1), last.Slice(1, last.Rows))
				fields, batches, err = arrowconv.FromTable(env, throughIPC(t, must(arrowconv.ToTable(env, fields, batches))))
				if got := describe(fields, batches); err != nil || got != c.want {
					t.Fatalf("after a round trip got %s (%v), want %s", got, err, c.want)
				}
			})
		}
	}
}

func TestNoCopyWhereLayoutsAgree(t *testing.T) {
	env := runenv.Default()
	table := tableOf(t, memory.NewGoAllocator(), int32s, `[0, 1, 2, 3]`)
	fields, batches, err := arrowconv.FromTable(env, table)
	if err != nil {
		t.Fatal(err)
	}
	first := func(table arrow.Table) *int32 {
		return &table.Column(0).Data().Chunk(1).(*array.Int32).Int32Values()[0]
	}
	if first(table) != first(must(arrowconv.ToTable(env, fields, batches))) {
		t.Fatal("the values were copied")
	}
}

func TestDictionariesStayOnRequest(t *testing.T) {
	env := runenv.Default()
	env.ArrowDictionaries = true
	fields, batches, err := arrowconv.FromTable(env, tableOf(t, memory.NewGoAllocator(), codes, someTexts))
	if err != nil {
		t.Fatal(err)
	}
	chunks := must(arrowconv.ToTable(env, fields, batches)).Column(0).Data().Chunks()
	if chunks[0].DataType().ID() != arrow.DICTIONARY || chunks[0].Data().Dictionary() != chunks[1].Data().Dictionary() || chunks[0].ValueStr(0) != "bc" {
		t.Fatal(chunks)
	}
}

func TestFallbackIsNeverSilent(t *testing.T) {
	table := tableOf(t, memory.NewGoAllocator(), union, `[[0, 1], [1, "a"], [0, 2]]`)
	var log strings.Builder
	env := runenv.Default()
	env.Logger = slog.New(slog.NewTextHandler(&log, nil))
	_, _, err := arrowconv.FromTable(env, table)
	if _, advice := env.Gathered(); err != nil || len(advice) != 1 || !strings.Contains(log.String(), `column=x type="dense_union`) {
		t.Fatal(err, advice, log.String())
	}
	env.ArrowFallback = false
	if _, _, err = arrowconv.FromTable(env, table); errs.ClassOf(err) != "UNSUPPORTED_ARROWTYPE" {
		t.Fatal(err)
	}
}

func TestTimestampOverflow(t *testing.T) {
	table := tableOf(t, memory.NewGoAllocator(), &arrow.TimestampType{Unit: arrow.Second}, `[0, 0, 100000000000000]`)
	if _, _, err := arrowconv.FromTable(runenv.Default(), table); errs.ClassOf(err) != "CAST_OVERFLOW" || !strings.Contains(err.Error(), "`x`") {
		t.Fatal(err)
	}
}
