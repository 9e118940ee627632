package hive_test

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// wantFiles checks the folder of each part file, and the name of every other file.
func wantFiles(t *testing.T, root, want string) {
	t.Helper()
	var got []string
	must(t, fs.WalkDir(os.DirFS(root), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			if strings.HasPrefix(entry.Name(), "part-") {
				name = path.Dir(name)
			}
			got = append(got, name)
		}
		return err
	}))
	if strings.Join(got, " ") != want {
		t.Errorf("got  %s\nwant %s", strings.Join(got, " "), want)
	}
}

func TestEachPartitionGetsOneFile(t *testing.T) {
	for _, dataset := range []func(string, ...dfio.Option) dfio.Dataset{dfio.Parquet, dfio.CSV, dfio.JSON, dfio.Arrow} {
		s, root := frametest.Session(t, dataframe.WithConf(settings.BatchRows, 2)), filepath.Join(t.TempDir(), "d")
		df := s.Range(0, 8, 1, 4).SelectExpr("id % 2 AS b", "-id AS id", "id DIV 6 AS a")
		must(t, df.Write(t.Context(), dataset(root, dfio.PartitionBy("A", "b"))))
		wantFiles(t, root, "_SUCCESS a=0/b=0 a=0/b=1 a=1/b=0 a=1/b=1")
		frametest.Want(t, s.Read(dataset(root)), "0 0 0; -2 0 0; -4 0 0; -1 0 1; -3 0 1; -5 0 1; -6 1 0; -7 1 1")
		frametest.Want(t, s.Read(dataset(root, dfio.Schema("b string, id long"))).Where(F.Expr("a = 1")), "-6 1 0; -7 1 1")
		frametest.Want(t, s.Read(dataset(root)).Where(F.Expr("a = 2")), "")
		frametest.Want(t, s.Read(dataset(root)).SelectExpr("sum(a)"), "2")
		must(t, df.Limit(0).Write(t.Context(), dataset(root, dfio.PartitionBy("a"), dfio.Mode(dfio.Overwrite))))
		wantFiles(t, root, "_SUCCESS")
	}
}

func TestValuesStayInsideTheTarget(t *testing.T) {
	s, parent := frametest.Session(t), t.TempDir()
	root := filepath.Join(parent, "d")
	values := []any{"\x00", " ", "%41", ".", "..", "../../x", "/", "A", "C:\\x", "__HIVE_DEFAULT_PARTITION__", "a", "a\nb", "a=b", "é", "\xff"}
	df := frametest.Column(s, "`../k` string", values...).SelectExpr("hex(`../k`) AS h", "`../k`")
	must(t, df.Write(t.Context(), dfio.Parquet(root, dfio.PartitionBy("../k"))))
	frametest.Want(t, s.Read(dfio.Parquet(root)).SelectExpr("count(*)", "count_if(h = hex(`../k`))"), "15 15")
	if entries, _ := os.ReadDir(parent); len(entries) != 1 {
		t.Errorf("the target's parent holds %v", entries)
	}
	to := dfio.Parquet(root, dfio.PartitionBy("k"), dfio.Mode(dfio.Overwrite))
	must(t, frametest.Column(s, "k string", "", nil, "a/b:c").SelectExpr("1", "k").Write(t.Context(), to))
	err := frametest.Column(s, "k string", "a", strings.Repeat("z/", 70)).SelectExpr("1", "k").Write(t.Context(), to)
	_ = frametest.Failure(t, err, "INVALID_PARTITION_VALUE", `"k"`, "255")
	wantFiles(t, parent, "d/_SUCCESS d/k=__HIVE_DEFAULT_PARTITION__ d/k=a%2Fb%3Ac")
}

func TestEveryTypeNamesAFolderAsInSpark(t *testing.T) {
	s, root := frametest.Session(t, dataframe.WithConf(conf.SessionTimeZone, "Asia/Tokyo")), filepath.Join(t.TempDir(), "d")
	df := s.Range(0, 1).SelectExpr("id", "1.50 a", "1e10 b", "true c", "timestamp'2024-01-02 03:04:05.12' d", "timestamp_ntz'2024-01-02 03:04:05' e", "x'4142' f", "date'2024-01-02' g")
	must(t, df.Write(t.Context(), dfio.Parquet(root, dfio.PartitionBy(strings.Split("abcdefg", "")...))))
	wantFiles(t, root, "_SUCCESS a=1.50/b=1.0E10/c=true/d=2024-01-02 03%3A04%3A05.12/e=2024-01-02 03%3A04%3A05/f=AB/g=2024-01-02")
	read := s.Read(dfio.Parquet(root, dfio.Schema("id long, a decimal(3,2), c boolean, e timestamp_ntz, f binary")))
	frametest.Want(t, read.Intersect(df).SelectExpr("id"), "0")
}

