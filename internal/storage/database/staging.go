package database

import (
	"cmp"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/hashtable"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec"
	"github.com/gleed/gleed/internal/exec/partition"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// staging keeps the rows of a write, on disk if memory is short.
type staging struct {
	holder *exec.Holder
	// rows has them all, and keyValues their keys, if there are any.
	rows, keyValues  *partition.Store
	rowsOut, keysOut *partition.Writer
	condition        *datasource.Condition // of ReplaceWhere, on the new rows
	test             func(*vector.Batch) ([]int32, error)
}

func (w *write) types() []types.Type {
	return lo.Map(w.schema, func(f types.Field, _ int) types.Type { return f.Type })
}

func (w *write) startStaging() (err error) {
	w.holder = &exec.Holder{Reservation: w.env.Reserve("a write to a database")}
	w.rows = partition.NewStore(w.env, w.holder, w.types(), partition.Whole)
	w.rowsOut = w.rows.NewWriter()
	if w.keys != nil {
		keyTypes := lo.Map(w.keys, func(c, _ int) types.Type { return w.schema[c].Type })
		w.keyValues = partition.NewStore(w.env, w.holder, keyTypes, partition.Whole)
		w.keysOut = w.keyValues.NewWriter()
	}
	if w.options.ReplaceWhere == nil {
		return nil
	}
	if w.condition, err = w.bind(*w.options.ReplaceWhere, w.schema); err == nil {
		w.test, err = w.condition.NewTest(w.env)
	}
	return err
}

func (w *write) Append(b *vector.Batch) error {
	b = &vector.Batch{Columns: b.Columns, Rows: b.Rows} // With one origin, the rows keep their order.
	if err := cmp.Or(w.checkValues(b), w.checkCondition(b)); err != nil {
		return w.failed("write", err)
	}
	if w.keys != nil {
		if err := w.keysOut.Push(b.Pick(w.keys)); err != nil {
			return err
		}
	}
	return w.rowsOut.Push(b)
}

func (w *write) checkValues(b *vector.Batch) error {
	for c, v := range b.Columns {
		if row := w.table.syntax().firstUnfit(v); row >= 0 {
			return errs.New("UNSUPPORTED_FEATURE", "a row has %s, which cannot be stored in %s: replace that by null",
				datasource.RowText(w.env, []string{w.schema[c].Name}, b.Pick([]int{c}), row), w.table.syntax().name)
		}
		if slices.Contains(w.keys, c) && vector.AnyMark(v.Nulls) {
			return errs.New("NOT_NULL_ASSERT_VIOLATION", "a row has a null in `%s`, which is in the Key", w.schema[c].Name)
		}
	}
	return nil
}

func (w *write) checkCondition(b *vector.Batch) error {
	if w.condition == nil {
		return nil
	}
	read := b.Pick(w.condition.Reads)
	meeting, err := w.test(read)
	if err != nil {
		return err
	}
	return w.condition.CheckAll(w.env, read, meeting)
}

// endStaging fails if two rows have the same key.
func (w *write) endStaging() error {
	if err := w.rows.Seal(); err != nil || w.keys == nil {
		return err
	}
	if err := w.keyValues.Seal(); err != nil {
		return err
	}
	const tableRowBytes = 32
	side := partition.Side{Part: w.keyValues.All(), Keys: lo.Range(len(w.keys)), RowBytes: tableRowBytes}
	return partition.Split([]partition.Side{side}, func(pieces []*partition.Part) error { return w.checkDistinct(pieces[0]) })
}

func (w *write) checkDistinct(keys *partition.Part) error {
	seen := hashtable.New(keys.Types())
	var arena vector.Arena
	return keys.Each(new(vector.Builder), func(b *vector.Batch) error {
		arena.Reset()
		ids, before := arena.Indices(b.Rows), seen.Len()
		seen.Insert(b.Columns, ids)
		if seen.Len() == before+b.Rows {
			return nil
		}
		row := slices.IndexFunc(ids, func(id int32) bool { return int(id) < before })
		if row < 0 {
			row = slices.Index(ids, lo.FindDuplicates(ids)[0])
		}
		names := lo.Map(w.keys, func(c, _ int) string { return w.schema[c].Name })
		return errs.New("DUPLICATE_KEY", "a duplicate key: more than one new row has %s; keep one with DropDuplicates",
			datasource.RowText(w.env, names, b, row))
	})
}
