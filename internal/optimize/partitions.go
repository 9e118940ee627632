package optimize

import (
	"slices"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/eval"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/logical"
	"github.com/gleed/gleed/internal/plan"
)

// prunePartitions decides the terms that read only partition columns for whole files, and drops the files that fail.
func prunePartitions(env *action.Env, n logical.Node) logical.Node {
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
			if input, decided = pruneBy(env, input, term); !decided {
				staying = append(staying, term)
			}
		}
		return logical.Filtered(input, staying...)
	})
}

// pruneBy returns n without the files that the term rules out, and whether it holds for all the rows that are left.
func pruneBy(env *action.Env, n logical.Node, term expr.Expr) (_ logical.Node, decided bool) {
	switch n := n.(type) {
	case *logical.Scan:
		return pruneScan(env, n, term)
	case *logical.Filter:
		if slices.ContainsFunc(n.Terms, func(e expr.Expr) bool { return expr.Has(e, expr.Nondeterministic) }) {
			break
		}
		input, decided := pruneBy(env, n.Input, term)
		return &logical.Filter{Input: input, Terms: n.Terms}, decided
	case *logical.Project:
		if !readsKeyedScan(n) || slices.ContainsFunc(n.Definitions, isNondeterministic) {
			break
		}
		project := *n
		project.Input, decided = pruneBy(env, n.Input, inlined(term, n.Definitions))
		return &project, decided
	}
	return n, false
}

func readsKeyedScan(n logical.Node) bool {
	switch n := n.(type) {
	case *logical.Project, *logical.Filter:
		return readsKeyedScan(logical.Inputs(n)[0])
	case *logical.Scan:
		_, keyed := n.Table.(plan.Keyed)
		return keyed
	}
	return false
}

// inlined writes out the definitions that the term uses. It stops at a few, since each may double its size.
func inlined(term expr.Expr, definitions []logical.Definition) expr.Expr {
	left := 4
	for _, d := range slices.Backward(definitions) {
		if left > 0 && logical.SetOf([]*expr.Column{d.Column}).Touches(term) {
			term, left = expr.Substitute(term, map[*expr.Column]expr.Expr{d.Column: d.Expr}), left-1
		}
	}
	return term
}

func pruneScan(env *action.Env, n *logical.Scan, term expr.Expr) (_ logical.Node, decided bool) {
	table, keyed := n.Table.(plan.Keyed)
	if !keyed {
		return n, false
	}
	indices, _ := table.Keys()
	keys := make([]*expr.Column, len(indices))
	for k, index := range indices {
		keys[k] = n.Columns[slices.Index(n.Indices, index)]
	}
	onKeys := within(func() []*expr.Column { return keys }, expr.User)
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
	scan.Table, scan.PartitionFilters = table.Only(rows), append(slices.Clip(n.PartitionFilters), term)
	return &scan, decided
}

func selectFiles(env *action.Env, table plan.Keyed, keys []*expr.Column, term expr.Expr) (rows []int32, err error) {
	defer errs.Recover(&err)
	_, values := table.Keys()
	program, err := eval.Compile(env, keys, term)
	if err != nil || values.Rows == 0 {
		return nil, err
	}
	return program.Select(values)
}
