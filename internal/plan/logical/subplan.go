package logical

import (
	"sync/atomic"

	"github.com/gleed/gleed/internal/expr"
)

// Subplan is a plan that several References read: a common table expression, a view or a frame that is used twice.
// The optimizer decides whether it runs once, or is copied to each of them.
type Subplan struct {
	Plan Node
	ID   int64 // for Explain
	// Once is set if the planner made the References, and the user wrote the plan in one place.
	Once bool
	// Correlated is set if the plan refers to columns of a query around it, until those are replaced.
	Correlated bool
	// Depth is above that of each subplan that Plan reads.
	Depth int
	// Traits are those of all that the plan computes, in other subplans too.
	Traits expr.Traits
}

var lastSubplanID atomic.Int64

// NewSubplan returns a subplan of n.
func NewSubplan(n Node) *Subplan {
	s := &Subplan{Plan: n, ID: lastSubplanID.Add(1), Traits: TraitsUnder(n)}
	Walk(n, func(n Node) {
		if reference, ok := n.(*Reference); ok {
			s.Depth = max(s.Depth, reference.Subplan.Depth+1)
		}
	})
	return s
}

// Reference reads a subplan. Sources are the subplan's columns that become Columns.
type Reference struct {
	Subplan          *Subplan
	Sources, Columns []*expr.Column
}

// Refer returns a reference to some of the subplan's columns, in columns of its own.
func (s *Subplan) Refer(sources []*expr.Column) *Reference {
	return &Reference{Subplan: s, Sources: sources, Columns: mapped(sources, Renewed)}
}

// Renewed returns a column like c, with an identity of its own.
func Renewed(c *expr.Column) *expr.Column { return expr.NewColumn(c.Name, c.Of) }

// Renaming returns the map from the subplan's columns to the reference's.
func (n *Reference) Renaming() Renaming {
	r := make(Renaming, len(n.Sources))
	for i, source := range n.Sources {
		r[source] = n.Columns[i]
	}
	return r
}
