package dataframe_test

import (
	"database/sql"
	"errors"
	"math"
	"slices"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
)

func TestColumns(t *testing.T) {
	df := students(newSession(t)).Limit(1)
	expectRows(t, df.WithColumn("NILAI", F.Col("nilai").Add(1)).WithColumn("x", F.Lit("y")), "1 Ali 86 y")
	expectRows(t, df.WithColumns(map[string]F.Column{"id": F.Col("nilai"), "nilai": F.Col("id")}), "85 Ali 1")
	expectColumns(t, df.WithColumnRenamed("Nama", "a.b").WithColumnRenamed("none", "x").Select("`a.b`", "ID"), "a.b", "ID")
	expectColumns(t, df.WithColumnsRenamed(map[string]string{"id": "nama", "nama": "id"}), "nama", "id", "nilai")
	expectColumns(t, df.Drop("none", []string{"id"}, F.Col("nilai")), "nama")
	expectColumns(t, df.Select(F.Col("id").Add(1), F.Upper("nama"), F.Col("nilai").Cast("long")), "(id + 1)", "upper(nama)", "nilai")
	expectColumns(t, df.Transform(func(df *dataframe.DataFrame) *dataframe.DataFrame { return df.ToDF("a", "b", "c") }), "a", "b", "c")
	expectRows(t, df.Select("nama").Filter(F.Col("id").Eq(1)).OrderBy("nilai"), "Ali")
}

func TestSetOperations(t *testing.T) {
	s := newSession(t)
	a := s.FromRows("x int", [][]any{{1}, {1}, {1}, {2}, {nil}})
	b := s.FromRows("x long", [][]any{{1}, {1}, {nil}, {3}})
	expectRows(t, a.Union(b).Offset(3), "2", "null", "1", "1", "null", "3")
	expectRowsInAnyOrder(t, a.Distinct(), "1", "2", "null")
	expectRowsInAnyOrder(t, a.Intersect(b), "1", "null")
	expectRowsInAnyOrder(t, a.IntersectAll(b), "1", "1", "null")
	expectRowsInAnyOrder(t, a.Except(b), "2")
	expectRowsInAnyOrder(t, a.ExceptAll(b), "1", "2")

	left, right := s.SQL("SELECT 1 a, named_struct('x', 1, 'y', 2) b"), s.SQL("SELECT named_struct('y', 4, 'z', 5) B, 3 c")
	expectRows(t, left.UnionByName(right, true).SelectExpr("a", "string(b)", "c"), "1 {1, 2, null} null", "null {null, 4, 5} 3")
	expectError(t, failure(t, left.UnionByName(right)), "UNRESOLVED_COLUMN", "`a`")
}

func TestDropDuplicatesKeepsTheFirst(t *testing.T) {
	df := newSession(t, dataframe.WithConf(conf.Threads, 4)).Range(0, 500_000).WithColumn("k", F.Col("id").Mod(3))
	expectRowsInAnyOrder(t, df.DropDuplicates("k"), "0 0", "1 1", "2 2")
}

func TestGroupings(t *testing.T) {
	sales := newSession(t).FromRows("city string, year int, n int", [][]any{{"Hue", 2023, 1}, {"Hue", 2024, 2}, {"Solo", 2024, 4}})
	expectRowsInAnyOrder(t, sales.GroupBy([]string{"city", "year"}).Count(), "Hue 2023 1", "Hue 2024 1", "Solo 2024 1")
	rolled := []string{"Hue 2023 1", "Hue 2024 2", "Solo 2024 4", "Hue null 3", "Solo null 4", "null null 7"}
	expectRowsInAnyOrder(t, sales.Rollup("city", "year").Sum("n"), rolled...)
	expectRowsInAnyOrder(t, sales.Cube("city", "year").Sum("n"), append(rolled, "null 2023 1", "null 2024 6")...)
	expectRowsInAnyOrder(t, sales.GroupingSets([][]any{{"year"}, {}}, "year").Sum("n"), "2023 1", "2024 6", "null 7")
	expectRows(t, sales.GroupBy("city").Agg(F.Max("year")).OrderBy(F.Sum("n").Desc()), "Solo 2024", "Hue 2024")

	wide := sales.GroupBy("city").Pivot("year").Sum("n")
	expectColumns(t, wide, "city", "2023", "2024")
	expectRowsInAnyOrder(t, wide, "Hue 1 2", "Solo null 4")
	expectRowsInAnyOrder(t, wide.Unpivot("city", nil, "year", "n"), "Hue 2023 1", "Hue 2024 2", "Solo 2023 null", "Solo 2024 4")
	expectColumns(t, sales.Crosstab("city", "year"), "city_year", "2023", "2024")
	expectRowsInAnyOrder(t, sales.Crosstab("city", "year"), "Hue 1 1", "Solo 0 1")

	byCity := window.PartitionBy("city").OrderBy("year")
	expectRows(t, sales.Select(F.RowNumber().Over(byCity), F.Lag("n", 1, -1).Over(byCity), F.Sum("n").Over(window.OrderBy("n").RowsBetween(-1, window.CurrentRow))),
		"1 -1 1", "2 1 3", "1 -1 6")
}

