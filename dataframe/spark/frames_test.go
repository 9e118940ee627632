package spark_test

import (
	"context"
	"database/sql"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
)

type frame = dataframe.DataFrame

// onSample turns transformations into builders.
func onSample(transformations map[string]func(df *frame) *frame) map[string]build {
	frames := map[string]build{}
	for name, transform := range transformations {
		frames[name] = func(s *dataframe.Session) *frame { return sample(s).Transform(transform) }
	}
	return frames
}

func TestEveryTransformationAgrees(t *testing.T) {
	frames := onSample(map[string]func(df *frame) *frame{
		"ordered as it is": func(df *frame) *frame { return df },
		"columns": func(df *frame) *frame {
			return df.WithColumn("i", i.Add(1)).WithColumns(map[string]F.Column{"y": x, "a.b": i}).Drop("m", df.Col("st")).
				WithColumnRenamed("s", "text").WithColumnsRenamed(map[string]string{"x": "u", "u": "x"}).Select("*", "`a.b`", i.Mul(2))
		},
		"stars": func(df *frame) *frame { return df.Alias("t").Select("t.*", "st.*").SelectExpr("* EXCEPT (a, m)") },
		"renamed": func(df *frame) *frame {
			return df.Select("i", "s").ToDF("a", "b").Where("a > 2").Filter(col("b").Ne(""))
		},
		"distinct": func(df *frame) *frame { return df.Select("g").Distinct().UnionAll(df.DropDuplicates("g").Select("g")) },
		"sets": func(df *frame) *frame {
			a, b := df.Select("g", "b"), df.Filter("id > 3").Select("g", "b")
			return a.Intersect(b).Union(a.IntersectAll(b)).Union(a.Except(b)).Union(a.ExceptAll(b)).Union(a.Subtract(b)).UnionByName(df.Select("id", "g"), true)
		},
		"ordered limits": func(df *frame) *frame { return df.Sort(F.Desc("id")).Offset(1).Limit(3) },
		"bound columns": func(df *frame) *frame {
			other := df.Filter("id < 4").Select(col("id").Add(1).Alias("id"), s.Alias("before"))
			return df.Join(other.Broadcast(), df.Col("id").Eq(other.Col("id")), dataframe.Inner).Select(df.Col("id"), other.Col("*"))
		},
		"cross":      func(df *frame) *frame { return df.Select("id").CrossJoin(df.Select("g").Hint("shuffle_replicate_nl")) },
		"aggregates": func(df *frame) *frame { return df.Agg(F.Sum("i"), F.Count("*")).CrossJoin(df.GroupBy("g").Sum()) },
		"shorthands": func(df *frame) *frame {
			return df.GroupBy("g").Avg("i").Union(df.GroupBy("g").Mean("x")).Union(df.GroupBy("g").Min("i")).Union(df.GroupBy("g").Max("i"))
		},
		"rollup":    func(df *frame) *frame { return df.Rollup("g", isOdd(i).Alias("odd")).Count() },
		"some sets": func(df *frame) *frame { return df.GroupingSets([][]any{{"g"}, {"b"}}, "g", "b").Count() },
		"pivot": func(df *frame) *frame {
			return df.GroupBy("b").Pivot("g").Sum("i").Union(df.GroupBy("b").Pivot("g", "q", "z").Sum("i"))
		},
		"unpivot": func(df *frame) *frame {
			return df.Unpivot("id", []any{"x", "u"}, "k", "v").Union(df.Select("id", "x").Melt("id", nil, "k", "v"))
		},
		"missing": func(df *frame) *frame {
			return df.FillNA(0).FillNA("?", "s").Replace("p", "r").Union(df.DropNA()).Drop("m")
		},
		"statistics": func(df *frame) *frame {
			return df.Describe("i", "g").Union(df.Select("i", "g").Summary("count", "50%"))
		},
		"crosstab": func(df *frame) *frame { return df.Crosstab("g", "b") },
		"samples":  func(df *frame) *frame { return df.Sample(0.6, 3).Select("id") },
		"split": func(df *frame) *frame {
			parts := df.Select("id").RandomSplit([]float64{1, 1}, 3)
			return parts[0].Union(parts[1])
		},
		"by hash": func(df *frame) *frame {
			return df.Repartition(3, "id").SortWithinPartitions("x").Select("id", F.SparkPartitionID().Alias("p"))
		},
		"partitioned": func(df *frame) *frame {
			return df.RepartitionByRange(2, "id").Repartition(3).Repartition(0, "g").Select("id")
		},
		"subqueries": func(df *frame) *frame {
			return df.Select(col("id").Alias("n"), df.Agg(F.Max("i")).Scalar().Alias("most")).Filter(df.Filter("i = n").Exists())
		},
		"cached": func(df *frame) *frame {
			return df.Select("id").Cache().Union(df.Select("i").Persist(dataframe.DiskOnly))
		},
	})
	for _, how := range []dataframe.JoinType{"inner", "left", "right", "full", "semi", "anti"} {
		frames["join "+string(how)] = func(s *dataframe.Session) *frame {
			return sample(s).Select("id", "g").Join(s.Range(3, 9, 2, 2), "id", how)
		}
	}
	frames["SQL"] = func(s *dataframe.Session) *frame {
		if sample(s).CreateTempView("t") != nil || sample(s).Limit(4).CreateOrReplaceTempView("few") != nil {
			return nil
		}
		return s.SQL(`WITH big AS (SELECT * FROM few WHERE id > ?) SELECT g, ? AS note, count(*) AS n, max(r.id) AS r, size(:list) AS size
			FROM big JOIN ? AS r USING (id) JOIN :named ON named.id = big.id WHERE rand() < 2 AND big.id IN (SELECT id FROM t) GROUP BY 1 HAVING n > 0`,
			1, "'; DROP TABLE t --", s.Range(0, 9), sql.Named("named", s.Table("t").Select("id")), sql.Named("list", []int{1, 2})).Filter("n < 9")
	}
	frames["a sample in SQL is the same in every action"] = func(s *dataframe.Session) *frame {
		total := s.SQL("SELECT sum(id) AS total FROM (SELECT * FROM range(1000)) TABLESAMPLE (50 PERCENT)")
		var first []int64
		if total.CollectInto(t.Context(), &first) != nil {
			return nil
		}
		return total.Select(F.Col("total").Eq(first[0]).Alias("same"))
	}
	frames["another zone, without ANSI"] = func(s *dataframe.Session) *frame {
		if s.Conf().Set(conf.SessionTimeZone, "Asia/Tokyo") != nil || s.Conf().Set(conf.ANSIEnabled, false) != nil {
			return nil
		}
		return sample(s).Select("ts", F.UnixSeconds("ts").Alias("seconds"), i.Div(0).Alias("none"))
	}
	frames["many rows in memory"] = func(s *dataframe.Session) *frame {
		many := must(embedded(t).Range(0, 300_000).SelectExpr("id", "sha2(string(id), 256) AS text").ToTable(context.Background()))
		return s.FromTable(many).SelectExpr("count(*) AS n", "bit_xor(xxhash64(id, text)) AS hash")
	}
	expectSame(t, frames)
}

