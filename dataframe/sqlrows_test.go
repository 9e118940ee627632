package dataframe_test

import (
	"bytes"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"io"
	"log/slog"
	"math"
	"math/big"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
)

// fakeColumn is a database whose every query gives one column.
type fakeColumn struct {
	driver.Conn
	databaseType     string
	scanType         reflect.Type
	precision, scale int64
	values           []driver.Value
	end, closeErr    error
	closed           bool
	buffer           []byte
}

func (c *fakeColumn) Connect(context.Context) (driver.Conn, error) { return c, nil }
func (c *fakeColumn) Driver() driver.Driver                        { return nil }
func (c *fakeColumn) Columns() []string                            { return []string{"c"} }
func (c *fakeColumn) ColumnTypeDatabaseTypeName(int) string        { return c.databaseType }
func (c *fakeColumn) ColumnTypeScanType(int) reflect.Type          { return c.scanType }

func (c *fakeColumn) ColumnTypePrecisionScale(int) (int64, int64, bool) {
	return c.precision, c.scale, c.precision != 0
}

func (c *fakeColumn) QueryContext(context.Context, string, []driver.NamedValue) (driver.Rows, error) {
	return c, nil
}

func (c *fakeColumn) Close() error {
	c.closed = true
	return c.closeErr
}

func (c *fakeColumn) Next(row []driver.Value) error {
	if len(c.values) == 0 {
		if c.end != nil {
			return c.end
		}
		return io.EOF
	}
	row[0], c.values = c.values[0], c.values[1:]
	if text, isBytes := row[0].([]byte); isBytes {
		c.buffer = append(c.buffer[:0], text...) // Drivers use their buffers again.
		row[0] = c.buffer
	}
	return nil
}

func (c fakeColumn) read(t *testing.T, s *dataframe.Session) *dataframe.DataFrame {
	t.Helper()
	db := sql.OpenDB(&c)
	defer func() { _ = db.Close() }()
	rows, err := db.QueryContext(t.Context(), "") //nolint:rowserrcheck,sqlclosecheck // That is what is tested.
	check(t, err)
	df := s.FromSQLRows(rows)
	if !c.closed {
		t.Error("the rows are still open")
	}
	return df
}

func typed(databaseType string, values ...driver.Value) fakeColumn {
	return fakeColumn{databaseType: databaseType, values: values}
}

func scanned[T any](databaseType string, values ...driver.Value) fakeColumn {
	return fakeColumn{databaseType: databaseType, scanType: reflect.TypeFor[T](), values: values}
}

