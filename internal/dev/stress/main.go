// Stress checks that work of awkward shapes keeps to the memory limit and to deadlines.
//
//	go run ./internal/dev/stress [-only regexp]
//
// Each case has a process of its own, so that its peak resident memory can be read. That works on Linux. The program
// fails if a case is over its bound, gives a wrong answer, or is refused although it can stream.
package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"time"

	"github.com/gleed/gleed/dataframe"
	"github.com/gleed/gleed/internal/base/memory"
)

const (
	memoryLimit = "128MB"
	mostPeakMB  = 300
	mostLate    = 100 * time.Millisecond
	// A runaway case is stopped before it harms the machine.
	runawayMB = 4000
	patience  = 5 * time.Minute
)

// deadlines are tried in turn, so that they fall in different phases of an action.
var deadlines = []time.Duration{50 * time.Millisecond, 400 * time.Millisecond, 1500 * time.Millisecond}

// stressCase is one shape of work.
type stressCase struct {
	name string
	// prepare, if set, makes the case's input in dir. It runs in the parent process.
	prepare func(ctx context.Context, s *dataframe.Session, dir string) error
	run     action
	// want is the answer. If it is empty, the work cannot fit and must be refused.
	want string
	// refusal is the class of that refusal, if it is not for want of memory.
	refusal string
	threads int
	// hasDeadline makes it a case of deadlines, which has no answer. ample gives it the default memory limit.
	hasDeadline, ample bool
}

// action does a case's work, and returns its answer.
type action func(ctx context.Context, s *dataframe.Session, dir string) (string, error)

func allCases() []stressCase {
	return slices.Concat(memoryCases(), deadlineCases(), fileCases(), serviceCases())
}

// outcome is what a child process reports.
type outcome struct {
	Answer, Class, Error string
	Elapsed, Late        time.Duration
	PeakMB               int
}

func main() {
	only := flag.String("only", "", "a regular expression that the names of the cases to run match")
	child := flag.String("child", "", "run the case of this name in this process, and print JSON")
	dir := flag.String("dir", "", "with -child, the folder of the case's files")
	flag.Parse()
	var err error
	if *child != "" {
		err = runChild(*child, *dir)
	} else {
		err = runAll(*only)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "stress:", err)
		os.Exit(1)
	}
}

func runAll(only string) error {
	wanted, err := regexp.Compile(only)
	if err != nil {
		return err
	}
	failures := 0
	fmt.Println("| Case | Peak memory | Time | Outcome |\n|---|--:|--:|---|")
	for _, c := range allCases() {
		if !wanted.MatchString(c.name) {
			continue
		}
		o, err := c.inChild()
		summary, fault := c.judge(o)
		if err = cmp.Or(err, fault); err != nil {
			failures++
			summary = "FAILED: " + err.Error()
		}
		fmt.Printf("| %s | %d MB | %.1f s | %s |\n", c.name, o.PeakMB, o.Elapsed.Seconds(), summary)
	}
	if failures > 0 {
		return fmt.Errorf("%d cases failed", failures)
	}
	return nil
}

func (c stressCase) inChild() (o outcome, err error) {
	dir, err := os.MkdirTemp("", "gleed-stress")
	if err != nil {
		return o, err
	}
	defer func() { _ = os.RemoveAll(dir) }()
	ctx, cancel := context.WithTimeout(context.Background(), patience)
	defer cancel()
	if c.prepare != nil {
		s, err := dataframe.NewSession()
		if err != nil {
			return o, err
		}
		if err := errors.Join(c.prepare(ctx, s, dir), s.Close()); err != nil {
			return o, err
		}
	}
	cmd := exec.CommandContext(ctx, os.Args[0], "-child", c.name, "-dir", dir)
	cmd.Stderr = os.Stderr
	report, err := cmd.Output()
	if err != nil {
		return o, err
	}
	err = json.Unmarshal(report, &o)
	return o, err
}

func (c stressCase) judge(o outcome) (summary string, fault error) {
	switch refused := o.Class == cmp.Or(c.refusal, memory.ErrorClass); {
	case o.PeakMB >= mostPeakMB && !c.ample:
		return "", fmt.Errorf("it is not below %d MB. %s", mostPeakMB, o.Error)
	case refused && c.want == "" && !c.hasDeadline:
		return "refused", nil
	case o.Error != "":
		return "", errors.New(o.Error)
	case o.Late > mostLate:
		return "", fmt.Errorf("it returned %d ms after a deadline", o.Late.Milliseconds())
	case c.hasDeadline:
		return fmt.Sprintf("at most %d ms late", o.Late.Milliseconds()), nil
	case o.Answer != c.want:
		return "", fmt.Errorf("it answered %.100q, not %q", o.Answer, c.want)
	}
	return "answered", nil
}
