package translate

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

// Spark's kinds of action. The one that takes all the source's columns follows each of the last two.
const deleteAction, insertAction, updateAction = 1, 2, 4

// Merge translates a MERGE into a table of a name.
func Merge(env *runenv.Env, server Server, names *catalog.Snapshot, c *command.Merge, table []string) (_ *wire.Merge, err error) {
	defer errs.Recover(&err)
	t := newTranslator(env, server, names)
	t.findTested(c.Source, nil)
	m := merging{step: &step{translator: t, node: c.Source}, alias: c.Alias, table: table[len(table)-1]}
	merge := &wire.Merge{
		TargetTableName: quote(table...), SourceTablePlan: t.relation(c.Source), MergeCondition: m.value(c.On),
		MatchActions: m.actions(c.Matched, updateAction), NotMatchedActions: m.actions(c.NotMatched, insertAction),
		NotMatchedBySourceActions: m.actions(c.NotMatchedBySource, updateAction), WithSchemaEvolution: c.EvolvesSchema,
	}
	if m.subqueries != nil {
		refuse("on a cluster, the clauses of this merge cannot have a subquery: join it to the source")
	}
	return merge, nil
}

type merging struct {
	*step
	// Spark's command gives the target no alias, so the table's own name takes the place of that.
	alias, table string
}

func (m merging) actions(list []command.Action, kind int32) []*wire.Expression {
	return lo.Map(list, func(a command.Action, _ int) *wire.Expression {
		action := &wire.MergeAction{ActionType: kind + int32(vector.Bit(a.TakesAll))}
		if a.Deletes {
			action.ActionType = deleteAction
		}
		if a.Condition != nil {
			action.Condition = m.value(a.Condition)
		}
		for _, assignment := range a.Assignments {
			key := m.value(&unresolved.Name{Parts: assignment.Path})
			action.Assignments = append(action.Assignments, &wire.Assignment{Key: key, Value: m.value(assignment.Value)})
		}
		return &wire.Expression{MergeAction: action}
	})
}

func (m merging) value(e unresolved.Expr) *wire.Expression {
	m.shared = map[unresolved.Expr]*wire.Expression{}
	m.prepare(e)
	return m.expr(e, scope{})
}

func (m merging) prepare(e unresolved.Expr) {
	switch e := e.(type) {
	case *unresolved.Name:
		if len(e.Parts) > 1 && e.Frame == nil && strings.EqualFold(e.Parts[0], m.alias) {
			m.shared[e] = m.expr(&unresolved.Name{Parts: slices.Concat([]string{m.table}, e.Parts[1:])}, scope{})
		}
	case *unresolved.Call:
		if e.User != nil {
			// Spark would call it for the rows of the other clauses too.
			refuse("on a cluster, the clauses of a merge cannot call the Go function %s: call it in the source", e.Name)
		}
	}
	unresolved.EachChild(e, m.prepare)
}
