package analyze

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) watermark(n *unresolved.Watermark, in *scope) (*scope, error) {
	positions := in.positionsOf(n.Column)
	if len(positions) != 1 {
		return nil, in.unresolved(n.Column)
	}
	column := in.attributes[positions[0]].column
	switch {
	case n.Delay < 0:
		return nil, errs.New("INVALID_PARAMETER_VALUE", "the delay of a watermark cannot be negative, but is %s", n.Delay)
	case !logical.IsStream(in.node):
		return in.derive(in.node), nil
	case column.Of.Kind != types.KindTimestamp:
		return nil, errs.New("EVENT_TIME_IS_NOT_ON_TIMESTAMP_TYPE", "the event time `%s` is %s: cast it to a timestamp",
			n.Column, column.Of.SQL())
	}
	latest := []logical.Aggregation{a.aggregation("max", column)}
	return in.derive(&logical.Observe{
		Input: in.node, Name: "watermark", Aggregations: latest, Tally: new(expr.Tally), Delay: &n.Delay,
	}), nil
}

func (a *analyzer) dropDuplicates(n *unresolved.Distinct, in *scope) (*scope, error) {
	s, err := a.distinct(n.Subset, in)
	if err == nil {
		s.node.(*logical.Aggregate).WithinWatermark = n.WithinWatermark
	}
	return s, err
}
