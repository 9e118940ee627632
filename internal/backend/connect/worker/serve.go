package worker

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"runtime/debug"
	"strings"
	"sync"
	"time"

	"github.com/gleed/gleed/internal/api/userfunc"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/memory"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
)

const (
	// filesEnv names the descriptors for requests, responses and a crash's report.
	filesEnv = "GLEED_WORKER"
	// grace is how long a function may take to notice that it is no longer wanted.
	grace = 3 * time.Second
)

// served holds the functions that executors may run, by name.
var served sync.Map

// Serve lists functions. In a program that the shim started, it then runs jobs and exits.
func Serve(functions []*userfunc.Function) {
	for _, f := range functions {
		served.Store(f.Entry().Name, f)
	}
	var requests, responses, crash uintptr
	if _, err := fmt.Sscan(os.Getenv(filesEnv), &requests, &responses, &crash); err != nil {
		return
	}
	_ = os.Unsetenv(filesEnv)
	_ = debug.SetCrashOutput(os.NewFile(crash, "crash"), debug.CrashOptions{})
	ctx, cancel := context.WithCancel(context.Background())
	s := &server{ctx: ctx, pipe: pipe{os.NewFile(requests, "requests"), os.NewFile(responses, "responses")}, calls: map[string]*call{}}
	finished := make(chan struct{})
	var busy sync.Mutex // held while a job runs
	go s.serve(&busy)
	_, _ = io.Copy(io.Discard, os.Stdin) // It ends when the shim stops the program, or dies.
	cancel()
	go func() {
		busy.Lock()
		s.close()
		close(finished)
	}()
	select {
	case <-finished:
	case <-time.After(grace):
	}
	os.Exit(0)
}

// Refer returns how an executor finds f, or why it could not.
func Refer(f *userfunc.Function) (userfunc.Reference, error) {
	return f.Reference(lookUp(f.Entry().Name))
}

func lookUp(name string) *userfunc.Function {
	found, _ := served.Load(name)
	f, _ := found.(*userfunc.Function)
	return f
}

type server struct {
	ctx context.Context
	pipe
	budget memory.Budget
	// calls keeps scalar and aggregate functions from job to job, so that an Iterator is set up once.
	calls map[string]*call
}

func (s *server) serve(busy *sync.Mutex) {
	for {
		kind, body, err := s.read()
		if err != nil || kind != jobFrame {
			return
		}
		busy.Lock()
		if err = s.run(body); err == nil {
			err = s.write(doneFrame, nil)
		} else {
			class := errs.ClassOf(err)
			text, _ := json.Marshal(failure{class, strings.TrimPrefix(err.Error(), "["+class+"] ")})
			err = s.write(errorFrame, text)
		}
		if busy.Unlock(); err != nil {
			return
		}
	}
}

func (s *server) run(text []byte) (err error) {
	defer errs.Recover(&err)
	if c := s.calls[string(text)]; c != nil {
		return c.run(s.pipe)
	}
	var job Job
	if err := json.Unmarshal(text, &job); err != nil {
		return err
	}
	f := job.Function.Resolve(lookUp(job.Function.Name))
	store := settings.NewStore(slog.Default())
	for key, value := range job.Settings {
		err = errors.Join(err, store.Set(key, value))
	}
	if err = errors.Join(err, f.Err()); err != nil {
		return err
	}
	env := runenv.New(s.ctx, store.Values(), slog.Default(), &s.budget)
	if job.Sides != nil {
		defer func() { err = errors.Join(err, env.Close()) }()
		return runTable(env, s.pipe, job, f)
	}
	c := &call{env: env, function: f, arguments: job.Arguments}
	s.calls[string(text)] = c
	return c.run(s.pipe)
}

func (s *server) close() {
	for _, c := range s.calls {
		if err := c.env.Close(); err != nil {
			slog.Error("gleed: a function failed to close", "error", err)
		}
	}
}