func TestFromSQLRowsTypes(t *testing.T) {
	s := newSession(t, dataframe.WithConf(conf.SessionTimeZone, "+02:00"))
	noon, east := time.Date(2024, 3, 4, 12, 0, 0, 1500, time.UTC), time.FixedZone("", 7*3600)
	midnight := time.Date(1969, 12, 31, 0, 0, 0, 0, east)
	for _, c := range []struct {
		column fakeColumn
		want   string // the type, then the values
	}{
		{typed("bool", true, nil, int64(0), []byte("t")), "boolean|true|null|false|true"},
		{typed("BOOLEAN", true, int64(2)), "bigint|1|2"},
		{scanned[int16]("INT2", int64(-7)), "smallint|-7"},
		{scanned[sql.NullInt32]("INT", []byte("7"), int32(8)), "int|7|8"},
		{scanned[*int32]("INT", int64(1), int64(1<<40)), "bigint|1|1099511627776"},
		{typed("INTEGER"), "bigint"},
		{typed("INTEGER", int64(1), 2.5), "double|1.0|2.5"},
		{typed("INTEGER", int64(1<<53+1), 2.5), "string|9007199254740993|2.5"},
		{typed("INTEGER", int64(1), nil, ""), "string|1|null|"},
		{typed("UNSIGNED BIGINT", uint64(1), uint64(math.MaxUint64)), "decimal(20,0)|1|18446744073709551615"},
		{typed("FLOAT4", float32(0.1), []byte("0.2"), math.NaN()), "float|0.1|0.2|NaN"},
		{typed("REAL", 0.1, int64(2)), "double|0.1|2.0"},
		{fakeColumn{databaseType: "NUMERIC", precision: 30, scale: 2, values: []driver.Value{"-1234567890123456789012345678.91", nil}},
			"decimal(30,2)|-1234567890123456789012345678.91|null"},
		{fakeColumn{databaseType: "NUMERIC", precision: 65535, scale: 65531, values: []driver.Value{[]byte("1.500"), "0.25"}},
			"decimal(38,18)|1.500000000000000000|0.250000000000000000"},
		{typed("NUMERIC", strings.Repeat("9", 35)+".5"), "decimal(38,3)|" + strings.Repeat("9", 35) + ".500"},
		{typed("NUMERIC", "0."+strings.Repeat("3", 20)), "decimal(38,20)|0." + strings.Repeat("3", 20)},
		{typed("decimal(5, 2)", int64(1), 0.1), "decimal(5,2)|1.00|0.10"},
		{typed("DECIMAL(5,2)", 1234.125, big.NewInt(-3)), "decimal(7,3)|1234.125|-3.000"},
		{typed("NUMERIC", "1.5", "NaN"), "string|1.5|NaN"},
		{typed("NUMERIC", "1e-9"), "string|1e-9"},
		{typed("NUMERIC", "0."+strings.Repeat("3", 39)), "string|0." + strings.Repeat("3", 39)},
		{typed("DATE", midnight, []byte("2024-03-04")), "date|1969-12-31|2024-03-04"},
		{typed("DATE", midnight, noon), "timestamp_ntz|1969-12-31 00:00:00|2024-03-04 12:00:00.000001"},
		{typed("DATE", midnight, "infinity"), "string|1969-12-31|infinity"},
		{typed("DATETIME", noon, "2024-03-04 01:02:03.5"), "timestamp_ntz|2024-03-04 12:00:00.000001|2024-03-04 01:02:03.5"},
		{typed("TIMESTAMP", noon, midnight), "timestamp|2024-03-04 14:00:00.000001|1969-12-30 19:00:00"},
		{typed("TIMESTAMPTZ", noon), "timestamp|2024-03-04 14:00:00.000001"},
		{scanned[time.Time]("TIME", noon), "string|12:00:00.0000015"},
		{scanned[sql.RawBytes]("VARCHAR", []byte("007"), []byte("é"), "", nil), "string|007|é||null"},
		{scanned[[]byte]("UUID", []byte("a0"), nil), "string|a0|null"},
		{typed("GEOMETRY", []byte("a"), []byte{0xff}), "binary|a|\xff"},
		{typed("BYTEA", []byte("a"), []byte{}, nil), "binary|a||null"},
		{typed("", nil, []byte("a")), "binary|null|a"},
		{typed("", nil, int64(1), 2.5), "double|null|1.0|2.5"},
		{typed("", int64(1), "007"), "string|1|007"},
		{typed("", true), "boolean|true"},
		{typed("", noon), "timestamp|2024-03-04 14:00:00.000001"},
		{typed("", nil), "string|null"},
	} {
		df := c.column.read(t, s)
		fields, err := df.Dtypes(t.Context())
		check(t, err)
		if got := strings.Join(append([]string{fields[0].Type}, lines(t, df.SelectExpr("cast(c as string)"))...), "|"); got != c.want {
			t.Errorf("%s gives %q, want %q", c.column.databaseType, got, c.want)
		}
	}
}

func TestLateSQLValueWidensWithAWarning(t *testing.T) {
	var log bytes.Buffer
	s := frametest.Session(t, dataframe.WithLogger(slog.New(slog.NewTextHandler(&log, nil))))
	df := typed("INTEGER", append(slices.Repeat([]driver.Value{int64(1), nil}, 5000), 2.5)...).read(t, s)
	expectRows(t, df.SelectExpr("count(*)", "sum(c)"), "10001 5002.5")
	expectMentions(t, log.String(), "column=c", "INTEGER", "double")
}

func TestFromSQLRowsFailures(t *testing.T) {
	s, lost := newSession(t, dataframe.WithConf(conf.MemoryLimit, "16MB")), errors.New("the connection was lost")
	for _, c := range []fakeColumn{{values: []driver.Value{"a"}, end: lost}, {closeErr: lost}} {
		if err := failure(t, c.read(t, s)); !errors.Is(err, lost) {
			t.Errorf("got %v, want the driver's error", err)
		}
	}
	expectError(t, failure(t, typed("", map[string]int{}).read(t, s)), "UNRECOGNIZED_SQL_TYPE", `"c"`, "map[string]int")
	large := typed("TEXT", slices.Repeat([]driver.Value{strings.Repeat("x", 1<<20)}, 1<<16)...)
	_ = frametest.Failure(t, failure(t, large.read(t, s)), "FromSQLRows", conf.MemoryLimit)
	_ = frametest.Failure(t, failure(t, s.FromSQLRows(nil)), "nil")
	check(t, s.Close())
	_ = frametest.Failure(t, failure(t, typed("").read(t, s)), "closed")
}

func TestNumericsWithoutAPrecisionKeepTheirDigitsInAUnion(t *testing.T) {
	s := newSession(t)
	both := typed("NUMERIC", "7.00").read(t, s).Union(typed("NUMERIC", "1.25").read(t, s)).Union(s.Range(3, 4))
	frametest.Want(t, both.SelectExpr("double(c)"), "7; 1.25; 3")
}
