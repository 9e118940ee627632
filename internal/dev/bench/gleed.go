package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/dev/bench/resident"
	dfio "github.com/gleed/gleed/io"
)

const csvSchema = "id1 string, id2 string, id3 string, id4 int, id5 int, id6 int, v1 int, v2 int, v3 double"

func runGleed(ctx context.Context, c config, queries []query, out io.Writer) error {
	for _, q := range queries {
		if err := runQuery(ctx, c, q, out); err != nil {
			return fmt.Errorf("%s: %w", q.Name, err)
		}
	}
	return nil
}

func runQuery(ctx context.Context, c config, q query, out io.Writer) (err error) {
	s, err := dataframe.NewSession(dataframe.WithConf(conf.ArrowDictionaries, true))
	if err != nil {
		return err
	}
	scratch, err := os.MkdirTemp("", "gleed-bench")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, s.Close(), os.RemoveAll(scratch)) }()
	if err := createViews(ctx, s, c.data, q.Cached); err != nil {
		return err
	}
	if c.profile != "" {
		stop, startErr := startProfiles(c.profile, c.locks)
		if startErr != nil {
			return startErr
		}
		defer func() { err = errors.Join(err, stop()) }()
	}
	for _, f := range formsOf(s, c.data, q) {
		r, answer, err := timeForm(ctx, c, s, q, f, filepath.Join(scratch, "written"))
		if err == nil && c.profile == "" {
			err = summarize(ctx, answer(), &r)
		}
		if err == nil {
			err = json.NewEncoder(out).Encode(r)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// timeForm returns the best time, and what reads the last answer.
func timeForm(ctx context.Context, c config, s *dataframe.Session, q query, f form, target string) (result, func() *dataframe.DataFrame, error) {
	var table arrow.Table
	timeOn := func(cores int) (seconds float64, err error) {
		defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(cores))
		if err := errors.Join(s.Conf().Set(conf.Threads, cores), os.RemoveAll(target)); err != nil {
			return 0, err
		}
		table = nil
		runtime.GC() // The previous result is not this run's to free.
		start := time.Now()
		if q.Write {
			err = f.build().Write(ctx, dfio.Parquet(target))
		} else {
			table, err = f.build().ToTable(ctx)
		}
		return time.Since(start).Seconds(), err
	}
	r := result{Engine: "gleed", Name: q.Name, Form: f.name, Seconds: math.Inf(1)}
	var speedUps []float64
	for range c.runs {
		// A shared machine's speed drifts, so each run is compared with one just before it.
		var oneCore float64
		var err error
		if c.oneCore {
			if oneCore, err = timeOn(1); err != nil {
				return r, nil, err
			}
		}
		seconds, err := timeOn(runtime.GOMAXPROCS(0))
		if err != nil {
			return r, nil, err
		}
		r.Seconds, speedUps = min(r.Seconds, seconds), append(speedUps, oneCore/seconds)
	}
	r.SpeedUp, r.PeakMB = slices.Sorted(slices.Values(speedUps))[(len(speedUps)-1)/2], resident.PeakMB()
	if q.Write {
		return r, func() *dataframe.DataFrame { return s.Read(dfio.Parquet(target)) }, nil
	}
	return r, func() *dataframe.DataFrame { return s.FromTable(table) }, nil
}

func createViews(ctx context.Context, s *dataframe.Session, data string, cached []string) error {
	files, err := os.ReadDir(data)
	if err != nil {
		return err
	}
	for _, file := range files {
		name, isParquet := strings.CutSuffix(file.Name(), ".parquet")
		if !isParquet {
			continue
		}
		df := s.Read(dfio.Parquet(filepath.Join(data, file.Name())))
		if slices.Contains(cached, name) {
			if _, err := df.Cache().Count(ctx); err != nil {
				return err
			}
		}
		if err := df.CreateOrReplaceTempView(name); err != nil {
			return err
		}
	}
	return s.Read(dfio.CSV(filepath.Join(data, "x.csv"), dfio.Schema(csvSchema))).CreateOrReplaceTempView("x_csv")
}

func summarize(ctx context.Context, answer *dataframe.DataFrame, r *result) error {
	fields, err := answer.Dtypes(ctx)
	if err != nil {
		return err
	}
	check := F.Lit(0.0)
	for _, f := range fields {
		switch {
		case f.Type == "string":
			check = check.Add(F.ZeroIfNull(F.Sum(F.Length(f.Name))))
		case f.Type == "double" || strings.HasSuffix(f.Type, "int") || strings.HasPrefix(f.Type, "decimal"):
			check = check.Add(F.ZeroIfNull(F.Sum(F.Abs(F.Col(f.Name).Cast("double")))))
		}
		if f.Name == "id" {
			var ids []int64
			if err := answer.Select("id").Limit(20).CollectInto(ctx, &ids); err != nil {
				return err
			}
			r.Head = strings.Trim(fmt.Sprint(ids), "[]") + " "
		}
	}
	var totals []struct {
		Rows  int64
		Check float64
	}
	if err := answer.Agg(F.Count("*").Alias("rows"), check.Alias("check")).CollectInto(ctx, &totals); err != nil {
		return err
	}
	r.Rows, r.Check = totals[0].Rows, totals[0].Check
	return nil
}
