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
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	F "github.com/gleed/gleed/functions"
	dfio "github.com/gleed/gleed/io"
)

const csvSchema = "id1 string, id2 string, id3 string, id4 int, id5 int, id6 int, v1 int, v2 int, v3 double"

var tableNames = []string{"x", "l", "small", "medium", "big", "tx", "channels", "customers"}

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
		stop, err := startProfile(c.profile)
		if err != nil {
			return err
		}
		defer stop()
	}
	for _, f := range formsOf(s, c.data, q) {
		r := result{Engine: "gleed", Name: q.Name, Form: f.name, Seconds: math.Inf(1)}
		var answer *dataframe.DataFrame
		for run := range c.runs {
			var table arrow.Table
			target := filepath.Join(scratch, fmt.Sprint(run))
			runtime.GC() // The previous result is not this run's to free.
			start := time.Now()
			if q.Write {
				err = f.build().Write(ctx, dfio.Parquet(target))
			} else {
				table, err = f.build().ToTable(ctx)
			}
			if r.Seconds = min(r.Seconds, time.Since(start).Seconds()); err != nil {
				return err
			}
			if answer = s.Read(dfio.Parquet(target)); !q.Write && run == c.runs-1 {
				answer = s.FromTable(table)
			}
		}
		if c.profile == "" {
			err = summarize(ctx, answer, &r)
		}
		if err := errors.Join(err, json.NewEncoder(out).Encode(r)); err != nil {
			return err
		}
	}
	return nil
}

func startProfile(path string) (stop func(), err error) {
	file, err := os.Create(path)
	if err != nil {
		return nil, err
	}
	return func() {
		pprof.StopCPUProfile()
		_ = file.Close()
	}, pprof.StartCPUProfile(file)
}

func createViews(ctx context.Context, s *dataframe.Session, data string, cached []string) error {
	for _, name := range tableNames {
		df := s.Read(dfio.Parquet(filepath.Join(data, name+".parquet")))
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