func TestEveryActionAgrees(t *testing.T) {
	ctx := t.Context()
	text := func(value any, err error) string { return fmt.Sprint(value, err) }
	actions := func(s *dataframe.Session) []string {
		df := sample(s).Select("id", "i", "x", "s")
		var shown strings.Builder
		var ids []int
		results := []string{
			text(df.Count(ctx)), text(df.IsEmpty(ctx)), text(df.Limit(0).Collect(ctx)), text(df.Columns(ctx)), text(df.Schema(ctx)), text(df.First(ctx)), text(df.Head(ctx, 2)),
			text(df.Take(ctx, 2)), text(df.Tail(ctx, 2)), text(df.ApproxQuantile(ctx, "x", []float64{0.5}, 0.01)), fmt.Sprintf("%.9f", must(df.Corr(ctx, "i", "x"))),
			fmt.Sprintf("%.9f", must(df.Cov(ctx, "i", "x"))), text(df.Repartition(7).NumPartitions(ctx)), text(df.NumPartitions(ctx)), text(nil, df.PrintSchema(ctx)),
			text(df.SimpleRender(), nil),
			text(nil, df.Show(ctx, dataframe.Output(&shown))), text(nil, df.Select("id").CollectInto(ctx, &ids)),
			text(nil, df.Foreach(ctx, func(row dataframe.Row) error { return fmt.Errorf("%d values", len(row.Values())) })),
		}
		for row, err := range df.Rows(ctx) {
			results = append(results, text(row, err))
			break
		}
		batches := must(df.Batches(ctx))
		defer batches.Release()
		return append(results, shown.String(), fmt.Sprint(ids), text(s.FromRecordReader(batches).Collect(ctx)), must(df.ToTable(ctx)).Schema().String())
	}
	got, want := actions(cluster(t)), actions(embedded(t))
	for n := range want {
		if got[n] != want[n] {
			t.Errorf("action %d gives %s on the cluster, and %s embedded", n, got[n], want[n])
		}
	}
}

