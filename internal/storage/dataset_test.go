package storage_test

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/dev/frametest"
	"github.com/gleed/gleed/internal/storage"
	dfio "github.com/gleed/gleed/io"
)

func TestFoldersAndGlobs(t *testing.T) {
	folder := t.TempDir()
	put(t, folder, "a.csv", "x,y\n1,a\n")
	put(t, folder, "b.csv", "Y;x;z\nb;2.5;true\n")
	put(t, folder, "empty.csv", "")
	put(t, folder, "_log.csv", "junk\n1\n")
	put(t, folder, ".hidden/c.csv", "junk\n1\n")
	for _, path := range []string{folder, filepath.Join(folder, "*.csv")} {
		read(t, dfio.CSV(path)).want(t, "x:double,y:string,z:boolean", "1.0|a|NULL", "2.5|b|true")
	}
	err := tryRead(dfio.CSV(filepath.Join(folder, "*", "c.csv")))
	if wantError(t, err, "PATH_NOT_FOUND"); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("%v is not fs.ErrNotExist", err)
	}
	put(t, folder, "2024/c.csv", "x\n1\n")
	wantError(t, tryRead(dfio.CSV(folder)), "UNSUPPORTED_FEATURE", "2024")
	wantError(t, tryRead(dfio.CSV(t.TempDir())), "UNABLE_TO_INFER_SCHEMA")
	read(t, dfio.Parquet(t.TempDir(), dfio.Schema("a int"))).want(t, "a:int")
}

func TestParquetFilesAreMatchedByName(t *testing.T) {
	folder := t.TempDir()
	add := func(name string, d data) {
		must(t, d.write(dfio.Parquet(filepath.Join(folder, name), dfio.SingleFile())))
	}
	add("1", column("n", vector.Of[int16](types.Short, -1)))
	add("2", column("N", vector.Of[int64](types.Decimal(4, 2), 250)))
	add("3", mixed(t, 2))
	read(t, dfio.Parquet(folder)).want(t, "n:decimal(21,2),s:string,x:double,b:boolean,l:array<struct<i:int,t:string>>",
		"-1.00|NULL|NULL|NULL|NULL", "2.50|NULL|NULL|NULL|NULL", "0.00|0|0.0|true|[]", "0.00|x0|0.125|true|[{0, 1}]")
	third := filepath.Join(folder, "3")
	read(t, dfio.Parquet(third, dfio.Schema("l array<struct<u:date,I:double>>"))).want(t, "l:array<struct<u:date,I:double>>", "[]", "[{NULL, 0.0}]")
	wantError(t, tryRead(dfio.Parquet(third, dfio.Schema("n int"))), "PARQUET_COLUMN_DATA_TYPE_MISMATCH", third, "bigint")
	add("4", column("n", vector.OfStrings("x")))
	wantError(t, tryRead(dfio.Parquet(folder)), "CANNOT_MERGE_SCHEMAS", filepath.Join(folder, "4"), `"n"`, "string")
}

func TestNumbersWidenToASchema(t *testing.T) {
	for _, c := range []struct{ from, value, to, want string }{
		{"tinyint", "-7", "bigint", "-7"},
		{"int", "-7", "double", "-7.0"},
		{"float", "1.5", "double", "1.5"},
		{"smallint", "-7", "decimal(18,13)", "-7.0000000000000"},
		{"int", "-7", "decimal(38,20)", "-7.00000000000000000000"},
		{"decimal(4,2)", "-2.5", "decimal(20,2)", "-2.50"},
		{"decimal(25,1)", "-123456789012345678901234.5", "decimal(38,3)", "-123456789012345678901234.500"},
	} {
		path := filepath.Join(t.TempDir(), "d")
		must(t, read(t, dfio.CSV(put(t, t.TempDir(), "a.csv", "n\n"+c.value+"\n\"\"\n"), dfio.Schema("n "+c.from))).write(dfio.Parquet(path)))
		read(t, dfio.Parquet(path, dfio.Schema("n "+c.to))).want(t, "n:"+c.to, c.want, "NULL")
	}
}

func TestSourceKeepsSchemaAndListsAgain(t *testing.T) {
	for _, describe := range []func(string, ...dfio.Option) dfio.Dataset{dfio.Parquet, dfio.CSV} {
		folder := t.TempDir()
		s := source(describe(folder))
		for _, step := range []struct {
			written data
			want    string
		}{{longs(1 << 40), "1099511627776"}, {column("n", vector.Of[int8](types.Byte, 2)), "2"}} {
			must(t, step.written.write(describe(folder, dfio.Mode(dfio.Overwrite))))
			got, err := readSource(s, 0)
			must(t, err)
			got.want(t, "n:bigint", step.want)
		}
	}
}

