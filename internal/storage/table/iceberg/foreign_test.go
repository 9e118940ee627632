package iceberg_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/extensions"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/variant"
	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/hadoop"
	"github.com/apache/iceberg-go/catalog/rest"
	"github.com/apache/iceberg-go/table"
	"github.com/samber/lo"
)

// This file has iceberg-go write, with its own Parquet writer, what Gleed only reads.

func (l *lake) client() *rest.Catalog {
	client := lo.Must(rest.NewCatalog(l.t.Context(), "c", l.server.URL, rest.WithOAuthToken(accessToken)))
	l.t.Cleanup(func() { _ = client.Close() })
	return client
}

// foreignTable is the table t.
type foreignTable struct {
	*table.Transaction
	lake   *lake
	schema *iceberg.Schema
}

// foreignCreate makes the table t, with the columns id, p and s.
func (l *lake) foreignCreate(version int, keys ...iceberg.PartitionField) {
	l.t.Helper()
	schema := iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "id", Type: iceberg.Int64Type{}},
		iceberg.NestedField{ID: 2, Name: "p", Type: iceberg.StringType{}},
		iceberg.NestedField{ID: 3, Name: "s", Type: iceberg.StringType{}})
	_, err := l.client().CreateTable(l.t.Context(), []string{"db", "t"}, schema,
		catalog.WithProperties(iceberg.Properties{table.PropertyFormatVersion: fmt.Sprint(version)}),
		catalog.WithPartitionSpec(new(iceberg.NewPartitionSpec(keys...))))
	l.must(err)
}

var byP = iceberg.PartitionField{SourceIDs: []int{2}, FieldID: 1000, Name: "p", Transform: iceberg.IdentityTransform{}}

// foreignCommit makes one commit for each change.
func (l *lake) foreignCommit(changes ...func(foreignTable) error) {
	l.t.Helper()
	for _, change := range changes {
		loaded, err := l.client().LoadTable(l.t.Context(), []string{"db", "t"})
		l.must(err)
		tx := loaded.NewTransaction()
		l.must(change(foreignTable{tx, l, loaded.Schema()}))
		_, err = tx.Commit(l.t.Context())
		l.must(err)
	}
}

func batchOf(schema *iceberg.Schema, rows string) arrow.RecordBatch {
	fields := lo.Must(table.SchemaToArrowSchema(schema, nil, true, false))
	batch, _, err := array.RecordFromJSON(memory.DefaultAllocator, fields, strings.NewReader("["+rows+"]"))
	return lo.Must(batch, err)
}

// appending takes rows as JSON objects.
func appending(rows string) func(foreignTable) error {
	return func(t foreignTable) error { return t.append(batchOf(t.schema, rows)) }
}

func (t foreignTable) append(batch arrow.RecordBatch) error {
	return t.Append(t.lake.t.Context(), lo.Must(array.NewRecordReader(batch.Schema(), []arrow.RecordBatch{batch})), nil)
}

// deletingByPosition writes position delete files in version 2, and deletion vectors in version 3.
func deletingByPosition(ids ...int64) func(foreignTable) error {
	return func(t foreignTable) error {
		t.lake.must(t.SetProperties(iceberg.Properties{table.WriteDeleteModeKey: table.WriteModeMergeOnRead}))
		t.lake.must(t.Delete(t.lake.t.Context(), iceberg.IsIn(iceberg.Reference("id"), ids...), nil))
		return t.RemoveProperties([]string{table.WriteDeleteModeKey})
	}
}

// deletingByEquality takes rows that have the compared fields and those of the partitions.
func deletingByEquality(fields []int, rows string) func(foreignTable) error {
	return func(t foreignTable) error {
		batches := func(yield func(arrow.RecordBatch, error) bool) {
			yield(batchOf(t.schema, rows), nil)
		}
		return t.CommitEqualityDeletes(t.lake.t.Context(), fields, batches, nil)
	}
}

// deleteFilesEngine deletes the rows that have the ids of an operation's.
func deleteFilesEngine(l *lake, o operation) []record {
	l.t.Helper()
	ids := lo.Map(o.Rows, func(r record, _ int) int64 { return r.ID })
	rows := l.result(fmt.Sprintf(`SELECT to_json(struct(id, p, date_format(at, "yyyy-MM-dd'T'HH:mm:ss.SSSSSS'Z'") AS at))
		FROM t WHERE id IN (%s)`, strings.Join(lo.Map(ids, func(id int64, _ int) string { return fmt.Sprint(id) }), ", ")))
	switch {
	case len(rows) == 0:
	case o.Op == "delete by position":
		l.foreignCommit(deletingByPosition(ids...))
	default:
		objects := make([]string, len(rows))
		for i, row := range rows {
			objects[i] = row.Values()[0].(string)
		}
		l.foreignCommit(deletingByEquality([]int{1}, strings.Join(objects, ",")))
	}
	return nil
}

const fourRows = `{"id": 1, "p": "a", "s": "x"}, {"id": 2, "p": "a"}, {"id": 3, "p": "b", "s": "x"}, {"id": 4, "s": "y"}`

