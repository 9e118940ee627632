package sqlrows

import (
	"cmp"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Stream gives emit the rest of the rows, in borrowed batches, as the given columns. A value that does not fit is an error,
// but a decimal is rounded to its scale. With no fields, the query has one column, which is ignored.
func Stream(env *runenv.Env, rows *sql.Rows, fields []types.Field, emit expr.Emit) error {
	s := &streamer{env: env, emit: emit}
	targets := []any{new(any)}
	for i, f := range fields {
		s.columns = append(s.columns, &fixedColumn{column: column{name: f.Name, declared: f.Type, textBytes: &s.textBytes}})
		targets = append(targets[:i], s.columns[i])
	}
	s.start()
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return cmp.Or(errors.Unwrap(err), err) // database/sql would name the column by its expression.
		}
		s.rows++
		if s.rows < env.BatchRows && int64(s.textBytes) < env.BatchBytes {
			continue
		}
		if err := s.flush(); err != nil {
			return err
		}
	}
	if err := rows.Err(); err != nil || s.rows == 0 {
		return err
	}
	return s.flush()
}

type streamer struct {
	env             *runenv.Env
	emit            expr.Emit
	columns         []*fixedColumn
	rows, textBytes int
	arena           vector.Arena
}

func (s *streamer) start() {
	s.arena.Reset()
	s.rows, s.textBytes = 0, 0
	for _, c := range s.columns {
		c.values = s.arena.New(c.declared, 0)
	}
}

func (s *streamer) flush() error {
	defer s.start()
	values := lo.Map(s.columns, func(c *fixedColumn, _ int) *vector.Vector { return c.values })
	return s.emit(&vector.Batch{Columns: values, Rows: s.rows})
}

// fixedColumn is a column that cannot be widened, as a plan has its type already.
type fixedColumn struct {
	column
	values *vector.Vector
}

// Scan implements sql.Scanner.
func (c *fixedColumn) Scan(value any) (err error) {
	defer errs.Recover(&err)
	if value, err = c.take(value); err != nil {
		return err
	}
	if value != nil && c.declared.Kind == types.KindDecimal && c.addRounded(value) || c.add(c.values, value) {
		return nil
	}
	if data, isBytes := value.([]byte); isBytes {
		value = string(data)
	}
	return errs.New("CAST_INVALID_INPUT",
		"the column `%s` is %s, but has the value %.60q: give it another type with the option Schema",
		c.name, c.declared, fmt.Sprint(value))
}

func (c *fixedColumn) addRounded(value driver.Value) bool {
	text, isBytes := value.([]byte)
	if !isBytes {
		text = fmt.Append(nil, value)
	}
	x, outcome := valuetext.ParseDecimal(text, c.declared.Precision, c.declared.Scale)
	if c.declared.Storage() == types.StoreInt64 {
		return appendIf(c.values, int64(x.Lo), outcome == valuetext.Parsed)
	}
	return appendIf(c.values, x, outcome == valuetext.Parsed)
}
