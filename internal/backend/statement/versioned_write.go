package statement

import (
	"path"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// writeTableAt is DataFrame.Write.
func (r *runner) writeTableAt(c *command.WriteTable) {
	kind, _ := c.Dataset.Place()
	o := c.Dataset.Options()
	check(storage.CheckTableOptions(kind, o, true))
	v, mode := r.openVersioned(entryOf(c.Dataset)), must(storage.TableMode(o))
	switch {
	case v.base == nil:
		v.entry.PartitionBy = o.PartitionBy
		err := r.define(v, c.Query, o)()
		ignoring(versioned.ConcurrentCreate, mode == store.Ignore, err)
	case mode == store.Ignore || versioned.HasCommitted(v.base, o.Txn):
	case mode == store.ErrorIfExists:
		fail("PATH_ALREADY_EXISTS", "there is a table at %s already: give a Mode, such as Append or Overwrite", v)
	default:
		r.insertVersioned(v, &command.Insert{ByName: true, Query: c.Query, Options: o})
	}
}

// saveVersioned is SaveAsTable. An overwrite keeps the table's definition and history.
func (r *runner) saveVersioned(c *command.SaveAsTable, t catalog.Table, existing *catalog.Table) {
	o := c.Options
	o.Format = nil
	check(storage.CheckTableOptions(storage.Kind(t.Format), o, true))
	mode := must(storage.TableMode(o))
	if existing == nil || mode == store.Overwrite && o.ReplaceWhere == nil && existing.Format != t.Format {
		t.PartitionBy = o.PartitionBy
		err := r.createVersioned(t, c.Query, existing != nil, o)
		isTaken := errs.ClassOf(err) == "TABLE_OR_VIEW_ALREADY_EXISTS" || errs.ClassOf(err) == versioned.ConcurrentCreate
		if !isTaken || mode == store.ErrorIfExists && o.Txn == nil {
			check(err)
			return
		}
		existing = r.relation(t.Name.Parts()) // Another write has just made it.
	}
	switch {
	case mode == store.Ignore:
	case o.Txn != nil && existing.Format == t.Format && versioned.HasCommitted(r.openVersioned(existing).base, o.Txn):
	case mode == store.ErrorIfExists:
		check(catalog.TableExists(t.Name))
	case existing.Format != t.Format:
		fail("INCOMPATIBLE_DATA_FOR_TABLE", "the format of `%s` is %s, not %s", t.Name, existing.Format, t.Format)
	default:
		r.insertVersioned(r.openVersioned(existing).existing(), &command.Insert{ByName: true, Query: c.Query, Options: o})
	}
}

func (r *runner) insertVersioned(v *versionedTable, c *command.Insert) {
	o := c.Options
	if versioned.HasCommitted(v.base, o.Txn) {
		return
	}
	if c.IfNotExists {
		fail("UNSUPPORTED_FEATURE", "IF NOT EXISTS is for the partitions of plain files: use MERGE")
	}
	has := v.defined().Partitioning()
	if o.PartitionBy != nil && !slices.EqualFunc(o.PartitionBy, has, func(name string, t versioned.Transform) bool {
		return t.Function == "" && strings.EqualFold(name, t.Column)
	}) {
		fail("CONFLICTING_PARTITION_COLUMN_NAMES", "%s is partitioned by %v, not by %v", v, has, o.PartitionBy)
	}
	m, mode := r.mutate(v, "WRITE", o), must(storage.TableMode(o))
	if c.ByName {
		m.admit(plan.Fields(r.columnsOf(c.Query)), o.MergeSchema)
	}
	switch {
	case mode == store.Upsert:
		m.Operation = "MERGE"
		m.merge(upsert(c.Query, o.Key), true)
	case c.Overwrite || mode == store.Overwrite || mode == store.OverwritePartitions:
		m.overwrite(c, mode == store.OverwritePartitions)
	default:
		m.Parameters["mode"] = "Append"
		t := m.defined()
		m.add(r.rowsFor(t, c, r.partition(t, c.Partition)))
	}
	m.finish()
}

// admit adds the columns that new rows have and the table lacks, or refuses them.
func (m *mutation) admit(fields []types.Field, mayAdd bool) {
	checkDistinct(types.Names(fields))
	if missing := missingFields(nil, m.Definition().Columns, fields); len(missing) > 0 && !mayAdd {
		fail("INCOMPATIBLE_DATA_FOR_TABLE",
			"%s has no column `%s`: give the option MergeSchema to add it, or drop it from the rows",
			m.target, types.JoinName(append(missing[0].Parent, missing[0].Field.Name)...))
	}
	m.evolve(fields)
}

func (m *mutation) overwrite(c *command.Insert, isDynamic bool) {
	m.Parameters["mode"] = "Overwrite"
	t := m.defined()
	fixed := m.partition(t, c.Partition)
	rows := m.rowsFor(t, c, fixed)
	isPartitioned := len(t.Partitioning()) > 0
	takesValuesFromRows := t.Transforms != nil || slices.Contains(fixed.values, nil)
	switch condition := fixed.condition(); {
	case c.Options.ReplaceWhere != nil:
		m.replace(rows, sql.Expr(*c.Options.ReplaceWhere, m.bindings()), *c.Options.ReplaceWhere)
	case isDynamic && !isPartitioned:
		fail("INVALID_OPTIONS", "%s has no partitions to replace: to replace all its rows, give Mode(Overwrite)", m.target)
	case isDynamic || m.env.DynamicOverwrite && takesValuesFromRows:
		m.add(rows)
		check(m.RemoveWrittenPartitions())
	case condition != nil:
		m.replace(rows, condition, path.Join(fixed.folders...))
	default:
		m.add(rows)
		check(m.RemoveAll())
	}
}

// replace puts new rows in the place of those that meet a condition.
func (m *mutation) replace(rows unresolved.Node, condition unresolved.Expr, text string) {
	m.notePredicate(text)
	rows = meetingReplaceWhere(rows, condition, text, m.Definition().Columns)
	values := append([]unresolved.Expr{&unresolved.Star{}, named(effect(versioned.Insert), effectColumn)}, noAddress()...)
	inserted := &unresolved.Project{Unary: over(rows), Exprs: values}
	m.apply(union(m.changing("target", command.Action{Condition: condition, Deletes: true}), inserted))
}

func (r *runner) truncateVersioned(v *versionedTable, c *command.Truncate) {
	m := r.mutate(v, "TRUNCATE", format.Options{})
	if condition := r.partition(m.defined(), c.Partition).condition(); condition != nil {
		m.apply(m.changing("target", command.Action{Condition: condition, Deletes: true}))
	} else {
		check(m.RemoveAll())
	}
	m.finish()
}