func TestFileThatChangesDuringAnAction(t *testing.T) {
	path, env := filepath.Join(t.TempDir(), "a"), runenv.Default()
	must(t, longs(1).write(dfio.Parquet(path, dfio.SingleFile())))
	table, err := source(dfio.Parquet(path)).Open(env)
	must(t, err)
	must(t, longs(1, 2, 3).write(dfio.Parquet(path, dfio.SingleFile(), dfio.Mode(dfio.Overwrite))))
	_, err = scanAll(env, table, []int{0})
	wantError(t, err, "FAILED_READ_FILE", path, "changed")
}

func TestBadOptions(t *testing.T) {
	path, d := filepath.Join(t.TempDir(), "a"), longs(1)
	wantError(t, tryRead(dfio.Parquet(path, dfio.Header(true))), "INVALID_OPTIONS", "Header", "reading Parquet")
	wantError(t, tryRead(dfio.CSV(path, dfio.Mode(dfio.Append))), "INVALID_OPTIONS", "Mode", "reading CSV")
	wantError(t, tryRead(dfio.CSV(path, dfio.Sep(""))), "INVALID_DELIMITER_VALUE")
	wantError(t, tryRead(dfio.Dataset{}), "DATA_SOURCE_NOT_FOUND")
	wantError(t, d.write(dfio.CSV(path, dfio.Schema("n int"))), "INVALID_OPTIONS", "Schema", "writing CSV")
	wantError(t, d.write(dfio.CSV(path, dfio.SingleFile(), dfio.Compression("gzip"))), "INVALID_OPTIONS", ".gz")
	wantError(t, d.write(dfio.Parquet(path, dfio.Compression("rar"))), "CODEC_NOT_AVAILABLE", "rar")
	wantError(t, d.write(dfio.Parquet(path, dfio.Mode("replace"))), "UNKNOWN_SAVE_MODE", "replace")
	wantError(t, mixed(t, 1).write(dfio.CSV(path)), "UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", `"l"`)
	d.fields = append(d.fields, types.Field{Name: "N", Type: types.Long})
	wantError(t, d.write(dfio.Parquet(path)), "COLUMN_ALREADY_EXISTS")
	if left := glob(t, filepath.Dir(path), "*"); left != nil {
		t.Errorf("refused writes left %v", left)
	}
}

func TestSaveModes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "new", "out")
	to := func(mode dfio.SaveMode) dfio.Dataset { return dfio.Parquet(path, dfio.Mode(mode)) }
	must(t, longs(1).write(to(dfio.Append)))
	wantError(t, longs(2).write(dfio.Parquet(path)), "PATH_ALREADY_EXISTS", path)
	must(t, longs(3).write(to(dfio.Ignore)))
	must(t, longs(1).write(to(dfio.Append)))
	read(t, dfio.Parquet(path)).want(t, "n:bigint", "1", "1")
	must(t, longs().write(to(dfio.Overwrite)))
	read(t, dfio.Parquet(path)).want(t, "n:bigint")
	if all := glob(t, path, "*"); len(all) != 2 || filepath.Base(all[0]) != "_SUCCESS" || len(glob(t, path, "..", "*")) != 1 {
		t.Errorf("the folder holds %v, or something is beside it", all)
	}
}

func TestAClusterGetsTheSameSaveModes(t *testing.T) {
	forSpark := func(options ...dfio.Option) (storage.ForSpark, error) {
		return storage.Dataset(dfio.Parquet("/d", options...)).ForSpark(runenv.Default(), true)
	}
	for given, want := range map[dfio.SaveMode]string{"Append": "append", "errorifexists": "error", dfio.OverwritePartitions: "overwrite"} {
		got, err := forSpark(dfio.Mode(given), dfio.PartitionBy("k"))
		if err != nil || got.Mode != want || (got.Options["partitionOverwriteMode"] == "dynamic") != (given == dfio.OverwritePartitions) {
			t.Errorf("%s gives %+v and %v", given, got, err)
		}
	}
	_, err := forSpark(dfio.Mode(dfio.OverwritePartitions)) // Spark would replace all the data.
	wantError(t, err, "INVALID_OPTIONS", "needs PartitionBy")
	_, err = forSpark(dfio.Mode("replace"))
	wantError(t, err, "UNKNOWN_SAVE_MODE", "replace")
}

