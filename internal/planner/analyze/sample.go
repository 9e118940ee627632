package analyze

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) sample(n *unresolved.Sample, in *scope) (*scope, error) {
	fraction := n.Upper - n.Lower
	if !(fraction >= 0 && (n.WithReplacement || fraction <= 1+1e-6)) {
		return nil, errs.New("INVALID_PARAMETER_VALUE", "the fraction of a sample must be from 0 to 1, or more with replacement, but is %v", fraction)
	}
	if n.WithReplacement {
		times, err := a.call("poisson_count", expr.Double(fraction), expr.Long(n.Seed))
		if err != nil {
			return nil, err
		}
		return in.derive(a.replicate(in.node, times)), nil
	}
	random := logical.Define("_sample", a.mustCall("rand", expr.Long(n.Seed)))
	return in.derive(logical.Filtered(logical.Extended(in.node, random),
		a.mustCall(">=", random.Column, expr.Double(n.Lower)), a.mustCall("<", random.Column, expr.Double(n.Upper)))), nil
}

// replicate repeats each row a bigint number of times.
func (a *analyzer) replicate(input logical.Node, times expr.Expr) logical.Node {
	return newGenerate(input, a.mustCall("replicate_rows", times).(*expr.Call))
}
