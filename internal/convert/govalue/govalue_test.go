package govalue_test

import (
	"database/sql"
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"
	"pgregory.net/rapid"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/govalue"
	"github.com/gleed/gleed/internal/convert/row"
	"github.com/gleed/gleed/internal/dev/property"
)

func schemaOf(t *testing.T, ddl string) []types.Field {
	t.Helper()
	schema, err := types.ParseSchema(ddl)
	if err != nil {
		t.Fatal(err)
	}
	return schema
}

func collect(slicePtr any, schema []types.Field, batches []*vector.Batch) error {
	c, err := govalue.NewCollector(slicePtr, schema, time.UTC)
	if err != nil {
		return err
	}
	for _, b := range batches {
		if err := c.Add(b); err != nil {
			return err
		}
	}
	c.Finish()
	return nil
}

func TestLiteral(t *testing.T) {
	type label string
	type point struct{ X, Y int16 }
	for _, c := range []struct {
		value any
		want  string
	}{
		{nil, "void [<nil>]"},
		{1, "int [1]"},
		{1 << 40, "bigint [1099511627776]"},
		{int64(1), "bigint [1]"},
		{uint8(200), "smallint [200]"},
		{uint64(math.MaxUint64), "decimal(20,0) [18446744073709551615]"},
		{float32(1.5), "float [1.5]"},
		{label("x"), "string [x]"},
		{(*string)(nil), "string [<nil>]"},
		{sql.NullInt32{Int32: 4, Valid: true}, "int [4]"},
		{[]byte("a"), "binary [[97]]"},
		{decimal.RequireFromString("-12.50"), "decimal(4,2) [-12.5]"},
		{decimal.RequireFromString("0.001"), "decimal(3,3) [0.001]"},
		{decimal.New(12, 3), "decimal(5,0) [12000]"},
		{time.Unix(1, 999).UTC(), "timestamp [1970-01-01 00:00:01 +0000 UTC]"},
		{civil.Date{Year: 1969, Month: 12, Day: 31}, "date [1969-12-31]"},
		{90 * time.Minute, "interval day to second [1h30m0s]"},
		{[]int{1, 2}, "array<int> [[1 2]]"},
		{[]any{1, nil, 2.5}, "array<double> [[1 <nil> 2.5]]"},
		{[]string{}, "array<string> [[]]"},
		{map[string]any{"b": 1, "a": int64(2)}, "map<string,bigint> [map[a:2 b:1]]"},
		{point{1, 2}, "struct<X:smallint,Y:smallint> [Row(X=1, Y=2)]"},
	} {
		v, err := govalue.Literal(c.value)
		if err != nil {
			t.Errorf("%#v: %v", c.value, err)
		} else if got := fmt.Sprint(v.Type, " ", govalue.Values([]*vector.Vector{v}, 0, time.UTC)); got != c.want {
			t.Errorf("%#v: got %s, want %s", c.value, got, c.want)
		}
	}
}

func TestLiteralRefuses(t *testing.T) {
	type list struct{ Next *list }
	cycle := []any{nil}
	cycle[0] = cycle
	for _, value := range []any{make(chan int), complex(1, 2), []any{1, "a"}, list{}, cycle, civil.Date{}, decimal.New(1, 40), struct{ hidden int }{1}} {
		if _, err := govalue.Literal(value); err == nil || errs.ClassOf(err) == "INTERNAL_ERROR" {
			t.Errorf("%T: got %v", value, err)
		}
	}
}

type Base struct{ ID int }

type everything struct {
	Base
	Flag    bool
	Small   int8
	Count   uint32
	Huge    uint64
	Ratio   float32
	Name    string
	Note    *string
	Maybe   sql.NullInt64
	Generic sql.Null[string]
	Blob    []byte
	Tags    []string
	Grid    [][]*int16
	Scores  map[string][]int32
	Inner   *struct {
		A    int64
		List []struct{ B *bool }
	}
}

func TestStructsRoundTrip(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		in := rapid.SliceOfN(rapid.Make[everything](), 1, 8).Draw(t, "rows")
		for i := range in {
			if !in[i].Maybe.Valid {
				in[i].Maybe = sql.NullInt64{}
			}
			if !in[i].Generic.Valid {
				in[i].Generic = sql.Null[string]{}
			}
		}
		schema, batches, err := govalue.FromStructs(in, govalue.Inference{})
		if err != nil {
			t.Fatal(err)
		}
		cut := rapid.IntRange(0, len(in)).Draw(t, "cut")
		var out []everything
		if err := collect(&out, schema, []*vector.Batch{batches[0].Slice(0, cut), batches[0].Slice(cut, len(in))}); err != nil {
			t.Fatal(err)
		}
		if !reflect.DeepEqual(in, out) {
			t.Fatalf("got %+v", out)
		}
	})
}

