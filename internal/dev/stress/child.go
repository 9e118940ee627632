package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/bench/resident"
	"github.com/gleed/gleed/udf"
)

func runChild(name, dir string) error {
	c, found := lo.Find(allCases(), func(c stressCase) bool { return c.name == name })
	if !found {
		return fmt.Errorf("there is no case %q", name)
	}
	go stopIfRunaway()
	s, err := dataframe.NewSession(c.options(dir)...)
	if err != nil {
		return err
	}
	var o outcome
	start := time.Now()
	if c.hasDeadline {
		o.Late, err = c.latest(s, dir)
	} else {
		o.Answer, err = c.run(context.Background(), s, dir)
	}
	o.Elapsed, o.PeakMB = time.Since(start), resident.PeakMB()
	if err != nil {
		o.Error = err.Error()
	}
	if failure, ok := errors.AsType[*dataframe.Error](err); ok {
		o.Class = failure.Class
	}
	return errors.Join(s.Close(), json.NewEncoder(os.Stdout).Encode(o))
}

func (c stressCase) options(dir string) []dataframe.Option {
	options := []dataframe.Option{dataframe.WithConf(conf.LocalDir, cmp.Or(dir, os.TempDir()))}
	if !c.ample {
		options = append(options, dataframe.WithConf(conf.MemoryLimit, memoryLimit))
	}
	if c.threads > 0 {
		options = append(options, dataframe.WithConf(conf.Threads, c.threads))
	}
	return options
}

// latest returns how long after a deadline the case returned, at the most.
func (c stressCase) latest(s *dataframe.Session, dir string) (late time.Duration, err error) {
	for i, timeout := range deadlines {
		deadline := time.Now().Add(timeout)
		ctx, cancel := context.WithDeadline(context.Background(), deadline)
		_, err := c.run(ctx, s, dir)
		late = max(late, time.Since(deadline))
		cancel()
		switch {
		case err == nil && i == 0:
			return 0, errors.New("it ended before the first deadline, and so shows nothing")
		case err != nil && !errors.Is(err, context.DeadlineExceeded):
			return 0, err
		}
	}
	return late, nil
}

func stopIfRunaway() {
	for range time.Tick(100 * time.Millisecond) {
		if resident.PeakMB() > runawayMB {
			fmt.Fprintf(os.Stderr, "stress: stopped at over %d MB\n", runawayMB)
			os.Exit(1)
		}
	}
}

// answerOf returns the values of a frame's first row, with spaces between.
func answerOf(ctx context.Context, df *dataframe.DataFrame) (string, error) {
	rows, err := df.Collect(ctx)
	if err != nil || len(rows) == 0 {
		return "", err
	}
	return strings.TrimSpace(fmt.Sprintln(rows[0].Values()...)), nil
}

// query returns the action of a SQL query, which may call the given functions.
func query(sql string, functions ...*udf.Function) action {
	return func(ctx context.Context, s *dataframe.Session, _ string) (string, error) {
		if err := s.Register(functions...); err != nil {
			return "", err
		}
		return answerOf(ctx, s.SQL(sql))
	}
}
