package dataframe_test

import (
	"path/filepath"
	"runtime"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/io"
	"github.com/gleed/gleed/udf"
)

type datasetFunc = func(string, ...io.Option) io.Dataset

// inFormats runs a test under a limit that makes small row groups.
func inFormats(t *testing.T, test func(*testing.T, *dataframe.Session, datasetFunc)) {
	for name, dataset := range map[string]datasetFunc{"parquet": io.Parquet, "csv": io.CSV} {
		t.Run(name, func(t *testing.T) {
			test(t, newSession(t, dataframe.WithConf(conf.MemoryLimit, "8MB"), dataframe.WithConf(conf.Threads, 2)), dataset)
		})
	}
}

func writeNumbers(t *testing.T, s *dataframe.Session, dataset datasetFunc, rows, files int64) *dataframe.DataFrame {
	path := filepath.Join(t.TempDir(), "numbers")
	check(t, s.Range(0, rows, 1, files).SelectExpr("id", "xxhash64(id) AS noise").Write(t.Context(), dataset(path)))
	return s.Read(dataset(path))
}

func TestSmallFilesArePacked(t *testing.T) {
	inFormats(t, func(t *testing.T, s *dataframe.Session, dataset datasetFunc) {
		labels := writeNumbers(t, s, dataset, 5, 5).Select(F.SparkPartitionID())
		expectRows(t, labels, "0", "0", "0", "0", "0")
		check(t, s.Conf().Set(settings.MaxPartitionBytes, "6MB"))
		expectRows(t, labels, "0", "0", "1", "1", "2")
	})
}

func TestLargeFileIsSplit(t *testing.T) {
	inFormats(t, func(t *testing.T, s *dataframe.Session, dataset datasetFunc) {
		df := writeNumbers(t, s, dataset, 250_000, 1)
		check(t, s.Conf().Set(settings.MaxPartitionBytes, "1MB"))
		count, err := df.NumPartitions(t.Context())
		check(t, err)
		var rows []struct{ Part int }
		check(t, df.Where("id % 1000 = 0").Select(F.SparkPartitionID().Alias("part")).CollectInto(t.Context(), &rows))
		if !slices.IsSortedFunc(rows, func(a, b struct{ Part int }) int { return a.Part - b.Part }) || count < 3 || len(slices.Compact(rows)) != count {
			t.Errorf("%d partitions, and rows in %v", count, rows)
		}

		// The filter leaves rows in the first partition and the last.
		out := filepath.Join(t.TempDir(), "out")
		check(t, df.Where("id IN (0, 1, 249999)").Write(t.Context(), dataset(out)))
		if parts, err := filepath.Glob(filepath.Join(out, "part-*")); err != nil || len(parts) != 2 {
			t.Errorf("wrote %v (%v)", parts, err)
		}
		expectRows(t, s.Read(dataset(out)).Select("id"), "0", "1", "249999")
	})
}

func TestScanFilterAndWriteStream(t *testing.T) {
	inFormats(t, func(t *testing.T, s *dataframe.Session, dataset datasetFunc) {
		liveHeap := func(rows int64) uint64 {
			var peak atomic.Uint64
			sample := udf.Try1("sample", func(id int64) (bool, error) {
				if id%(rows/8) == 0 {
					var stats runtime.MemStats
					runtime.GC()
					runtime.ReadMemStats(&stats)
					peak.Store(max(peak.Load(), stats.HeapAlloc))
				}
				return id%10 != 0, nil
			})
			df := writeNumbers(t, s, dataset, rows, 1).Where(sample.Call("id"))
			check(t, df.Write(t.Context(), dataset(filepath.Join(t.TempDir(), "out"))))
			return peak.Load()
		}
		// The larger has 48 MB of values.
		if small, large := liveHeap(300_000), liveHeap(3_000_000); large > small+20<<20 {
			t.Errorf("the heap held %d bytes, and %d for ten times the rows", small, large)
		} else {
			t.Log(small, large)
		}
	})
}
