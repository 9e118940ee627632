package iceberg_test

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func TestCatalogs(t *testing.T) {
	inBothCatalogs(t, func(t *testing.T, l *lake) {
		l.run("CREATE DATABASE c.other", "CREATE TABLE C.Other.T AS SELECT 1 AS id", "CREATE TABLE IF NOT EXISTS other.t (x int)")
		l.want("SHOW CATALOGS", "c; spark_catalog")
		l.want("SHOW DATABASES", "db; other")
		l.want("SHOW TABLES IN other", "other t false")
		l.run("CREATE VIEW spark_catalog.default.v AS SELECT * FROM c.other.t", "CACHE TABLE other.t")
		l.want("SELECT * FROM other.t", "1")
		l.run("INSERT INTO other.t VALUES 2")
		l.want("SELECT * FROM other.t", "1; 2")
		frametest.Want(t, l.NewSession().SQL("SELECT sum(id) FROM v"), "3")
		l.refuses("CREATE DATABASE other", "SCHEMA_ALREADY_EXISTS")
		l.refuses("CREATE TABLE other.t (x int)", "TABLE_OR_VIEW_ALREADY_EXISTS")
		l.refuses("CREATE VIEW w AS SELECT 1", "views")
		l.refuses("CREATE TABLE `../t` (x int)", "no valid name")
		l.refuses("SHOW TABLES IN nowhere", "SCHEMA_NOT_FOUND")
		l.refuses("DROP DATABASE other", "SCHEMA_NOT_EMPTY")
		l.run("DROP TABLE other.t", "CREATE TABLE other.t AS SELECT 5 AS x")
		l.want("SELECT * FROM other.t", "5")
		l.run("DROP DATABASE other CASCADE")
		l.want("SHOW DATABASES", "db")
		l.wantError("SELECT * FROM other.t", "TABLE_OR_VIEW_NOT_FOUND")
	})
}

func TestWhatOnlyAServerCan(t *testing.T) {
	statements := []string{
		"ALTER TABLE t RENAME TO u", "ALTER DATABASE db SET DBPROPERTIES ('a' = 'b')",
		"CREATE TABLE x (id int) LOCATION '" + t.TempDir() + "'",
	}
	folders, served := hadoopLake(t), restLake(t)
	folders.run("CREATE TABLE t AS SELECT 1 AS id")
	served.run("CREATE TABLE t AS SELECT 1 AS id")
	for _, statement := range statements {
		folders.refuses(statement, "hadoop catalog")
		served.run(statement)
	}
	served.want("SELECT * FROM u", "1")
	if text := served.text("DESCRIBE DATABASE EXTENDED db"); !strings.Contains(text, "(a,b)") {
		t.Error(text)
	}
}

func TestSettingsOfCatalogs(t *testing.T) {
	for phrase, properties := range map[string]map[string]string{
		`or hive, not "nessie"`:         {".type": "nessie"},
		"iceberg-go/catalog/hive":       {".type": "hive"},
		"spark.sql.catalog.c.warehouse": {".type": "hadoop"},
		"spark.sql.catalog.c.uri":       {".catalog-impl": "org.apache.iceberg.rest.RESTCatalog"},
		"can only be org.apache":        {"": "com.example.Catalog"},
	} {
		newSession(t, "", properties).wantError("SELECT * FROM c.db.t", phrase)
	}
	l := newSession(t, "", nil)
	l.run("SET spark.sql.catalog.d.type = hadoop", "SET spark.sql.catalog.d.warehouse = "+t.TempDir(),
		"CREATE TABLE d.db.t (id int)")
	lo.Must0(l.Conf().Set("spark.sql.runSQLOnFiles", "false"))
	l.refuses("SET spark.sql.catalog.d.warehouse = "+t.TempDir(), "CANNOT_MODIFY_CONFIG")
	l.want("SELECT count(*) FROM d.db.t", "0")
}

func TestSecretsDoNotShow(t *testing.T) {
	const secret = "hunter2"
	uri := newServer(t).URL
	for property, value := range map[string]string{
		".token": secret, ".credential": "me:" + secret, ".header.Authorization": secret,
		".uri": strings.Replace(uri, "//", "//me:"+secret+"@", 1),
	} {
		l := newSession(t, "", lo.Assign(map[string]string{".type": "rest", ".uri": uri}, map[string]string{property: value}))
		err := frametest.WantError(t, l.SQL("SELECT * FROM c.db.t"), "the catalog `c`")
		if shown := fmt.Sprintf("%+v %s", err, l.text("SET")); strings.Contains(shown, secret) {
			t.Error(shown)
		}
	}
}

func TestCommitsThatAServerFails(t *testing.T) {
	l := restLake(t)
	l.run("CREATE TABLE t (id int)")
	l.server.fail(http.StatusForbidden)
	l.refuses("INSERT INTO t VALUES 1", "the catalog `c`", "Fault")
	if left := l.files("t", "data/*"); len(left) > 0 {
		t.Error("left:", left)
	}
	l.server.fail(http.StatusBadGateway)
	l.refuses("INSERT INTO t VALUES 2", "Fault")
	l.want("SELECT * FROM t", "2")
}

func TestNamesWithCapitals(t *testing.T) {
	inBothCatalogs(t, func(t *testing.T, l *lake) {
		if l.server == nil {
			l.must(l.Range(1, 2).Write(t.Context(), dfio.Iceberg(filepath.Join(l.warehouse, "SALES", "Orders"))))
		} else {
			l.must(l.client().CreateNamespace(t.Context(), []string{"SALES"}, nil))
			l.run("CREATE TABLE t AS SELECT 1L AS id")
			lo.Must(l.client().RenameTable(t.Context(), []string{"db", "t"}, []string{"SALES", "Orders"}))
		}
		l.run("USE sales", "INSERT INTO ORDERS VALUES 2", "CREATE TABLE items AS SELECT 3 AS n")
		l.want("SELECT * FROM SALES.Orders, items", "1 3; 2 3")
		l.refuses("CREATE TABLE orders (id int)", "TABLE_OR_VIEW_ALREADY_EXISTS")
		l.refuses("CREATE DATABASE sales", "SCHEMA_ALREADY_EXISTS")
		l.run("DROP TABLE orders")
		l.want("SHOW TABLES", "sales items false")
		l.run("USE db", "DROP DATABASE sales CASCADE")
		l.want("SHOW DATABASES", "db")
	})
}
