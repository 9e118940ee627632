package udf_test

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/golang-sql/civil"
	"github.com/shopspring/decimal"
	"go.uber.org/goleak"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/udf"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// counted returns the identity on bigints, and the number of its calls.
func counted() (*udf.Function, *atomic.Int64) {
	calls := new(atomic.Int64)
	return udf.Func1("counted", func(x int64) int64 { calls.Add(1); return x }), calls
}

func wantCalls(t *testing.T, calls *atomic.Int64, want int64) {
	t.Helper()
	if got := calls.Swap(0); got != want {
		t.Errorf("got %d calls, want %d", got, want)
	}
}

func TestSeesOnlyGuardedRows(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x int", 0, 5)
	tenth, x := udf.Func1("tenth", func(x int) int { return 10 / x }), F.Col("x")
	frametest.Want(t, df.Select(F.When(x.Ne(0), tenth.Call(x))), "<nil>; 2")
	frametest.Want(t, df.Filter(x.Ne(0)).Filter(tenth.Call(x).Gt(1)), "5")
	frametest.Want(t, df.Filter(x.Eq(0).Or(tenth.Call(x).Gt(5))), "0")
	frametest.Want(t, df.Select(F.When(x.Gt(9), tenth.Call(0))), "<nil>; <nil>")
}

func TestSeesEachRowOnce(t *testing.T) {
	s := frametest.Session(t)
	var calls atomic.Int64
	flip := udf.New("flip", func() bool { return calls.Add(1)%2 == 0 })
	frametest.Want(t, s.Range(0, 100).WithColumn("c", flip.Call()).Filter(F.Col("c")).GroupBy("c").Count(), "true 50")
	wantCalls(t, &calls, 100)

	f, fCalls := counted()
	y := F.Col("y")
	frametest.Want(t, s.Range(0, 3).WithColumn("y", f.Call("id")).Select(y.Add(y), y.Mul(y)), "0 0; 2 1; 4 4")
	wantCalls(t, fCalls, 3)
}

func TestDoesNotBlockPushdown(t *testing.T) {
	ids, small := frametest.Session(t).Range(0, 100), F.Col("id").Lt(2)
	f, calls := counted()
	frametest.Want(t, ids.WithColumn("y", f.Call("id")).Filter(small), "0 0; 1 1")
	wantCalls(t, calls, 2)
	frametest.Want(t, ids.WithColumn("y", f.Call("id")).Agg(F.Max("id")), "99")
	wantCalls(t, calls, 0)
	frametest.Want(t, ids.WithColumn("y", f.Nondeterministic().Call("id")).Filter(small), "0 0; 1 1")
	wantCalls(t, calls, 100)
}

func TestSignatureErrorsComeBeforeData(t *testing.T) {
	df := frametest.Session(t).Range(0, 1)
	half := udf.Func1("f", func(x int) float64 { return float64(x) / 2 })
	for want, f := range map[string]*udf.Function{
		"declared to return int, but returns float64":           half.Returns("int"),
		"argument 1: bigint does not convert to Go type string": udf.Func1("f", strings.ToUpper),
		"takes 2 arguments, but got 1":                          udf.Func2("f", strings.Repeat),
		"expected a function, but got int":                      udf.New("f", 1),
		"is nil":                                                udf.Func1[int, int]("f", nil),
		"returns one value":                                     udf.New("f", func(int) {}),
		"needs a declared type":                                 udf.New("f", func(x int) any { return x }),
		"Concurrency must be":                                   half.Concurrency(0).Pure(),
		"Retry must not":                                        half.Retry(-1),
		"intt":                                                  half.Returns("intt"),
		"returns a slice":                                       udf.Table("f", strconv.Itoa),
		"with Bind first":                                       udf.Factory("f", func(int) *udf.Function { return half }),
		"Bind needs":                                            half.Bind(1),
		"Bind got a string":                                     udf.Factory("f", func(int) *udf.Function { return half }).Bind("a"),
		"its factory failed: panic: no":                         udf.Factory("f", func(int) *udf.Function { panic("no") }).Bind(1),
	} {
		_, err := df.Select(f.Call("id")).Dtypes(t.Context())
		_ = frametest.Failure(t, err, "`f`", want, "udf_test.go:")
	}
	for _, f := range []*udf.Function{nil, {}} {
		_ = frametest.WantError(t, df.Select(f.Pure().Call("id")), "zero udf.Function")
	}
}

func TestWrongValueIsNeverNull(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x long", 1, 300)
	for want, f := range map[string]*udf.Function{
		"float64 does not convert to int": udf.New("f", func(x int) any { return []any{1, 1.5}[x/300] }).Returns("int"),
		"300 does not fit in tinyint":     udf.Func1("f", func(x int) int { return x }).Returns("tinyint"),
	} {
		if err := frametest.WantError(t, df.Select(f.NullOnError().Call("x")), "`f`", want); fmt.Sprint(err.Input) != "[300]" {
			t.Errorf("%s: the input is %v", want, err.Input)
		}
	}
}