func TestBadPartitionBy(t *testing.T) {
	df, parent := frametest.Session(t).Range(0, 1).SelectExpr("id", "array(id) AS l"), t.TempDir()
	for phrase, opts := range map[string][]dfio.Option{
		"the columns are id, l":              {dfio.PartitionBy("k")},
		"twice":                              {dfio.PartitionBy("id", "ID")},
		"INVALID_PARTITION_COLUMN_DATA_TYPE": {dfio.PartitionBy("l")},
		"SingleFile makes one file":          {dfio.PartitionBy("id"), dfio.SingleFile()},
		"neither PartitionBy nor MaxRecords": {dfio.MaxRecordsPerFile(1), dfio.SingleFile()},
		"needs PartitionBy":                  {dfio.Mode(dfio.OverwritePartitions)},
		"Paths does not apply":               {dfio.Paths("x")},
	} {
		_ = frametest.Failure(t, df.Write(t.Context(), dfio.Parquet(filepath.Join(parent, "d"), opts...)), phrase)
	}
	_ = frametest.Failure(t, df.SelectExpr("id").Write(t.Context(), dfio.Parquet(parent, dfio.PartitionBy("id"))), "ALL_PARTITION_COLUMNS_NOT_ALLOWED")
	_ = frametest.WantError(t, frametest.Session(t).Read(dfio.Parquet(parent, dfio.PartitionBy("id"))), "PartitionBy does not apply")
	wantFiles(t, parent, "")
}

func TestMaxRecordsPerFile(t *testing.T) {
	s, root := frametest.Session(t, dataframe.WithConf(settings.MaxRecordsPerFile, 4)), filepath.Join(t.TempDir(), "d")
	for want, opts := range map[string][]dfio.Option{
		"0 4; 4 4": nil, "0 8": {dfio.MaxRecordsPerFile(0)}, "0 3; 1 3; 6 1; 7 1": {dfio.MaxRecordsPerFile(3), dfio.PartitionBy("k")},
	} {
		must(t, s.Range(0, 8).SelectExpr("id", "id % 2 AS k").Write(t.Context(), dfio.Parquet(root, append(opts, dfio.Mode(dfio.Overwrite))...)))
		perFile := s.Read(dfio.Parquet(root)).SelectExpr("id", "input_file_name() AS f").GroupBy("f").Agg(F.Expr("min(id) AS low"), F.Expr("count(*)"))
		frametest.Want(t, perFile.Drop("f").OrderBy("low"), want)
	}
}

func TestOverwritePartitions(t *testing.T) {
	s, root := frametest.Session(t), t.TempDir()
	put(t, root, "a=1/b=x%20y/0.csv", "v\n0\n")
	put(t, root, "a=1/b=z/0.csv", "v\n0\n")
	write := func(mode dfio.SaveMode, rows ...[]any) error {
		return s.FromRows("v int, a int, b string", rows).Write(t.Context(), dfio.CSV(root, dfio.PartitionBy("a", "b"), dfio.Mode(mode)))
	}
	must(t, write(dfio.OverwritePartitions, []any{1, 1, "x y"}, []any{1, 2, "z"}))
	must(t, write(dfio.OverwritePartitions))
	frametest.Want(t, s.Read(dfio.CSV(root)), "1 1 x y; 0 1 z; 1 2 z")
	must(t, s.Conf().Set(settings.PartitionOverwriteMode, "dynamic"))
	must(t, write(dfio.Overwrite, []any{2, 2, "z"}))
	must(t, write(dfio.Append, []any{0, 1, "z"}))
	put(t, root, "a=1/b=z/.notes", "precious")
	_ = frametest.Failure(t, write(dfio.Overwrite, []any{3, 1, "z"}), "a=1/b=z/.notes", "no part of a dataset")
	must(t, write(dfio.Overwrite, []any{3, 1, "x y"}))
	frametest.Want(t, s.Read(dfio.CSV(root)), "3 1 x y; 0 1 z; 0 1 z; 2 2 z")
	wantFiles(t, root, "_SUCCESS a=1/b=x%20y a=1/b=z/.notes a=1/b=z/0.csv a=1/b=z a=2/b=z")
}

