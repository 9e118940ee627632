package io

import (
	"database/sql"

	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/database"
)

// Database describes a table of a PostgreSQL, MySQL, MariaDB or SQLite database, through the caller's driver. The name may have a
// schema, "sales.orders", and backticks go around a part that has a dot.
//
// A read takes Schema. It pushes down the columns, a limit, and the filters that mean the same in the database.
//
// A write takes Mode, Key and ReplaceWhere, and creates the table if it is not there. It computes all the rows first, and then
// stores them in one transaction, so a failure changes nothing. Columns are matched by name. Overwrite replaces the rows but
// keeps the table, with its constraints and indexes.
func Database(db *sql.DB, table string, opts ...Option) Dataset {
	return Dataset(storage.InDatabase(database.Location{DB: db, Name: table}, collect(opts)))
}

// Key names the columns by which Upsert finds the rows to replace. A table that a write creates has them as its primary key.
// Two new rows with the same key are an error, and so is a null in one.
func Key(cols ...string) Option {
	cols = append([]string{}, cols...)
	return func(o *options) { o.Key = cols }
}
