package storage_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log/slog"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/fstest"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/arrowconv"
	"github.com/gleed/gleed/internal/dev/frametest"
	dfio "github.com/gleed/gleed/io"
)

const smallLimit = 64 << 20

var allFormats = map[string]func(string, ...dfio.Option) dfio.Dataset{
	"parquet": dfio.Parquet, "arrow": dfio.Arrow, "csv": dfio.CSV, "json": dfio.JSON, "avro": dfio.Avro,
}

func smallEnv(ctx context.Context, t *testing.T) (*runenv.Env, *memory.Budget) {
	values, budget := settings.Defaults(), new(memory.Budget)
	values.MemoryLimit, values.Threads, values.LocalDir = smallLimit, 4, t.TempDir()
	env := runenv.New(ctx, values, slog.New(slog.DiscardHandler), budget)
	t.Cleanup(func() { must(t, env.Close()) })
	return env, budget
}

// texts returns a table in which each value starts with its place, and has so many bytes more. Every 7th is null.
func texts(columns, rows, bytes int) data {
	d, padding := data{batches: []*vector.Batch{{Rows: rows}}}, strings.Repeat("x", bytes)
	for c := range columns {
		v := vector.New(types.String, 0)
		for row := range rows {
			if columns > 1 && (row+c)%7 == 6 {
				v.AppendNull()
			} else {
				v.AppendString(fmt.Sprintf("r%dc%d", row, c) + padding)
			}
		}
		d.fields = append(d.fields, types.Field{Name: fmt.Sprintf("c%04d", c), Type: types.String})
		d.batches[0].Columns = append(d.batches[0].Columns, v.Freeze())
	}
	return d
}

// wantUnderLimit reads a dataset under smallLimit, and checks its values and the size of its batches. It returns the most
// memory that was counted.
func (d data) wantUnderLimit(t *testing.T, from dfio.Dataset) (peak int64) {
	t.Helper()
	env, budget := smallEnv(t.Context(), t)
	table, err := source(from).Open(env)
	must(t, err)
	scan, err := table.Scan(lo.Range(len(d.fields)), nil)
	must(t, err)
	want, row, read := d.batches[0], 0, scan.NewReader()
	for morsel := range scan.Morsels() {
		must(t, read(morsel, func(b *vector.Batch) error {
			if peak = max(peak, budget.Used()); b.Rows > 2 && b.FlatSize() > 3*env.WorkingSet {
				return fmt.Errorf("a batch has %d rows and %d bytes", b.Rows, b.FlatSize())
			}
			for c, got := range b.Columns {
				for i := range b.Rows {
					wanted := want.Columns[c]
					if got.IsNull(i) != wanted.IsNull(row+i) || !got.IsNull(i) && vector.Compare(got, i, wanted, row+i) != 0 {
						return fmt.Errorf("row %d of column %d differs", row+i, c)
					}
				}
			}
			row += b.Rows
			return nil
		}))
	}
	if row != want.Rows || peak == 0 || peak > smallLimit {
		t.Errorf("got %d rows of %d, with a peak of %d bytes", row, want.Rows, peak)
	}
	frametest.WantTempFiles(t, env.LocalDir, 0)
	return peak
}

// writeUnderLimit passes the rows on a few at a time, as a plan does under smallLimit.
func (d data) writeUnderLimit(t *testing.T, to dfio.Dataset, batchRows int) {
	t.Helper()
	env, _ := smallEnv(t.Context(), t)
	pieces := data{fields: d.fields, batches: lo.Flatten(vector.Divide(d.batches, batchRows))}
	w, err := pieces.begin(env, to)
	must(t, err)
	must(t, w.Commit())
}

func TestLongAndWideRowsUnderASmallLimit(t *testing.T) {
	shapes := map[string]data{"wide": texts(2000, 100, 30), "long": texts(1, 5, 5<<20), "10 kB": texts(2, 500, 10_000)}
	for shape, d := range shapes {
		for format, dataset := range allFormats {
			t.Run(shape+" "+format, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "out")
				d.writeUnderLimit(t, dataset(path), 1)
				d.wantUnderLimit(t, dataset(path))
			})
		}
	}
}

