package dataframe

import (
	"database/sql"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/sqlrows"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

// FromSQLRows returns a frame of the result of a database query. It reads all of the current result set now, within
// conf.MemoryLimit, and closes rows; the query's context cancels that. Columns get the types that the driver declares,
// or wider ones where the values need them.
func (s *Session) FromSQLRows(rows *sql.Rows) *DataFrame {
	if rows == nil {
		return s.failed(errs.New("", "FromSQLRows got nil rows"))
	}
	defer func() { _ = rows.Close() }() // After a whole read, its error has been reported.
	return s.local(func(env *action.Env) ([]types.Field, []*vector.Batch, error) { return sqlrows.Read(env, rows) })
}
