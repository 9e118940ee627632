package spark_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
)

func TestReshapingAgrees(t *testing.T) {
	frames := onSample(map[string]func(df *frame) *frame{
		"twin columns": func(df *frame) *frame { return df.WithColumn("h", col("g")).Rollup("g", "h").Count() },
		"twin keys":    func(df *frame) *frame { return df.Cube(col("g"), col("g").Alias("h")).Agg(F.GroupingID().Alias("n")) },
		"empty cells": func(df *frame) *frame {
			return df.GroupBy("b").Pivot("g", "p", "z").Agg(F.Expr("coalesce(max(s), '-') AS s"), F.Max("a").Alias("a"))
		},
		"structs in arrays": func(df *frame) *frame {
			return df.SelectExpr("array(struct(i, s)) AS v").UnionByName(df.SelectExpr("array(struct(s, i)) AS v"))
		},
		"expressions": func(df *frame) *frame {
			return df.SelectExpr("* EXCEPT (st.n, m)", "struct(id x) AS v",
				"CAST(7 AS INT) + dec AS sum", "s LIKE ANY ('a%', '') AS likes")
		},
		"generator and window": func(df *frame) *frame { return df.SelectExpr("explode(a)", "count(*) OVER () AS n") },
	})
	// A Go function in the text makes Gleed translate it, and not leave it to Spark's parser.
	const from = " FROM (SELECT id % 2 AS x, id % 3 AS y FROM range(6) WHERE shout(string(id)) <> '') "
	for name, query := range map[string]string{
		"positions":     "SELECT x, y, count(*) AS n, grouping_id() AS g" + from + "GROUP BY GROUPING SETS ((1), (y), (x, 2))",
		"twin aliases":  "SELECT x AS a, x AS b, grouping__id AS g" + from + "GROUP BY ROLLUP (a, b)",
		"operand order": "SELECT x * y AS p, count(*) AS n" + from + "GROUP BY GROUPING SETS ((x * y), (y * x), (y))",
		"repeated key":  "SELECT x, count(*) AS n" + from + "GROUP BY x, x WITH ROLLUP",
		"like any":      "SELECT id FROM range(6) WHERE shout(string(id)) LIKE ANY ('1%', '2!')",
	} {
		frames[name] = func(s *dataframe.Session) *frame {
			if err := s.Register(shout); err != nil {
				panic(err)
			}
			return s.SQL(query)
		}
	}
	expectSame(t, frames)
}

func TestLikeAnyComputesItsOperandOnce(t *testing.T) {
	s, path := cluster(t), filepath.Join(t.TempDir(), "calls")
	if err := s.Register(note); err != nil {
		t.Fatal(err)
	}
	rows := must(s.SQL("SELECT id FROM range(4) WHERE string(note(?, id)) LIKE ANY ('1%', '2')", path).Collect(t.Context()))
	if calls := strings.Fields(string(must(os.ReadFile(path)))); len(rows) != 2 || len(calls) != 4 {
		t.Errorf("got %d rows and the calls %v, want 2 rows and 4 calls", len(rows), calls)
	}
}
