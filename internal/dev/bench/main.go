// Bench times Gleed beside Polars and DuckDB on one machine, in one run, and checks that their answers agree.
//
//	go run ./internal/dev/bench [-only g1,join] [-one-core] [-spark]
//	go run ./internal/dev/bench -tables DIR -queries DIR [-only q1,q2] [-memory 1GB] [-operators]
//
// On first use it installs the peers with micromamba and makes the data, both under -dir. Each engine runs each query
// in a process of its own. The second form runs a folder of SQL files over a folder of Parquet tables, beside DuckDB.
// docs/performance.md describes the queries and the method.
package main

import (
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
)

//go:embed queries.json
var queriesJSON []byte

type query struct {
	Suite  string   `json:"suite"`
	Name   string   `json:"name"`
	SQL    string   `json:"sql"`
	Cached []string `json:"cached,omitempty"`
	Write  bool     `json:"write,omitempty"`
	// Tolerance is set where the engines round decimals differently.
	Tolerance float64 `json:"tolerance,omitempty"`
}

// result is one line of an engine's output. Check and Head summarize the answer, as peers.py describes.
type result struct {
	Engine, Name, Form string
	Seconds, SpeedUp   float64
	PeakMB             int
	Rows               int64
	Check              float64
	Head               string
}

type config struct {
	dir, data, python     string
	runs                  int
	oneCore, spark, locks bool
	profile, chart        string
	only                  string
	alone                 bool

	// These are for a folder of queries.
	tables, queries, memory string
	operators               bool
}

func main() {
	var c config
	flag.StringVar(&c.only, "only", "", "comma-separated names of queries or suites (default: all)")
	flag.BoolVar(&c.alone, "alone", false, "run only Gleed, in this process")
	flag.StringVar(&c.dir, "dir", filepath.Join(".cache", "bench"), "folder for the peers and the data")
	flag.StringVar(&c.data, "data", "", "folder of the data (default: under -dir)")
	flag.StringVar(&c.python, "python", "", "a Python that has the peers (default: installed under -dir)")
	flag.IntVar(&c.runs, "runs", 3, "runs of each query, of which the best counts")
	flag.BoolVar(&c.oneCore, "one-core", false, "run Gleed with GOMAXPROCS=1 before each run, and report the median speed-up")
	flag.BoolVar(&c.spark, "spark", false, "also run PySpark")
	flag.StringVar(&c.profile, "cpuprofile", "", "with -alone, write a CPU profile of the timed runs to this file")
	flag.StringVar(&c.chart, "chart", "", "also draw the ratios in this SVG file")
	flag.BoolVar(&c.locks, "locks", false, "with -cpuprofile, also write mutex and block profiles beside it")
	flag.StringVar(&c.tables, "tables", "", "folder of tables, each a file or folder called NAME.parquet")
	flag.StringVar(&c.queries, "queries", "", "with -tables, folder of queries, each a file called NAME.sql")
	flag.StringVar(&c.memory, "memory", "", "with -tables, Gleed's memory limit")
	flag.BoolVar(&c.operators, "operators", false, "with -tables, also print the profile of each query's operators")
	flag.Parse()
	c.runs = max(c.runs, 1)
	c.data = cmp.Or(c.data, filepath.Join(c.dir, "data"))
	if err := run(c); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func run(c config) error {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()
	if c.tables != "" {
		return compareFolders(ctx, c, os.Stdout)
	}
	queries, err := choose(c.only)
	if err != nil {
		return err
	}
	if c.alone {
		return runGleed(ctx, c, queries, os.Stdout)
	}
	return compare(ctx, c, queries, os.Stdout)
}

func choose(only string) ([]query, error) {
	var all []query
	if err := json.Unmarshal(queriesJSON, &all); err != nil || only == "" {
		return all, err
	}
	var chosen []query
	for name := range strings.SplitSeq(only, ",") {
		matching := slices.DeleteFunc(slices.Clone(all), func(q query) bool { return q.Name != name && q.Suite != name })
		if len(matching) == 0 {
			return nil, fmt.Errorf("there is no query or suite %q", name)
		}
		chosen = append(chosen, matching...)
	}
	return chosen, nil
}