func TestConversions(t *testing.T) {
	jakarta := time.FixedZone("+07:00", 7*3600)
	late := time.Date(2024, 1, 15, 1, 2, 3, 4567, jakarta)
	for _, c := range []struct {
		ddl   string
		value any
		into  any
		want  string // the value, or an error class
	}{
		{"tinyint", 127, new([]int), "[127]"},
		{"tinyint", 128, nil, "CAST_OVERFLOW"},
		{"bigint", uint64(math.MaxUint64), nil, "CAST_OVERFLOW"},
		{"bigint", -1, new([]uint), "CAST_OVERFLOW"},
		{"bigint", 300, new([]int8), "CAST_OVERFLOW"},
		{"int", 1.5, nil, "DATATYPE_MISMATCH"},
		{"string", 1, nil, "DATATYPE_MISMATCH"},
		{"double", 3, new([]int), "DATATYPE_MISMATCH"},
		{"double", decimal.RequireFromString("0.1"), new([]float64), "[0.1]"},
		{"decimal(38,18)", decimal.RequireFromString("19.99"), new([]float64), "[19.99]"},
		{"decimal(4,2)", decimal.RequireFromString("-1.005"), new([]decimal.Decimal), "[-1.01]"},
		{"decimal(4,2)", decimal.RequireFromString("99.995"), nil, "NUMERIC_VALUE_OUT_OF_RANGE"},
		{"decimal(4,2)", decimal.New(1, 2_000_000_000), nil, "NUMERIC_VALUE_OUT_OF_RANGE"},
		{"date", late, new([]time.Time), "[2024-01-15 00:00:00 +0000 UTC]"},
		{"timestamp_ntz", late, new([]civil.DateTime), "[2024-01-15T01:02:03.000004000]"},
		{"timestamp", late, new([]time.Time), "[2024-01-14 18:02:03.000004 +0000 UTC]"},
		{"date", civil.Date{Year: 2023, Month: 2, Day: 30}, nil, "DATETIME_FIELD_OUT_OF_BOUNDS"},
		{"bigint", time.Second, nil, "DATATYPE_MISMATCH"},
		{"int", nil, new([]int32), "NOT_NULL_ASSERT_VIOLATION"},
		{"array<int>", nil, new([][]int), "[[]]"},
		{"array<int>", []any{1, nil}, new([][]int), "NOT_NULL_ASSERT_VIOLATION"},
		{"map<string,int>", map[any]int{nil: 1}, nil, "NULL_MAP_KEY"},
		{"map<int,int>", map[any]int{1: 1, int8(1): 2}, nil, "DUPLICATED_MAP_KEY"},
		{"struct<a:int,b:string>", map[string]any{"B": "x", "a": 1}, new([]any), `[Row(a=1, b="x")]`},
		{"struct<a:int,b:string>", []any{1, "x"}, new([]struct{ B string }), "[{x}]"},
		{"struct<a:int,b:string>", []any{1}, nil, "FIELD_STRUCT_LENGTH_MISMATCH"},
		{"struct<a:int>", struct{ A, Z int }{}, nil, "UNRESOLVED_COLUMN"},
		{"struct<a:int,b:int>", struct{ A int }{}, nil, "FIELD_NOT_FOUND"},
	} {
		schema := schemaOf(t, "x "+c.ddl)
		batches, err := govalue.FromRows(schema, [][]any{{c.value}}, time.UTC)
		if err == nil && c.into != nil {
			err = collect(c.into, schema, batches)
		}
		got := errs.ClassOf(err)
		if err == nil && c.into != nil {
			got = fmt.Sprint(reflect.ValueOf(c.into).Elem())
		}
		if got != c.want {
			t.Errorf("%s from %T into %T: got %s (%v), want %s", c.ddl, c.value, c.into, got, err, c.want)
		}
	}
}

func TestFromRowsNamesTheRowAndColumn(t *testing.T) {
	_, err := govalue.FromRows(schemaOf(t, "id int, name string"), [][]any{{1, "a"}, {int8(2), nil}, {3, 4}}, time.UTC)
	if err == nil || !strings.Contains(err.Error(), "row 2: field `name`: Go type int does not convert to string") {
		t.Fatal(err)
	}
}

func TestFieldsMatchColumns(t *testing.T) {
	schema := schemaOf(t, "customer_id int, `total (usd)` int, unused int")
	batches, err := govalue.FromRows(schema, [][]any{{1, 2, 3}}, time.UTC)
	if err != nil {
		t.Fatal(err)
	}
	var rows []*struct {
		CustomerID int
		Total      int `gleed:"total (usd)"`
		Skipped    int `gleed:"-"`
	}
	if err := collect(&rows, schema, batches); err != nil || fmt.Sprint(*rows[0]) != "{1 2 0}" {
		t.Fatal(rows, err)
	}
	if err := collect(new([]struct{ Customer int }), schema, batches); err == nil || !strings.Contains(err.Error(), "`customer_id`") {
		t.Fatal("a field without a column: ", err)
	}
}

func TestRowsOfEveryEncoding(t *testing.T) {
	codes := (*vector.Arena)(nil).NewCodes(vector.OfStrings("a", "b"), 3)
	copy(codes.Codes(), []int32{1, 0, 0})
	codes.SetNull(1)
	b := &vector.Batch{Rows: 3, Columns: []*vector.Vector{codes, vector.Of(types.Int, int32(7)).Repeat(0, 3), vector.Null(types.Void, 3)}}
	rows, err := govalue.Rows[row.Row](schemaOf(t, "s string, n int, v void"), b.Freeze(), time.UTC)
	if want := `[Row(s="b", n=7, v=NULL) Row(s=NULL, n=7, v=NULL) Row(s="a", n=7, v=NULL)]`; err != nil || fmt.Sprint(rows) != want {
		t.Fatal(rows, err)
	}
	if n, err := rows[0].Get("N"); n != int32(7) {
		t.Fatal(n, err)
	}
}
