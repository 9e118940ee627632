// Command tables times Delta and Iceberg tables beside delta-rs and PyIceberg, and compares the answers.
//
//	go run ./internal/dev/bench/tables [-only scan,merge,open] [-scale 0.01] [-timeout 2m]
//
// Each run has a process of its own, so that its peak resident memory can be read. That works on Linux.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"log"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gleed/gleed/dataframe"
	_ "github.com/gleed/gleed/io/iceberg"
)

const deltaFormat, icebergFormat = "delta", "iceberg"

type bench struct {
	scale   float64
	runs    int
	timeout time.Duration
	// pythons has the peers' own, by their formats.
	pythons map[string]string
	folder  string
	session *dataframe.Session
}

var cases = map[string]func(*bench, context.Context) error{"scan": (*bench).scan, "merge": (*bench).merge, "open": (*bench).open}

func main() {
	var b bench
	only := flag.String("only", "scan,merge,open", "comma-separated names of cases")
	flag.Float64Var(&b.scale, "scale", 1, "share of the full number of rows, commits and files")
	flag.IntVar(&b.runs, "runs", 3, "processes for each engine, of which the fastest counts")
	flag.DurationVar(&b.timeout, "timeout", 2*time.Minute, "how long one process of a peer may take")
	deltaPython := flag.String("delta-python", pythonFor(deltaFormat), "a Python with deltalake and pyarrow")
	icebergPython := flag.String("iceberg-python", pythonFor(icebergFormat), "a Python with pyiceberg, pyarrow and sqlalchemy")
	ownJob := flag.String("job", "", "do one job in this process, and print JSON")
	flag.Parse()
	b.pythons = map[string]string{deltaFormat: *deltaPython, icebergFormat: *icebergPython}

	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	var err error
	if *ownJob != "" {
		err = serve(ctx, *ownJob)
	} else {
		err = b.run(ctx, strings.Split(*only, ","))
	}
	stop()
	if err != nil {
		log.Fatal(err)
	}
}

// pythonFor returns the one that the tests use.
func pythonFor(format string) string {
	return cmp.Or(os.Getenv("GLEED_"+strings.ToUpper(format)+"_PYTHON"), filepath.Join(".cache", format, "bin", "python"))
}

func (b *bench) run(ctx context.Context, names []string) (err error) {
	if b.scale <= 0 || b.runs < 1 || slices.ContainsFunc(names, func(name string) bool { return cases[name] == nil }) {
		return errors.New("the cases are scan, merge and open, and -scale and -runs must be above 0")
	}
	if b.session, err = dataframe.NewSession(); err != nil {
		return err
	}
	if b.folder, err = os.MkdirTemp("", "tables"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, b.session.Close(), os.RemoveAll(b.folder)) }()
	fmt.Println("| Case | Gleed | Time | Peak memory | Beside | Its time | Its memory | Ratio | Target |")
	fmt.Println("|---|---|--:|--:|---|--:|--:|--:|--:|")
	for _, name := range names {
		if err := cases[name](b, ctx); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
	}
	return nil
}

func (b *bench) scaled(full int) int { return max(int(b.scale*float64(full)), 1) }

func (b *bench) path(names ...string) string {
	return filepath.Join(append([]string{b.folder}, names...)...)
}
