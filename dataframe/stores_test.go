package dataframe_test

import (
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/fstest"
	"testing/iotest"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

var fileFormats = map[string]func(string, ...dfio.Option) dfio.Dataset{"parquet": dfio.Parquet, "csv": dfio.CSV, "arrow": dfio.Arrow}

// spoolingSession returns a session, and the folder of its temporary files.
func spoolingSession(t *testing.T) (*dataframe.Session, string) {
	folder := filepath.Join(t.TempDir(), "local")
	return newSession(t, dataframe.WithConf(conf.LocalDir, folder)), folder
}

func encoded(t *testing.T, df *dataframe.DataFrame, format string) []byte {
	path := filepath.Join(t.TempDir(), "file")
	check(t, df.Write(t.Context(), fileFormats[format](path, dfio.SingleFile())))
	content, err := os.ReadFile(path)
	check(t, err)
	return content
}

func zipped(t *testing.T, fsys fs.FS, change func([]byte)) fs.FS {
	var archive bytes.Buffer
	w := zip.NewWriter(&archive)
	check(t, errors.Join(w.AddFS(fsys), w.Close()))
	change(archive.Bytes())
	r, err := zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))
	check(t, err)
	return r
}

func TestReadFromFS(t *testing.T) {
	s, spools := spoolingSession(t)
	for format, describe := range fileFormats {
		inMemory := fstest.MapFS{
			"data/a.x": {Data: encoded(t, s.Range(0, 2), format)}, "data/b.x": {Data: encoded(t, s.Range(2, 3), format)},
			"data/_SUCCESS": {}, "data/.c.x": {Data: []byte("junk")},
		}
		for _, fsys := range []fs.FS{inMemory, zipped(t, inMemory, func([]byte) {})} {
			for _, path := range []string{"data", "./data/", "*/*.x"} {
				expectRows(t, s.Read(describe(path, dfio.FS(fsys))), "0", "1", "2")
			}
			expectRows(t, s.Read(describe("data/b.x", dfio.FS(fsys))).SelectExpr("input_file_name()"), "data/b.x")
			expectError(t, failure(t, s.Read(describe("stores_test.go", dfio.FS(fsys)))), "PATH_NOT_FOUND", "stores_test.go")
			expectError(t, failure(t, s.Read(describe("../data", dfio.FS(fsys)))), "PATH_NOT_FOUND", "below its root")
		}
	}
	frametest.WantTempFiles(t, spools, 0)
}

func TestDamagedZipIsAnError(t *testing.T) {
	fsys := zipped(t, fstest.MapFS{"a.csv": {Data: []byte("n\n1\n")}}, func(archive []byte) {
		const checksumOffset = 16
		archive[bytes.Index(archive, []byte("PK\x01\x02"))+checksumOffset]++
	})
	expectError(t, failure(t, newSession(t).Read(dfio.CSV("a.csv", dfio.FS(fsys)))), "FAILED_READ_FILE", "a.csv", "checksum")
}

func TestReaderServesActionsUntilItsSessionCloses(t *testing.T) {
	root, spools := spoolingSession(t)
	for format, describe := range fileFormats {
		s := root.NewSession()
		dataset := describe("upload [1]", dfio.Reader(iotest.HalfReader(bytes.NewReader(encoded(t, s.Range(0, 3), format)))))
		var actions sync.WaitGroup
		for range 3 {
			actions.Go(func() { expectRows(t, s.Read(dataset), "0", "1", "2") })
		}
		actions.Wait()
		frametest.WantTempFiles(t, spools, 1)
		check(t, s.Close())
		frametest.WantTempFiles(t, spools, 0)
		expectError(t, failure(t, root.Read(dataset)), "FAILED_READ_FILE", "upload [1]", "closed")
	}
	var compressed bytes.Buffer
	w := gzip.NewWriter(&compressed)
	_, err := io.WriteString(w, "a;b\n1;x\n")
	check(t, errors.Join(err, w.Close()))
	expectRows(t, root.NewSession().Read(dfio.CSV("in.csv.gz", dfio.Reader(&compressed))), "1 x")
	check(t, root.Close())
	frametest.WantTempFiles(t, spools, 0)
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

func TestReaderLosesNothing(t *testing.T) {
	s := newSession(t)
	ctx, cancel := context.WithCancel(t.Context())
	cancelling := readFunc(func(p []byte) (int, error) {
		cancel()
		return copy(p, "n\n1\n"), io.EOF
	})
	df := s.Read(dfio.CSV("in", dfio.Reader(io.MultiReader(cancelling, strings.NewReader("2\n")))))
	if _, err := df.Count(ctx); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want a cancellation", err)
	}
	expectRows(t, df, "1", "2")

	df = s.Read(dfio.CSV("in", dfio.Reader(iotest.TimeoutReader(strings.NewReader("n\n1\n")))))
	for range 2 {
		if err := failure(t, df); !errors.Is(err, iotest.ErrTimeout) {
			t.Errorf("got %v, want the reader's error", err)
		}
	}
}

func TestMisusedOrigins(t *testing.T) {
	s, fsys := newSession(t), dfio.FS(fstest.MapFS{})
	for _, opts := range [][]dfio.Option{{dfio.FS(nil)}, {dfio.Reader(nil)}, {fsys, dfio.Reader(strings.NewReader("n\n"))}} {
		expectError(t, failure(t, s.Read(dfio.CSV("in", opts...))), "INVALID_OPTIONS")
	}
	expectError(t, s.Range(0, 1).Write(t.Context(), dfio.CSV(filepath.Join(t.TempDir(), "out"), fsys)), "INVALID_OPTIONS", "writing")
}
