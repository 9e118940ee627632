// Command streams measures streams: a windowed count beside Spark's, the delay and the idle cost of a channel, what a long run
// leaves behind, and a large state under a memory limit.
//
//	go run ./internal/dev/bench/streams -python path/to/python
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"regexp"
	"runtime/pprof"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/bench/resident"
)

var (
	python     = flag.String("python", "python3", "a Python that has PySpark, with Java on the path")
	only       = flag.String("only", "", "a regular expression for the names of the cases to run")
	cpuProfile = flag.String("cpuprofile", "", "write a CPU profile to this file")
	scale      = flag.Float64("scale", 1, "a factor for the numbers of rows, batches and keys")
)

func scaled(n int64) int64 { return max(int64(float64(n)**scale), 1) }

// bench is a case's session and scratch folder.
type bench struct {
	*dataframe.Session
	folder string
}

type measure func(ctx context.Context, b bench) error

func main() {
	flag.Parse()
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	if *cpuProfile != "" {
		out, err := os.Create(*cpuProfile)
		if err == nil {
			err = pprof.StartCPUProfile(out)
		}
		if err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}
	for _, c := range []struct {
		name string
		run  measure
	}{{"delay", delay}, {"idle", idle}, {"keys", manyKeys}, {"batches", manyBatches}, {"windows", windows}} {
		if !regexp.MustCompile(*only).MatchString(c.name) {
			continue
		}
		fmt.Println("==", c.name)
		if err := c.run.alone(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m measure) alone(ctx context.Context) error {
	s, err := dataframe.NewSession()
	if err != nil {
		return err
	}
	folder, err := os.MkdirTemp("", "streams")
	if err != nil {
		return err
	}
	resident.Forget()
	return errors.Join(m(ctx, bench{s, folder}), s.Close(), os.RemoveAll(folder))
}

func finish(q *dataframe.Stream, err error) error {
	if err != nil {
		return err
	}
	return q.Wait()
}
