package dataframe_test

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"iter"
	"log/slog"
	"maps"
	"math"
	"net/netip"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/google/uuid"
	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

func TestRowsAsJSON(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.SessionTimeZone, "Asia/Tokyo"))
	df := s.SQL(`SELECT 1 AS z, 'a"é' AS ` + "`a\"`" + `, NULL AS n, 1.50 AS m, 0.1F AS f, double('nan') AS nan, x'00ff' AS b,
		DATE '2024-01-31' AS d, TIMESTAMP '2024-01-31 09:00:00.5' AS t, TIMESTAMP_NTZ '2024-01-31 09:00:00' AS w,
		INTERVAL 90 MINUTES AS i, array(named_struct('y', -1 / 0.5D, 'x', array())) AS a, map(2, 'b', 1, NULL) AS k`)
	got := string(lo.Must(json.Marshal(lo.Must(df.Collect(t.Context())))))
	want := `[{"z":1,"a\"":"a\"é","n":null,"m":1.50,"f":0.1,"nan":"NaN","b":"AP8=","d":"2024-01-31",` +
		`"t":"2024-01-31T09:00:00.5+09:00","w":"2024-01-31T09:00:00",` +
		`"i":"INTERVAL '0 01:30:00' DAY TO SECOND","a":[{"y":-2,"x":[]}],"k":{"1":null,"2":"b"}}]`
	if got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if first, again := lo.Must(df.First(t.Context())), lo.Must(df.First(t.Context())); !first.Equal(again) {
		t.Error("a row differs from itself")
	}
}

func TestRowsHaveNamesAndCompare(t *testing.T) {
	s := frametest.Session(t)
	row := func(list string) dataframe.Row { return lo.Must(s.SQL("SELECT " + list).First(t.Context())) }
	r := row("1 AS b, NULL AS a")
	r.Columns()[0] = "changed"
	if !slices.Equal(r.Columns(), []string{"b", "a"}) || !maps.Equal(r.AsMap(), map[string]any{"b": int32(1), "a": nil}) {
		t.Errorf("%v has the columns %v, and is %v", r, r.Columns(), r.AsMap())
	}
	for pair, want := range map[[2]string]bool{
		{"1.5 AS a", "1.500 AS a"}: true, {"0D AS a", "-0D AS a"}: true, {"map(array(1), 2) AS a", "map(array(1), 2) AS a"}: true,
		{"1 AS a", "1 AS b"}: false, {"1 AS a", "1L AS a"}: false, {"x'01' AS a", "x'02' AS a"}: false,
		{"1 AS a", "1 AS a, 1"}:              false,
		{"array(NULL) AS a", "array() AS a"}: false, {"1 AS a", "NULL AS a"}: false,
		{"10000000000000000000000.1 AS a", "10000000000000000000000.2 AS a"}: false,
	} {
		if row(pair[0]).Equal(row(pair[1])) != want {
			t.Errorf("Equal is not %v for %q", want, pair)
		}
	}
}