func TestErrorsCarryInputAndCause(t *testing.T) {
	s, cause := frametest.Session(t), errors.New("refused")
	df := s.FromRows("n int, secret string", [][]any{{1, "a"}, {2, "hunter2"}, {3, "c"}})
	for _, f := range []*udf.Function{
		udf.Try2("check", func(n int, _ string) (int, error) { return n, map[int]error{2: cause, 3: cause}[n] }),
		udf.Func2("check", func(n int, _ string) int {
			if n > 1 {
				panic(cause)
			}
			return n
		}),
	} {
		err := frametest.WantError(t, df.Select(f.Call("n", "secret")), "`check`", "refused")
		if !errors.Is(err, cause) || fmt.Sprint(err.Input) != "[2 hunter2]" || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%+v", err)
		}
		if full := fmt.Sprintf("%+v", err); !strings.Contains(full, "hunter2") || !strings.Contains(full, "goroutine") {
			t.Error(full)
		}
	}
	frametest.Want(t, df.Agg(F.Sum("n")), "6")
}

func TestNulls(t *testing.T) {
	df := frametest.Column(frametest.Session(t), "x long", int64(9007199254740993), nil)
	plain, calls := counted()
	pointer := udf.Func1("pointer", func(x *int64) *int64 {
		if x == nil {
			return new(int64(-1))
		}
		return nil
	})
	wrapped := udf.Func1("wrapped", func(x sql.NullInt64) sql.Null[bool] { return sql.Null[bool]{V: x.Valid, Valid: true} })
	frametest.Want(t, df.Select(plain.Call("x"), pointer.Call("x"), wrapped.Call("x"), plain.Call(nil)), "9007199254740993 <nil> true <nil>; <nil> -1 false <nil>")
	wantCalls(t, calls, 1)
}

// passes checks that a value of a Go type comes through functions unchanged, with and without reflection.
func passes[T any](t *testing.T, s *dataframe.Session, ddl string, value T) {
	t.Helper()
	same := func(x T) T { return x }
	for _, f := range []*udf.Function{udf.Func1("same", same), udf.New("same", same), udf.New("same", func(x ...T) T { return x[0] })} {
		df := frametest.Column(s, "x "+ddl, nil, value).Select(f.Call("x").Alias("x"))
		frametest.WantTypes(t, df, "x "+ddl)
		var got []*T
		if err := df.CollectInto(t.Context(), &got); err != nil || got[0] != nil || !reflect.DeepEqual(*got[1], value) {
			t.Errorf("%s: got %v (%v), want %v", ddl, got, err, value)
		}
	}
}

func TestEveryType(t *testing.T) {
	type cents int64
	type label string
	type order struct {
		ID    int32   `gleed:"id"`
		Notes []label `gleed:"notes"`
	}
	s, day := frametest.Session(t), civil.Date{Year: 1969, Month: 7, Day: 20}
	passes(t, s, "boolean", true)
	passes(t, s, "tinyint", int8(-8))
	passes(t, s, "smallint", int16(16))
	passes(t, s, "int", int32(32))
	passes(t, s, "bigint", -64)
	passes(t, s, "bigint", cents(5))
	passes(t, s, "bigint", uint32(1<<31))
	passes(t, s, "float", float32(0.5))
	passes(t, s, "double", 0.1)
	passes(t, s, "decimal(38,18)", decimal.New(125, -18))
	passes(t, s, "string", label("é"))
	passes(t, s, "string", new("a"))
	passes(t, s, "binary", []byte{0, 255})
	passes(t, s, "date", day)
	passes(t, s, "timestamp", day.In(time.UTC))
	passes(t, s, "timestamp_ntz", civil.DateTime{Date: day})
	passes(t, s, "interval day to second", -time.Hour)
	passes(t, s, "array<array<double>>", [][]float64{{1}, {}})
	passes(t, s, "map<string,int>", map[string]*int32{"a": nil, "b": new(int32(1))})
	passes(t, s, "struct<id:int,notes:array<string>>", order{1, []label{"x"}})
}

