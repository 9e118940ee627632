package iceberg_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/samber/lo"

	dfio "github.com/gleed/gleed/io"
)

// edgeColumn is a type, with values at its edges and the transforms that it has beside identity.
type edgeColumn struct {
	kind       string
	values     []string
	transforms []string
}

var (
	ofNumbers = []string{"bucket[5]", "truncate[8]"}
	ofMoments = []string{"bucket[5]", "year", "month", "day", "hour"}
	moments   = []string{
		"'1600-02-29 23:00:00'", "'1969-12-31 23:59:59.999999'", "'1970-01-01 00:00:00'", "'2262-05-01 01:02:03.000004'",
	}

	edgeColumns = []edgeColumn{
		{"boolean", []string{"false", "true"}, nil},
		{"int", []string{"-2147483648", "-9", "0", "8", "2147483647"}, ofNumbers},
		{"bigint", []string{"-9223372036854775808", "-1", "7", "9223372036854775807"}, ofNumbers},
		{"float", []string{"'-Infinity'", "-1.5", "0", "'NaN'"}, nil},
		{"double", []string{"-2.5", "0.25", "'Infinity'", "'NaN'"}, nil},
		{"decimal(5, 2)", []string{"-999.92", "-1.28", "0", "1.28", "999.99"}, ofNumbers},
		{"decimal(15, 1)", []string{"-9999999999999", "12.8", "99999999999999.9"}, ofNumbers},
		{"decimal(38, 10)", []string{"-1234567890123456789012345.6789012345", "0.0000000001", "1e27BD"}, ofNumbers},
		{"date", []string{"'0001-01-01'", "'1969-12-31'", "'1970-01-01'", "'9999-12-31'"}, ofMoments[:4]},
		{"timestamp", moments, ofMoments},
		{"timestamp_ntz", moments, ofMoments},
		{"string", []string{"''", "'null'", "'a/b c'", "repeat('é', 17)", "repeat('\\U0010FFFF', 17)"}, ofNumbers},
		{"binary", []string{"X''", "X'00'", "X'8001'", "unhex(repeat('FF', 17))"}, ofNumbers},
	}
)

func (c edgeColumn) literals() []string {
	return lo.Map(append(c.values, "NULL"), func(value string, _ int) string { return "CAST(" + value + " AS " + c.kind + ")" })
}

// rows returns a query of the columns id and `the value`, whose name Avro does not allow.
func (c edgeColumn) rows() string {
	return "SELECT * FROM posexplode(array(" + strings.Join(c.literals(), ", ") + ")) AS v(id, `the value`)"
}

// eachLayout visits each type without partitions, and with each of its transforms.
func eachLayout(t *testing.T, newLake func(*testing.T) *lake, test func(l *lake, c edgeColumn, keys []key)) {
	for _, c := range edgeColumns {
		for _, transform := range append([]string{"", "identity"}, c.transforms...) {
			t.Run(c.kind+" "+transform, func(t *testing.T) {
				var keys []key
				if transform != "" {
					keys = []key{{"the value", transform}}
				}
				test(newLake(t), c, keys)
			})
		}
	}
}

// wantFiltersToAgree compares a table with the rows in memory, which nothing prunes.
func (l *lake) wantFiltersToAgree(c edgeColumn) {
	l.t.Helper()
	literals := c.literals()
	tests := []string{"IS NULL", "IS NOT NULL", "<=> NULL", "<=> " + literals[0], "IN (" + strings.Join(literals[1:], ", ") + ")"}
	for _, literal := range literals {
		tests = append(tests, lo.Map([]string{"=", "!=", "<", "<=", ">", ">="}, func(op string, _ int) string {
			return op + " " + literal
		})...)
	}
	for _, test := range tests {
		const query = "SELECT * FROM %s WHERE `the value` %s ORDER BY id"
		l.want(fmt.Sprintf(query, "t", test), l.text(fmt.Sprintf(query, "("+c.rows()+")", test)))
	}
}

func TestPruningLosesNoRow(t *testing.T) {
	eachLayout(t, hadoopLake, func(l *lake, c edgeColumn, keys []key) {
		l.must(l.Conf().Set("spark.sql.files.maxRecordsPerFile", 1))
		l.run("CREATE TABLE t " + partitionedBy(keys...) + " AS " + c.rows())
		l.wantFiltersToAgree(c)
	})
}

// A literal whose multiple of the width does not fit its type must not wrap around.
func TestTruncatedLiteralsDoNotOverflow(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t PARTITIONED BY (truncate(10, i), truncate(10, n)) AS SELECT 1 AS i, 1L AS n")
	for _, test := range []string{
		"i > -2147483648", "i >= -2147483645", "n > -9223372036854775807", "i < 2147483647", "i != -2147483647",
	} {
		l.want("SELECT i FROM t WHERE "+test, "1")
	}
}

