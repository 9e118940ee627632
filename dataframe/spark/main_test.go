package spark_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/dataframe/spark"
)

// The tests share one session, as each would cost the cluster an upload and Python processes.
var (
	clusterURL = os.Getenv("GLEED_SPARK")
	shared     = sync.OnceValues(func() (*dataframe.Session, error) { return spark.Connect(context.Background(), clusterURL) })
)

func TestMain(m *testing.M) {
	spark.Serve(served...)
	code := m.Run()
	if s, err := shared(); err == nil && s.Close() != nil {
		code = 1
	}
	os.Exit(code)
}

func needCluster(t testing.TB) {
	if clusterURL == "" {
		t.Skip("GLEED_SPARK does not name a Spark Connect server on this machine, such as the one that .ci/spark starts")
	}
}

func cluster(t testing.TB) *dataframe.Session {
	needCluster(t)
	return must(shared()).NewSession()
}

func embedded(t testing.TB) *dataframe.Session {
	s := must(dataframe.NewSession())
	t.Cleanup(func() { _ = s.Close() })
	return s
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// answer is a frame's schema and rows.
type answer struct {
	columns []dataframe.Field
	rows    [][]any
}

func answerOf(ctx context.Context, df *dataframe.DataFrame) (a answer, err error) {
	if a.columns, err = df.Dtypes(ctx); err != nil {
		return a, err
	}
	rows, err := df.Collect(ctx)
	for _, row := range rows {
		a.rows = append(a.rows, row.Values())
	}
	return a, err
}

// near is equality that allows doubles their last digits.
func near(a, b any) bool {
	switch a := a.(type) {
	case float64:
		b, ok := b.(float64)
		return ok && (a == b || math.IsNaN(a) && math.IsNaN(b) || math.Abs(a-b) <= 1e-11*max(1, math.Abs(a)))
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, near)
	}
	return reflect.TypeOf(a) == reflect.TypeOf(b) && fmt.Sprint(a) == fmt.Sprint(b)
}

type build = func(*dataframe.Session) *dataframe.DataFrame

// differences compares the back ends. Rows are sorted first, unless their order counts.
func differences(t testing.TB, frame build, ordered bool) error {
	want, err := answerOf(t.Context(), frame(embedded(t)))
	if err != nil {
		return fmt.Errorf("embedded: %w", err)
	}
	got, err := answerOf(t.Context(), frame(cluster(t)))
	if err != nil {
		return fmt.Errorf("on the cluster: %w", err)
	}
	if !slices.Equal(got.columns, want.columns) || len(got.rows) != len(want.rows) || len(want.rows) == 0 {
		return fmt.Errorf("the cluster has %d rows of %v, and the embedded engine %d of %v", len(got.rows), got.columns, len(want.rows), want.columns)
	}
	if !ordered {
		byText := func(a, b []any) int { return strings.Compare(fmt.Sprint(a), fmt.Sprint(b)) }
		slices.SortFunc(got.rows, byText)
		slices.SortFunc(want.rows, byText)
	}
	for c, column := range want.columns {
		for r := range want.rows {
			if !near(got.rows[r][c], want.rows[r][c]) {
				err = errors.Join(err, fmt.Errorf("%s in row %d is %v on the cluster, and %v embedded", column.Name, r, got.rows[r][c], want.rows[r][c]))
				break
			}
		}
	}
	return err
}

func expectSame(t *testing.T, frames map[string]build) {
	needCluster(t)
	for name, frame := range frames {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if err := differences(t, frame, strings.HasPrefix(name, "ordered")); err != nil {
				t.Errorf("%.1500s", err)
			}
		})
	}
}

func expectError(t *testing.T, err error, class string, parts ...string) {
	t.Helper()
	if e, ok := errors.AsType[*dataframe.Error](err); !ok || e.Class != class || slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(e.Error(), part) }) {
		t.Errorf("got %.1500v, want the class %q and %q", err, class, parts)
	}
}

func errorOf(t *testing.T, df *dataframe.DataFrame) error {
	_, err := df.Collect(t.Context())
	return err
}

// sample has a column of each common type, in one partition so that both back ends see the rows in one order.
func sample(s *dataframe.Session) *dataframe.DataFrame {
	return s.FromRows("id int, g string, i int, l long, x double, u double, b boolean, s string, d string, ts string, dec string, a array<int>, m map<string,int>", [][]any{
		{1, "p", 3, 12345678901, 2.5, 0.25, true, " Spark SQL ", "2024-02-29", "2024-02-29 13:45:10.123456", "12.35", []any{3, 1, nil, 3}, map[string]int{"k": 1}},
		{2, "p", 7, -42, 10.75, 0.5, false, "Việt Nam,ab", "1999-12-31", "1999-12-31 23:59:59", "-0.50", []int{5, 2}, map[string]int{"j": 2}},
		{3, "q", 2, 0, 1.0, 0.75, true, "", "1970-01-01", "1970-01-01 00:00:00", "999.99", []int{}, map[string]int{}},
		{4, "q", nil, nil, nil, nil, nil, nil, nil, nil, nil, nil, nil},
		{5, "q", 11, 7, 4.0, 0.125, false, "a1b22", "2025-06-15", "2025-06-15 06:07:08", "3.00", []int{2}, map[string]int{"k": 9}},
	}).SelectExpr("id", "g", "i", "l", "x", "u", "b", "s", "date(d) AS d", "timestamp(ts) AS ts", "CAST(dec AS decimal(5,2)) AS dec", "a", "m",
		"named_struct('n', i, 't', s) AS st", "binary(s) AS bin").Coalesce(1)
}
