// Package backend is the seam between the DataFrame API and whatever runs its plans.
package backend

import (
	"context"
	"time"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
)

// Backend runs unresolved plans. It is safe for concurrent use.
type Backend interface {
	// Prepare analyzes a plan.
	Prepare(env *runenv.Env, n unresolved.Node, names *catalog.Snapshot) (Query, error)
	// Cache marks a node, so that the next action that needs it keeps its rows. Uncache drops mark and rows.
	Cache(n unresolved.Node, level StorageLevel)
	Uncache(n unresolved.Node) error
	// Cached returns the nodes that are marked.
	Cached() []unresolved.Node
	Close() error
}

// Cluster is a Backend that has a parser and a catalog of its own.
type Cluster interface {
	// Execute runs a statement, and returns its rows.
	Execute(env *runenv.Env, statement *unresolved.SQL, names *catalog.Snapshot) ([]types.Field, []*vector.Batch, error)
	// Use returns the catalog and the database that a statement would make the current ones.
	Use(env *runenv.Env, statement *unresolved.SQL, names *catalog.Snapshot) (catalog.Name, error)
	// Merge runs a MERGE that has no text, into the table of a name.
	Merge(env *runenv.Env, merge *command.Merge, table []string, names *catalog.Snapshot) error
	// StartStream starts one of Spark's own, which is stopped when env ends.
	StartStream(env *runenv.Env, n unresolved.Node, names *catalog.Snapshot, sink StreamSink) (Stream, error)
}

// StreamSink says where and when a cluster's stream writes.
type StreamSink struct {
	storage.ForSpark
	OutputMode   string
	Interval     time.Duration
	AvailableNow bool
}

// Stream runs on a cluster. Its methods may be called at the same time.
type Stream interface {
	// Await waits for its end, for a time at most, and returns why it failed.
	Await(longest time.Duration) (hasEnded bool, err error)
	// RecentProgress returns Spark's JSON for each of its latest batches.
	RecentProgress() ([]string, error)
	ProcessAllAvailable(ctx context.Context) error
}

// TableWriter is the Query of a Cluster.
type TableWriter interface {
	// WriteTable is SaveAsTable or, with byPosition, InsertInto.
	WriteTable(name string, options format.Options, byPosition bool) error
}

// Options is what a dataframe.Option is given.
type Options interface {
	// UseCluster replaces the embedded engine.
	UseCluster(Backend)
}

// Query is an analyzed plan within one action. At most one of Partitions, Run and Write is called, once.
type Query interface {
	Schema() []types.Field
	// Describe is Schema with all that is known of the columns.
	Describe() []plan.Column
	// Explain takes "simple", "extended", "cost" or "formatted".
	Explain(mode string) (string, error)
	// Partitions returns their number, and runs as much of the plan as that takes.
	Partitions() (int, error)
	// Run gives deliver the rows in order, in frozen batches, one call at a time.
	Run(deliver expr.Emit) error
	Write(sink datasource.Sink) error
	// Progress may be called while the query runs.
	Progress() profile.Progress
	// Profile returns the operators that ran, or nil.
	Profile() *profile.Operator
}
