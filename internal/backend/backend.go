// Package backend is the seam between the DataFrame API and whatever runs its plans.
package backend

import (
	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// Backend runs unresolved plans. It is safe for concurrent use.
type Backend interface {
	// Prepare analyzes a plan. functions are the registered ones, by name in lower case.
	Prepare(env *runenv.Env, n unresolved.Node, functions map[string]*expr.Function) (Query, error)
	// Cache marks a node, so that the next action that needs it keeps its rows. Uncache drops mark and rows.
	Cache(n unresolved.Node, level StorageLevel)
	Uncache(n unresolved.Node) error
	Close() error
}

// Options is what a dataframe.Option is given.
type Options interface {
	// UseCluster replaces the embedded engine.
	UseCluster(Backend)
}

// Query is an analyzed plan within one action. At most one of Partitions, Run and Write is called, once.
type Query interface {
	Schema() []types.Field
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
