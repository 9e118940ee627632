package hive_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"go.uber.org/goleak"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%+v", err)
	}
}

func put(t *testing.T, root, name, content string) {
	t.Helper()
	path := filepath.Join(root, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o777))
	must(t, os.WriteFile(path, []byte(content), 0o666))
}

// inFolders returns a dataset with the same small file in each folder.
func inFolders(t *testing.T, folders ...string) string {
	root := t.TempDir()
	for _, folder := range folders {
		put(t, root, folder+"/a.csv", "x\n1\n")
	}
	return root
}

func TestValuesAndTheirTypes(t *testing.T) {
	s := frametest.Session(t)
	for _, c := range []struct{ folders, kind, values string }{
		{"-1|2", "int", "-1; 2"},
		{"1|3000000000", "bigint", "1; 3000000000"},
		{"1|99999999999999999999", "decimal(20,0)", "1; 99999999999999999999"},
		{"1.5|2|NaN", "double", "1.5; 2.0; NaN"},
		{"1.5|3000000000", "string", "1.5; 3000000000"},
		{"007|8", "string", "007; 8"},
		{"+44", "string", "+44"},
		{"1e5", "string", "1e5"},
		{"true", "string", "true"},
		{"2024-01-02", "date", "2024-01-02"},
		{"2024-02-30", "string", "2024-02-30"},
		{"1|2024-01-02", "string", "1; 2024-01-02"},
		{"2024-01-02|2024-01-02 03%3A04%3A05.25", "timestamp", "2024-01-02 00:00:00; 2024-01-02 03:04:05.25"},
		{"|1|__HIVE_DEFAULT_PARTITION__", "int", "<nil>; 1; <nil>"},
		{"__HIVE_DEFAULT_PARTITION__", "string", "<nil>"},
		{"100%|a%2|a%2Fb+%c3%A9|b=c", "string", "100%; a%2; a/b+é; b=c"},
	} {
		df := s.Read(dfio.CSV(inFolders(t, strings.Split("k="+strings.ReplaceAll(c.folders, "|", "|k="), "|")...)))
		frametest.WantTypes(t, df, "x int, k "+c.kind)
		frametest.Want(t, df.SelectExpr("string(k)"), c.values)
	}
}

func TestSchemaDecides(t *testing.T) {
	s, root := frametest.Session(t), inFolders(t, "y=2024/m=01", "y=2024/m=12")
	df := s.Read(dfio.CSV(root, dfio.Schema("M int, x double")))
	frametest.WantTypes(t, df, "x double, y int, M int")
	frametest.Want(t, df, "1 2024 1; 1 2024 12")
	frametest.Want(t, s.Read(dfio.CSV(root, dfio.Schema("y string"))), "2024 01; 2024 12")
	_ = frametest.WantError(t, s.Read(dfio.CSV(root, dfio.Schema("x int, y tinyint"))), "INVALID_PARTITION_VALUE", `"y"`, "2024")
	_ = frametest.WantError(t, s.Read(dfio.Parquet(root, dfio.Schema("x int, y array<int>"))), "INVALID_PARTITION_COLUMN_DATA_TYPE")
}

func TestFolderWinsOverFile(t *testing.T) {
	s, root := frametest.Session(t), t.TempDir()
	put(t, root, "k=1/a.csv", "K,x\nstale,5\n")
	df := s.Read(dfio.CSV(root))
	frametest.WantTypes(t, df, "k int, x int")
	frametest.Want(t, df, "1 5")
	frametest.Want(t, s.Read(dfio.CSV(root, dfio.Schema("k int, x int"))), "5 1")
}

func TestConflictingLayouts(t *testing.T) {
	s := frametest.Session(t)
	for _, folders := range [][]string{{"a=1", "b=1"}, {"a=1", "a=2/b=1"}, {"a=1/b=1", "b=1/a=1"}, {".", "a=1"}} {
		root := inFolders(t, folders...)
		_ = frametest.WantError(t, s.Read(dfio.CSV(root)), "CONFLICTING_PARTITION_COLUMN_NAMES",
			filepath.Join(root, folders[0], "a.csv"), filepath.Join(root, folders[1], "a.csv"))
	}
	_ = frametest.WantError(t, s.Read(dfio.CSV(inFolders(t, "a=1/A=2"))), "COLUMN_ALREADY_EXISTS")
	frametest.Want(t, s.Read(dfio.CSV(inFolders(t, "_id=1", "_temporary/_id=2", ".hidden=3"))), "1 1")
}