func TestFloatKeys(t *testing.T) {
	keys := newSession(t).FromRows("k double", [][]any{{0.0}, {math.Copysign(0, -1)}, {math.NaN()}, {math.Float64frombits(0xFFF8000000000123)}})
	expectRowsInAnyOrder(t, keys.GroupBy("k").Count(), "0 2", "NaN 2")
	expectRows(t, keys.Join(keys, "k", dataframe.Inner).Agg(F.Count("*")), "8")
}

func TestMissingValues(t *testing.T) {
	df := newSession(t).FromRows("n int, x double, s string", [][]any{{1, 1.5, "a"}, {nil, math.NaN(), "b"}, {nil, nil, nil}})
	expectRows(t, df.FillNA(2.5), "1 1.5 a", "2 2.5 b", "2 2.5 null")
	expectRows(t, df.FillNA(0, "x").FillNA("?"), "1 1.5 a", "null 0 b", "null 0 ?")
	expectRows(t, df.FillNA(map[string]any{"n": 9, "S": "-"}), "1 1.5 a", "9 NaN b", "9 null -")
	expectError(t, failure(t, df.FillNA(0, "y")), "UNRESOLVED_COLUMN")
	expectRows(t, df.DropNA(), "1 1.5 a")
	expectRows(t, df.DropNA("all").Select("s"), "a", "b")
	expectRows(t, df.DropNA(nil, 1, []string{"n", "x"}).Select("s"), "a")
	expectError(t, failure(t, df.DropNA("n")), "INVALID_PARAMETER_VALUE")
	expectRows(t, df.Replace([]float64{1, 1.5}, []float64{1.5, 7}).Replace("b", nil).Limit(2), "1 7 a", "null NaN null")
	expectRows(t, df.Replace(map[string]string{"a": "b", "b": "a"}, nil, "s").Select("s"), "b", "a", "null")
	expectError(t, failure(t, df.Replace(1, "x")), "MIXED_TYPE_REPLACEMENT")
}

func TestSamplesDoNotDependOnThreadsOrBatches(t *testing.T) {
	var first []string
	for _, setting := range [][2]int{{1, 4096}, {4, 1000}} {
		df := newSession(t, dataframe.WithConf(conf.Threads, setting[0]), dataframe.WithConf("gleed.batch.rows", setting[1])).Range(0, 400_000)
		got := lines(t, df.Distinct().Sample(0.01, 7).Union(df.Sample(true, 0.01, 7)).Select("id", F.Rand(3), F.MonotonicallyIncreasingID()))
		if len(got) < 7600 || len(got) > 8400 || first != nil && !slices.Equal(got, first) {
			t.Fatalf("got %d rows, and at first %d", len(got), len(first))
		}
		first = got
	}
}

func TestRandomSplitDividesTheRows(t *testing.T) {
	splits := newSession(t).Range(0, 100_000).Distinct().RandomSplit([]float64{3, 1}, 5)
	expectRows(t, splits[0].Union(splits[1]).Agg(F.Count("*"), F.CountDistinct("id")), "100000 100000")
	if n, err := splits[1].Count(t.Context()); err != nil || n < 24_000 || n > 26_000 {
		t.Errorf("got %d, %v", n, err)
	}
}

func TestFirstAndLastRows(t *testing.T) {
	df, ctx := newSession(t).Range(0, 300_000), t.Context()
	head, err := df.Head(ctx, 2)
	check(t, err)
	tail, err := df.Tail(ctx, 2)
	check(t, err)
	first, err := df.Offset(7).First(ctx)
	check(t, err)
	if got := textOf(slices.Concat(head, tail, []dataframe.Row{first})); !slices.Equal(got, []string{"0", "1", "299998", "299999", "7"}) {
		t.Errorf("got %q", got)
	}
	if _, err := df.Limit(0).First(ctx); !errors.Is(err, sql.ErrNoRows) {
		t.Errorf("got %v", err)
	}
	for limit, want := range []bool{true, false} {
		if empty, err := df.Limit(limit).IsEmpty(ctx); empty != want || err != nil {
			t.Errorf("a limit of %d gave %t, %v", limit, empty, err)
		}
	}
}

func TestStreaming(t *testing.T) {
	s, next := newSession(t, dataframe.WithConf(conf.Threads, 4), dataframe.WithConf(conf.MemoryLimit, "1MB")), int64(0)
	for row, err := range s.Range(0, 1<<40).Rows(t.Context()) {
		if check(t, err); row.Values()[0] != next {
			t.Fatalf("got %v, want %d", row, next)
		}
		if next++; next == 400_000 {
			break
		}
	}
	reader, err := s.Range(0, 1<<40).Batches(t.Context())
	if check(t, err); !reader.Next() || reader.RecordBatch().Column(0).ValueStr(1) != "1" {
		t.Error("no first batch", reader.Err())
	}
	reader.Release()
	_, err = s.Range(0, 1).Select("x").Batches(t.Context())
	expectError(t, err, "UNRESOLVED_COLUMN")
	expectError(t, s.Range(0, 1).Select(F.Lit(1).Div(F.Col("id"))).Foreach(t.Context(), func(dataframe.Row) error { return nil }), "DIVIDE_BY_ZERO")
}
