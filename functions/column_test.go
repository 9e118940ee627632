package functions_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
	"github.com/gleed/gleed/udf"
)

func threeRows(t *testing.T) *dataframe.DataFrame {
	t.Helper()
	s, err := dataframe.NewSession()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = s.Close() })
	return s.FromRows("n int, s string, p string", [][]any{{7, " a1b ", "a "}, {-2, "p", "p"}, {nil, nil, "x"}})
}

func TestFluentCallsEqualTheirSQL(t *testing.T) {
	df, n, s := threeRows(t), F.Col("n"), F.Col("s")
	for sql, col := range map[string]F.Column{
		"((n + 1) * 2 - 3) / 4 % 5":                      n.Add(1).Mul(2).Sub(3).Div(4).Mod(5),
		"power(-(n & 6 | 1), 2)":                         n.BitwiseAND(6).BitwiseOR(1).Neg().Pow(2),
		"n > 0 AND s != 'p' OR NOT n <=> -2":             n.Gt(0).And(s.Ne("p")).Or(n.EqNullSafe(-2).Not()),
		"n IN (1, 2, 7)":                                 n.IsIn(1, []int{2, 7}),
		"n BETWEEN -2 AND 0":                             n.Between(-2, 0),
		"CASE WHEN n > 0 THEN 's' ELSE p END":            F.When(n.Gt(0), "s").Otherwise(F.Col("p")),
		"try_cast(substr(s, 3, 1) AS long)":              s.Substr(3, 1).TryCast("long"),
		"s ILIKE 'P' OR s RLIKE '[0-9]'":                 s.ILike("P").Or(s.RLike("[0-9]")),
		"trim(BOTH p FROM s)":                            F.Trim("s", "p"),
		"concat_ws('s', s, p)":                           F.ConcatWs("s", []string{"s", "p"}),
		"regexp_replace(s, 'p', 's')":                    F.RegexpReplace("s", "p", "s"),
		"lpad(s, 7, 'p')":                                F.Lpad("s", 7, "p"),
		"instr(s, 'b') + locate('b', s, 2)":              F.Instr("s", "b").Add(F.Locate("b", "s", 2)),
		"round(log(2, n), 1) + ln(n)":                    F.Round(F.Log(2, "n"), 1).Add(F.Log("n")),
		"format_string('%s=%d', p, n)":                   F.FormatString("%s=%d", "p", "n"),
		"sum(n) OVER (ORDER BY n DESC ROWS 1 PRECEDING)": F.Sum("n").Over(window.OrderBy(F.Desc("n")).RowsBetween(-1, window.CurrentRow)),
	} {
		rows, err := df.Select(col, F.Expr(sql)).Collect(t.Context())
		if err != nil || len(rows) != 3 {
			t.Errorf("%s: %d rows, %v", sql, len(rows), err)
		}
		for _, row := range rows {
			if values := row.Values(); values[0] != values[1] {
				t.Errorf("%s: got %v, want %v", sql, values[0], values[1])
			}
		}
	}
}

func TestMistakesSurfaceInTheAction(t *testing.T) {
	df, n := threeRows(t), F.Col("n")
	for want, col := range map[string]F.Column{
		"Otherwise can only follow When": F.When(n.Gt(0), 1).Otherwise(2).Otherwise(3),
		"zero Column":                    F.Column{}.Add(1),
		"WRONG_NUM_ARGS":                 F.Round("n", 1, 2),
		"nosuchtype":                     n.Cast("nosuchtype"),
		"cannot divide 7.0 by zero: try_divide gives null instead": n.Div(0),
		"2 GiB": F.Repeat("s", 1<<30),
	} {
		if _, err := df.Select(col).Collect(t.Context()); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestExpansionsCallAUserFunctionOncePerRow(t *testing.T) {
	calls := 0
	counted := udf.Func1("counted", func(n int32) int32 { calls++; return n }).Concurrency(1).Call("n")
	rows, err := threeRows(t).Select(F.NullIf(counted, -2).Between(0, 9)).Collect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprint(rows[0].Values(), rows[1].Values()); calls != 2 || got != "[true] [<nil>]" {
		t.Errorf("%d calls gave %s", calls, got)
	}
}
