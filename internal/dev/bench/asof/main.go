// Command asof times JoinAsOf beside Polars' join_asof, on frames that are in memory and sorted by time, and compares the
// answers.
//
//	go run ./internal/dev/bench/asof -python path/to/python
package main

import (
	"context"
	"database/sql"
	_ "embed"
	"errors"
	"flag"
	"fmt"
	"log"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gleed/gleed/dataframe"
	dfio "github.com/gleed/gleed/io"
)

//go:embed peer.py
var peer string

const leftRows, runs = 10_000_000, 5

func main() {
	python := flag.String("python", "python3", "a Python that has Polars")
	flag.Parse()
	if err := run(context.Background(), *python); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, python string) (err error) {
	s, err := dataframe.NewSession()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "asof")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close(), os.RemoveAll(folder)) }()
	trades, err := ticks(ctx, s, filepath.Join(folder, "trades"), leftRows, "shares")
	if err != nil {
		return err
	}
	fmt.Println("| Right rows | By | Gleed ms | Polars ms | Ratio |\n|--:|---|--:|--:|--:|")
	for _, rightRows := range []int64{leftRows / 10, leftRows} {
		quotes, err := ticks(ctx, s, filepath.Join(folder, "quotes"), rightRows, "bid")
		if err != nil {
			return err
		}
		for _, by := range [][]string{nil, {"id"}, {"symbol"}} {
			joined := trades.Select("at", by, "shares").JoinAsOf(quotes.Select("at", by, "bid"), "at", by)
			ours, theirs, err := compare(ctx, joined,
				exec.CommandContext(ctx, python, append([]string{"-c", peer, folder}, by...)...))
			if err != nil {
				return err
			}
			fmt.Printf("| %d | %s | %.0f | %.0f | %.2f |\n", rightRows, strings.Join(by, ", "), 1e3*ours, 1e3*theirs, ours/theirs)
		}
		quotes.Unpersist()
	}
	return nil
}

// ticks writes a day of events for a thousand symbols, and returns them cached.
func ticks(ctx context.Context, s *dataframe.Session, path string, rows int64, value string) (*dataframe.DataFrame, error) {
	const microsPerDay = 24 * 60 * 60 * 1_000_000
	made := s.SQL(`
		SELECT timestamp_micros(id * :gap + pmod(hash(id, :value), :gap)) AS at, pmod(hash(id, :value, 1), 1000) AS id,
			concat('S', pmod(hash(id, :value, 1), 1000)) AS symbol, id % 997 AS value
		FROM range(:rows)`, sql.Named("gap", microsPerDay/rows), sql.Named("value", value), sql.Named("rows", rows))
	if err := made.WithColumnRenamed("value", value).Write(ctx, dfio.Parquet(path, dfio.Mode(dfio.Overwrite))); err != nil {
		return nil, err
	}
	cached := s.Read(dfio.Parquet(path)).Cache()
	_, err := cached.Count(ctx)
	return cached, err
}

// compare returns the best times, in seconds.
func compare(ctx context.Context, joined *dataframe.DataFrame, polars *exec.Cmd) (ours, theirs float64, err error) {
	ours = math.Inf(1)
	for range runs {
		runtime.GC()
		start := time.Now()
		if _, err := joined.ToTable(ctx); err != nil {
			return 0, 0, err
		}
		ours = min(ours, time.Since(start).Seconds())
	}
	sums, err := dataframe.Collect[int64](ctx, joined.SelectExpr("sum(bid * shares)"))
	if err != nil {
		return 0, 0, err
	}
	polars.Stderr = os.Stderr
	printed, err := polars.Output()
	var theirSum int64
	if err == nil {
		_, err = fmt.Sscan(string(printed), &theirs, &theirSum)
	}
	if err == nil && theirSum != sums[0] {
		err = fmt.Errorf("the answers differ: %d in Gleed, and %d in Polars", sums[0], theirSum)
	}
	return ours, theirs, err
}
