package analyze

import (
	"slices"

	"github.com/gleed/gleed/internal/expr"
)

// unordered has the functions whose operands may be ordered and bracketed in any way.
var unordered = []string{"+", "*", "&", "|", "^", "and", "or", "greatest", "least"}

// equivalence compares expressions as Spark does to find a grouping key: `a + b` is `b + a`, and `a < b` is `b > a`.
// It remembers the signature of each call.
type equivalence map[*expr.Call]uint64

// signature is a hash of the leaves of e in any order. It rules out most pairs at once.
func (q equivalence) signature(e expr.Expr) uint64 {
	call, ok := e.(*expr.Call)
	if !ok {
		return expr.Hash(e)
	}
	sum, known := q[call]
	if !known {
		for _, arg := range call.Args {
			sum += q.signature(arg)
		}
		q[call] = sum
	}
	return sum
}

func (q equivalence) equal(x, y expr.Expr) bool {
	if expr.Same(x, y) {
		return true
	}
	a, isCall := x.(*expr.Call)
	b, bothCalls := y.(*expr.Call)
	if !isCall || !bothCalls || q.signature(a) != q.signature(b) {
		return false
	}
	if a.Origin != b.Origin || a.Traits&expr.Nondeterministic != 0 || !a.Result.Equal(b.Result) {
		return false
	}
	mirror := a.Relation.Mirrored()
	switch {
	case mirror != expr.NoRelation && mirror == b.Relation && q.equal(a.Args[0], b.Args[1]) && q.equal(a.Args[1], b.Args[0]):
		return true
	case a.Name != b.Name:
		return false
	case a.Origin == nil && slices.Contains(unordered, a.Name):
		return q.equalInAnyOrder(appendOperands(nil, a), appendOperands(nil, b))
	case a.Relation == expr.In:
		return q.equal(a.Args[0], b.Args[0]) && q.equalInAnyOrder(a.Args[1:], b.Args[1:])
	}
	return slices.EqualFunc(a.Args, b.Args, q.equal)
}

func (q equivalence) equalInAnyOrder(xs, ys []expr.Expr) bool {
	unmatched := slices.Clone(ys)
	for _, x := range xs {
		i := slices.IndexFunc(unmatched, func(y expr.Expr) bool { return q.equal(x, y) })
		if i < 0 {
			return false
		}
		unmatched = slices.Delete(unmatched, i, i+1)
	}
	return len(unmatched) == 0
}

// appendOperands appends the operands of a chain of one function: a, b and c for (a + b) + c.
func appendOperands(operands []expr.Expr, call *expr.Call) []expr.Expr {
	for _, arg := range call.Args {
		inner, ok := arg.(*expr.Call)
		if ok && inner.Name == call.Name && inner.Origin == nil && inner.Result.Equal(call.Result) {
			operands = appendOperands(operands, inner)
		} else {
			operands = append(operands, arg)
		}
	}
	return operands
}