func TestTypedResults(t *testing.T) {
	s := frametest.Session(t)
	df := s.Range(0, 10_000).SelectExpr("id", "string(id) AS user_name")
	type user struct {
		ID       int
		UserName string
	}
	all := lo.Must(dataframe.Collect[user](t.Context(), df))
	var streamed []user
	for u, err := range dataframe.Iter[*user](t.Context(), df) {
		streamed = append(streamed, *lo.Must(u, err))
	}
	if len(all) != 10_000 || all[9999] != (user{9999, "9999"}) || !slices.Equal(all, streamed) {
		t.Errorf("%d rows were collected, and %d streamed", len(all), len(streamed))
	}
	var failure error
	for _, failure = range dataframe.Iter[struct{ Absent int }](t.Context(), df.Limit(0)) {
		continue
	}
	_ = frametest.Failure(t, failure, "`Absent`")

	asMaps := func(df *dataframe.DataFrame) string {
		return fmt.Sprint(dataframe.Collect[map[string]any](t.Context(), df.Limit(1)))
	}
	for want, df := range map[string]*dataframe.DataFrame{
		"[map[id:0 user_name:0]] <nil>": df, "[map[id:0]] <nil>": df.Select("id"),
		"[map[k:1]] <nil>": df.SelectExpr("map('k', 1)"),
		"[] [AMBIGUOUS_REFERENCE] more than one column is called `id`, and a map has room for one": df.Select("id", "id"),
	} {
		if got := asMaps(df); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// cents is null unless it is set, and shows nothing of itself but its methods.
type cents struct {
	amount int64
	isSet  bool
}

func (c cents) Value() (driver.Value, error) {
	if c.amount < 0 {
		return nil, errors.New("it is negative")
	}
	return sql.NullInt64{Int64: c.amount, Valid: c.isSet}.Value()
}

func (c *cents) Scan(value any) error {
	c.amount, c.isSet = value.(int64)
	return nil
}

func TestTypesWithMethodsGoInAndOut(t *testing.T) {
	s := frametest.Session(t)
	type event struct {
		ID     uuid.UUID
		Parent *uuid.UUID
		Owner  uuid.NullUUID
		Hops   []netip.Addr
		Price  cents
		Level  slog.Level
	}
	id := uuid.MustParse("123e4567-e89b-12d3-a456-426614174000")
	events := []event{
		{Hops: []netip.Addr{}},
		{id, &id, uuid.NullUUID{UUID: id, Valid: true}, []netip.Addr{netip.MustParseAddr("::1")}, cents{250, true},
			slog.LevelWarn},
	}
	df := s.FromStructs(events)
	// A type that converts as its underlying one keeps doing so.
	frametest.WantTypes(t, df, "ID string, Parent string, Owner string, Hops array<string>, Price bigint, Level bigint")
	if got := lo.Must(dataframe.Collect[event](t.Context(), df)); !reflect.DeepEqual(got, events) {
		t.Errorf("got %v", got)
	}
	frametest.Want(t, df.Filter(F.Col("ID").Eq(id)).Select("Parent", "Hops", "Price"), id.String()+" [::1] 250")
	frametest.Want(t, s.SQL("SELECT count(*) FROM ? WHERE ID IN (?)", df, []uuid.UUID{id, uuid.Max}), "1")
	frametest.Want(t, df.Select(udf.Func1("same", func(id uuid.UUID) uuid.UUID {
		return id
	}).Call("Parent")), "<nil>; "+id.String())
	frametest.Want(t, frametest.Column(s, "level string", slog.LevelWarn), "WARN")

	for list, want := range map[string]string{
		"unhex('123e4567e89b12d3a456426614174000')": id.String(), "'x'": "uuid.UUID.Scan", "string(NULL)": "cannot hold a null",
	} {
		if got := fmt.Sprint(dataframe.Collect[uuid.UUID](t.Context(), s.SQL("SELECT "+list))); !strings.Contains(got, want) {
			t.Errorf("%s gave %s", list, got)
		}
	}
	if got := lo.Must(dataframe.Collect[slog.Level](t.Context(), s.SQL("SELECT 'ERROR'"))); got[0] != slog.LevelError {
		t.Errorf("got %v", got)
	}
	_ = frametest.WantError(t, s.FromStructs([]event{events[1], {Price: cents{-1, true}}}), "row 1", "`Price`", "it is negative")
}

func TestInTakesASlice(t *testing.T) {
	s := frametest.Session(t)
	ids := func(condition string, args ...any) *dataframe.DataFrame {
		return s.SQL("SELECT id FROM range(4) WHERE "+condition, args...)
	}
	frametest.Want(t, ids("id IN (:ids)", sql.Named("ids", []int64{3, 1, 9})), "1; 3")
	frametest.Want(t, ids("id NOT IN (?) AND id > ?", []int{1}, 0), "2; 3")
	frametest.Want(t, ids("id IN (?) OR id IN (? + 1, 0)", []int{}, 1), "0; 2")
	frametest.Want(t, ids("id NOT IN (?)", []string(nil)), "0; 1; 2; 3")
	frametest.Want(t, ids("id NOT IN (?)", []any{1, nil}), "")
	frametest.Want(t, ids("string(id) IN (?)", []string{"2", "1') OR (1 = 1"}), "2")
	frametest.Want(t, ids("id IN (?)", lo.RangeFrom(3, 50_000)), "3")
	frametest.Want(t, ids("array(id) IN (?) OR array(id) IN (?)", []int{1}, [][]int{{2}}), "1; 2")
}

func TestSnakeCaseNames(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.SnakeCase, true))
	type inner struct{ HTTPStatus, UserIDs, Address2, SHA256Sum int32 }
	type visit struct {
		UserID int64
		Tagged string `gleed:"KeepMe"`
		Inner  inner
	}
	const columns = "user_id bigint, KeepMe string, inner struct<http_status:int,user_ids:int,address2:int,sha256_sum:int>"
	visits := []visit{{1, "a", inner{2, 3, 4, 5}}}
	df := s.FromStructs(visits)
	frametest.WantTypes(t, df, columns)
	frametest.WantTypes(t, s.FromSeq(slices.Values(visits)), columns)
	frametest.WantTypes(t, df.MapInBatches(func(rows []visit) []visit { return rows }, ""), columns)
	frametest.WantTypes(t, df.Select(udf.New("f", func() visit { return visit{} }).Call().Alias("v")).Select("v.*"), columns)
	if got := lo.Must(dataframe.Collect[visit](t.Context(), df)); !slices.Equal(got, visits) {
		t.Errorf("got %v", got)
	}
}

