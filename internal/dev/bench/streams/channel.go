package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"slices"
	"time"

	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

type event struct {
	At  time.Time
	Key int64
}

func ignore(context.Context, *dataframe.DataFrame, int64) error { return nil }

// delay sends 10,000 rows a second, and times each from when it was due to when ForeachBatch has it as a struct.
func delay(ctx context.Context, b bench) error {
	const period = 100 * time.Microsecond
	events := make(chan event)
	var delays []time.Duration
	filtered := b.FromChannel(events).Filter("Key >= 0")
	q, err := filtered.ForeachBatch(ctx, func(ctx context.Context, batch *dataframe.DataFrame, _ int64) error {
		rows, err := dataframe.Collect[event](ctx, batch)
		now := time.Now()
		for _, row := range rows {
			delays = append(delays, now.Sub(row.At))
		}
		return err
	})
	if err != nil {
		return err
	}
	start := time.Now()
	for i := range scaled(100_000) {
		due := start.Add(time.Duration(i) * period)
		time.Sleep(time.Until(due))
		events <- event{due, i}
	}
	close(events)
	if err := q.Wait(); err != nil {
		return err
	}
	slices.Sort(delays)
	fmt.Printf("%d rows in %d batches: median %v, 99th percentile %v, most %v\n",
		len(delays), q.LastProgress().Batch+1, delays[len(delays)/2], delays[len(delays)*99/100], delays[len(delays)-1])
	return nil
}

// busyTime returns the processor time that the process has used.
func busyTime() time.Duration {
	runtime.GC() // It brings the estimates up to date.
	samples := []metrics.Sample{{Name: "/cpu/classes/user:cpu-seconds"}}
	metrics.Read(samples)
	return time.Duration(samples[0].Value.Float64() * float64(time.Second))
}

func idle(ctx context.Context, b bench) error {
	const span = 5 * time.Second
	files, table := filepath.Join(b.folder, "files"), filepath.Join(b.folder, "table")
	rows := b.Range(0, 100, 1, 100)
	if err := errors.Join(rows.Write(ctx, dfio.Parquet(files)), rows.Write(ctx, dfio.Delta(table))); err != nil {
		return err
	}
	for name, df := range map[string]*dataframe.DataFrame{
		"a channel": b.FromChannel(make(chan event)), "a folder of 100 files": b.ReadStream(dfio.Parquet(files)),
		"a Delta table": b.ReadStream(dfio.Delta(table)),
	} {
		q, err := df.ForeachBatch(ctx, ignore)
		if err == nil {
			err = q.ProcessAllAvailable(ctx)
		}
		if err != nil {
			return err
		}
		before := busyTime()
		time.Sleep(span)
		fmt.Printf("%s: %.2f%% of a core\n", name, 100*float64(busyTime()-before)/float64(span))
		if err := q.Stop(); err != nil {
			return err
		}
	}
	return nil
}

// manyBatches runs a windowed count with a checkpoint, and sends each row when the batch before it has ended.
func manyBatches(ctx context.Context, b bench) error {
	events, batches := make(chan event), scaled(100_000)
	counts := b.FromChannel(events).WithWatermark("At", time.Minute).GroupBy(F.Window("At", "10 seconds"), "Key").Count()
	q, err := counts.ForeachBatch(ctx, ignore, dataframe.CheckpointLocation(b.folder))
	start := time.Now()
	for i, next := int64(0), int64(1); err == nil && next <= 5; i++ {
		events <- event{time.Unix(i, 0), i % 7}
		if err = q.ProcessAllAvailable(ctx); err != nil || q.LastProgress().Batch < next*batches/5 {
			continue
		}
		next++
		runtime.GC()
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		files, size := sizeOf(b.folder)
		fmt.Printf("after %d batches and %.0f s: heap %d kB, %d goroutines, checkpoint %d files of %d kB\n",
			q.LastProgress().Batch,
			time.Since(start).Seconds(), memory.HeapAlloc>>10, runtime.NumGoroutine(), files, size>>10)
	}
	return errors.Join(err, q.Stop())
}

func sizeOf(folder string) (files, bytes int64) {
	_ = filepath.Walk(folder, func(_ string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			files++
			bytes += info.Size()
		}
		return nil
	})
	return files, bytes
}
