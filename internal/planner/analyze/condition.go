package analyze

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

// Condition binds a condition that depends on nothing but a row of the given columns, and returns those too.
func Condition(
	env *runenv.Env, functions map[string]*expr.Function, schema []types.Field, written unresolved.Expr,
) (expr.Expr, []*expr.Column, error) {
	if err := unresolved.CheckExprLimits(written); err != nil {
		return nil, nil, err
	}
	rows := scanOf("", memtable.New(schema, nil).In(env))
	condition, err := (&analyzer{env: env, functions: functions}).newBlock(rows, "ReplaceWhere", 0).condition(written)
	if err == nil && expr.Has(condition, expr.Nondeterministic) {
		err = errs.New("INVALID_NON_DETERMINISTIC_EXPRESSIONS", "the condition must give the same answer for a row each time")
	}
	return condition, rows.columns(), err
}