func TestFromRowsTakesFixtures(t *testing.T) {
	s := frametest.Session(t, dataframe.WithConf(conf.SessionTimeZone, "Asia/Tokyo"))
	text := func(ddl string, values ...any) *dataframe.DataFrame {
		return frametest.Column(s, "x "+ddl, values...).SelectExpr("string(x)")
	}
	frametest.Want(t, text("decimal(5,2)", 1, 1.5, "1.50", float32(0.1), "1.500", nil), "1.00; 1.50; 1.50; 0.10; 1.50; <nil>")
	frametest.Want(t, text("float", 1.5, 0.1, 3, math.Inf(1)), "1.5; 0.1; 3.0; Infinity")
	frametest.Want(t, text("int", 2.0), "2")
	frametest.Want(t, text("date", "2024-01-01"), "2024-01-01")
	frametest.Want(t, text("timestamp", "2024-01-01", "2024-01-01 01:02:03.5", "2024-01-01T00:00:00Z"),
		"2024-01-01 00:00:00; 2024-01-01 01:02:03.5; 2024-01-01 09:00:00")
	frametest.Want(t,
		text("struct<a: array<float>, m: map<date, decimal(2,1)>>", []any{[]float64{0.5}, map[string]int{"2024-01-01": 1}}),
		"{[0.5], {2024-01-01 -> 1.0}}")

	for _, c := range []struct {
		ddl   string
		value any
	}{
		{"decimal(5,2)", 1.505}, {"decimal(5,2)", 1000}, {"decimal(5,2)", "1,5"}, {"decimal(5,2)", math.NaN()},
		{"float", 16777217},
		{"float", 0.123456789012}, {"float", 1e300}, {"int", 1.5}, {"int", "1"}, {"string", 1}, {"date", "2024-02-30"},
		{"date", "2024-01-01 12:00:00"}, {"timestamp_ntz", "2024-01-01T00:00:00Z"}, {"timestamp", "2024-01-01 00:00:00.0000001"},
	} {
		_ = frametest.WantError(t, text(c.ddl, nil, c.value), "row 1", "`x`")
	}
}

func TestFromSeq(t *testing.T) {
	s := frametest.Session(t)
	type number struct{ N int64 }
	made := 0
	endless := s.FromSeq(func(yield func(*number) bool) {
		for reused := new(number); yield(reused); reused.N++ {
			made++
		}
	})
	for range 2 {
		made = 0
		frametest.Want(t, endless.Filter("N % 2 = 1").Limit(3), "1; 3; 5")
		if made > 20 {
			t.Errorf("it made %d rows for 6", made)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Millisecond)
	defer cancel()
	if _, err := endless.Count(ctx); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got %v", err)
	}

	type line struct{ Text []byte }
	passes := 0
	lines := s.FromSeq(iter.Seq2[line, error](func(yield func(line, error) bool) {
		passes++
		var buffer []byte
		for i := 0; i < 10_000 && yield(line{buffer}, nil); i++ {
			buffer = strconv.AppendInt(buffer[:0], int64(i), 10)
		}
	}))
	frametest.Want(t, lines.Join(lines, "Text", dataframe.Inner).Agg(F.Count("*")), "10000")
	if passes != 1 {
		t.Errorf("a self-join took %d passes", passes)
	}

	frametest.Want(t, s.FromSeq(slices.Values([]number{})), "")
	err := frametest.WantError(t, s.FromSeq(func(yield func(number, error) bool) {
		yield(number{}, io.ErrUnexpectedEOF)
	}), "FromSeq failed")
	if !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("%v lost its cause", err)
	}
	_ = frametest.WantError(t, s.FromSeq(func(func(number) bool) { panic("boom") }), "FromSeq panicked: boom")
	_ = frametest.WantError(t, s.FromSeq(slices.Values([]*number{nil})), "is not a row")
	for _, wrong := range []any{nil, []number{}, slices.Values([]int{}), slices.All([]number{}), iter.Seq[number](nil)} {
		_ = frametest.WantError(t, s.FromSeq(wrong), "FromSeq takes an iter.Seq[T]")
	}
}

func TestDatesAndTimesInFramesAndSummaries(t *testing.T) {
	df := frametest.Session(t).FromRows("at timestamp, day date, n int", [][]any{
		{"2024-01-01 00:00:00", "2024-01-01", 1}, {"2024-01-01 01:00:00", "2024-01-02", 2},
		{"2024-01-01 01:00:01", "2024-01-04", 4},
		{nil, nil, 8},
	})
	sum := func(key string, start, end time.Duration) F.Column {
		return F.Sum("n").Over(window.OrderBy(key).DurationBetween(start, end))
	}
	open := time.Duration(window.UnboundedFollowing)
	frametest.Want(t, df.Select("n", sum("at", -time.Hour, 0), sum("day", -48*time.Hour, -24*time.Hour),
		sum("at", time.Second, open)).Sort("n"),
		"1 1 <nil> 6; 2 3 1 4; 4 6 2 <nil>; 8 8 8 15")

	frametest.Want(t, df.Describe("day", "at"),
		"count 3 3; mean <nil> <nil>; stddev <nil> <nil>; min 2024-01-01 2024-01-01 00:00:00; max 2024-01-04 2024-01-01 01:00:01")
	frametest.WantTypes(t, df.Select("day").Describe(), "summary string, day string")
	frametest.WantTypes(t, df.Describe(), "summary string, n string")
}
