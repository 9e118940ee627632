// Package sqlrows reads the result of a database/sql query into vectors.
//
// A column starts with the type that the driver declares. Since drivers may declare nothing, and SQLite does not
// enforce what it declares, a value that does not fit widens the column: none is changed or lost.
package sqlrows

import (
	"cmp"
	"database/sql"
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

// Read returns the rest of the rows as frozen batches, within the memory limit. If it fails, they may be left open.
func Read(env *runenv.Env, rows *sql.Rows) ([]types.Field, []*vector.Batch, error) {
	declared, err := rows.ColumnTypes()
	if err != nil {
		return nil, nil, failed(err)
	}
	r := reader{env: env, reserve: env.Reserve("FromSQLRows").Grow}
	targets := make([]any, len(declared))
	for i, d := range declared {
		r.columns = append(r.columns, newColumn(d, &r.pending))
		targets[i] = r.columns[i]
	}
	for err == nil && rows.Next() {
		if err = rows.Scan(targets...); err != nil {
			return nil, nil, failed(err)
		}
		if r.rows++; r.rows == env.BatchRows || r.pending >= vector.MaxBatchBytes {
			err = r.endBatch()
		}
	}
	if err = cmp.Or(err, failed(rows.Err()), failed(rows.Close())); err == nil && r.rows > 0 {
		err = r.endBatch()
	}
	if err != nil {
		return nil, nil, err
	}
	return r.finish(), r.batches, nil
}

func failed(err error) error {
	if err == nil {
		return nil
	}
	return errs.New(cmp.Or(errs.ClassOf(err), "FAILED_JDBC"), "cannot read the rows of the query: %w", err)
}

type reader struct {
	env     *runenv.Env
	columns []*column
	batches []*vector.Batch // without columns until the end, when their types are known

	// rows and pending, a count of the bytes of text, describe the batch being filled.
	rows, pending int

	reserve  func(bytes int64) error
	reserved int64
}

func (r *reader) endBatch() error {
	r.batches, r.rows, r.pending = append(r.batches, &vector.Batch{Rows: r.rows}), 0, 0
	var size int64
	for _, c := range r.columns {
		size += c.endChunk()
	}
	more := max(size-r.reserved, 0)
	r.reserved += more
	return cmp.Or(r.env.Err(), r.reserve(more))
}

func (r *reader) finish() []types.Field {
	fields := make([]types.Field, len(r.columns))
	for i, c := range r.columns {
		fields[i] = types.Field{Name: c.name, Type: c.finish()}
		if c.declared.Kind != types.KindVoid && !slices.Contains([]types.Kind{c.declared.Kind, types.KindTimestamp}, fields[i].Type.Kind) {
			r.env.Logger.WarnContext(r.env.Ctx, "a column of the query has values that do not fit its declared type",
				"column", c.name, "declared", c.databaseType, "read as", fields[i].Type.String())
		}
		for b, batch := range r.batches {
			batch.Columns = append(batch.Columns, c.chunks[b].Freeze())
		}
	}
	return fields
}