// deleteFiles counts those of each data file of the table t, and the deletion vectors among them.
func (l *lake) deleteFiles() string {
	loaded := lo.Must(l.client().LoadTable(l.t.Context(), []string{"db", "t"}))
	var files, vectors int
	for _, task := range lo.Must(loaded.Scan().PlanFiles(l.t.Context())) {
		files, vectors = files+len(task.DeleteFiles)+len(task.DeletionVectorFiles), vectors+len(task.DeletionVectorFiles)
	}
	return fmt.Sprint(files, vectors)
}

func TestFormatVersions(t *testing.T) {
	for version, deleteFiles := range map[int]string{1: "0 0", 2: "4 0", 3: "2 2"} {
		t.Run(fmt.Sprint(version), func(t *testing.T) {
			l := restLake(t)
			l.foreignCreate(version, byP)
			l.foreignCommit(appending(fourRows), appending(`{"id": 5, "p": "a"}, {"id": 6, "p": "a"}, {"id": 7, "p": "a"}`))
			before := l.version("t")
			l.foreignCommit(deletingByPosition(2, 5), deletingByPosition(7))
			l.want("SELECT * FROM t ORDER BY id", "1 a x; 3 b x; 4 <nil> y; 6 a <nil>")
			l.want("SELECT count(*) FROM t WHERE p = 'a'", "2")
			l.want(fmt.Sprint("SELECT count(*) FROM t VERSION AS OF ", before), "7")
			if got := l.deleteFiles(); got != deleteFiles {
				t.Errorf("the delete files and the vectors among them number %s, want %s", got, deleteFiles)
			}
			if version == 2 {
				l.run("UPDATE t SET s = 'new' WHERE id = 6")
				l.want("SELECT id, s FROM t WHERE p = 'a' ORDER BY id", "1 x; 6 new")
				return
			}
			for _, statement := range []string{
				"INSERT INTO t (id) VALUES 8", "DELETE FROM t", "VACUUM t", "ALTER TABLE t DROP COLUMN s",
			} {
				l.refuses(statement, fmt.Sprint("format version ", version))
			}
		})
	}
}

func TestEqualityDeletes(t *testing.T) {
	l := restLake(t)
	l.foreignCreate(2)
	l.foreignCommit(appending(fourRows), deletingByEquality([]int{2, 3}, `{"p": "a"}, {"p": "b", "s": "y"}`))
	l.want("SELECT id FROM t", "1; 3; 4") // A null equals a null.
	l.foreignCommit(deletingByEquality([]int{3}, `{"s": "x"}`), appending(`{"id": 5, "s": "x"}, {"id": 6, "s": "z"}`))
	l.want("SELECT id FROM t", "4; 5; 6") // A delete applies only to older rows.
	l.foreignCommit(deletingByEquality([]int{1}, `{"id": 6}`))
	l.run("ALTER TABLE t DROP COLUMN s", "ALTER TABLE t RENAME COLUMN id TO k")
	l.want("SELECT k FROM t", "4; 5")
	l.want("SELECT count(*) FROM t WHERE k < 5", "1")
	l.run("OPTIMIZE t")
	l.vacuumAll("t")
	l.want("SELECT k FROM t", "4; 5")
	if files := l.files("t", "data/*"); len(files) != 1 {
		t.Error("left:", files)
	}
}

func TestEqualityDeletesKeepToTheirPartition(t *testing.T) {
	l := restLake(t)
	l.foreignCreate(2, byP)
	l.foreignCommit(appending(fourRows), deletingByEquality([]int{3}, `{"p": "a", "s": "x"}`))
	l.want("SELECT id FROM t ORDER BY id", "2; 3; 4")
}

func TestInitialDefaults(t *testing.T) {
	l := restLake(t)
	l.foreignCreate(3)
	l.foreignCommit(appending(`{"id": 1}`), func(t foreignTable) error {
		return t.UpdateSchema(true, false).
			AddColumn([]string{"n"}, iceberg.Int64Type{}, "", true, iceberg.Int64Literal(7)).
			AddColumn([]string{"d"}, iceberg.DateType{}, "", false, iceberg.DateLiteral(1)).
			AddColumn([]string{"text"}, iceberg.StringType{}, "", false, iceberg.StringLiteral("none")).Commit()
	}, appending(`{"id": 2, "n": 8}`))
	l.want("SELECT id, n, string(d), text FROM t", "1 7 1970-01-02 none; 2 8 <nil> <nil>")
	l.want("SELECT id FROM t WHERE n = 7 AND text IS NOT NULL", "1")
	l.want("SELECT id FROM t WHERE text IS NULL", "2")
}

func TestTypesThatAreRefused(t *testing.T) {
	for name, kind := range map[string]iceberg.Type{"time": iceberg.TimeType{}, "timestamp_ns": iceberg.TimestampNsType{}} {
		l := restLake(t)
		l.foreignCreate(3)
		l.foreignCommit(func(t foreignTable) error {
			return t.UpdateSchema(true, false).AddColumn([]string{"odd"}, kind, "", false, nil).Commit()
		})
		l.wantError("SELECT * FROM t", "`odd`", name)
		l.run("DROP TABLE t")
	}
}