func TestEveryArity(t *testing.T) {
	digits := func(d ...int) string { return fmt.Sprint(d) }
	var columns []any
	for i, f := range []*udf.Function{
		udf.Func1("f", func(a int) string { return digits(a) }),
		udf.Try1("f", func(a int) (string, error) { return digits(a), nil }),
		udf.Func2("f", func(a, b int) string { return digits(a, b) }),
		udf.Try2("f", func(a, b int) (string, error) { return digits(a, b), nil }),
		udf.Func3("f", func(a, b, c int) string { return digits(a, b, c) }),
		udf.Try3("f", func(a, b, c int) (string, error) { return digits(a, b, c), nil }),
		udf.Func4("f", func(a, b, c, d int) string { return digits(a, b, c, d) }),
		udf.Try4("f", func(a, b, c, d int) (string, error) { return digits(a, b, c, d), nil }),
		udf.Func5("f", func(a, b, c, d, e int) string { return digits(a, b, c, d, e) }),
		udf.Try5("f", func(a, b, c, d, e int) (string, error) { return digits(a, b, c, d, e), nil }),
		udf.Func6("f", func(a, b, c, d, e, f int) string { return digits(a, b, c, d, e, f) }),
		udf.Try6("f", func(a, b, c, d, e, f int) (string, error) { return digits(a, b, c, d, e, f), nil }),
	} {
		columns = append(columns, f.Call([]int{1, 2, 3, 4, 5, 6}[:i/2+1]))
	}
	frametest.Want(t, frametest.Session(t).Range(0, 1).Select(columns...),
		"[1] [1] [1 2] [1 2] [1 2 3] [1 2 3] [1 2 3 4] [1 2 3 4] [1 2 3 4 5] [1 2 3 4 5] [1 2 3 4 5 6] [1 2 3 4 5 6]")
}

func TestKeptValuesStayValid(t *testing.T) {
	const rows = 20_000
	var kept sync.Map
	keep := udf.Func2("keep", func(id int, text string) bool { kept.Store(id, text); return true })
	df := frametest.Session(t).Range(0, rows).Filter(keep.Call("id", F.Col("id").Cast("string")))
	frametest.Want(t, df.Agg(F.Count("id")), strconv.Itoa(rows))
	for id, text := range kept.Range {
		if text != fmt.Sprint(id) {
			t.Fatalf("row %v now reads %q", id, text)
		}
	}
}

func TestContextAndReflectionAdvice(t *testing.T) {
	type key struct{}
	ctx := context.WithValue(t.Context(), key{}, "!")
	direct := udf.New("direct", func(ctx context.Context, x int) string { return fmt.Sprint(x, ctx.Value(key{})) })
	reflected := udf.New("reflected", func(ctx context.Context, a, b string, n int) (string, error) {
		return fmt.Sprint(a, b, n, ctx.Value(key{})), nil
	})
	df := frametest.Session(t).Range(7, 8).Select(reflected.Call(direct.Call("id"), F.Lit("-"), 1))
	var got []string
	if err := df.CollectInto(ctx, &got); err != nil || got[0] != "7!-1!" {
		t.Fatal(got, err)
	}
	profile, err := df.Profile(ctx)
	if err != nil {
		t.Fatal(err)
	}
	if text := profile.String(); !strings.Contains(text, "`reflected` is called through reflection") || strings.Contains(text, "`direct` is called") {
		t.Fatal(text)
	}
}

func TestRegister(t *testing.T) {
	s := frametest.Session(t)
	if err := s.Register(udf.New("Repeated", strings.Repeat)); err != nil {
		t.Fatal(err)
	}
	frametest.Want(t, s.SQL("select repeated('ab', id) from range(1, 3)"), "ab; abab")
	frametest.Want(t, s.Range(1, 2).Select(F.Expr("REPEATED('c', 3)")), "ccc")
}

func TestTable(t *testing.T) {
	type word struct {
		Text string
		Size int32
	}
	df := frametest.Session(t).FromRows("id int, line string", [][]any{{1, "a bc"}, {2, ""}, {3, nil}, {4, "d"}})
	words := udf.Table("words", func(line string) (out []word) {
		for text := range strings.FieldsSeq(line) {
			out = append(out, word{text, int32(len(text))})
		}
		return out
	})
	frametest.Want(t, df.Select("id", words.Call("line")), "1 a 1; 1 bc 2; 4 d 1")
	frametest.WantTypes(t, df.Select(words.Call("line")), "Text string, Size int")
	fields := udf.Table("fields", strings.Fields)
	frametest.Want(t, df.Select(fields.Call("line")).Select("col"), "a; bc; d")
	frametest.Want(t, df.Select(fields.Returns("word string").Call("line")).Select("word"), "a; bc; d")
}

func TestReturnsTextOfEveryLength(t *testing.T) {
	const letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	prefix := udf.Func1("prefix", func(n int) string { return letters[:n] })
	df := frametest.Session(t).Range(0, int64(len(letters)))
	frametest.Want(t, df.Filter(prefix.Call("id").Eq(F.Left(F.Lit(letters), F.Col("id")))).GroupBy().Count(), strconv.Itoa(len(letters)))
}
