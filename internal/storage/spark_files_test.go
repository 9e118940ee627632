package storage_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

// The files that these tests read are written by testdata/spark_files.py.

func TestSparksLZ4PageOfSeveralChunks(t *testing.T) {
	read(t, dfio.Parquet("testdata/lz4.parquet")).want(t, "s:string", strings.Repeat("abc", 100_000)+"end")
}

func TestLegacyTimesAreRebased(t *testing.T) {
	written := []string{
		"0001-01-01 00:00:00", "1500-01-01 12:30:00", "1582-10-04 23:59:59", "1582-10-15 00:00:00",
		"1883-11-10 01:02:03", "1899-12-31 23:00:00", "2024-03-25 01:02:03",
	}
	for name, zone := range map[string]string{"int96": "America/Los_Angeles", "micros": "Europe/Berlin", "millis": "UTC"} {
		// The session's zone is not the file's, so that only the footer can tell the latter.
		s := frametest.Session(t, dataframe.WithConf(conf.SessionTimeZone, "Asia/Tokyo"))
		df := s.Read(dfio.Parquet("testdata/legacy-" + name + ".parquet"))
		for _, text := range written {
			day, _, _ := strings.Cut(text, " ")
			row := df.Filter("d = DATE '" + day + "' AND ts = TIMESTAMP '" + text + " " + zone + "'")
			frametest.Want(t, row.SelectExpr("string(ntz)", "string(ds[0])"), text+" "+day)
		}
	}
}

func TestOnlyOldOrMarkedFilesAreRebased(t *testing.T) {
	s, path := frametest.Session(t), filepath.Join(t.TempDir(), "a.parquet")
	must(t, s.SQL("SELECT DATE '1500-01-10' d").Write(t.Context(), dfio.Parquet(path, dfio.SingleFile())))
	content, err := os.ReadFile(path)
	must(t, err)
	for version, want := range map[string]string{"4.1.0": "1500-01-10", "3.0.0": "1500-01-10", "2.4.8": "1500-01-01"} {
		relabelled := put(t, t.TempDir(), "a.parquet", strings.Replace(string(content), "4.1.0", version, 1))
		read(t, dfio.Parquet(relabelled)).want(t, "d:date", want)
	}
}

func TestEmptyFilesAndUnfinishedCopiesAreSkipped(t *testing.T) {
	for name, dataset := range map[string]func(string, ...dfio.Option) dfio.Dataset{
		"a.parquet": dfio.Parquet, "a.arrow": dfio.Arrow, "a.json.gz": dfio.JSON, "a.csv.zst": dfio.CSV,
	} {
		folder := t.TempDir()
		empty := put(t, folder, "empty-"+name, "")
		read(t, dataset(empty, dfio.Schema("n long"))).want(t, "n:bigint")
		must(t, longs(1<<40).write(dataset(filepath.Join(folder, name), dfio.SingleFile())))
		put(t, folder, name+"._COPYING_", "half")
		for _, path := range []string{folder, filepath.Join(folder, "*")} {
			read(t, dataset(path)).want(t, "n:bigint", "1099511627776")
		}
		must(t, longs(1).write(dataset(folder, dfio.Mode(dfio.Append))))
	}
}