func TestDamagedDeleteFiles(t *testing.T) {
	for _, version := range []int{2, 3} {
		l := restLake(t)
		l.foreignCreate(version)
		l.foreignCommit(appending(fourRows))
		data := l.files("t", "data/*")
		l.foreignCommit(deletingByPosition(2))
		file := lo.Without(l.files("t", "data/*"), data...)[0]
		l.must(os.WriteFile(file, make([]byte, lo.Must(os.Stat(file)).Size()), 0o600))
		l.wantError("SELECT id FROM t", filepath.Base(file))
		l.must(os.Remove(file))
		l.wantError("SELECT count(*) FROM t", filepath.Base(file))
	}
}

func TestPartitionsByANestedField(t *testing.T) {
	l := restLake(t)
	const rows = "SELECT named_struct('a', id % 2, 'b', id) AS s FROM range(4)"
	l.run("CREATE TABLE t AS " + rows)
	l.foreignCommit(func(t foreignTable) error { return t.UpdateSpec(true).AddIdentity("s.a").Commit() })
	l.run("INSERT INTO t "+rows, "INSERT INTO t VALUES (NULL)", "DELETE FROM t WHERE s.b > 1", "OPTIMIZE t")
	l.want("SELECT s.a, count(*) FROM t GROUP BY ALL ORDER BY 1", "<nil> 1; 0 2; 1 2")
	if folders := l.files("t", "data/s.a=*"); len(folders) != 3 {
		t.Error(folders)
	}
}

func TestTypesThatAreOnlyRead(t *testing.T) {
	l := restLake(t)
	l.foreignCreate(2)
	l.foreignCommit(func(t foreignTable) error {
		return t.UpdateSchema(true, false).
			AddColumn([]string{"u"}, iceberg.UUIDType{}, "", false, nil).
			AddColumn([]string{"f"}, iceberg.FixedTypeOf(2), "", false, nil).Commit()
	}, appending(`{"id": 1, "u": "f79c3e09-677c-4bbd-a479-3f349cb785e7", "f": "AAE="}, {"id": 2}`))
	l.want("SELECT hex(u), hex(f) FROM t WHERE f = X'0001' AND u > X'F0'", "F79C3E09677C4BBDA4793F349CB785E7 0001")
	l.refuses("INSERT INTO t (id) VALUES 3", "`u`", "uuid")
}

func TestVariantsOfVersionThree(t *testing.T) {
	l := restLake(t)
	schema := iceberg.NewSchema(0, iceberg.NestedField{ID: 1, Name: "v", Type: iceberg.VariantType{}})
	lo.Must(l.client().CreateTable(t.Context(), []string{"db", "t"}, schema,
		catalog.WithProperties(iceberg.Properties{table.PropertyFormatVersion: "3"})))
	l.foreignCommit(func(t foreignTable) error {
		rows := array.NewRecordBuilder(memory.DefaultAllocator, batchOf(t.schema, "").Schema())
		rows.Field(0).(*extensions.VariantBuilder).Append(lo.Must(variant.ParseJSON(`{"a": [1, "x"]}`, false)))
		return t.append(rows.NewRecordBatch())
	})
	l.want("SELECT v:a[1]::string FROM t", "x")
}

func TestOtherFileFormatsAreRefused(t *testing.T) {
	l := restLake(t)
	l.foreignCreate(2)
	l.foreignCommit(func(t foreignTable) error {
		file := lo.Must(iceberg.NewDataFileBuilder(*iceberg.UnpartitionedSpec, iceberg.EntryContentData,
			filepath.Join(l.warehouse, "rows.orc"), iceberg.OrcFile, nil, nil, nil, 1, 1))
		return t.AddDataFiles(l.t.Context(), []iceberg.DataFile{file.Build()}, nil)
	})
	l.wantError("SELECT count(*) FROM t", "rows.orc", "ORC")
}

func TestTheHadoopCatalogOfIcebergGo(t *testing.T) {
	l, ctx := hadoopLake(t), t.Context()
	l.run("CREATE TABLE t (id bigint, p string, s string) PARTITIONED BY (p)", "INSERT INTO t VALUES (0, 'a', 'x')")
	theirs := lo.Must(hadoop.NewCatalog("c", l.warehouse, nil))
	loaded := lo.Must(theirs.LoadTable(ctx, []string{"db", "t"}))
	change := foreignTable{loaded.NewTransaction(), l, loaded.Schema()}
	l.must(appending(fourRows)(change))
	lo.Must(change.Commit(ctx))
	l.run("DELETE FROM t WHERE s = 'x'")
	l.want("SELECT id FROM t ORDER BY id", "2; 4")
	if rows := lo.Must(lo.Must(theirs.LoadTable(ctx, []string{"db", "t"})).Scan().ToArrowTable(ctx)); rows.NumRows() != 2 {
		t.Errorf("iceberg-go reads %d rows", rows.NumRows())
	}
}
