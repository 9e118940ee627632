package database

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/samber/lo"
	"golang.org/x/sync/semaphore"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/convert/sqlrows"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/storage/format"
)

// guessedRows stands for a table's size, which only a query could tell.
const guessedRows = 1 << 20

// NewSource returns a source that remembers the columns that it first finds, and queries the table for each action.
func NewSource(l Location, options format.Options) datasource.Source {
	return &source{Location: l, options: options, turn: semaphore.NewWeighted(1)}
}

type source struct {
	Location
	options format.Options
	turn    *semaphore.Weighted // guards table; unlike a mutex, it lets a cancelled action stop waiting
	table   *table
}

func (s *source) Open(env *runenv.Env) (_ datasource.Table, err error) {
	if s.turn.Acquire(env.Ctx, 1) != nil {
		return nil, env.Err()
	}
	defer s.turn.Release(1)
	if s.table == nil {
		if s.table, err = s.lookUp(env); err != nil {
			return nil, s.failed("read", err)
		}
	}
	return &reading{table: s.table, location: s.Location, env: env}, nil
}

func (s *source) lookUp(env *runenv.Env) (*table, error) {
	if err := checkOptions(s.options, "reading a database", "Schema"); err != nil {
		return nil, err
	}
	declared, err := s.options.Fields()
	if err != nil {
		return nil, err
	}
	t, err := s.find(env.Ctx)
	switch {
	case err != nil:
		return nil, err
	case len(t.columns) == 0:
		return nil, errs.New("TABLE_OR_VIEW_NOT_FOUND", "%s has no such table", t.syntax().name)
	case declared == nil:
		return t, nil
	}
	if t.columns, err = t.columnsFor(declared); err != nil {
		return nil, err
	}
	for i, f := range declared {
		if t.typeFor(f.Type, 0) == "" {
			return nil, errs.New("UNSUPPORTED_DATATYPE",
				"`%s` cannot be read as %s: read it as a string, and convert that", f.Name, f.Type)
		}
		if !f.Type.Equal(t.columns[i].Type) {
			t.columns[i].compares = onlyNulls
		}
		t.columns[i].Field = f
	}
	return t, nil
}

func checkOptions(options format.Options, use string, names ...string) error {
	if options.Origin != nil {
		return errs.New("INVALID_OPTIONS", "the options FS and Reader do not apply to %s", use)
	}
	return options.AllowOnly(use, names...)
}

// reading is a table as one action sees it and, once it has its columns, a scan of it.
type reading struct {
	*table
	location Location
	env      *runenv.Env
	limit    int64
	read     []int
	filters  []datasource.Filter
}

func (r *reading) Schema() []types.Field { return r.fields() }

func (r *reading) Estimate(columns []int) (rows, bytes int64) {
	const valueBytes = 16
	rows = cmp.Or(r.limit, guessedRows)
	return rows, rows * valueBytes * int64(len(columns))
}

// Limited implements a part of datasource.Limiter.
func (r *reading) Limited(rows int64) datasource.Table {
	limited := *r
	limited.limit = rows
	return &limited
}

func (r *reading) Scan(columns []int, filters []datasource.Filter) (datasource.Scan, error) {
	scan := *r
	scan.read, scan.filters = columns, filters
	return &scan, nil
}

func (*reading) Morsels() int { return 1 }

func (r *reading) NewReader() datasource.Reader {
	return func(_ int, emit expr.Emit) error {
		columns := lo.Map(r.read, func(c, _ int) column { return r.columns[c] })
		query, args := r.selection(columns, r.filters)
		if r.limit > 0 {
			query += fmt.Sprintf(" LIMIT %d", r.limit)
		}
		var downstream error
		err := stream(r.env, r.location.DB, query, args, columns, func(b *vector.Batch) error {
			downstream = emit(b)
			return downstream
		})
		return cmp.Or(downstream, r.env.Err(), r.location.failed("read", err))
	}
}

func (t *table) selection(columns []column, filters []datasource.Filter) (query string, args []any) {
	list := strings.Join(lo.Map(columns, func(c column, _ int) string { return c.selected }), ", ")
	condition, args := t.where(filters)
	return fmt.Sprintf("SELECT %s FROM %s WHERE %s", cmp.Or(list, "1"), t.quoted(), condition), args
}

// preparer is a database or a transaction.
type preparer interface {
	PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
}

// stream prepares its query, since MySQL otherwise sends a float with only six digits.
func stream(env *runenv.Env, db preparer, query string, args []any, columns []column, emit expr.Emit) error {
	ctx, cancel := context.WithCancel(env.Ctx)
	defer cancel()
	statement, err := db.PrepareContext(ctx, query)
	if err != nil {
		return err
	}
	defer func() { _ = statement.Close() }()
	rows, err := statement.QueryContext(ctx, args...)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	defer cancel() // Without that, a driver would read all the rows that are not wanted.
	return sqlrows.Stream(env, rows, lo.Map(columns, func(c column, _ int) types.Field { return c.Field }), emit)
}
