// Package profile holds plans as trees of text, and what was measured while one ran.
package profile

import "time"

// Operator is a node of a plan. Its figures are zero until the plan has run.
type Operator struct {
	// Name is Spark's word for it, "BroadcastHashJoin", and Arguments is the rest of its line in Explain.
	Name, Arguments string
	// Details are the lines that a formatted Explain prints for it: "Output [2]: [a#1, b#2]".
	Details []string
	Inputs  []*Operator
	// EstimatedRows is how many rows the planner expects it to give.
	EstimatedRows float64

	// Time is the operator's own, summed over the workers.
	Time            time.Duration
	RowsIn, RowsOut int64
	// PeakMemory is the most bytes that it held. SpilledBytes is what it wrote to disk.
	PeakMemory, SpilledBytes int64
	// PartitionRows has, for an exchange or an aggregation, the rows in each partition.
	PartitionRows []int64
}

// Function is the work of one user function.
type Function struct {
	Name string
	// Tier is "row", "batch" and so on.
	Tier        string
	Calls, Rows int64
	// ErrorsToNull counts the failures that NullOnError or TryCall turned into nulls.
	ErrorsToNull int64
	Time         time.Duration

	Retries, Timeouts, MemoHits int64
	Waiting                     time.Duration
}

// Profile is what was measured during one action.
type Profile struct {
	// Elapsed is the wall-clock time of the action, planning included.
	Elapsed   time.Duration
	Plan      *Operator
	Functions []Function
	// Advice says what slowed the action down, and what to do about it.
	Advice []string
	Err    error

	BytesRead, MalformedRows                int64
	RowsWritten, FilesWritten, BytesWritten int64
}

// Progress says how far an action has come. A plan runs in stages, each of which is divided into tasks.
type Progress struct {
	// Stage counts from 1.
	Stage int
	// Done of the stage's Total tasks have ended.
	Done, Total int
	// Rows is the number of rows read from sources so far.
	Rows    int64
	Elapsed time.Duration
	// Finished is set in the last call for an action, whether it succeeded or not.
	Finished bool
}
