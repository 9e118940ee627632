package optimize

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
)

// maxInlined bounds the projections and definitions that a term is followed through, since each may double its size.
const maxInlined = 6

// prunePartitions decides the terms that read only partition columns for whole files, and drops the files that fail.
func prunePartitions(p pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		filter, ok := n.(*logical.Filter)
		if !ok {
			return n
		}
		input, staying := filter.Input, []expr.Expr(nil)
		for i, term := range filter.Terms {
			if expr.Has(term, expr.Nondeterministic) {
				staying = append(staying, filter.Terms[i:]...)
				break
			}
			var decided bool
			if input, decided = pruneBy(p.Env, input, term, maxInlined); !decided {
				staying = append(staying, term)
			}
		}
		return logical.Filtered(input, staying...)
	})
}

// pruneBy returns n without the files that the term rules out, and whether it holds for all the rows that are left.
func pruneBy(env *runenv.Env, n logical.Node, term expr.Expr, budget int) (_ logical.Node, decided bool) {
	if budget < 0 {
		return n, false
	}
	switch n := n.(type) {
	case *logical.Scan:
		return pruneScan(env, n, term)
	case *logical.Filter:
		if logical.IsOrderSensitive(n) {
			break
		}
		input, decided := pruneBy(env, n.Input, term, budget)
		return &logical.Filter{Input: input, Terms: n.Terms}, decided
	case *logical.Project:
		if budget <= 0 || logical.IsOrderSensitive(n) {
			break
		}
		for _, d := range slices.Backward(n.Definitions) {
			if budget > 0 && (logical.Set{d.Column: true}).Touches(term) {
				term, budget = expr.Substitute(term, map[*expr.Column]expr.Expr{d.Column: d.Expr}), budget-1
			}
		}
		project := *n
		project.Input, decided = pruneBy(env, n.Input, term, budget-1)
		return &project, decided
	}
	return n, false
}

func pruneScan(env *runenv.Env, n *logical.Scan, term expr.Expr) (_ logical.Node, decided bool) {
	table, keyed := n.Table.(datasource.Keyed)
	if !keyed {
		return n, false
	}
	indices, _ := table.Keys()
	keys := make([]*expr.Column, len(indices))
	for k, index := range indices {
		keys[k] = expr.NewColumn("", table.Schema()[index].Type) // It stands in for a key that is not read.
		if i := slices.Index(n.Indices, index); i >= 0 {
			keys[k] = n.Columns[i]
		}
	}
	onKeys := readsOnly(keys, expr.User)
	if decided = onKeys(term); !decided {
		demands := implied([]expr.Expr{term}, onKeys)
		if len(demands) == 0 {
			return n, false
		}
		term = demands[0]
	}
	rows, err := selectFiles(env, table, keys, term)
	if err != nil {
		return n, false // Perhaps no row of the file that it failed on will reach the term.
	}
	scan := *n
	scan.Table, scan.PartitionFilters = table.Only(rows), distinctTerms(append(slices.Clip(n.PartitionFilters), term))
	for _, conjunct := range expr.Terms(term, expr.And) {
		narrower, narrows := scan.Table.(datasource.Narrower)
		if f, ok := scanFilter(n, conjunct); ok && narrows {
			scan.Table = narrower.Narrowed(f)
		}
	}
	return &scan, decided
}

func selectFiles(env *runenv.Env, table datasource.Keyed, keys []*expr.Column, term expr.Expr) (rows []int32, err error) {
	defer errs.Recover(&err)
	_, values := table.Keys()
	program, err := eval.Compile(env, keys, term)
	if err != nil || values.Rows == 0 {
		return nil, err
	}
	return program.Select(values)
}
