// Spill measures queries whose data is ten times the memory limit, beside the same queries in memory.
//
//	go run ./internal/dev/bench/spill [-only sort,join] [-scale 0.1]
//
// Each run has a process of its own, so that its peak resident memory can be read. That works on Linux.
package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"time"

	"github.com/gleed/gleed/conf"
	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/dev/bench/resident"
)

const (
	smallLimit = "256MB"
	largeLimit = "64GB"
	// patience is how long a goroutine may take to end before it counts as leaked.
	patience = 10 * time.Second
)

type measurement struct {
	Answer  string
	Seconds float64
	PeakMB  int
	// Settled is the seconds until the last goroutine ended.
	Settled float64
	// Left counts the files that outlived the action, and the goroutines that did not end by themselves.
	Left int
}

func main() {
	only := flag.String("only", "", "comma-separated names of queries (default: all)")
	scale := flag.Float64("scale", 1, "share of the full number of rows")
	limit := flag.String("limit", "", "run one query in this process under this memory limit, and print JSON")
	cancelAfter := flag.Duration("cancel", 0, "with -limit, cancel after this long, and time the return")
	profile := flag.String("cpuprofile", "", "with -limit, write a CPU profile to this file")
	flag.Parse()
	if file, err := os.Create(*profile); err == nil && pprof.StartCPUProfile(file) == nil {
		defer pprof.StopCPUProfile()
	}
	if *limit == "" {
		fmt.Println("| Query | Time | Peak memory | Baseline's time | Baseline's memory | Ratio | Cancelled in | Settled in |\n| --- | --: | --: | --: | --: | --: | --: | --: |")
	}
	for _, q := range queries {
		var err error
		switch {
		case *only != "" && !slices.Contains(strings.Split(*only, ","), q.name):
		case *limit != "":
			err = measure(q, *scale, *limit, *cancelAfter)
		default:
			err = compare(q, *scale)
		}
		if err != nil {
			fmt.Fprintf(os.Stderr, "spill: %s: %v\n", q.name, err)
			os.Exit(1)
		}
	}
}

func inProcess(q query, scale float64, limit string, cancelAfter time.Duration) (m measurement, err error) {
	cmd := exec.Command(os.Args[0], "-only", q.name, "-scale", fmt.Sprint(scale), "-limit", limit, "-cancel", cancelAfter.String())
	cmd.Stderr = os.Stderr
	out, err := cmd.Output()
	if err != nil {
		return m, err
	}
	return m, json.NewDecoder(bytes.NewReader(out)).Decode(&m)
}

// compare prints a row of a Markdown table: the run under the limit, its baseline, and how soon it stops when cancelled.
func compare(q query, scale float64) error {
	limited, err := inProcess(q, scale, q.limit, 0)
	if err != nil {
		return err
	}
	var baseline measurement
	if q.limit == smallLimit && !q.streams {
		if baseline, err = inProcess(q, scale, largeLimit, 0); err == nil && baseline.Answer != limited.Answer {
			err = fmt.Errorf("got %s under the limit, but %s in memory", limited.Answer, baseline.Answer)
		}
	} else {
		baseline, err = inProcess(q, scale/10, q.limit, 0)
	}
	if err != nil {
		return err
	}
	cancelled, err := inProcess(q, scale, q.limit, min(time.Duration(limited.Seconds*0.5*float64(time.Second)), 10*time.Second))
	fmt.Printf("| %s | %.1f s | %d MB | %.1f s | %d MB | %.2f | %.0f ms | %.0f ms |\n", q.name, limited.Seconds, limited.PeakMB, baseline.Seconds, baseline.PeakMB,
		limited.Seconds/baseline.Seconds, 1000*cancelled.Seconds, 1000*cancelled.Settled)
	if err == nil && limited.Left+cancelled.Left > 0 {
		err = errors.New("a goroutine or a file was left behind")
	}
	return err
}

func measure(q query, scale float64, limit string, cancelAfter time.Duration) error {
	dir, err := os.MkdirTemp("", "gleed-bench")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	spillDir := dir + "/spill"
	s, err := dataframe.NewSession(dataframe.WithConf(conf.MemoryLimit, limit), dataframe.WithConf(conf.LocalDir, spillDir))
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	run, err := q.prepare(ctx, s, scale, dir)
	if err != nil {
		return err
	}
	resident.Forget()
	goroutines, start := runtime.NumGoroutine(), time.Now()
	if cancelAfter > 0 {
		start = start.Add(cancelAfter)
		time.AfterFunc(cancelAfter, cancel)
	}
	var m measurement
	if m.Answer, err = run(); cancelAfter > 0 && errors.Is(err, context.Canceled) {
		err = nil
	}
	m.Seconds, m.PeakMB = time.Since(start).Seconds(), resident.PeakMB()
	for deadline := time.Now().Add(patience); runtime.NumGoroutine() > goroutines && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	files := resident.OpenFiles(spillDir)
	m.Settled, m.Left = time.Since(start).Seconds(), len(files)+runtime.NumGoroutine()-goroutines
	return errors.Join(err, json.NewEncoder(os.Stdout).Encode(m))
}
