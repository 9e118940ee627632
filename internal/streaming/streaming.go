// Package streaming runs a plan over data that keeps arriving, in micro-batches. It is a driver over the batch engine: each
// batch is an action that analyzes the plan anew, puts the new rows in the place of each stream, and runs it. An operator with
// a state divides the plan: the engine computes its input, it updates its keys, and the engine goes on from the rows that it
// gives.
package streaming

import (
	"math"
	"time"

	"github.com/gleed/gleed/internal/backend/embedded"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Mode says which rows of the result a batch gives.
type Mode string

// The output modes.
const (
	Append   Mode = "append"
	Update   Mode = "update"
	Complete Mode = "complete"
)

// Options are those of package dataframe.
type Options struct {
	// Checkpoint is empty if there is none.
	Checkpoint   string
	Mode         Mode
	Interval     time.Duration
	AvailableNow bool
}

// Check fails for options that no stream takes.
func (o Options) Check() error {
	switch {
	case o.Mode != Append && o.Mode != Update && o.Mode != Complete:
		return errs.New("STREAMING_OUTPUT_MODE", "the output mode must be append, update or complete, not %q", o.Mode)
	case o.Interval < 0:
		return errs.New("INVALID_PARAMETER_VALUE", "the interval of ProcessingTime cannot be negative, but is %s", o.Interval)
	case o.Interval > 0 && o.AvailableNow:
		return errs.New("INVALID_OPTIONS", "a stream has one trigger: give ProcessingTime or AvailableNow")
	}
	return nil
}

// Query is a stream to run.
type Query struct {
	Options
	Plan   unresolved.Node
	Names  *catalog.Snapshot
	Engine *embedded.Engine
	Keeper *embedded.Keeper
	// Action runs work as an action of the session, under the settings that the stream began with.
	Action func(work func(*runenv.Env) error) error
	// CheckSink, if set, may refuse the columns before the checkpoint is opened.
	CheckSink func(env *runenv.Env, schema []types.Field) error
	// Sink takes the result of each batch, and Report then hears how the batch went. Its error ends the stream.
	Sink   func(env *runenv.Env, output Output) error
	Report func(Report) error
}

// Output is the result of a batch. It lasts until the sink returns.
type Output struct {
	Source datasource.Source
	Rows   int64
	Batch  int64
	// Query is the same in each run from one checkpoint, and is empty without one.
	Query string
	// IsReplay is set if an earlier run began the batch, and may have given it to the sink.
	IsReplay bool
}

// Progress is dataframe.StreamProgress, which documents it.
type Progress struct {
	Batch                           int64
	Time                            time.Time
	Duration                        time.Duration
	InputRows, OutputRows, LateRows int64
	Watermark                       time.Time
	StateKeys, StateBytes           int64
	Lag                             int64
}

// Report is what a batch measured. Its Env has been closed.
type Report struct {
	Progress
	Env       *runenv.Env
	Operators *profile.Operator
	Err       error
}

// noWatermark stands for one until each WithWatermark has seen a row.
const noWatermark = math.MinInt64