func TestUnitsAreStoredInOrder(t *testing.T) {
	d, path := longs(), filepath.Join(t.TempDir(), "a.csv")
	for i := range 12 {
		d.batches = append(d.batches, &vector.Batch{Columns: []*vector.Vector{vector.Of(types.Long, int64(i)<<40).Repeat(0, 20000)}, Rows: 20000})
	}
	must(t, d.write(dfio.CSV(path, dfio.SingleFile())))
	read(t, dfio.CSV(path)).want(t, d.lines()...)
}

func TestOldDataStaysUntilCommit(t *testing.T) {
	for _, mode := range []dfio.SaveMode{dfio.Overwrite, dfio.Append} {
		parent := t.TempDir()
		path := filepath.Join(parent, "out")
		must(t, longs(1).write(dfio.Parquet(path)))
		before := slices.Concat(glob(t, parent, "*"), glob(t, path, "*"))
		ctx, cancel := context.WithCancel(t.Context())
		env, lasting := newEnv(ctx, new(bytes.Buffer)), new(runenv.Lasting)
		env.InSession(t.Context(), lasting)
		w, err := longs(make([]int64, 600_000)...).begin(env, dfio.Parquet(path, dfio.Mode(mode)))
		must(t, err)
		read(t, dfio.Parquet(path)).want(t, "n:bigint", "1")
		cancel()
		if err := w.Commit(); !errors.Is(err, context.Canceled) {
			t.Errorf("a cancelled commit gave %v", err)
		}
		w.Abort()
		lasting.Wait()
		if after := slices.Concat(glob(t, parent, "*"), glob(t, path, "*")); !slices.Equal(before, after) {
			t.Errorf("%s: %v became %v", mode, before, after)
		}
		read(t, dfio.Parquet(path)).want(t, "n:bigint", "1")
	}
}

func TestOverwriteSparesOtherFolders(t *testing.T) {
	for _, name := range []string{"main.go", "photos/a.csv", ".git/HEAD", "k=1/notes.txt", "package.json", "part-1.mp4", "202403_1.jpg", "k=1/src/part-0.csv"} {
		folder := t.TempDir()
		kept := put(t, folder, name, "precious")
		wantError(t, longs(1).write(dfio.Parquet(folder, dfio.Mode(dfio.Overwrite))), "TASK_WRITE_FAILED", "no part of a dataset")
		_, err := os.Stat(kept)
		must(t, err)
	}
}

func TestOverwriteKeepsLinkAndPermissions(t *testing.T) {
	folder := t.TempDir()
	path, link := put(t, folder, "a.csv", "n\n1\n"), filepath.Join(folder, "link.csv")
	must(t, os.Chmod(path, 0o600))
	if err := os.Symlink(path, link); err != nil {
		t.Skip(err)
	}
	must(t, longs(2).write(dfio.CSV(link, dfio.SingleFile(), dfio.Mode(dfio.Overwrite))))
	read(t, dfio.CSV(path)).want(t, "n:int", "2")
	if info, err := os.Stat(path); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("got %v and error %v", info, err)
	}
	must(t, longs(3).write(dfio.CSV(path, dfio.Mode(dfio.Overwrite))))
	read(t, dfio.CSV(link)).want(t, "n:int", "3")
}

func TestOverwritingAFileWithItsDistinctRows(t *testing.T) {
	s, path := frametest.Session(t), put(t, t.TempDir(), "f.csv", "n\n1\n2\n1\n")
	must(t, s.Read(dfio.CSV(path)).Distinct().Write(t.Context(), dfio.CSV(path, dfio.SingleFile(), dfio.Mode(dfio.Overwrite))))
	frametest.Want(t, s.Read(dfio.CSV(path)).OrderBy("n"), "1; 2")
}

func TestNaNPassesAFilterAboveTheBounds(t *testing.T) {
	s, d := frametest.Session(t), column("x", vector.Of(types.Double, 3, math.NaN()))
	ours := filepath.Join(t.TempDir(), "d")
	must(t, d.write(dfio.Parquet(ours)))
	for _, path := range []string{ours, put(t, t.TempDir(), "a.parquet", encodeWithArrow(t, d, 2))} {
		frametest.Want(t, s.Read(dfio.Parquet(path)).Where(F.Expr("x > 8")), "NaN")
	}
}
