package database

import (
	"database/sql"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/vector"
)

// statementBytes is about how much one statement sends. MySQL's default limit is at least four times that.
const statementBytes = 1 << 20

// inserter gathers rows into statements.
type inserter interface {
	add(b *vector.Batch) error
	// flush sends the rows that are left.
	flush() error
}

// rowInserter makes INSERTs of many rows, with a parameter for each value.
type rowInserter struct {
	tx        *transaction
	head, row string
	// full is the statement for fullRows rows, once it has been needed.
	full           *sql.Stmt
	rows, fullRows int
	args           []any
	bytes          int64
}

func newRowInserter(tx *transaction, table string, columns []column, parameters int, value func(column) string) inserter {
	names := lo.Map(columns, func(c column, _ int) string { return tx.syntax().quote(c.Name) })
	return &rowInserter{
		tx: tx, fullRows: max(1, parameters/len(columns)),
		head: fmt.Sprintf("INSERT INTO %s (%s) VALUES ", table, strings.Join(names, ", ")),
		row:  "(" + strings.Join(lo.Map(columns, func(c column, _ int) string { return value(c) }), ", ") + ")",
	}
}

func (r *rowInserter) add(b *vector.Batch) error {
	for row := range b.Rows {
		for _, v := range b.Columns {
			r.args = append(r.args, argument(v, row))
			r.bytes += v.RowSize(row)
		}
		r.rows++
		if r.rows < r.fullRows && r.bytes < statementBytes {
			continue
		}
		if err := r.flush(); err != nil {
			return err
		}
	}
	return nil
}

func (r *rowInserter) flush() (err error) {
	args, rows := r.args, r.rows
	r.args, r.rows, r.bytes = r.args[:0], 0, 0
	switch {
	case rows == 0:
		return nil
	case rows < r.fullRows:
		return r.tx.exec(r.statement(rows), args...)
	case r.full == nil:
		// The end of the transaction closes it.
		if r.full, err = r.tx.PrepareContext(r.tx.env.Ctx, r.statement(rows)); err != nil {
			return err
		}
	}
	_, err = r.full.ExecContext(r.tx.env.Ctx, args...)
	return err
}

func (r *rowInserter) statement(rows int) string {
	return r.head + r.row + strings.Repeat(", "+r.row, rows-1)
}
