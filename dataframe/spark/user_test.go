package spark_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/functions/window"
	"github.com/gleed/gleed/groupby"
	"github.com/gleed/gleed/pandasudf"
	"github.com/gleed/gleed/udf"
)

type word struct {
	Text string
	At   int32
}

var (
	shout     = udf.Func1("shout", func(s string) string { return strings.ToUpper(s) + "!" })
	answerAll = udf.New("answer", func() int64 { return 42 })
	describe  = udf.Func3("describe", func(at time.Time, numbers []*int32, m map[string]int32) word {
		return word{at.Format(time.RFC3339Nano), int32(len(numbers) + len(m))}
	})
	later     = udf.Func1("later", func(at time.Time) time.Time { return at.Add(time.Hour) })
	normalize = pandasudf.Scalar("normalize", "string", func(s pandasudf.Series) pandasudf.Series { return s.Trim().Upper().Prepend("VN-") })
	halve     = pandasudf.Iterator("halve", "double", func(context.Context) (func(pandasudf.Series) pandasudf.Series, func() error, error) {
		return func(s pandasudf.Series) pandasudf.Series { return s.Div(2) }, nil, nil
	})
	scale = udf.Factory("scale", func(by struct{ Factor float64 }) *udf.Function {
		return udf.Func1("", func(x float64) float64 { return x * by.Factor })
	})
	words   = udf.Table("words", func(s string) (all []word) { return append(all, word{s, 0}, word{strings.TrimSpace(s), 1}) })
	letters = udf.Table("letters", func(s string) []string { return strings.Split(s, "") })
	geomean = groupby.Aggregate("geomean", "double", func(s pandasudf.Series) float64 { return math.Exp(s.Log().Mean()) })
	total   = groupby.Fold("total", "double", func(sum float64, values []float64) float64 {
		for _, value := range values {
			sum += value
		}
		return sum
	}, func(a, b float64) float64 { return a + b }, func(sum float64) float64 { return sum })
	running = groupby.Func("running", func(key []any, g pandasudf.Frame) pandasudf.Frame {
		return g.With("x", g.Col("x").CumSum()).With("g", g.Col("g").Prepend(fmt.Sprint(key)))
	})
	passOn = groupby.Func("pass_on", func(in iter.Seq[pandasudf.Frame], emit func(pandasudf.Frame) error) (err error) {
		for f := range in {
			err = errors.Join(err, emit(f))
		}
		return err
	})
	sizes = groupby.Func("sizes", func(key []any, left, right pandasudf.Frame) []word {
		return []word{{fmt.Sprint(key, left.Columns(), right.Columns()), int32(10*left.Len() + right.Len())}}
	})
	// misbehave does what its argument says.
	misbehave = udf.Try1("misbehave", func(how string) (string, error) {
		switch how {
		case "fail":
			return "", errors.New(`the "rate" is missing` + strings.Repeat(".", 3000) + "\nfor good")
		case "panic":
			panic("out of cheese")
		case "crash":
			go panic("in another goroutine")
			time.Sleep(time.Minute)
		case "exit":
			os.Exit(7)
		}
		return how, nil
	})
	// note adds a line to a file, which the executors share with the test.
	note = udf.Func2("note", func(path string, id int64) int64 {
		file := must(os.OpenFile(path, os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600))
		must(fmt.Fprintln(file, id))
		return must(id, file.Close())
	})
	served = append(troublemakers, halved, countRows,
		shout, answerAll, describe, later, normalize, halve, scale, words, letters, geomean, total,
		running, passOn, sizes, misbehave, note, secretive, remote, counted, batchSizes, visit)
)