func (l *lake) wantExported(peer engine, where, query string) {
	l.t.Helper()
	file := filepath.Join(l.t.TempDir(), "rows.parquet")
	peer(l, operation{Op: "export", Table: "t", File: file, Where: where})
	l.want("SELECT * FROM parquet.`"+file+"` ORDER BY id", l.text(query+" ORDER BY id"))
}

func (l *lake) parquetOf(query string) string {
	l.t.Helper()
	file := filepath.Join(l.t.TempDir(), "rows.parquet")
	l.must(l.SQL(query).Write(l.t.Context(), dfio.Parquet(file, dfio.SingleFile())))
	return file
}

func TestPyIcebergReadsEachTypeAndTransform(t *testing.T) {
	peer := startPeer(t)
	eachLayout(t, hadoopLake, func(l *lake, c edgeColumn, keys []key) {
		l.run("CREATE TABLE t " + partitionedBy(keys...) + " AS " + c.rows())
		l.wantExported(peer, "true", c.rows())
		peer(l, operation{Op: "check partitions", Table: "t"})
	})
}

func TestEachTypeAndTransformOfPyIcebergIsRead(t *testing.T) {
	peer := startPeer(t)
	eachLayout(t, restLake, func(l *lake, c edgeColumn, keys []key) {
		if len(keys) > 0 && slices.Contains(c.values, "'NaN'") {
			l.t.Skip("PyIceberg cannot write a partition of NaN")
		}
		file := l.parquetOf(c.rows())
		peer(l, operation{Op: "create", Table: "t", File: file, Keys: keys})
		peer(l, operation{Op: "append", Table: "t", File: file})
		l.wantFiltersToAgree(c)
	})
}

func TestPyIcebergPrunesByAnEmptyPartition(t *testing.T) {
	peer, l := startPeer(t), hadoopLake(t)
	l.run("CREATE TABLE t (id int, p string) PARTITIONED BY (p) TBLPROPERTIES ('commit.manifest.min-count-to-merge' = 3)")
	for _, rows := range []string{"(1, ''), (2, 'a')", "(3, ''), (4, NULL)", "(5, '')", "(6, NULL)"} {
		l.run("INSERT INTO t VALUES " + rows)
		for _, where := range []string{"p = ''", "p = 'a'", "p IS NOT NULL"} {
			l.wantExported(peer, where, "SELECT * FROM t WHERE "+where)
		}
	}
}

func TestPartitionsByTwoDecimals(t *testing.T) {
	l := hadoopLake(t)
	l.run("CREATE TABLE t PARTITIONED BY (a, bucket(2, b)) AS SELECT 1.5 AS a, 2.5 AS b", "INSERT INTO t SELECT * FROM t")
	l.want("SELECT count(*) FROM t WHERE a = 1.5 AND b = 2.5", "2")
	l.refuses("CREATE TABLE u (a decimal(2, 1), b decimal(9, 2)) PARTITIONED BY (a, b)", "two decimals")
}

// nestedRows has no null map, as PyIceberg makes a null map of structs empty.
const nestedRows = `SELECT * FROM VALUES
	(1, named_struct('a', 1, 'b', array('x', NULL)), map('k', named_struct('c', 1.5)), array(array(1), array())),
	(2, named_struct('a', NULL, 'b', NULL), map('k', NULL), array(NULL)), (3, NULL, map(), NULL) AS v(id, s, m, l)`

func TestNestedTypesWithPyIceberg(t *testing.T) {
	peer, l := startPeer(t), restLake(t)
	l.run("CREATE TABLE t AS " + nestedRows)
	l.wantExported(peer, "true", nestedRows)
	l.wantExported(peer, "s.a = 1", nestedRows+" WHERE id = 1")
	peer(l, operation{Op: "overwrite", Table: "t", File: l.parquetOf(nestedRows)})
	l.want("SELECT * FROM t ORDER BY id", l.text(nestedRows))
}

// Files that were added as they are have no field ids, and are read by the table's name mapping.
func TestNameMappingOfPyIceberg(t *testing.T) {
	peer := startPeer(t)
	for _, version := range []string{"1", "2"} {
		l := restLake(t)
		file := l.parquetOf(nestedRows)
		peer(l, operation{Op: "create", Table: "t", File: file, Properties: map[string]string{"format-version": version}})
		peer(l, operation{Op: "import", Table: "t", File: file})
		l.want("SELECT * FROM t ORDER BY id", l.text(nestedRows))
		if version == "2" {
			l.run("ALTER TABLE t RENAME COLUMN s TO other", "ALTER TABLE t RENAME COLUMN other.a TO z",
				"ALTER TABLE t ADD COLUMN x int")
			l.want("SELECT other.z, x FROM t WHERE id = 1", "1 <nil>")
		}
	}
}
