package dataframe_test

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
)

// program is a family of frames that grow with n. Each has one row.
type program struct {
	name  string
	size  int
	build builder
}

// builder makes a frame of size n.
type builder func(s *dataframe.Session, n int) *dataframe.DataFrame

func chained(step func(df, start *dataframe.DataFrame, i int) *dataframe.DataFrame) builder {
	return func(s *dataframe.Session, n int) *dataframe.DataFrame {
		start := s.Range(1, 2)
		return repeated(start, n, func(df *dataframe.DataFrame, i int) *dataframe.DataFrame { return step(df, start, i) })
	}
}

// nestedIn puts an expression n times in the place of the format's %s.
func nestedIn(format string) builder {
	return func(s *dataframe.Session, n int) *dataframe.DataFrame {
		nested := repeated("id", n, func(inner string, _ int) string { return fmt.Sprintf(format, inner) })
		return s.Range(1, 2).SelectExpr(nested + " AS x")
	}
}

// written fills a query's %s with n items, each of which has its number in the place of %[1]d, and the next in that of %[2]d.
func written(query, item string) builder {
	return func(s *dataframe.Session, n int) *dataframe.DataFrame {
		var items strings.Builder
		for i := range n {
			fmt.Fprintf(&items, item, i, i+1)
		}
		return s.SQL(strings.ReplaceAll(fmt.Sprintf(query, &items), "LAST", strconv.Itoa(n)))
	}
}

var programs = []program{
	{"self-joined CTEs", 16, written("WITH c0 AS (SELECT id FROM range(1))%s TABLE cLAST",
		", c%[2]d AS (SELECT a.id FROM c%[1]d a JOIN c%[1]d b ON a.id = b.id)")},
	{"self-joined frames", 26, chained(func(df, _ *dataframe.DataFrame, _ int) *dataframe.DataFrame {
		other := df.Filter("id > 0")
		return df.Join(other, df.Col("id").Eq(other.Col("id")), dataframe.Inner).Select(df.Col("id"))
	})},
	{"cached self-joins", 26, chained(func(df, _ *dataframe.DataFrame, _ int) *dataframe.DataFrame {
		other := df.Filter("id > 0")
		return df.Join(other, df.Col("id").Eq(other.Col("id")), dataframe.Inner).Select(df.Col("id")).Cache()
	})},
	{"unions", 200, chained(func(df, start *dataframe.DataFrame, i int) *dataframe.DataFrame {
		return df.Union(start.Filter(F.Col("id").Lt(-i)))
	})},
	{"columns", 1000, chained(func(df, _ *dataframe.DataFrame, i int) *dataframe.DataFrame {
		return df.WithColumn(fmt.Sprint("c", i), F.Col("id").Add(i))
	})},
	{"a column and filters", 100, chained(func(df, _ *dataframe.DataFrame, i int) *dataframe.DataFrame {
		return df.WithColumn("id", F.Col("id").Add(1)).Filter(F.Col("id").Gt(i))
	})},
	{"columns and filters", 100, chained(func(df, _ *dataframe.DataFrame, i int) *dataframe.DataFrame {
		name := fmt.Sprint("c", i)
		return df.WithColumn(name, F.Col("id").Add(i)).Filter(F.Col(name).Gt(0))
	})},
	{"joins", 30, chained(func(df, start *dataframe.DataFrame, _ int) *dataframe.DataFrame {
		return df.Join(start, "id", dataframe.Inner)
	})},
	{"left joins", 30, written("SELECT t0.id FROM range(1) t0%s", " LEFT JOIN range(9) t%[2]d ON t%[1]d.id = t%[2]d.id")},
	{"distinct counts", 20, written("SELECT count(*)%s FROM range(9)", ", count(DISTINCT id + %[1]d * %[2]d)")},
	{"subqueries", 9, written("SELECT id%s FROM range(1) o",
		", (SELECT count(*) + %[1]d FROM range(20) i WHERE i.id > o.id + %[2]d)")},
	{"nullif", 20, nestedIn("nullif(%s, 7)")},
	{"case", 20, nestedIn("CASE %s WHEN 1 THEN 2 WHEN 2 THEN 3 ELSE 1 END")},
	{"between", 20, nestedIn("int(%s BETWEEN 0 AND 5)")},
}

// Allocated bytes stand in for time, since they do not depend on the machine.
func TestPlanningIsLinear(t *testing.T) {
	const growth, allowed = 10, 25
	for _, p := range programs {
		t.Run(p.name, func(t *testing.T) {
			allocated := func(n int) uint64 {
				s := newSession(t)
				var before, after runtime.MemStats
				runtime.ReadMemStats(&before)
				if rows := lines(t, p.build(s, n)); len(rows) != 1 {
					t.Errorf("got %d rows, want 1", len(rows))
				}
				runtime.ReadMemStats(&after)
				return after.TotalAlloc - before.TotalAlloc
			}
			if small, large := allocated(p.size), allocated(growth*p.size); large > allowed*small {
				t.Errorf("%d times the program allocates %d kB for %d kB", growth, large>>10, small>>10)
			}
		})
	}
}

func BenchmarkLargePrograms(b *testing.B) {
	for _, p := range programs {
		for _, n := range []int{p.size, 10 * p.size} {
			b.Run(fmt.Sprint(p.name, "/", n), func(b *testing.B) {
				for b.Loop() {
					_, err := p.build(newSession(b), n).Collect(b.Context())
					check(b, err)
				}
			})
		}
	}
}
