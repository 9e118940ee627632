package main

import (
	"context"
	_ "embed"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/bench/resident"
	dfio "github.com/gleed/gleed/io"
)

//go:embed peer.py
var peer string

// writeFiles gives the files times in the order of their rows.
func (b bench) writeFiles(ctx context.Context, files, rowsEach int64, columns ...string) (folder string, err error) {
	folder = filepath.Join(b.folder, "in")
	for file := int64(0); file < files && err == nil; file++ {
		path := filepath.Join(folder, fmt.Sprintf("%04d.parquet", file))
		err = b.Range(file*rowsEach, (file+1)*rowsEach).SelectExpr(columns...).Write(ctx,
			dfio.Parquet(path, dfio.SingleFile(), dfio.Mode(dfio.Ignore)))
		if at := time.Now().Add(time.Duration(file-files) * time.Second); err == nil {
			err = os.Chtimes(path, at, at)
		}
	}
	return folder, err
}

// manyKeys counts each of ten million keys twice, in a scattered order, with a restart halfway.
func manyKeys(ctx context.Context, b bench) error {
	const filesEachPass = 10
	rowsEach := scaled(1_000_000)
	keys := filesEachPass * rowsEach
	if err := b.Conf().Set(conf.MemoryLimit, "256MB"); err != nil {
		return err
	}
	checkpoint := filepath.Join(b.folder, "checkpoint")
	for pass := int64(1); pass <= 2; pass++ {
		in, err := b.writeFiles(ctx, pass*filesEachPass, rowsEach, fmt.Sprintf("'user-' || xxhash64(id %% %d) AS key", keys))
		if err != nil {
			return err
		}
		resident.Forget()
		start, right := time.Now(), int64(0)
		q, err := b.ReadStream(dfio.Parquet(in, dfio.MaxFilesPerTrigger(1))).GroupBy("key").Count().
			ForeachBatch(ctx, func(ctx context.Context, batch *dataframe.DataFrame, _ int64) error {
				count, err := batch.Filter(F.Col("count").Eq(pass)).Count(ctx)
				right += count
				return err
			}, dataframe.OutputMode("update"), dataframe.CheckpointLocation(checkpoint), dataframe.AvailableNow())
		if err := finish(q, err); err != nil {
			return err
		}
		if right != keys || q.LastProgress().StateKeys != keys {
			return fmt.Errorf("%d of %d keys have the right count, and the state has %d", right, keys, q.LastProgress().StateKeys)
		}
		_, size := sizeOf(checkpoint)
		fmt.Printf("pass %d over %d keys: %.1f s, peak %d MB, checkpoint %d MB\n",
			pass, keys, time.Since(start).Seconds(), resident.PeakMB(), size>>20)
	}
	return nil
}

const windowRuns = 3

// windows counts events by minute and key, from Parquet to Parquet with a checkpoint, four files at a time. Each engine's best
// run counts.
func windows(ctx context.Context, b bench) error {
	const files = 40
	rowsEach := scaled(1_000_000)
	in, err := b.writeFiles(ctx, files, rowsEach,
		"timestamp_millis(1700000000000 + id DIV 10 - pmod(hash(id), 5000)) AS at", "'page-' || pmod(xxhash64(id), 1000) AS key")
	if err != nil {
		return err
	}
	ours := math.Inf(1)
	for run := range windowRuns {
		start, out := time.Now(), filepath.Join(b.folder, fmt.Sprint("gleed", run))
		counts := b.ReadStream(dfio.Parquet(in, dfio.MaxFilesPerTrigger(4))).WithWatermark("at", 10*time.Second).
			GroupBy(F.Window("at", "1 minute"), "key").Count()
		err := finish(counts.WriteStream(ctx, dfio.Parquet(out), dataframe.CheckpointLocation(out+"-checkpoint"),
			dataframe.AvailableNow()))
		if err != nil {
			return err
		}
		ours = min(ours, time.Since(start).Seconds())
	}
	command := exec.CommandContext(ctx, *python, "-c", peer, in, filepath.Join(b.folder, "spark"), strconv.Itoa(windowRuns))
	command.Dir, command.Stderr = b.folder, os.Stderr
	printed, err := command.Output()
	if err != nil {
		return err
	}
	theirs, err := strconv.ParseFloat(strings.TrimSpace(string(printed)), 64)
	if err != nil {
		return err
	}
	millions := float64(files*rowsEach) / 1e6
	fmt.Printf("Gleed %.1f million rows a second, Spark %.1f: %.1f times as many\n", millions/ours, millions/theirs, theirs/ours)
	return b.compare(ctx, "gleed0", "spark0")
}

func (b bench) compare(ctx context.Context, ours, theirs string) error {
	x, y := b.Read(dfio.Parquet(filepath.Join(b.folder, ours))), b.Read(dfio.Parquet(filepath.Join(b.folder, theirs)))
	differing, err := x.ExceptAll(y).Union(y.ExceptAll(x)).Count(ctx)
	if err == nil && differing > 0 {
		err = fmt.Errorf("%d rows of the answers differ", differing)
	}
	return err
}
