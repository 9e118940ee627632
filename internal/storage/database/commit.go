package database

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/storage/store"
)

func (w *write) Commit() error {
	err := w.endStaging()
	if err == nil {
		err = w.store()
	}
	if stopped := w.env.Err(); err != nil && stopped != nil && !errors.Is(err, errUndecided) {
		return stopped
	}
	return w.failed("write", err)
}

func (w *write) store() error {
	if len(w.table.columns) > 0 {
		return w.counted(transact(w.env, w.DB, w.table.dialect, w.change))
	}
	failure := w.create()
	if failure == nil {
		return w.counted(nil)
	}
	// Another write may have made the table in the meantime.
	isNeeded, err := w.inspect()
	switch {
	case w.table == nil || len(w.table.columns) == 0 || errors.Is(failure, errUndecided):
		return failure
	case !isNeeded || err != nil:
		return err
	}
	return w.store()
}

func (w *write) counted(err error) error {
	if err == nil {
		w.env.RowsWritten.Add(int64(w.rows.Rows()))
	}
	return err
}

func (w *write) create() error {
	t := w.table
	w.targets = lo.Map(w.schema, func(f types.Field, c int) column {
		return column{Field: f, stored: t.typeFor(f.Type, len(w.keys)*vector.Bit(slices.Contains(w.keys, c)))}
	})
	definitions := lo.Map(w.targets, func(c column, _ int) string { return t.quote(c.Name) + " " + c.stored })
	if w.keys != nil {
		definitions = append(definitions, "PRIMARY KEY ("+strings.Join(w.quotedTargets(w.keys), ", ")+")")
	}
	fill := func(name string) error {
		return transact(w.env, w.DB, t.dialect, func(tx *transaction) error {
			if !t.syntax().commitsDDL {
				if err := tx.exec(creation(name, definitions)); err != nil {
					return err
				}
			}
			return w.insert(tx, name)
		})
	}
	if !t.syntax().commitsDDL {
		return fill(t.quoted())
	}
	return w.createAside(definitions, fill)
}

func creation(name string, definitions []string) string {
	return fmt.Sprintf("CREATE TABLE %s (%s)", name, strings.Join(definitions, ", "))
}

// createAside gives the table its name only once it is filled, as no transaction can undo its creation.
func (w *write) createAside(definitions []string, fill func(name string) error) (err error) {
	aside := w.table.sibling(scratchName())
	defer func() {
		if err == nil {
			return
		}
		w.env.CleanUp(func() {
			ctx, cancel := context.WithTimeout(context.Background(), cleanUpTime)
			defer cancel()
			if _, err := w.DB.ExecContext(ctx, "DROP TABLE IF EXISTS "+aside); err != nil {
				w.env.Logger.Warn("a failed write may have left a table behind", "table", aside, "error", err)
			}
		})
	}()
	if _, err = w.DB.ExecContext(w.env.Ctx, creation(aside, definitions)); err != nil {
		return err
	}
	if err = fill(aside); err != nil {
		return err
	}
	_, err = w.DB.ExecContext(context.WithoutCancel(w.env.Ctx), "RENAME TABLE "+aside+" TO "+w.table.quoted())
	return err
}

func (w *write) quotedTargets(positions []int) []string {
	return lo.Map(positions, func(c, _ int) string { return w.table.quote(w.targets[c].Name) })
}

// change writes to a table that exists.
func (w *write) change(tx *transaction) (err error) {
	name := w.table.quoted()
	if w.mode == store.Append {
		return w.insert(tx, name)
	}
	if err := tx.awaitTurn(w.table); err != nil {
		return err
	}
	switch {
	case w.mode == store.Upsert:
		return w.upsert(tx)
	case w.replaced != nil:
		err = w.deleteReplaced(tx)
	default:
		err = tx.exec("DELETE FROM " + name) // TRUNCATE would end a transaction of MySQL, and block readers.
	}
	if err != nil {
		return err
	}
	return w.insert(tx, name)
}

func (w *write) upsert(tx *transaction) error {
	m := merge{
		table: w.table.quoted(), temporary: tx.nameTemporary(),
		keys: w.quotedTargets(w.keys), others: w.quotedTargets(lo.Without(lo.Range(len(w.targets)), w.keys...)),
		keyColumns: lo.Map(w.keys, func(c, _ int) column { return w.targets[c] }),
	}
	before, after := tx.merge(m)
	if err := tx.execAll(before...); err != nil {
		return err
	}
	if err := w.insert(tx, m.temporary); err != nil {
		return err
	}
	return tx.execAll(after...)
}

// insert adds the rows to a table that has the target columns.
func (w *write) insert(tx *transaction, table string) error {
	inputs := lo.Map(w.schema, func(f types.Field, _ int) *expr.Column { return expr.NewColumn(f.Name, f.Type) })
	values := expr.Upcast(inputs)
	for c, target := range w.targets {
		// Between kinds of time, the zone is the session's, and not that of the connection. Other conversions are the database's.
		if target.Type.IsDatetime() && inputs[c].Of.IsDatetime() {
			var err error
			if values[c], err = cast.To(w.env, inputs[c], target.Type); err != nil {
				return err
			}
		}
	}
	program, err := eval.Compile(w.env, inputs, values...)
	if err != nil {
		return err
	}
	rows := tx.newInserter(tx, table, w.targets, expr.Types(values))
	err = w.rows.All().Each(new(vector.Builder), func(b *vector.Batch) error {
		converted, err := program.Eval(b)
		if err != nil {
			return err
		}
		return rows.add(&vector.Batch{Columns: converted, Rows: b.Rows})
	})
	if err != nil {
		return err
	}
	return rows.flush()
}
