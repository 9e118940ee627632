package dataframe

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/io"
)

// MergeIntoWriter builds a MERGE. Each method returns a new one, and Merge runs it.
type MergeIntoWriter struct {
	source *DataFrame
	merge  command.Merge
	err    error
}

// MergeInto starts to merge the rows into a Delta or Iceberg table. The target is a table's name, whose last part qualifies its
// columns, or an [io.Dataset], whose columns are qualified by "target". A dataset takes MergeSchema, Txn, Compression and
// MaxRecordsPerFile. The condition is a Column or SQL text, as are those of the clauses.
//
//	err := changes.Alias("source").MergeInto(dfio.Delta("customers"), "target.id = source.id").
//		WhenMatched("source.closed").Delete().
//		WhenMatched().UpdateAll().
//		WhenNotMatched().InsertAll().
//		Merge(ctx)
func (df *DataFrame) MergeInto(target, cond any) *MergeIntoWriter {
	w := &MergeIntoWriter{source: df, merge: command.Merge{Source: df.plan(), On: df.condition(cond)}}
	w.merge.Predicate, _ = cond.(string)
	switch target := target.(type) {
	case string:
		w.merge.Name, w.err = sql.SplitName(target)
		w.merge.Alias = lo.LastOrEmpty(w.merge.Name)
	case io.Dataset:
		w.merge.Dataset, w.merge.Alias = (*storage.Dataset)(&target), "target"
		if kind, _ := w.merge.Dataset.Place(); !kind.IsVersioned() {
			w.err = errs.New("UNSUPPORTED_FEATURE", "MergeInto is for Delta and Iceberg tables: a Database takes Mode(Upsert)")
		}
	default:
		w.err = errs.New("INVALID_PARAMETER_VALUE", "the target of MergeInto is a table's name or an io.Dataset, not %T", target)
	}
	return w
}

// WithSchemaEvolution adds to the table those of the source's columns and fields that the clauses store.
func (w *MergeIntoWriter) WithSchemaEvolution() *MergeIntoWriter {
	evolving := *w
	evolving.merge.EvolvesSchema = true
	return &evolving
}

// Merge changes the table, as one version. Of the clauses of one kind, the first whose condition a row meets applies. It is an
// error if several source rows match one row of the table, unless the only clause for matched rows deletes them all.
func (w *MergeIntoWriter) Merge(ctx context.Context) error {
	if w.err != nil {
		return errs.Public(w.err)
	}
	return w.source.execute(ctx, "Merge", new(w.merge))
}

// clause is a WHEN that lacks its action.
type clause struct {
	writer    MergeIntoWriter
	condition unresolved.Expr
}

// when takes conditions that must all hold.
func (w *MergeIntoWriter) when(conds []any) clause {
	c := clause{writer: *w}
	for _, cond := range conds {
		if term := w.source.condition(cond); c.condition == nil {
			c.condition = term
		} else {
			c.condition = unresolved.NewCall("and", c.condition, term)
		}
	}
	return c
}

// then adds the action to one of the lists of c's own writer.
func (c *clause) then(list *[]command.Action, action command.Action) *MergeIntoWriter {
	action.Condition = c.condition
	*list = append(slices.Clip(*list), action)
	return &c.writer
}

func (c *clause) assigning(values map[string]functions.Column) (action command.Action) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		path, err := sql.SplitName(name)
		c.writer.err = cmp.Or(c.writer.err, err)
		action.Assignments = append(action.Assignments, command.Assignment{Path: path, Value: exprOf(values[name])})
	}
	return action
}

// WhenMatched is a clause for the table's rows that a source row matches.
type WhenMatched struct{ clause clause }

// WhenMatched starts a clause for the table's rows that a source row matches, and that meet the condition if one is given.
func (w *MergeIntoWriter) WhenMatched(cond ...any) WhenMatched { return WhenMatched{w.when(cond)} }

// UpdateAll gives each column the value of the source's column of that name.
func (w WhenMatched) UpdateAll() *MergeIntoWriter { return w.then(command.Action{TakesAll: true}) }

// Update sets the columns, or fields of structs, that are the keys.
func (w WhenMatched) Update(values map[string]functions.Column) *MergeIntoWriter {
	action := w.clause.assigning(values)
	return w.then(action)
}

// Delete removes the rows.
func (w WhenMatched) Delete() *MergeIntoWriter { return w.then(command.Action{Deletes: true}) }

func (w WhenMatched) then(action command.Action) *MergeIntoWriter {
	return w.clause.then(&w.clause.writer.merge.Matched, action)
}

// WhenNotMatched is a clause for the source's rows that match none of the table's.
type WhenNotMatched struct{ clause clause }

// WhenNotMatched starts a clause for the source's rows that match none of the table's. It sees only the source's columns.
func (w *MergeIntoWriter) WhenNotMatched(cond ...any) WhenNotMatched {
	return WhenNotMatched{w.when(cond)}
}

// InsertAll adds a row with the source's columns, by name.
func (w WhenNotMatched) InsertAll() *MergeIntoWriter {
	return w.clause.then(&w.clause.writer.merge.NotMatched, command.Action{TakesAll: true})
}

// Insert adds a row with the columns that are the keys. The others get their defaults, or null.
func (w WhenNotMatched) Insert(values map[string]functions.Column) *MergeIntoWriter {
	return w.clause.then(&w.clause.writer.merge.NotMatched, w.clause.assigning(values))
}

// WhenNotMatchedBySource is a clause for the table's rows that no source row matches.
type WhenNotMatchedBySource struct{ clause clause }

// WhenNotMatchedBySource starts a clause for the table's rows that no source row matches. It sees only the table's columns.
func (w *MergeIntoWriter) WhenNotMatchedBySource(cond ...any) WhenNotMatchedBySource {
	return WhenNotMatchedBySource{w.when(cond)}
}

// Update sets the columns, or fields of structs, that are the keys.
func (w WhenNotMatchedBySource) Update(values map[string]functions.Column) *MergeIntoWriter {
	return w.clause.then(&w.clause.writer.merge.NotMatchedBySource, w.clause.assigning(values))
}

// Delete removes the rows.
func (w WhenNotMatchedBySource) Delete() *MergeIntoWriter {
	return w.clause.then(&w.clause.writer.merge.NotMatchedBySource, command.Action{Deletes: true})
}