func TestPartsOfADataset(t *testing.T) {
	s, root := frametest.Session(t), inFolders(t, "y=1/m=1", "y=1/m=2", "y=2/m=3", "y=3/m=4")
	at := func(name string) string { return filepath.Join(root, name) }
	frametest.Want(t, s.Read(dfio.CSV(at("y=1"))), "1 1; 1 2")
	frametest.Want(t, s.Read(dfio.CSV(at("y=[12]/*/*.csv"))), "1; 1; 1")
	frametest.Want(t, s.Read(dfio.CSV(at("y=[12]/*/*.csv"), dfio.BasePath(root+"/"))), "1 1 1; 1 1 2; 1 2 3")
	frametest.Want(t, s.Read(dfio.CSV(at("y=3"), dfio.Paths(at("y=2/m=3/a.csv")), dfio.BasePath(root))), "1 3 4; 1 2 3")
	frametest.Want(t, s.Read(dfio.CSV(at("y=3"), dfio.Paths(at("y=2")), dfio.Paths(at("y=1")))), "1 4; 1 3; 1 1; 1 2")
	_ = frametest.WantError(t, s.Read(dfio.CSV(root, dfio.Paths(at("y=9")))), "PATH_NOT_FOUND", "y=9")
	_ = frametest.WantError(t, s.Read(dfio.CSV(at("y=1"), dfio.BasePath(at("y=2")))), "is not under BasePath")
	frametest.Want(t, s.Read(dfio.CSV(root)).Where(F.Expr("m = 3")).SelectExpr("input_file_name()"), at("y=2/m=3/a.csv"))
	fsys := fstest.MapFS{"d/k=1/a.csv": {Data: []byte("x\n5\n")}, "d/k=2/a.csv": {Data: []byte("x\n6\n")}}
	frametest.Want(t, s.Read(dfio.CSV("d/k=2", dfio.FS(fsys), dfio.BasePath("d"))), "6 2")
}

func TestLaterActionsKeepTheColumns(t *testing.T) {
	s, root := frametest.Session(t), inFolders(t, "k=1")
	df := s.Read(dfio.CSV(root))
	frametest.Want(t, df, "1 1")
	put(t, root, "k=2/a.csv", "x\n7\n")
	frametest.Want(t, df, "1 1; 7 2")
	put(t, root, "k=two/a.csv", "x\n7\n")
	_ = frametest.WantError(t, df, "INVALID_PARTITION_VALUE", "k=two")
	must(t, os.RemoveAll(root))
	must(t, os.Mkdir(root, 0o777))
	frametest.Want(t, df.Where(F.Expr("k = 1")), "")
	put(t, root, "a.csv", "x\n7\n")
	_ = frametest.WantError(t, df, `is not partitioned by "k"`)
}

// withBrokenPartition returns a frame whose schema is known, and whose partition k=0 can no longer be opened.
func withBrokenPartition(t *testing.T, s *dataframe.Session) *dataframe.DataFrame {
	root := filepath.Join(t.TempDir(), "d")
	must(t, s.Range(0, 8).SelectExpr("id", "IF(id = 7, NULL, id % 4) AS k").Write(t.Context(), dfio.Parquet(root, dfio.PartitionBy("k"))))
	df := s.Read(dfio.Parquet(root))
	frametest.WantTypes(t, df, "id bigint, k int")
	put(t, root, "k=0/broken.parquet", "not Parquet at all")
	_ = frametest.WantError(t, df, "broken.parquet")
	frametest.Want(t, s.Read(dfio.Parquet(root, dfio.Schema("id long"))).Where(F.Expr("k = 3")), "3 3")
	return df
}

func TestPrunedFilesAreNotOpened(t *testing.T) {
	s := frametest.Session(t)
	df := withBrokenPartition(t, s)
	for condition, ids := range map[string]string{
		"k = 1": "1; 5", "k IS NULL": "7", "k % 2 = 1 AND id > 1": "5; 3", "string(k) LIKE '2%'": "2; 6", "k > 9": "",
		"(k = 1 AND id > 1) OR (k = 2 AND id < 3)": "5; 2", "k > 0 AND 6 DIV k = 2": "3", "exists(array(2, 3), n -> n = k)": "2; 6; 3",
	} {
		frametest.Want(t, df.Where(F.Expr(condition)).SelectExpr("id"), ids)
	}
	frametest.Want(t, df.WithColumn("twice", F.Expr("k * 2")).Where(F.Expr("twice = 6")), "3 3 6")
	frametest.Want(t, df.Where(F.Expr("k >= 2")).SelectExpr("count(*)"), "3")
	frametest.Want(t, df.Join(frametest.Column(s, "k int", 2), "k", "inner"), "2 2; 2 6")
	text, err := df.Where(F.Expr("k = 1 AND id > 1")).Explain(t.Context(), dataframe.Simple)
	must(t, err)
	if !strings.Contains(text, "PartitionFilters: [(k#") || !strings.Contains(text, "PushedFilters: [GreaterThan(id,1)]") {
		t.Errorf("the plan is %s", text)
	}
}

func TestPruningChangesNoResult(t *testing.T) {
	root := t.TempDir()
	for k, x := range map[string]string{"0": "0", "1": "5", "2": "6", "__HIVE_DEFAULT_PARTITION__": "7"} {
		put(t, root, "k="+k+"/a.csv", "x\n"+x+"\n")
	}
	for _, excluded := range []string{"", "PruneFileSourcePartitions", "*"} {
		df := frametest.Session(t, dataframe.WithConf(settings.ExcludedRules, excluded)).Read(dfio.CSV(root))
		for condition, want := range map[string]string{
			"x > 0 AND 2 / k = 1": "6 2", "k != 1": "0 0; 6 2", "k <=> 1": "5 1", "NOT k <=> 1": "0 0; 6 2; 7 <nil>",
			"k IN (0, 2)": "0 0; 6 2", "k IS NULL": "7 <nil>", "k IS NOT NULL AND k < 1": "0 0", "k = 1 OR x = 7": "5 1; 7 <nil>",
		} {
			frametest.Want(t, df.Where(F.Expr(condition)), want)
		}
		_ = frametest.WantError(t, df.Where(F.Expr("2 / k = 1")), "DIVIDE_BY_ZERO")
	}
}
