package database

import (
	"context"
	"database/sql"
	"fmt"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/columnar/types"
)

type postgres struct{}

var postgresSyntax = &syntax{
	name: "PostgreSQL", quoteMark: `"`, mostNameBytes: 63, hasNaN: true, hasInfinity: true,
	dropTemporary: "DROP TABLE IF EXISTS %s",
	fingerprints:  "fingerprint text",
	takeTurn: func(t *table) (take, giveBack string) {
		return fmt.Sprintf("SELECT pg_advisory_xact_lock(%d)", lockNumber(t)), ""
	},
}

func (postgres) syntax() *syntax { return postgresSyntax }

// postgresNames has each type as format_type spells it.
var postgresNames = map[types.Kind]string{
	types.KindBoolean: "boolean", types.KindShort: "smallint", types.KindInt: "integer", types.KindLong: "bigint",
	types.KindFloat: "real", types.KindDouble: "double precision", types.KindString: "text", types.KindBinary: "bytea",
	types.KindDate: "date", types.KindTimestamp: "timestamp with time zone",
	types.KindTimestampNTZ: "timestamp without time zone",
}

// postgresColumns gives each column's type without its length, as a cast to that would cut a value silently, and then with it.
// A domain stands for its base type.
const postgresColumns = `
	SELECT a.attname, format_type(coalesce(nullif(t.typbasetype, 0), t.oid), -1),
		format_type(coalesce(nullif(t.typbasetype, 0), t.oid), greatest(a.atttypmod, t.typtypmod))
	FROM pg_catalog.pg_attribute a JOIN pg_catalog.pg_type t ON t.oid = a.atttypid
	WHERE a.attrelid = to_regclass($1) AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum`

func (postgres) describe(ctx context.Context, db *sql.DB, t *table) ([]column, error) {
	described, err := queryTexts(ctx, db, postgresColumns, t.quoted())
	return lo.Map(described, func(d []string, _ int) column {
		c := column{Field: types.Field{Name: d[0], Type: types.String}, selected: t.quote(d[0]), stored: d[1]}
		switch kind, isKnown := lo.FindKey(postgresNames, c.stored); {
		case c.stored == "text" || c.stored == "character varying":
			c.compares = looseEquality
		case c.stored == "numeric":
			var isExact bool
			if c.Type, isExact = decimalOf(d[2]); isExact {
				c.compares = exactOrder
			}
		case isKnown:
			c.Type, c.compares = types.Type{Kind: kind}, exactOrder
		default:
			c.selected += "::text"
		}
		return c
	}), err
}

func (postgres) typeFor(t types.Type, _ int) string {
	switch t.Kind {
	case types.KindByte:
		return "smallint"
	case types.KindVoid:
		return "text"
	case types.KindDecimal:
		return fmt.Sprintf("numeric(%d,%d)", t.Precision, t.Scale)
	}
	return postgresNames[t.Kind]
}

func (p postgres) parameter(n int, t types.Type) string {
	return fmt.Sprintf("$%d::%s", n, p.typeFor(t, 0))
}

func (postgres) equalsAny(column string, values func() string) string {
	return column + " IN (" + values() + ")"
}

func (postgres) fingerprint(columns []string) string {
	return "encode(sha256(convert_to(ROW(" + strings.Join(columns, ", ") + ")::text, 'UTF8')), 'hex')"
}

func (postgres) merge(m merge) (before, after []string) {
	before, after = m.standard()
	return before, append([]string{"ANALYZE " + m.temporary}, after...)
}

// newInserter has unnest in the select list, where it does not first copy its rows as it does in FROM.
func (p postgres) newInserter(tx *transaction, table string, columns []column, from []types.Type) inserter {
	var names, values []string
	for i, c := range columns {
		value := "unnest(" + p.parameter(i+1, from[i]) + "[])"
		if p.typeFor(from[i], 0) == "text" {
			value += "::" + c.stored // Text becomes a uuid, json or an enum only when it is asked to.
		}
		names, values = append(names, postgresSyntax.quote(c.Name)), append(values, value)
	}
	statement := fmt.Sprintf("INSERT INTO %s (%s) SELECT %s", table, strings.Join(names, ", "), strings.Join(values, ", "))
	return &arrayInserter{tx: tx, statement: statement, arrays: make([][]byte, len(columns))}
}
