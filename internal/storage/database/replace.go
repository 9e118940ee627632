package database

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/exec/partition"
)

// deleteReplaced deletes the rows that meet the condition of ReplaceWhere. The condition means what it means in Gleed, so it is
// computed here, on the columns that it reads. The database then deletes by the fingerprints of those values.
func (w *write) deleteReplaced(tx *transaction) error {
	t, condition := w.table, w.replaced
	read := lo.Map(condition.Reads, func(c, _ int) column { return t.columns[c] })
	fingerprint := column{
		Field: types.Field{Name: "fingerprint", Type: types.String}, stored: "text",
		selected: t.fingerprint(lo.Map(read, func(c column, _ int) string { return t.quote(c.Name) })),
	}
	stale, err := w.findStale(tx, read, fingerprint)
	if err != nil || stale.Rows == 0 {
		return err
	}
	temporary := tx.nameTemporary()
	if err := tx.exec(fmt.Sprintf("CREATE TEMPORARY TABLE %s (%s)", temporary, t.syntax().fingerprints)); err != nil {
		return err
	}
	fingerprints := tx.newInserter(tx, temporary, []column{fingerprint}, stale.Types())
	if err := stale.Each(new(vector.Builder), fingerprints.add); err != nil {
		return err
	}
	if err := fingerprints.flush(); err != nil {
		return err
	}
	narrowing, args := t.where(condition.Filters)
	return tx.exec(fmt.Sprintf("DELETE FROM %s WHERE %s AND %s IN (SELECT fingerprint FROM %s)",
		t.quoted(), narrowing, fingerprint.selected, temporary), args...)
}

// findStale returns the fingerprints of the rows that meet the condition. They are kept, since a connection does one thing at
// a time.
func (w *write) findStale(tx *transaction, read []column, fingerprint column) (*partition.Part, error) {
	test, err := w.replaced.NewTest(w.env)
	if err != nil {
		return nil, err
	}
	stale := partition.NewStore(w.env, w.holder, []types.Type{fingerprint.Type}, partition.Whole)
	out := stale.NewWriter()
	selected := append(slices.Clip(read), fingerprint)
	query, args := w.table.selection(selected, w.replaced.Filters)
	err = stream(w.env, tx, query, args, selected, func(b *vector.Batch) error {
		meeting, err := test(b)
		if err != nil || len(meeting) == 0 {
			return err
		}
		fingerprints := b.Pick([]int{len(read)})
		distinct := lo.UniqBy(meeting, func(row int32) string { return vector.Str(fingerprints.Columns[0].Bytes(int(row))) })
		return out.Push((*vector.Arena)(nil).TakeBatch(fingerprints, distinct))
	})
	if err = cmp.Or(err, stale.Seal()); err != nil {
		return nil, err
	}
	return stale.All(), nil
}
