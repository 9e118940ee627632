package spark_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

func TestNewerFunctionsAgree(t *testing.T) {
	const xml = `<a k="1"><b>2</b><b>3.5</b></a>`
	expectSame(t, map[string]build{
		"variant": func(s *dataframe.Session) *frame {
			return sample(s).WithColumn("v", F.ParseJSON(F.ToJSON("st"))).Select(
				"v", F.TryParseJSON("s").Alias("a"), F.VariantGet("v", "$.n", "int").Alias("b"),
				F.TryVariantGet("v", "$.t", "int").Alias("c"), F.IsVariantNull("v").Alias("d"),
				F.ToVariantObject("m").Alias("e"), F.SchemaOfVariant("v").Alias("f"))
		},
		"xml": func(s *dataframe.Session) *frame {
			return sample(s).WithColumn("doc", F.Lit(xml)).Select(
				F.FromXML("doc", F.SchemaOfXML(xml)), F.ToXML("st"), F.XPath("doc", "a/b/text()"), F.XPathString("doc", "a/@k"),
				F.XPathBoolean("doc", "a/c"), F.XPathShort("doc", "a/b"), F.XPathInt("doc", "a/b"), F.XPathLong("doc", "a/b"),
				F.XPathFloat("doc", "a/b[2]"), F.XPathDouble("doc", "sum(a/b)"),
			).ToDF("a", "b", "c", "d", "e", "f", "g", "h", "i", "j")
		},
		"bitmaps and aggregates": func(s *dataframe.Session) *frame {
			return sample(s).GroupBy("g", F.BitmapBucketNumber("id")).
				Agg(F.BitmapConstructAgg(F.BitmapBitPosition("id")).Alias("bits")).
				Agg(F.BitmapCount(F.BitmapOrAgg("bits")).Alias("a"), F.BitmapCount(F.BitmapAndAgg("bits")).Alias("b")).
				CrossJoin(sample(s).Agg(F.ApproxTopK("g", 1).Alias("c"), F.SchemaOfVariantAgg(F.ToVariantObject("a")).Alias("d")))
		},
		"sessions": func(s *dataframe.Session) *frame {
			return sample(s).GroupBy(F.SessionWindow("ts", "500 days")).Agg(F.Count("*").Alias("n"))
		},
		"names": func(s *dataframe.Session) *frame {
			return s.Range(0, 1).Select(F.CurrentCatalog(), F.CurrentDatabase(), F.CurrentSchema(),
				F.CurrentUser().IsNull().Alias("a"), F.Version().Substr(1, 3).Alias("b"))
		},
	})
}

// Both back ends run the same statements, each in a database of its own.
func TestStatementsAgree(t *testing.T) {
	expectSame(t, map[string]build{"tables": func(s *dataframe.Session) *frame {
		ctx := t.Context()
		must(0, s.Conf().Set(conf.WarehouseDir, t.TempDir()))
		must(0, s.Register(remote))
		must(s.Exec(ctx, "DROP DATABASE IF EXISTS agree CASCADE; CREATE DATABASE agree LOCATION ?; USE agree", t.TempDir()))
		must(0, s.Range(3, 5).SaveAsTable(ctx, "t", dfio.Format("parquet")))
		must(0, s.Range(5, 6).InsertInto(ctx, "t"))
		must(0, s.Range(6, 7).CreateOrReplaceGlobalTempView("g"))
		must(0, s.Range(7, 8).CreateGlobalTempView("h"))
		defer s.Catalog().DropGlobalTempView("h")
		must(s.Exec(ctx, `DECLARE step = 10; CREATE TEMP VIEW seen AS SELECT * FROM global_temp.g UNION ALL TABLE global_temp.h;
			CREATE TEMP FUNCTION plus(a bigint) RETURN a + 100; CREATE VIEW big AS SELECT id FROM t WHERE id > 3;
			INSERT INTO t SELECT remote(id) + step FROM seen; INSERT INTO t SELECT plus(?)`, 1))
		tables := lo.Map(must(s.Catalog().ListTables(ctx)), func(t dataframe.CatalogTable, _ int) string {
			return t.Name + t.TableType
		})
		return s.Table("big").WithColumn("tables", F.Lit(tables)).
			WithColumn("columns", F.Lit(fmt.Sprint(must(s.Catalog().ListColumns(ctx, "t")))))
	}})
}

func TestNullabilityAgrees(t *testing.T) {
	for _, query := range []string{
		"SELECT id, id + 1 a, id / 2 b, nullif(id, 1) c, coalesce(nullif(id, 1), 0) d, array(id) e, struct(id) f FROM range(3)",
		"SELECT count(*) a, sum(id) b, max(id) c, collect_list(id) d FROM range(3) GROUP BY id % 2",
		"SELECT id, grouping(id) g FROM range(3) GROUP BY ROLLUP (id)",
		"SELECT a.id, b.id b, c.id c FROM range(3) a LEFT JOIN range(2) b ON a.id = b.id JOIN range(1) c",
		"SELECT id, (SELECT 1) a, EXISTS (SELECT 1) b, row_number() OVER (ORDER BY id) c FROM range(3)",
		"SELECT 1 a, 2 b UNION ALL SELECT NULL, 3",
		"SELECT * FROM VALUES (1, 'a'), (NULL, 'b')",
		"SELECT explode(array(1, 2)) a, CASE WHEN id > 1 THEN 1 END b, if(id > 1, 1, 2) c, string(id) d FROM range(3)",
	} {
		nullable := func(s *dataframe.Session) []bool {
			return lo.Map(must(s.SQL(query).Schema(t.Context())).Fields(), func(f arrow.Field, _ int) bool { return f.Nullable })
		}
		if want, got := nullable(cluster(t)), nullable(embedded(t)); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", query, got, want)
		}
	}
}
