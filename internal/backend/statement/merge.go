package statement

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

func (r *runner) targetOf(statement string, t command.Target) *versionedTable {
	if t.Dataset == nil {
		return r.versionedFor(statement, t.Name)
	}
	return r.openVersioned(entryOf(*t.Dataset)).existing()
}

// oldRows returns the table's rows with their addresses.
func (m *mutation) oldRows(alias string) unresolved.Node {
	return &unresolved.As{Unary: over(&unresolved.Read{Source: must(m.Target())}), Name: alias}
}

func (m *mutation) notePredicate(text string) {
	if text != "" {
		m.Parameters["predicate"] = text
	}
}

func (r *runner) updateOrDelete(c *command.Change) unresolved.Node {
	operation := "UPDATE"
	if c.Deletes {
		operation = "DELETE"
	}
	m := r.mutate(r.targetOf(operation, c.Target), operation, format.Options{})
	m.notePredicate(c.Predicate)
	m.apply(m.changing(c.Alias, c.Action))
	m.finish()
	return r.counts([]string{"num_affected_rows"}, m.Updated+m.Deleted)
}

// changing returns the effects of one action on the table's rows.
func (m *mutation) changing(alias string, action command.Action) unresolved.Node {
	old := m.oldRows(alias)
	picked := where(old, action.Condition)
	action.Condition = nil
	return actions{mutation: m, list: []command.Action{action}, alias: alias, old: old}.effects(picked)
}

func (r *runner) merge(c *command.Merge) unresolved.Node {
	checkActions(c)
	var options format.Options
	if c.Dataset != nil {
		options = c.Dataset.Options()
		check(options.AllowOnly("MergeInto", "MergeSchema", "Txn", "Compression", "MaxRecordsPerFile"))
	}
	v := r.targetOf("MERGE", c.Target)
	m := r.mutate(v, "MERGE", options)
	if !versioned.HasCommitted(v.base, options.Txn) {
		m.merge(c, c.EvolvesSchema || options.MergeSchema)
		m.finish()
	}
	names := []string{"num_affected_rows", "num_updated_rows", "num_deleted_rows", "num_inserted_rows"}
	return r.counts(names, m.Updated+m.Deleted+m.Inserted, m.Updated, m.Deleted, m.Inserted)
}

func checkActions(c *command.Merge) {
	if len(c.Matched)+len(c.NotMatched)+len(c.NotMatchedBySource) == 0 {
		fail("NO_MERGE_ACTION_SPECIFIED", "a merge needs at least one WHEN clause")
	}
	for class, list := range map[string][]command.Action{
		"NON_LAST_MATCHED_CLAUSE_OMIT_CONDITION":               c.Matched,
		"NON_LAST_NOT_MATCHED_BY_TARGET_CLAUSE_OMIT_CONDITION": c.NotMatched,
		"NON_LAST_NOT_MATCHED_BY_SOURCE_CLAUSE_OMIT_CONDITION": c.NotMatchedBySource,
	} {
		if slices.ContainsFunc(lo.DropRight(list, 1), func(a command.Action) bool { return a.Condition == nil }) {
			fail(class, "of several WHEN clauses of one kind, only the last may be without a condition")
		}
	}
	if slices.ContainsFunc(c.NotMatchedBySource, takesAll) {
		fail("UNSUPPORTED_FEATURE", "a row that no source row matches cannot take all its values from one")
	}
}

func takesAll(a command.Action) bool { return a.TakesAll }

// merge finds each kind of row by a join of its own, in which just the columns that its clauses may use are in scope.
// The joins share the source, which therefore runs once if its rows could vary or it calls a user function.
func (m *mutation) merge(c *command.Merge, evolvesSchema bool) {
	m.notePredicate(c.Predicate)
	a := actions{mutation: m, alias: c.Alias, source: c.Source}
	a.sourceColumns = catalog.ColumnsOf(plan.Fields(m.columnsOf(c.Source)))
	if evolvesSchema {
		m.evolve(a.writtenColumns(slices.Concat(c.Matched, c.NotMatched)))
	} else if slices.ContainsFunc(slices.Concat(c.Matched, c.NotMatched), takesAll) {
		a.checkSourceHasAll()
	}
	on := repeatable(c.On, "the ON of a merge")
	var effects unresolved.Node
	add := func(list []command.Action, kind plan.JoinType, startsFromSource bool) {
		if len(list) == 0 {
			return
		}
		a.list, a.old, a.reportsAll = list, m.oldRows(c.Alias), kind == plan.Inner
		sides := unresolved.Binary{Left: a.old, Right: c.Source}
		if startsFromSource {
			sides, a.old = unresolved.Binary{Left: c.Source, Right: a.old}, nil
		}
		effects = union(effects, a.effects(&unresolved.Join{Binary: sides, Type: kind, Condition: on}))
	}
	matching := plan.Inner
	if len(c.Matched) == 1 && c.Matched[0].Deletes && c.Matched[0].Condition == nil {
		matching = plan.LeftSemi // However many source rows match, to delete is the same.
	}
	add(c.Matched, matching, false)
	add(c.NotMatched, plan.LeftAnti, true)
	add(c.NotMatchedBySource, plan.LeftAnti, false)
	m.apply(effects)
}

// union takes nil for no rows.
func union(left, right unresolved.Node) unresolved.Node {
	if left == nil {
		return right
	}
	return &unresolved.SetOperation{Binary: unresolved.Binary{Left: left, Right: right}, All: true}
}

// writtenColumns returns the source's columns that the actions store under their own names.
func (a actions) writtenColumns(list []command.Action) []types.Field {
	return catalog.Fields(lo.Filter(a.sourceColumns, func(c catalog.Column, _ int) bool {
		return lo.SomeBy(list, func(action command.Action) bool {
			return action.TakesAll || lo.SomeBy(action.Assignments, func(assignment command.Assignment) bool {
				return strings.EqualFold(a.unqualified(assignment.Path, nil)[0], c.Name)
			})
		})
	}))
}

func (a actions) checkSourceHasAll() {
	for _, f := range a.Definition().Columns {
		if catalog.Position(a.sourceColumns, f.Name) < 0 && !lo.HasKey(a.Definition().Generated, f.Name) {
			fail("UNRESOLVED_COLUMN", "the source has no column `%s`, so it cannot give all those of %s: name the ones to set",
				f.Name, a.target)
		}
	}
}

// upsert returns the merge that Mode(Upsert) stands for.
func upsert(rows unresolved.Node, key []string) *command.Merge {
	all := []command.Action{{TakesAll: true}}
	source := &unresolved.As{Unary: over(withDistinctKeys(rows, key)), Name: "source"}
	c := &command.Merge{Source: source, Matched: all, NotMatched: all}
	c.Alias, c.On = "target", literal(expr.Bool(true))
	for _, name := range key {
		old, given := &unresolved.Name{Parts: []string{"target", name}}, &unresolved.Name{Parts: []string{"source", name}}
		c.On = unresolved.NewCall("and", c.On, unresolved.NewCall("=", old, given))
	}
	return c
}