func TestEveryKindOfFunctionAgrees(t *testing.T) {
	const columns = "id int, g string, x double"
	frames := onSample(map[string]func(df *frame) *frame{
		"row and batch": func(df *frame) *frame {
			return df.Select(shout.Call("s"), answerAll.Call().Alias("answer"), describe.Call("ts", "a", "m"), later.Call("ts"), normalize.Call(shout.Call("g")),
				halve.Call("x"), scale.Bind(struct{ Factor float64 }{1.5}).Call("i"), misbehave.NullOnError().Retry(1).Call(lit("fail")).Alias("null"))
		},
		"in a filter and a join": func(df *frame) *frame {
			other := df.Select(shout.Call("g").Alias("loud"), i.Alias("j"))
			return df.Select("id", "g").Filter(shout.Call("g").Eq("Q!")).Join(other, shout.Call("g").Eq(col("loud")), dataframe.Inner)
		},
		"one row to many": func(df *frame) *frame { return df.Select("id", words.Call("s")).Select("*", letters.Call("text")) },
		"aggregates": func(df *frame) *frame {
			return df.GroupBy("g").Agg(geomean.Call("x"), F.Count("*"), total.Call("u").Add(F.Sum("i")).Alias("both"), F.When(F.Count("*").Gt(2), F.Max(shout.Call("s"))).Alias("loudest"))
		},
		"aggregates of nothing": func(df *frame) *frame { return df.Limit(0).Agg(geomean.Call("x"), total.Call("x")) },
		"over a window": func(df *frame) *frame {
			return df.Select("id", geomean.Call("x").Over(window.PartitionBy("g")).Alias("all"), total.Call("x").Over(rising.RowsBetween(-1, 0)).Alias("two"))
		},
		"groups": func(df *frame) *frame {
			return df.Select("id", "g", "x").GroupBy(F.Upper("g")).OrderBy(F.Desc("id")).ApplyInBatches(running, columns)
		},
		"streamed groups": func(df *frame) *frame { return df.Select("id", "g", "x").GroupBy().ApplyInBatches(passOn, columns) },
		"batches":         func(df *frame) *frame { return df.Select("id", "g", "x").Repartition(9).MapInBatches(passOn, columns) },
		"two sides": func(df *frame) *frame {
			return df.Select("id", "g").GroupBy("id").CoGroup(df.Select(i.Cast("long").Alias("n")).GroupBy("n"), sizes, "")
		},
	})
	frames["in SQL"] = func(s *dataframe.Session) *frame {
		if s.Register(shout, geomean) != nil {
			return nil
		}
		return s.SQL(`SELECT shout(g) AS loud, geomean(x) FILTER (WHERE id > ?) AS mean, count(*) AS n FROM ? GROUP BY loud HAVING sum(i) > 0 ORDER BY 2`, 1, sample(s))
	}
	frames["many small groups"] = func(s *dataframe.Session) *frame {
		return s.Range(0, 60_000).SelectExpr("int(id) AS id", "string(id % 20000) AS g", "double(id) AS x").GroupBy("g").OrderBy("id").ApplyInBatches(running, columns).
			SelectExpr("count(*) AS n", "bit_xor(xxhash64(*)) AS hash")
	}
	expectSame(t, frames)
}

func TestAFunctionSeesOnlyItsRowsAndOnce(t *testing.T) {
	id := col("id")
	for name, c := range map[string]struct {
		plan  func(df *frame, call F.Column) *frame
		calls int
	}{
		"when":     {func(df *frame, call F.Column) *frame { return df.Select(F.When(id.Gt(7), lit(0)).When(id.Gt(4), call)) }, 3},
		"and":      {func(df *frame, call F.Column) *frame { return df.Select(id.Lt(2).And(call.Gt(0))) }, 2},
		"coalesce": {func(df *frame, call F.Column) *frame { return df.Select(F.Coalesce(F.NullIfZero("id"), call)) }, 1},
		"filters":  {func(df *frame, call F.Column) *frame { return df.Filter(halve.Call(id).Lt(2)).Filter(call.Gt(0)) }, 4},
		"tested": {func(df *frame, call F.Column) *frame {
			return df.WithColumn("n", call).WithColumn("m", col("n").Add(1)).Filter("m > 3")
		}, 10},
		"pushed":   {func(df *frame, call F.Column) *frame { return df.WithColumn("n", call).Filter("id > 5") }, 4},
		"not used": {func(df *frame, call F.Column) *frame { return df.WithColumn("n", call).Select("id") }, 0},
		"as a test": {func(df *frame, call F.Column) *frame {
			return df.Select(F.When(call.Gt(4), halve.Call(lit(10).Div(id))))
		}, 10},
	} {
		t.Run(name, func(t *testing.T) {
			path := filepath.Join(t.TempDir(), "calls")
			if err := errorOf(t, c.plan(cluster(t).Range(0, 10, 1, 1), note.Call(lit(path), id))); err != nil {
				t.Fatal(err)
			}
			if lines, _ := os.ReadFile(path); strings.Count(string(lines), "\n") != c.calls {
				t.Errorf("it was called for %q, want %d rows", lines, c.calls)
			}
		})
	}
}

