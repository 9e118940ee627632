package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
)

// dialect is what differs from one database to another.
type dialect interface {
	syntax() *syntax
	// describe returns the columns of a table, or none if it does not exist.
	describe(ctx context.Context, db *sql.DB, t *table) ([]column, error)
	// typeFor returns the type of a new column that is one of so many keys, or none. It is empty if there is no such type.
	typeFor(t types.Type, keys int) string
	// parameter returns the SQL for parameter n, from 1, which holds a value of type t.
	parameter(n int, t types.Type) string
	// equalsAny returns a condition for a column with looseEquality.
	equalsAny(column string, values func() string) string
	// fingerprint returns SQL for a short text that differs if any of the columns does, whatever their collations.
	fingerprint(columns []string) string
	// newInserter returns what adds rows of the given types to some columns of a table.
	newInserter(tx *transaction, table string, columns []column, from []types.Type) inserter
	// merge returns the statements that upsert the rows of a temporary table, and before them those that create it.
	merge(m merge) (before, after []string)
}

// syntax is the plain facts of a dialect.
type syntax struct {
	name          string
	quoteMark     string
	mostNameBytes int
	// hasNaN and hasInfinity are set if a column can hold those.
	hasNaN, hasInfinity bool
	// commitsDDL is set if CREATE TABLE ends a transaction.
	commitsDDL bool
	// takeTurn returns the first statement of a transaction that changes a table's rows, which waits for others like it, and
	// perhaps one for afterwards. Without that, two writes would each miss the rows that the other adds.
	takeTurn func(t *table) (take, giveBack string)
	// fingerprints defines a table of them.
	fingerprints string
	// dropTemporary is a format for the statement that drops a temporary table.
	dropTemporary string
}

func (s *syntax) quote(name string) string {
	return s.quoteMark + strings.ReplaceAll(name, s.quoteMark, s.quoteMark+s.quoteMark) + s.quoteMark
}

// dialectOf asks the database, since a driver may be wrapped in another.
func dialectOf(ctx context.Context, db *sql.DB) (dialect, error) {
	var version string
	err := db.QueryRowContext(ctx, "SELECT version()").Scan(&version)
	switch {
	case err != nil:
		if db.QueryRowContext(ctx, "SELECT sqlite_version()").Scan(&version) == nil {
			return sqlite{}, nil
		}
		return nil, err
	case strings.HasPrefix(version, "PostgreSQL"):
		return postgres{}, nil
	case version != "" && version[0] >= '0' && version[0] <= '9':
		return mysql{isMariaDB: strings.Contains(version, "MariaDB")}, nil
	}
	return nil, errs.New("UNSUPPORTED_FEATURE",
		"the database is %.40q, and not PostgreSQL, MySQL or SQLite: read it with FromSQLRows",
		version)
}

// decimalOf reads the precision and scale in a type such as numeric(10,2). Without them, the type is Spark's for that, and
// holds only rounded values.
func decimalOf(stored string) (t types.Type, isExact bool) {
	_, arguments, found := strings.Cut(strings.ReplaceAll(stored, " ", ""), "(")
	var precision, scale int
	_, _ = fmt.Sscanf(arguments, "%d,%d", &precision, &scale) // The scale may be absent.
	const usualScale = 18
	if !found || precision < 1 || precision > types.MaxPrecision || scale < 0 || scale > precision {
		if !found {
			scale = usualScale
		}
		return types.Decimal(types.MaxPrecision, min(max(scale, 0), usualScale)), false
	}
	return types.Decimal(precision, scale), true
}

// merge is the names in an upsert, all quoted.
type merge struct {
	table, temporary string
	// keys and others are the columns that are written.
	keys, others []string
	keyColumns   []column
}

// each spells a format for each column, and joins the results.
func each(format, separator string, columns []string) string {
	return strings.Join(lo.Map(columns, func(name string, _ int) string { return fmt.Sprintf(format, name) }), separator)
}

func (m merge) all(format string) string { return each(format, ", ", slices.Concat(m.keys, m.others)) }

// matches is the condition between the table, called old, and the temporary one, called fresh.
func (m merge) matches() string { return each("old.%[1]s = fresh.%[1]s", " AND ", m.keys) }

// standard is dialect.merge with UPDATE FROM. Unlike ON CONFLICT, it needs no unique index on the keys.
func (m merge) standard() (before, after []string) {
	create := fmt.Sprintf("CREATE TEMPORARY TABLE %s AS SELECT %s FROM %s LIMIT 0", m.temporary, m.all("%s"), m.table)
	update := fmt.Sprintf("UPDATE %s AS old SET %s FROM %s AS fresh WHERE %s",
		m.table, each("%[1]s = fresh.%[1]s", ", ", m.others), m.temporary, m.matches())
	insert := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s FROM %s AS fresh LEFT JOIN %s AS old ON %s WHERE old.%s IS NULL",
		m.table, m.all("%s"), m.all("fresh.%s"), m.temporary, m.table, m.matches(), m.keys[0])
	if len(m.others) == 0 {
		return []string{create}, []string{insert}
	}
	return []string{create}, []string{update, insert}
}

// lockNumber stands for a table in a lock, with or without its schema.
func lockNumber(t *table) uint64 { return xxhash.Sum64String("gleed "+t.name) >> 1 }
