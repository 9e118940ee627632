package embedded

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/profile"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
)

// Steps is an analyzed plan that its caller runs a part at a time, as a stream does.
type Steps struct {
	q        *query
	profiles []*profile.Operator
}

// Steps analyzes a plan.
func (e *Engine) Steps(env *runenv.Env, n unresolved.Node, names *catalog.Snapshot) (*Steps, error) {
	q, err := e.Prepare(env, n, names)
	return &Steps{q: q.(*query)}, err
}

// Relation returns the whole plan.
func (s *Steps) Relation() *analyze.Relation { return s.q.relation }

// Run gives deliver some columns of a part, in order, in frozen batches, one call at a time.
func (s *Steps) Run(part logical.Node, columns []*expr.Column, deliver expr.Emit) error {
	_, root, err := s.q.plan(&analyze.Relation{Plan: &logical.Project{Input: part, Only: lo.Uniq(columns)}, Columns: columns})
	if err != nil {
		return err
	}
	defer func() { s.profiles = append(s.profiles, root.Profile()) }()
	return exec.DrainInOrder(s.q.Query, root, deliver)
}

// Finish follows the last part.
func (s *Steps) Finish() error { return s.q.finish() }

// Profile returns the operators of the parts that ran.
func (s *Steps) Profile() *profile.Operator {
	return &profile.Operator{Name: "MicroBatch", Inputs: s.profiles}
}