func TestAFailureKeepsItsMessage(t *testing.T) {
	s := cluster(t)
	for how, parts := range map[string][]string{
		"fail": {"`misbehave`", `the "rate" is missing`, "\nfor good"}, "panic": {"`misbehave`", "out of cheese"}, "crash": {"in another goroutine"}, "exit": {"status 7"},
	} {
		err := errorOf(t, s.Range(0, 1, 1, 1).Select(misbehave.Call(lit(how))))
		class := map[string]string{"fail": "FAILED_EXECUTE_UDF", "panic": "FAILED_EXECUTE_UDF"}[how]
		if expectError(t, err, class, parts...); strings.Contains(fmt.Sprint(err), "Traceback") {
			t.Errorf("Python shows in %v", err)
		}
	}
}

func TestWhatExecutorsCannotRunIsRefused(t *testing.T) {
	df := cluster(t).Range(0, 3)
	same := func(n int64) int64 { return n }
	expectError(t, errorOf(t, df.Select(udf.Func1("unlisted", same).Call("id"))), "UNSUPPORTED_FEATURE", "unlisted", "spark.Serve")
	expectError(t, errorOf(t, df.Select(udf.Func1("shout", same).Call("id"))), "UNSUPPORTED_FEATURE", "another function", "Bind")
	expectError(t, errorOf(t, df.MapInBatches(func(f pandasudf.Frame) pandasudf.Frame { return f }, "id long")), "UNSUPPORTED_FEATURE", "needs a name", "groupby.Func")
	expectError(t, errorOf(t, df.Select(later.Call("id"))), "DATATYPE_MISMATCH", "later")
	expectError(t, errorOf(t, df.Select(secretive.Bind(secret{1}).Call("id"))), "UNSUPPORTED_FEATURE", "not exported")

	s, dir := cluster(t), t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "main.go"), []byte("package main\nfunc main() {}\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	compile := exec.CommandContext(t.Context(), "go", "build", "-o", "other", "main.go")
	compile.Dir, compile.Env = dir, append(os.Environ(), "GOOS=darwin", "GOARCH=arm64", "CGO_ENABLED=0")
	if err := errors.Join(compile.Run(), s.Conf().Set(conf.SparkExecutable, filepath.Join(dir, "other"))); err != nil {
		t.Fatal(err)
	}
	expectError(t, errorOf(t, s.Range(0, 3).Select(halve.Call("id"))), "UNSUPPORTED_FEATURE", "built for darwin/arm64", conf.SparkExecutable)
}

type secret struct{ n int64 }

var secretive = udf.Factory("secretive", func(s secret) *udf.Function { return udf.Func1("", func(int64) int64 { return s.n }) })

// BenchmarkBatchFunction times a Go batch function beside a pandas_udf of the same logic, in turns on one cluster.
func BenchmarkBatchFunction(b *testing.B) {
	const rows = 5_000_000
	python := os.Getenv("GLEED_PYTHON")
	df := cluster(b).Range(0, rows, 1, 4).Select(F.Sum(F.Length(normalize.Call(F.Expr("concat(' acc', id, ' ')")))))
	if python == "" {
		b.Skip("GLEED_PYTHON does not name a Python that has PySpark's Connect client")
	}
	peer := exec.CommandContext(b.Context(), python, "testdata/pandas_udf.py", clusterURL, fmt.Sprint(rows))
	peer.Stderr = os.Stderr
	requests, answers := must(peer.StdinPipe()), must(peer.StdoutPipe())
	must(0, peer.Start())
	defer func() { must(0, errors.Join(requests.Close(), peer.Wait())) }()
	round := func() (inGo, inPandas time.Duration) {
		start := time.Now()
		var got, want int64 = must(df.First(b.Context())).Values()[0].(int64), 0
		inGo = time.Since(start)
		must(fmt.Fprintln(requests))
		if must(fmt.Fscan(answers, &want)); got != want {
			b.Fatalf("got %d, and pandas %d", got, want)
		}
		return inGo, time.Since(start) - inGo
	}
	round()
	var allGo, allPandas time.Duration
	for b.Loop() {
		inGo, inPandas := round()
		allGo, allPandas = allGo+inGo, allPandas+inPandas
	}
	b.ReportMetric(allGo.Seconds()/float64(b.N), "go-s/op")
	b.ReportMetric(allPandas.Seconds()/float64(b.N), "pandas-s/op")
}
