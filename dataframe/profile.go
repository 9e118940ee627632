package dataframe

import (
	"time"

	"github.com/gleed/gleed/internal/api/render"
	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
)

// Progress says how far an action has come. A plan runs in stages, one after another, and a stage is divided into tasks.
type Progress struct {
	// Stage counts from 1.
	Stage int
	// Done of the stage's Total tasks have ended.
	Done, Total int
	// Rows is the number of rows read from sources so far.
	Rows int64
	// Elapsed is the time since the action began.
	Elapsed time.Duration
	// Finished is set in the last call for an action, whether it succeeded or not.
	Finished bool
}

// Profile is what was measured during an action.
type Profile struct {
	// Elapsed is the wall-clock time of the action, planning included.
	Elapsed time.Duration
	// Plan is the root of the tree of operators that ran, or nil if none did.
	Plan *OperatorProfile
	// Functions has an entry for each user function.
	Functions []FunctionProfile
	// Advice says what slowed the action down, and what to do about it.
	Advice []string

	// Action is the name of the method or function that ran the plan, such as "Collect" or "Write".
	Action string
	// Err is the action's error, or nil.
	Err error
	// BytesRead counts the bytes read from files, footers and the pass that infers a schema included.
	BytesRead int64
	// MalformedRows counts the rows of CSV and JSON that a ParseMode kept or dropped.
	MalformedRows int64
	// RowsWritten, FilesWritten and BytesWritten say what a write committed. After a failure they are zero.
	RowsWritten, FilesWritten, BytesWritten int64
	// Stream is set for a batch of a stream, whose Action is "WriteStream" or "ForeachBatch".
	Stream *StreamProgress
}

// OperatorProfile is what was measured of one operator of a plan.
type OperatorProfile struct {
	// Name is Spark's word for it, such as "BroadcastHashJoin", and Arguments is the rest of its line in Explain.
	Name, Arguments string
	// Details are the lines that a formatted Explain prints for it: "Output [2]: [a#1, b#2]".
	Details []string
	// Inputs are the operators that feed it.
	Inputs []*OperatorProfile

	// Time is the operator's own, summed over the workers.
	Time time.Duration
	// RowsIn and RowsOut count the rows that it took and gave.
	RowsIn, RowsOut int64
	// PeakMemory is the most bytes that it held. SpilledBytes is what it wrote to disk.
	PeakMemory, SpilledBytes int64
	// PartitionRows has, for an exchange or an aggregation, the rows in each partition.
	PartitionRows []int64
	// EstimatedRows is what the planner expected RowsOut to be, before any runtime filter.
	EstimatedRows float64
}

// FunctionProfile is what was measured of one user function.
type FunctionProfile struct {
	Name string
	// Tier is "row", "batch" and so on.
	Tier string
	// Calls counts the calls of the Go function, and Rows the rows that they were given.
	Calls, Rows int64
	// ErrorsToNull counts the failures that NullOnError or TryCall turned into nulls.
	ErrorsToNull int64
	// Time is summed over the workers.
	Time time.Duration
	// Retries counts the calls that repeated a failed one, and Timeouts those that failed after their Timeout. Calls includes
	// both.
	Retries, Timeouts int64
	// MemoHits counts the rows that Memoize spared a call. Rows leaves them out.
	MemoHits int64
	// Waiting is the time that calls waited for Concurrency or RateLimit, before a retry, or for an equal call that was in
	// flight. It is summed over the calls, and is no part of Time.
	Waiting time.Duration
}

// String returns the profile as text.
func (p *Profile) String() string {
	if p == nil {
		return ""
	}
	return render.ProfileText(p.inner())
}

// HTML returns the profile as an HTML fragment, with a bar for each operator's time.
func (p *Profile) HTML() string {
	if p == nil {
		return ""
	}
	return render.ProfileHTML(p.inner())
}

func profileOf(env *runenv.Env, operators *profile.Operator) *Profile {
	functions, advice := env.Gathered()
	p := &Profile{
		Elapsed: time.Since(env.Start), Plan: operatorProfileOf(operators), Advice: advice,
		BytesRead: env.BytesRead.Load(), MalformedRows: env.MalformedRows.Load(),
		RowsWritten: env.RowsWritten.Load(), FilesWritten: env.FilesWritten.Load(), BytesWritten: env.BytesWritten.Load(),
	}
	for _, f := range functions {
		p.Functions = append(p.Functions, FunctionProfile{
			Name: f.Name, Tier: f.Tier, Calls: f.Calls.Load(), Rows: f.Rows.Load(),
			ErrorsToNull: f.ErrorsToNull.Load(), Time: time.Duration(f.Nanos.Load()),
			Retries: f.Retries.Load(), Timeouts: f.Timeouts.Load(), MemoHits: f.MemoHits.Load(),
			Waiting: time.Duration(f.WaitNanos.Load()),
		})
	}
	return p
}

func operatorProfileOf(o *profile.Operator) *OperatorProfile {
	if o == nil {
		return nil
	}
	public := &OperatorProfile{
		Name: o.Name, Arguments: o.Arguments, Details: o.Details, Time: o.Time, RowsIn: o.RowsIn, RowsOut: o.RowsOut,
		PeakMemory: o.PeakMemory, SpilledBytes: o.SpilledBytes, PartitionRows: o.PartitionRows, EstimatedRows: o.EstimatedRows,
	}
	for _, input := range o.Inputs {
		public.Inputs = append(public.Inputs, operatorProfileOf(input))
	}
	return public
}

// inner returns the profile as the renderer takes it.
func (p *Profile) inner() *profile.Profile {
	inner := &profile.Profile{
		Elapsed: p.Elapsed, Plan: p.Plan.inner(), Advice: p.Advice, Err: p.Err, BytesRead: p.BytesRead,
		MalformedRows: p.MalformedRows, RowsWritten: p.RowsWritten, FilesWritten: p.FilesWritten, BytesWritten: p.BytesWritten,
	}
	for _, f := range p.Functions {
		inner.Functions = append(inner.Functions, profile.Function(f))
	}
	return inner
}

func (o *OperatorProfile) inner() *profile.Operator {
	if o == nil {
		return nil
	}
	inner := &profile.Operator{
		Name: o.Name, Arguments: o.Arguments, Details: o.Details, Time: o.Time, RowsIn: o.RowsIn, RowsOut: o.RowsOut,
		PeakMemory: o.PeakMemory, SpilledBytes: o.SpilledBytes, PartitionRows: o.PartitionRows, EstimatedRows: o.EstimatedRows,
	}
	for _, input := range o.Inputs {
		inner.Inputs = append(inner.Inputs, input.inner())
	}
	return inner
}
