package dataframe

import (
	"database/sql"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/sqlrows"
)

// FromSQLRows returns a frame of the result of a database query. It reads all of the current result set now, within
// conf.MemoryLimit, and closes rows; the query's context cancels that. Columns get the types that the driver declares,
// or wider ones where the values need them.
func (s *Session) FromSQLRows(rows *sql.Rows) *DataFrame {
	if rows == nil {
		return s.failed(errs.New("", "FromSQLRows got nil rows"))
	}
	defer func() { _ = rows.Close() }() // After a whole read, its error has been reported.
	return s.local(func(env *runenv.Env) ([]types.Field, []*vector.Batch, error) { return sqlrows.Read(env, rows) })
}
