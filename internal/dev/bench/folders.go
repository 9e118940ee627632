package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/bench/resident"
	dfio "github.com/gleed/gleed/io"
)

// patience is how long Gleed may take over one run of a query from a folder.
const patience = time.Minute

//go:embed folders.py
var foldersScript string

// folderRun compares Gleed with DuckDB on a folder of SQL files over a folder of Parquet tables.
type folderRun struct {
	config
	session *dataframe.Session
	duckdb  *duckDB // nil if Gleed runs alone
	out     io.Writer
	ratios  []float64
}

func compareFolders(ctx context.Context, c config, out io.Writer) (err error) {
	files, err := queryFiles(c.queries, c.only)
	if err != nil {
		return err
	}
	r := &folderRun{config: c, out: out}
	if r.session, err = openTables(c); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, r.session.Close()) }()
	if !c.alone {
		if r.duckdb, err = startDuckDB(ctx, c); err != nil {
			return err
		}
		defer func() { err = errors.Join(err, r.duckdb.stop()) }()
	}
	if c.profile != "" {
		stop, startErr := startProfiles(c.profile, c.locks)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	_, _ = fmt.Fprintln(out, "| Query | Gleed ms | DuckDB ms | Ratio |\n|---|--:|--:|--:|")
	for _, file := range files {
		if failure := r.compare(ctx, file); failure != nil {
			err = errors.Join(err, fmt.Errorf("%s: %w", file, failure))
		}
	}
	r.printSummary()
	return err
}

func queryName(file string) string { return strings.TrimSuffix(filepath.Base(file), ".sql") }

func queryFiles(folder, only string) ([]string, error) {
	files, err := filepath.Glob(filepath.Join(folder, "*.sql"))
	if only != "" {
		names := strings.Split(only, ",")
		files = slices.DeleteFunc(files, func(file string) bool { return !slices.Contains(names, queryName(file)) })
	}
	if err == nil && len(files) == 0 {
		err = fmt.Errorf("%s has no SQL file to run", folder)
	}
	return files, err
}

func openTables(c config) (*dataframe.Session, error) {
	var options []dataframe.Option
	if c.memory != "" {
		options = append(options, dataframe.WithConf(conf.MemoryLimit, c.memory))
	}
	s, err := dataframe.NewSession(options...)
	if err != nil {
		return nil, err
	}
	paths, err := filepath.Glob(filepath.Join(c.tables, "*.parquet"))
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".parquet")
		err = errors.Join(err, s.Read(dfio.Parquet(path)).CreateTempView(name))
	}
	return s, err
}

// compare runs the engines in turn, so that a drift in the machine's speed affects both.
func (r *folderRun) compare(ctx context.Context, file string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	sql := string(text)
	var answer arrow.Table
	own, peer := math.Inf(1), math.Inf(1)
	for range r.runs {
		var seconds float64
		if answer, seconds, err = r.timeGleed(ctx, sql); err != nil {
			return err
		}
		own = min(own, seconds)
		if r.duckdb != nil {
			if seconds, err = r.duckdb.time(sql); err != nil {
				return err
			}
			peer = min(peer, seconds)
		}
	}
	if r.operators {
		if err := r.printOperators(ctx, sql); err != nil {
			return err
		}
	}
	if r.duckdb == nil {
		_, err = fmt.Fprintf(r.out, "| %s | %.0f | | |\n", queryName(file), 1000*own)
		return err
	}
	ratio := max(own, floorSeconds) / max(peer, floorSeconds)
	r.ratios = append(r.ratios, ratio)
	_, _ = fmt.Fprintf(r.out, "| %s | %.0f | %.0f | %.2f |\n", queryName(file), 1000*own, 1000*peer, ratio)
	return compareAnswers(ctx, r.session.FromTable(answer), r.session.Read(dfio.Parquet(r.duckdb.answer)))
}

func (r *folderRun) timeGleed(ctx context.Context, sql string) (arrow.Table, float64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	start := time.Now()
	answer, err := r.session.SQL(sql).ToTable(ctx)
	return answer, time.Since(start).Seconds(), err
}

func (r *folderRun) printOperators(ctx context.Context, sql string) error {
	measured, err := r.session.SQL(sql).Profile(ctx)
	_, _ = fmt.Fprintln(r.out, measured)
	return err
}

func (r *folderRun) printSummary() {
	if len(r.ratios) > 0 {
		slower := lo.CountBy(r.ratios, func(ratio float64) bool { return ratio > 1 })
		_, _ = fmt.Fprintf(r.out, "\nGeometric mean %.2f over %d; slower on %d; highest %.2f\n",
			math.Exp(lo.MeanBy(r.ratios, math.Log)), len(r.ratios), slower, slices.Max(r.ratios))
	}
	_, _ = fmt.Fprintf(r.out, "Gleed's peak memory: %d MB\n", resident.PeakMB())
}

// duckDB is a process that runs folders.py.
type duckDB struct {
	process  *exec.Cmd
	requests io.WriteCloser
	replies  *json.Decoder
	// answer is the Parquet file that has the last answer.
	answer string
}

func startDuckDB(ctx context.Context, c config) (*duckDB, error) {
	if err := installPeers(ctx, &c); err != nil {
		return nil, err
	}
	scratch, err := os.MkdirTemp("", "gleed-bench")
	if err != nil {
		return nil, err
	}
	d := &duckDB{process: command(ctx, c.python, "-c", foldersScript, c.tables), answer: filepath.Join(scratch, "answer.parquet")}
	if d.requests, err = d.process.StdinPipe(); err != nil {
		return nil, err
	}
	replies, err := d.process.StdoutPipe()
	if err != nil {
		return nil, err
	}
	d.replies = json.NewDecoder(replies)
	return d, d.process.Start()
}

func (d *duckDB) time(sql string) (seconds float64, err error) {
	if err := json.NewEncoder(d.requests).Encode(map[string]string{"sql": sql, "answer": d.answer}); err != nil {
		return 0, err
	}
	var reply struct {
		Seconds float64
		Error   string
	}
	if err = d.replies.Decode(&reply); reply.Error != "" {
		err = fmt.Errorf("DuckDB: %s", reply.Error)
	}
	return reply.Seconds, err
}

func (d *duckDB) stop() error {
	return errors.Join(d.requests.Close(), d.process.Wait(), os.RemoveAll(filepath.Dir(d.answer)))
}
