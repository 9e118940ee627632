package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"strings"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/bench/resident"
	dfio "github.com/gleed/gleed/io"
)

// job is the work of one process, of Gleed's or of peer.py.
type job struct {
	// Op is read or merge, or for delta-rs checkpoint.
	Op     string `json:"op"`
	Format string `json:"format"`
	Path   string `json:"path"`
	// Source is the Parquet file of a merge.
	Source string `json:"source,omitempty"`
	// Day, if set, is the one partition that is read.
	Day     *int   `json:"day,omitempty"`
	Version int    `json:"version,omitempty"`
	Limit   string `json:"limit,omitempty"`
}

// measurement is what a process prints. Answer has the totals of what it read, or of the table after its merge.
type measurement struct {
	Seconds float64 `json:"seconds"`
	PeakMB  int     `json:"peak_mb"`
	Answer  string  `json:"answer"`
}

// readsEach is how often a process opens and reads its table, as the first time also warms the process up.
const readsEach = 3

var datasets = map[string]func(string, ...dfio.Option) dfio.Dataset{
	deltaFormat: dfio.Delta, icebergFormat: dfio.Iceberg, "parquet": dfio.Parquet,
}

// totals reads every column.
func totals(ctx context.Context, rows *dataframe.DataFrame) (string, error) {
	row, err := rows.SelectExpr("count(*)", "sum(id)", "sum(day)", "sum(customer)", "sum(cents)", "sum(length(note))").First(ctx)
	if err != nil {
		return "", err
	}
	return strings.TrimSpace(fmt.Sprintln(row.Values()...)), nil
}

func serve(ctx context.Context, text string) error {
	var j job
	if err := json.Unmarshal([]byte(text), &j); err != nil {
		return err
	}
	work, times := j.read, readsEach
	if j.Op == "merge" {
		work, times = j.merge, 1
	}
	best := measurement{Seconds: math.Inf(1)}
	for range times {
		m, err := j.inNewSession(ctx, work)
		if err != nil {
			return err
		}
		if m.Seconds < best.Seconds {
			best = m
		}
	}
	return json.NewEncoder(os.Stdout).Encode(best)
}

// inNewSession lets no run learn from the one before.
func (j job) inNewSession(
	ctx context.Context, work func(context.Context, *dataframe.Session) (measurement, error),
) (measurement, error) {
	var opts []dataframe.Option
	if j.Limit != "" {
		opts = append(opts, dataframe.WithConf(conf.MemoryLimit, j.Limit))
	}
	s, err := dataframe.NewSession(opts...)
	if err != nil {
		return measurement{}, err
	}
	m, err := work(ctx, s)
	return m, errors.Join(err, s.Close())
}

func (j job) read(ctx context.Context, s *dataframe.Session) (measurement, error) {
	start := time.Now()
	rows := s.Read(datasets[j.Format](j.Path))
	if j.Day != nil {
		rows = rows.Where(fmt.Sprint("day = ", *j.Day))
	}
	answer, err := totals(ctx, rows)
	return measurement{time.Since(start).Seconds(), resident.PeakMB(), answer}, err
}

func (j job) merge(ctx context.Context, s *dataframe.Session) (m measurement, err error) {
	start, table := time.Now(), datasets[j.Format](j.Path)
	err = s.Read(dfio.Parquet(j.Source)).Alias("source").MergeInto(table, "target.id = source.id").
		WhenMatched().UpdateAll().
		WhenNotMatched().InsertAll().
		Merge(ctx)
	if err != nil {
		return m, err
	}
	m.Seconds, m.PeakMB = time.Since(start).Seconds(), resident.PeakMB()
	m.Answer, err = totals(ctx, s.Read(table))
	return m, err
}
