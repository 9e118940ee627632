package main

import (
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
)

//go:embed peer.py
var peerScript string

var peerNames = map[string]string{deltaFormat: "delta-rs", icebergFormat: "PyIceberg"}

// entrant is a job of Gleed's or of a peer's, with its best run so far.
type entrant struct {
	name string
	job
	isPeer bool
	// reset, unless nil, undoes a run.
	reset func() error

	best    *measurement
	isTardy bool
}

func ours(name string, j job) *entrant { return &entrant{name: name, job: j} }
func theirs(j job) *entrant            { return &entrant{name: peerNames[j.Format], job: j, isPeer: true} }

// contest runs the entrants in turns, so that a slow spell of the machine falls on them all. Each must give the answer.
func (b *bench) contest(ctx context.Context, answer string, entrants ...*entrant) error {
	for range b.runs {
		for _, e := range entrants {
			if e.isTardy {
				continue
			}
			m, err := b.start(ctx, e)
			if e.reset != nil {
				err = errors.Join(err, e.reset())
			}
			switch {
			case errors.Is(err, context.DeadlineExceeded):
				e.isTardy = true
			case err != nil:
				return fmt.Errorf("%s: %w", e.name, err)
			case m.Answer != answer:
				return fmt.Errorf("%s answers %s, and not %s", e.name, m.Answer, answer)
			case e.best == nil || m.Seconds < e.best.Seconds:
				e.best = &m
			}
		}
	}
	return nil
}

func (b *bench) start(ctx context.Context, e *entrant) (m measurement, err error) {
	text, err := json.Marshal(e.job)
	if err != nil {
		return m, err
	}
	program, args := os.Args[0], []string{"-job", string(text)}
	if e.isPeer {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, b.timeout)
		defer cancel()
		program, args = b.pythons[e.Format], []string{"-c", peerScript, string(text)}
	}
	process := exec.CommandContext(ctx, program, args...)
	process.Stderr = os.Stderr
	printed, err := process.Output()
	if err != nil {
		return m, errors.Join(err, ctx.Err())
	}
	return m, json.Unmarshal(printed, &m)
}

// report prints a row of a Markdown table. The target is the highest ratio that is allowed, if there is one.
func (b *bench) report(name string, gleed, other *entrant, target string) {
	theirs := fmt.Sprintf("over %s | | ", b.timeout)
	if other.best != nil {
		theirs = fmt.Sprintf("%.0f ms | %d MB | %.2f",
			1e3*other.best.Seconds, other.best.PeakMB, gleed.best.Seconds/other.best.Seconds)
	}
	fmt.Printf("| %s | %s | %.0f ms | %d MB | %s | %s | %s |\n",
		name, gleed.name, 1e3*gleed.best.Seconds, gleed.best.PeakMB, other.name, theirs, target)
}
