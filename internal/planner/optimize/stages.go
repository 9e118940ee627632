package optimize

import (
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

func hasStages(a logical.Aggregation) bool {
	return !a.Distinct && a.Call.Impl.(*expr.Aggregate).Stages != nil
}

// staging computes aggregations from the partial results of finer groups. Each of its methods takes or gives those of all
// the aggregations, in one list.
type staging struct {
	aggregations []logical.Aggregation
	stages       []expr.Stages
}

func newStaging(aggregations []logical.Aggregation) staging {
	return staging{aggregations, lo.Map(aggregations, func(a logical.Aggregation, _ int) expr.Stages {
		return a.Call.Impl.(*expr.Aggregate).Stages(a.Call.Args)
	})}
}

func (s staging) partials(
	call func(a logical.Aggregation, partial expr.Partial, position int) logical.Aggregation,
) []logical.Aggregation {
	var all []logical.Aggregation
	for i, a := range s.aggregations {
		for _, partial := range s.stages[i].Partials {
			made := call(a, partial, len(all))
			made.Call = expr.Placed(made.Call, a.Call.Place).(*expr.Call)
			made.Column = expr.NewColumn(made.Call.Name, made.Call.Result)
			all = append(all, made)
		}
	}
	return all
}

// ofRows returns the aggregations of the finest groups.
func (s staging) ofRows() []logical.Aggregation {
	return s.partials(func(a logical.Aggregation, partial expr.Partial, _ int) logical.Aggregation {
		return logical.Aggregation{Call: partial.OfRows, Filter: a.Filter}
	})
}

// combine returns the aggregations of coarser groups.
func (s staging) combine(partials []*expr.Column) []logical.Aggregation {
	return s.partials(func(_ logical.Aggregation, partial expr.Partial, position int) logical.Aggregation {
		return logical.Aggregation{Call: partial.Combine(partials[position])}
	})
}

// finish returns the result of each aggregation.
func (s staging) finish(partials []*expr.Column) []expr.Expr {
	return lo.Map(s.stages, func(stages expr.Stages, i int) expr.Expr {
		own := partials[:len(stages.Partials)]
		partials = partials[len(own):]
		return expr.Placed(stages.Finish(expr.Upcast(own)), s.aggregations[i].Call.Place)
	})
}

func resultsOf(aggregations []logical.Aggregation) []*expr.Column {
	return lo.Map(aggregations, func(a logical.Aggregation, _ int) *expr.Column { return a.Column })
}

// plannedOnce returns a subplan of n, for a rule that reads it several times.
func plannedOnce(n logical.Node) *logical.Subplan {
	subplan := logical.NewSubplan(n)
	subplan.Once = true
	return subplan
}
