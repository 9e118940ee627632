package dataframe_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

// failing is a frame whose last step fails at run time, and how its error must end.
type failing struct {
	df     *dataframe.DataFrame
	ending string
}

func failsIn(expression string, df *dataframe.DataFrame) failing {
	_, _, line, _ := runtime.Caller(1)
	return failing{df, fmt.Sprintf(" (in `%s`) (at failures_test.go:%d)", expression, line)}
}

func TestAnErrorAtRunTimeNamesItsExpressionAndLine(t *testing.T) {
	s := frametest.Session(t)
	df := s.FromRows("code string, n long, a array<int>",
		[][]any{{"12", int64(1) << 62, []int{1}}, {"x7", int64(1) << 62, []int{0}}})
	code := F.Col("code")
	parse := udf.Try1("parse", strconv.Atoi)
	split := udf.Table("split", func(string) ([]int, error) { return nil, strconv.ErrSyntax })
	for _, c := range []failing{
		failsIn("CAST(code AS INT)", df.WithColumn("v", code.Cast("int").Add(1))),
		failsIn("CAST(code AS INT)", df.Filter(code.Cast("int").Gt(0))),
		failsIn("CAST(code AS INT)", df.Sort(code.Cast("int"))),
		failsIn("CAST(code AS INT)", df.GroupBy(code.Cast("int")).Count()),
		failsIn("CAST(code AS INT)", s.SQL("SELECT max(CAST(code AS INT)) FROM ? GROUP BY n ORDER BY min(n)", df)),
		failsIn("CAST(array(code) AS ARRAY<INT>)", df.Select(F.Array(code).Cast("array<int>"))),
		failsIn("(code + n)", df.SelectExpr("abs(code + n)")),
		failsIn("(1 / 0)", df.SelectExpr("1 / 0")),
		failsIn("(1 / x)", df.SelectExpr("transform(a, x -> 1 / x)")),
		failsIn("a[3]", df.SelectExpr("a[3]")),
		failsIn("to_date(code, '...')", df.SelectExpr("to_date(code, 'dd')")),
		failsIn("sum(n)", df.Agg(F.Sum("n"))),
		failsIn("sum(n)", df.Agg(F.Sum("n"), F.Expr("count(DISTINCT code)"))),
		failsIn("sum(n)", df.SelectExpr("sum(n) OVER ()")),
		failsIn("code", df.Select("code").Union(df.Select("n"))),
		failsIn("code", df.Join(df.SelectExpr("n AS code"), "code", dataframe.Inner)),
		failsIn("parse(code)", df.Select(parse.Call(code))),
		failsIn("split(code)", df.Select(split.Call(code))),
	} {
		// The later steps are merged with the one that fails, and must not take the blame.
		later := c.df.WithColumn("later", F.Expr("1 / 1")).Filter("later > 0")
		err := frametest.WantError(t, later)
		if !strings.HasSuffix(err.Error(), c.ending) || strings.Count(err.Error(), "(at ") != 1 {
			t.Errorf("got %v\nwant it to end in %s", err, c.ending)
		}
	}
}