func TestAppendMustFit(t *testing.T) {
	s, root := frametest.Session(t), t.TempDir()
	byK := []dfio.Option{dfio.Mode(dfio.Append), dfio.PartitionBy("k")}
	write := func(to dfio.Dataset, columns ...string) error {
		return s.Range(0, 1).SelectExpr(columns...).Write(t.Context(), to)
	}
	must(t, write(dfio.Parquet(root, byK...), "1 AS k", "1 AS v"))
	_ = frametest.Failure(t, write(dfio.Parquet(root, byK...), "1 AS k", "'a' AS v"), "INCOMPATIBLE_DATA_FOR_TABLE", `"v" is int`, "string")
	_ = frametest.Failure(t, write(dfio.CSV(root, byK...), "1 AS k", "1 AS v"), "csv files cannot join")
	_ = frametest.Failure(t, write(dfio.Parquet(root, dfio.Mode(dfio.Append)), "1 AS k", "1 AS v"), "partitioned by [k], and this write by []")
	_ = frametest.Failure(t, write(dfio.Parquet(root, dfio.Mode(dfio.OverwritePartitions), dfio.PartitionBy("k", "v")), "1 AS k", "1 AS v", "id"), "by [k, v]")
	must(t, write(dfio.Parquet(root, byK...), "2 AS K", "3000000000 AS V", "'new' AS w"))
	frametest.Want(t, s.Read(dfio.Parquet(root)), "1 <nil> 1; 3000000000 new 2")
}

func TestWritingOverWhatIsRead(t *testing.T) {
	s, root := frametest.Session(t), filepath.Join(t.TempDir(), "d")
	to := func(mode dfio.SaveMode) dfio.Dataset {
		return dfio.Parquet(root, dfio.Mode(mode), dfio.PartitionBy("k"))
	}
	must(t, s.Range(0, 2).SelectExpr("id", "id AS k").Write(t.Context(), to(dfio.ErrorIfExists)))
	df := s.Read(dfio.Parquet(root))
	must(t, df.Write(t.Context(), to(dfio.Append)))
	must(t, df.Where(F.Expr("k = 1")).SelectExpr("id + 5 AS id", "k").Write(t.Context(), to(dfio.OverwritePartitions)))
	frametest.Want(t, df, "0 0; 0 0; 6 1; 6 1")
	must(t, df.Distinct().Write(t.Context(), to(dfio.Overwrite)))
	frametest.Want(t, df, "0 0; 6 1")
}

func TestManyPartitionsInLittleMemory(t *testing.T) {
	s, root := frametest.Session(t, dataframe.WithConf(conf.MemoryLimit, "2MB")), filepath.Join(t.TempDir(), "d")
	must(t, s.Range(0, 300_000, 1, 7).SelectExpr("id", "id % 300 AS k").Write(t.Context(), dfio.Parquet(root, dfio.PartitionBy("k"))))
	df := s.Read(dfio.Parquet(root)).SelectExpr("*", "input_file_name() AS f")
	frametest.Want(t, df.SelectExpr("count_if(id % 300 = k)", "count(DISTINCT f)"), "300000 300")
}

func BenchmarkPartitionBy(b *testing.B) {
	for _, values := range []int{0, 10, 10_000} {
		b.Run(fmt.Sprint(values), func(b *testing.B) {
			df := frametest.Session(b).Range(0, 5_000_000).SelectExpr("id", "xxhash64(id) AS noise", "string(id % 1000) AS s", fmt.Sprintf("id %% %d AS k", max(values, 1)))
			var opts []dfio.Option
			if values > 0 {
				opts = append(opts, dfio.PartitionBy("k"))
			}
			for b.Loop() {
				must(b, df.Write(b.Context(), dfio.Parquet(filepath.Join(b.TempDir(), "d"), opts...)))
			}
		})
	}
}
