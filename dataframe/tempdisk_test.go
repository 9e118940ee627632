package dataframe_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/base/tempfile"
	"github.com/gleed/gleed/internal/columnar/spill"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

func TestEveryTemporaryFileCountsAgainstTheLimit(t *testing.T) {
	s, dir := smallSession(t)
	text := []byte("n\n" + strings.Repeat("1234567\n", spilledRows))
	packed := filepath.Join(t.TempDir(), "a.csv.gz")
	check(t, s.Range(0, spilledRows).Write(t.Context(), dfio.CSV(packed, dfio.SingleFile())))
	archive := zipped(t, fstest.MapFS{"a.csv": {Data: text}}, func([]byte) {})
	check(t, s.Conf().Set(conf.TempDiskLimit, "64k"))
	for name, frame := range map[string]func(*dataframe.Session) *dataframe.DataFrame{
		"spill": func(s *dataframe.Session) *dataframe.DataFrame { return spilling(s)["sort"] },
		"gzip":  func(s *dataframe.Session) *dataframe.DataFrame { return s.Read(dfio.CSV(packed)) },
		"zip":   func(s *dataframe.Session) *dataframe.DataFrame { return s.Read(dfio.CSV("a.csv", dfio.FS(archive))) },
		"reader": func(s *dataframe.Session) *dataframe.DataFrame {
			return s.Read(dfio.CSV("a", dfio.Reader(bytes.NewReader(text))))
		},
		"cache": func(s *dataframe.Session) *dataframe.DataFrame {
			return s.Range(0, spilledRows).SelectExpr("xxhash64(id)").Persist(dataframe.DiskOnly)
		},
	} {
		t.Run(name, func(t *testing.T) {
			child := s.NewSession()
			expectError(t, failure(t, frame(child)), tempfile.ErrorClass, conf.TempDiskLimit, "64.0 KiB")
			check(t, child.Close())
			frametest.WantTempFiles(t, dir, 0)
		})
	}
}

func TestTemporaryDiskIsSharedAndGivenBack(t *testing.T) {
	s, _ := smallSession(t)
	check(t, s.Conf().Set(conf.TempDiskLimit, "500k"))
	noise := func(s *dataframe.Session) *dataframe.DataFrame { // of 320 kB
		return s.Range(0, spilledRows).SelectExpr("xxhash64(id) x").Persist(dataframe.DiskOnly)
	}
	first, second := noise(s), noise(s.NewSession())
	expectRows(t, first.SelectExpr("count(x)"), "40000")
	expectError(t, failure(t, second.SelectExpr("count(x)")), tempfile.ErrorClass)
	first.Unpersist()
	expectRows(t, second.SelectExpr("count(x)"), "40000")
}

func TestAQueryOutlivesItsTemporaryFolder(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows removes no folder with open files")
	}
	s, dir := smallSession(t)
	check(t, s.Conf().Set(conf.Threads, 1))
	removals := 0
	ctx := spill.WithFault(t.Context(), func() error {
		removals++
		if named, _ := os.ReadDir(dir); len(named) > 0 {
			t.Errorf("a killed process would leave %v", named)
		}
		return os.RemoveAll(dir)
	})
	rows, err := spilling(s)["sort"].Collect(ctx)
	check(t, err)
	if got := fmt.Sprint(rows[0].Values()...); got != spilledAnswer || removals == 0 {
		t.Errorf("got %s after %d removals", got, removals)
	}
}
