package spark_test

import (
	"testing"

	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

// The server has no table formats, so its errors show what it was asked for.
func TestTablesGoToSparksOwnSources(t *testing.T) {
	s := cluster(t)
	table := dfio.Delta(t.TempDir(), dfio.Mode(dfio.Append), dfio.Txn("job", 1))
	expectError(t, s.Range(0, 1).Write(t.Context(), table), "DATA_SOURCE_NOT_FOUND", "delta")
	expectError(t, s.Range(0, 1).SaveAsTable(t.Context(), "never", dfio.Format("delta")), "DATA_SOURCE_NOT_FOUND", "delta")
	expectError(t, errorOf(t, s.Read(dfio.Delta(t.TempDir(), dfio.VersionAsOf(1)))), "DATA_SOURCE_NOT_FOUND", "delta")
	expectError(t, errorOf(t, s.Read(dfio.Iceberg(t.TempDir()))), "DATA_SOURCE_NOT_FOUND", "iceberg")
}

// Spark resolves all the clauses before it finds that a table of plain files takes no merge.
func TestSparkUnderstandsAMerge(t *testing.T) {
	s := cluster(t)
	must(s.Exec(t.Context(), "DROP DATABASE IF EXISTS merging CASCADE; CREATE DATABASE merging LOCATION ?", t.TempDir()))
	must(s.Exec(t.Context(), "CREATE TABLE merging.stock (id long, n long) USING parquet"))
	merge := func(value string) error {
		set := map[string]F.Column{"n": F.Expr(value)}
		return s.Range(0, 2).SelectExpr("id", "id AS n").Alias("source").MergeInto("merging.stock", "stock.id = source.id").
			WhenMatched("source.n = 0").Delete().
			WhenMatched("stock.n = 1").Update(set).
			WhenMatched().UpdateAll().
			WhenNotMatched("source.n = 1").Insert(map[string]F.Column{"id": F.Col("source.id")}).
			WhenNotMatched().InsertAll().
			WhenNotMatchedBySource().Delete().
			Merge(t.Context())
	}
	expectError(t, merge("stock.n + source.n"), "UNSUPPORTED_FEATURE", "MERGE INTO")
	expectError(t, merge("source.missing"), "UNRESOLVED_COLUMN", "missing")
}

func TestAvroFunctionsNeedSparksModule(t *testing.T) {
	s := cluster(t)
	expectError(t, errorOf(t, s.Range(0, 1).Select(F.ToAvro("id"))), "AVRO_NOT_LOADED_SQL_FUNCTIONS_UNUSABLE", "TO_AVRO")
	decoded := F.FromAvro(F.Expr("x'02'"), `"long"`)
	expectError(t, errorOf(t, s.Range(0, 1).Select(decoded)), "AVRO_NOT_LOADED_SQL_FUNCTIONS_UNUSABLE", "FROM_AVRO")
}
