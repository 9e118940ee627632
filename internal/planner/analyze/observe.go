package analyze

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) observe(n *unresolved.Observe, in *scope) (*scope, error) {
	metrics, err := a.selection(&unresolved.Aggregate{Exprs: n.Exprs}, true, in)
	if err != nil {
		return nil, err
	}
	below, finishing := belowProjects(metrics.node, nil)
	aggregate, ok := below.(*logical.Aggregate)
	if ok {
		below, _ = belowProjects(aggregate.Input, in.node)
	}
	switch {
	case !ok || below != in.node:
		return nil, errs.New("INVALID_OBSERVED_METRICS", "Observe takes aggregates, without windows, generators or subqueries")
	case slices.ContainsFunc(aggregate.Aggregations, func(a logical.Aggregation) bool { return a.Distinct }):
		return nil, errs.New("INVALID_OBSERVED_METRICS", "Observe takes no DISTINCT aggregate: use approx_count_distinct")
	case n.Observation.Result.Load() != nil:
		return in.derive(in.node), nil
	}
	node := &logical.Observe{
		Input: aggregate.Input, Name: n.Observation.Name, Aggregations: aggregate.Aggregations, Tally: new(expr.Tally),
	}
	env := a.env
	a.engine.AfterRun(func() error {
		row, err := observedRow(env, node, finishing, metrics.columns())
		env.OnSuccess(func() {
			n.Observation.Result.CompareAndSwap(nil, &unresolved.Observed{Schema: metrics.schema(), Row: row, Zone: env.Zone})
		})
		return err
	})
	return in.derive(node), nil
}

// belowProjects returns the first node that is stop or no projection, and the definitions above it, in order.
func belowProjects(n, stop logical.Node) (_ logical.Node, definitions []logical.Definition) {
	for project, ok := n.(*logical.Project); ok && n != stop; project, ok = n.(*logical.Project) {
		n, definitions = project.Input, slices.Concat(project.Definitions, definitions)
	}
	return n, definitions
}

// observedRow computes the wanted columns from the aggregates, by way of the definitions.
func observedRow(
	env *runenv.Env, n *logical.Observe, definitions []logical.Definition, wanted []*expr.Column,
) (*vector.Batch, error) {
	aggregates, err := aggregatesOf(n)
	if err != nil {
		return nil, err
	}
	var exprs []expr.Expr
	var defined []*expr.Column
	for _, d := range slices.Concat(definitions, logical.Aliases(lo.Map(wanted, renewed), wanted)) {
		exprs, defined = append(exprs, d.Expr), append(defined, d.Column)
	}
	inputs := lo.Map(n.Aggregations, func(a logical.Aggregation, _ int) *expr.Column { return a.Column })
	program, err := eval.CompileDefinitions(env, inputs, exprs, defined)
	if err != nil {
		return nil, err
	}
	values, err := program.Eval(&vector.Batch{Columns: aggregates, Rows: 1})
	if err != nil {
		return nil, err
	}
	return (&vector.Batch{Columns: values[len(definitions):], Rows: 1}).Freeze(), nil
}

func renewed(c *expr.Column, _ int) *expr.Column { return logical.Renewed(c) }

// aggregatesOf gives the aggregates of no rows if the planner found that the node need not run.
func aggregatesOf(n *logical.Observe) ([]*vector.Vector, error) {
	if results := n.Tally.Results.Load(); results != nil {
		return (*results)()
	}
	return lo.Map(n.Aggregations, func(a logical.Aggregation, _ int) *vector.Vector {
		return cmp.Or(expr.OfNoRows(a.Call), expr.Null(a.Call.Result)).Value
	}), nil
}