func TestWorkersTakeTurnsAtLongLines(t *testing.T) {
	d := texts(1, 5, 5<<20)
	for _, format := range []string{"csv", "json"} {
		dataset := allFormats[format](filepath.Join(t.TempDir(), "out"))
		must(t, d.write(dataset))
		env, budget := smallEnv(t.Context(), t)
		table, err := source(dataset).Open(env)
		must(t, err)
		scan, err := table.Scan([]int{0}, nil)
		must(t, err)
		var rows atomic.Int64
		must(t, env.Each(scan.Morsels(), func(morsel int) error {
			return scan.NewReader()(morsel, func(b *vector.Batch) error {
				rows.Add(int64(b.Rows))
				return nil
			})
		}))
		if rows.Load() != 5 || budget.Used() != 0 {
			t.Errorf("%s: got %d rows, and %d bytes are still counted", format, rows.Load(), budget.Used())
		}
	}
}

func TestOneLargeRowGroupOrBatchIsReadInParts(t *testing.T) {
	d, folder := texts(100, 803, 600), t.TempDir() // 41 MB
	record, err := arrowconv.ToRecord(runenv.Default(), d.fields, d.batches[0])
	must(t, err)
	records := []arrow.RecordBatch{record}
	must(t, d.write(dfio.Parquet(filepath.Join(folder, "a.parquet"), dfio.SingleFile())))
	for name, dataset := range map[string]dfio.Dataset{
		"Parquet": dfio.Parquet(filepath.Join(folder, "a.parquet")),
		"Arrow":   dfio.Arrow(put(t, folder, "a.arrow", string(encodeIPC(t, true, records)))),
		"zstd":    dfio.Arrow(put(t, folder, "b.arrow", string(encodeIPC(t, false, records, ipc.WithZstd())))),
	} {
		if peak := d.wantUnderLimit(t, dataset); peak > smallLimit/4 {
			t.Errorf("%s: %d bytes were held at once", name, peak)
		}
	}
}

func TestAFooterTooLargeToKeepIsReadAgain(t *testing.T) {
	d, path := texts(2000, 16, 0), filepath.Join(t.TempDir(), "out")
	must(t, d.write(dfio.Parquet(path, dfio.MaxRecordsPerFile(1))))
	const allDecoded = 2000 * 16 * 400
	if peak := d.wantUnderLimit(t, dfio.Parquet(path)); peak > allDecoded {
		t.Errorf("%d bytes were held at once", peak)
	}
}

func TestWhatCannotBeReadInPartsIsRefused(t *testing.T) {
	huge := texts(1, 1, smallLimit)
	for format, dataset := range allFormats {
		path := filepath.Join(t.TempDir(), "out")
		must(t, huge.write(dataset(path)))
		env, _ := smallEnv(t.Context(), t)
		table, err := source(dataset(path)).Open(env)
		if err == nil {
			_, err = scanAll(env, table, []int{0})
		}
		wantError(t, err, memory.ErrorClass, "."+format, settings.MemoryLimit)
	}
}

func TestJSONWhoseKeysAreData(t *testing.T) {
	dataset := dfio.JSON(put(t, t.TempDir(), "a.json", manyKeys(30_000, "{\"%d\":1}\n")))
	wantError(t, tryRead(dataset), "EXCEED_LIMIT_LENGTH", "30000 fields", "map")
	frametest.Want(t, frametest.Session(t).Read(dataset).SelectExpr("count(*)", "sum(`7`)"), "30000 1")
}

// cancellingFS ends an action at the first read past a file's head.
type cancellingFS struct {
	fstest.MapFS
	cancel func()
}

type cancellingFile struct {
	fs.File
	cancel func()
}

func (c cancellingFS) Open(name string) (fs.File, error) {
	file, err := c.MapFS.Open(name)
	return cancellingFile{file, c.cancel}, err
}

func (f cancellingFile) ReadAt(p []byte, offset int64) (int, error) {
	if len(p) > 64<<10 {
		f.cancel()
	}
	return f.File.(io.ReaderAt).ReadAt(p, offset)
}

func TestInferenceStopsWithinAChunk(t *testing.T) {
	// Inference that went on to the end of the chunk would report its last row.
	for format, content := range map[string]string{
		"csv": "a,b\n" + strings.Repeat("1,2\n", 100_000) + "3\n", "json": strings.Repeat("{\"a\":1}\n", 100_000) + "?",
	} {
		ctx, cancel := context.WithCancel(t.Context())
		env := newEnv(ctx, new(bytes.Buffer))
		fsys := cancellingFS{fstest.MapFS{"a": {Data: []byte(content)}}, cancel}
		if _, err := source(allFormats[format]("a", dfio.FS(fsys))).Open(env); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: got %v", format, err)
		}
		must(t, env.Close())
	}
}
