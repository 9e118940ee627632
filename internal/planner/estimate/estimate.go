// Package estimate guesses the sizes of logical plans from their sources' statistics, for the optimizer and the
// physical planner. It assumes that values are spread evenly, and that columns are independent.
package estimate

import (
	"math"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

const (
	// MostRows keeps a long chain of cross products finite.
	MostRows = 1e100
	// rowsPerGenerated is how many rows a generator is taken to make of one.
	rowsPerGenerated = 3
)

// Estimator remembers its guesses, by node.
type Estimator struct {
	rows     map[logical.Node]float64
	columns  map[placedColumn]*Column
	filters  map[*logical.Filter]*filtering
	defined  map[*logical.Project]map[*expr.Column]expr.Expr
	produced map[logical.Node]float64
}

// New returns an Estimator.
func New() *Estimator {
	return &Estimator{
		rows: map[logical.Node]float64{}, columns: map[placedColumn]*Column{}, filters: map[*logical.Filter]*filtering{},
		defined: map[*logical.Project]map[*expr.Column]expr.Expr{}, produced: map[logical.Node]float64{},
	}
}

// Rows guesses how many rows n has.
func (e *Estimator) Rows(n logical.Node) float64 {
	rows, ok := e.rows[n]
	if !ok {
		rows = min(e.guessRows(n), MostRows)
		e.rows[n] = rows
	}
	return rows
}

func (e *Estimator) guessRows(n logical.Node) float64 {
	switch n := n.(type) {
	case *logical.Scan:
		rows, _ := n.Table.Estimate(n.Indices)
		return float64(rows)
	case *logical.Reference:
		return e.Rows(n.Subplan.Plan)
	case *logical.Filter:
		return atLeastOne(e.Rows(n.Input), e.filtering(n).share)
	case *logical.Limit:
		return min(max(e.Rows(n.Input)-float64(n.Offset), 0), float64(n.Count))
	case *logical.Aggregate:
		if n.Global {
			return 1
		}
		return e.groups(n.Input, n.Keys)
	case *logical.Expand:
		return e.Rows(n.Input) * float64(len(n.Rows))
	case *logical.Generate:
		return e.Rows(n.Input) * rowsPerGenerated
	case *logical.Join:
		return e.joinRows(n)
	case *logical.AsOfJoin:
		return e.Rows(n.Left)
	}
	return lo.SumBy(logical.Inputs(n), e.Rows)
}

// atLeastOne returns a share of some rows. Taking that for none would make all that follows look free.
func atLeastOne(rows, share float64) float64 { return max(rows*share, min(rows, 1)) }

// groups guesses how many values the keys have together. Those from one table have no more than it has rows.
func (e *Estimator) groups(input logical.Node, keys []*expr.Column) float64 {
	rows := e.Rows(input)
	var tables []logical.Node
	values := map[logical.Node]float64{}
	for _, key := range keys {
		c := e.Column(input, key)
		if values[c.Table] == 0 {
			values[c.Table], tables = 1, append(tables, c.Table)
		}
		values[c.Table] = min(values[c.Table]*(c.Distinct+math.Ceil(c.NullShare)), c.TableRows)
	}
	groups := 1.0
	for _, table := range tables {
		groups = min(groups*max(values[table], 1), MostRows)
	}
	return min(rows, groups)
}

// Largest returns the rows of the largest relation that computing n starts from.
func (e *Estimator) Largest(n logical.Node) float64 {
	largest, ok := e.produced[n]
	if ok {
		return largest
	}
	inputs := logical.Inputs(n)
	if len(inputs) == 0 {
		largest = e.Rows(n)
	}
	for _, input := range inputs {
		largest = max(largest, e.Largest(input))
	}
	e.produced[n] = largest
	return largest
}

// Bytes guesses the size of n's output.
func (e *Estimator) Bytes(n logical.Node) float64 {
	return e.Rows(n) * float64(1+lo.SumBy(n.Output(), func(c *expr.Column) int { return guessWidth(c.Of) }))
}

func guessWidth(t types.Type) int {
	const textBytes = 20
	if t.Storage() == types.StoreBytes {
		return textBytes
	}
	return t.Width() + lo.SumBy(t.Fields, func(f types.Field) int { return guessWidth(f.Type) })
}

// LargeRows returns the size from which a plan is rewritten for speed in ways that change the order of its rows.
// Below it, keeping the order is worth more.
func LargeRows(env *runenv.Env) float64 {
	const batches = 32
	return batches * float64(env.BatchRows)
}
