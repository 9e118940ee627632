package analyze

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

// Condition binds a condition that depends on nothing but a row of the given columns, and returns those too.
func Condition(
	env *runenv.Env, names *catalog.Snapshot, schema []types.Field, written unresolved.Expr, clause string,
) (expr.Expr, []*expr.Column, error) {
	if err := unresolved.CheckExprLimits(written); err != nil {
		return nil, nil, err
	}
	rows := scanOf("", memtable.New(schema, nil).In(env))
	condition, err := newAnalyzer(env, noEngine{}, names).newBlock(rows, clause, 0).condition(written)
	if err == nil && expr.Has(condition, expr.Nondeterministic) {
		err = errs.New("INVALID_NON_DETERMINISTIC_EXPRESSIONS", "the condition must give the same answer for a row each time")
	}
	return condition, rows.columns(), err
}

// Constant evaluates an expression that reads no column and no table.
func Constant(env *runenv.Env, names *catalog.Snapshot, written unresolved.Expr) (_ *vector.Vector, err error) {
	defer errs.Recover(&err)
	if err := unresolved.CheckExprLimits(written); err != nil {
		return nil, err
	}
	return newAnalyzer(env, noEngine{}, names).constant(written, "NOT_A_CONSTANT", "a constant")
}

// noEngine serves where no subquery is allowed, so that nothing is run.
type noEngine struct{ Engine }

func (noEngine) Cached(unresolved.Node) CacheEntry { return nil }