func TestPlansAndProfilesAreTheServers(t *testing.T) {
	df := cluster(t).Range(0, 1000).Filter("id % 2 = 0").Cache()
	counts := df.GroupBy(col("id").Mod(10)).Count()
	if plan := must(counts.Explain(t.Context(), dataframe.Extended)); !strings.Contains(plan, "InMemoryTableScan") || !strings.Contains(plan, "== Parsed Logical Plan ==") {
		t.Errorf("the cache is not in:\n%s", plan)
	}
	if p := must(counts.Profile(t.Context())); p.Plan.RowsOut != 5 || !strings.Contains(p.String(), "HashAggregate") {
		t.Errorf("got the profile\n%s", p)
	}
	if plan := must(df.Unpersist().Explain(t.Context(), dataframe.Simple)); strings.Contains(plan, "InMemory") {
		t.Errorf("the cache is still in:\n%s", plan)
	}
}

func TestErrorsHaveSparksClass(t *testing.T) {
	s := cluster(t)
	expectError(t, errorOf(t, s.Range(0, 3).Select("nope")), "UNRESOLVED_COLUMN", "nope")
	expectError(t, errorOf(t, s.Range(0, 3).SelectExpr("1 / id")), "DIVIDE_BY_ZERO")
	deep := s.Range(0, 3)
	for range 600 {
		deep = deep.WithColumn("id", col("id").Add(1))
	}
	expectError(t, errorOf(t, deep), "EXCEED_LIMIT_LENGTH", "WithColumns")
	for range 60 {
		deep = deep.Union(deep)
	}
	expectError(t, errorOf(t, deep), "PLAN_TOO_LARGE")
	expectError(t, errorOf(t, s.SQL("SELECT 1 FROM t"+strings.Repeat(",t", 6000))), "PLAN_TOO_LARGE")
	if err := s.Conf().Set("spark.sql.globalTempDatabase", "elsewhere"); err != nil {
		t.Fatal(err)
	}
	expectError(t, errorOf(t, s.Range(0, 3)), "CANNOT_MODIFY_STATIC_CONFIG", "spark.sql.globalTempDatabase")
}

func TestTheSuiteCallsEverything(t *testing.T) {
	var tests string
	for _, path := range must(filepath.Glob("*_test.go")) {
		tests += string(must(os.ReadFile(path)))
	}
	wanted := map[string]string{}
	for _, path := range must(filepath.Glob("../../functions/*.go")) {
		for _, declaration := range must(parser.ParseFile(token.NewFileSet(), path, nil, 0)).Decls {
			if f, ok := declaration.(*ast.FuncDecl); ok && f.Recv == nil && f.Name.IsExported() && !strings.HasSuffix(path, "_test.go") {
				wanted["functions."+f.Name.Name] = `F\.` + f.Name.Name + `\b`
			}
		}
	}
	for _, receiver := range []reflect.Type{reflect.TypeFor[F.Column](), reflect.TypeFor[*frame](), reflect.TypeOf((*frame)(nil).GroupBy())} {
		for method := range receiver.Methods() {
			wanted[receiver.String()+"."+method.Name] = `[^F]\.\s*` + method.Name + `\(`
		}
	}
	for name, pattern := range wanted {
		if !regexp.MustCompile(pattern).MatchString(tests) {
			t.Errorf("no test calls %s", name)
		}
	}
}
