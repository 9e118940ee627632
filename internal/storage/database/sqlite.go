package database

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
)

type sqlite struct{}

// SQLite takes a name in double quotes for text if there is no such column.
var sqliteSyntax = &syntax{
	name: "SQLite", quoteMark: "`", mostNameBytes: 1 << 16, hasInfinity: true,
	dropTemporary: "DROP TABLE IF EXISTS temp.%s", fingerprints: "fingerprint TEXT",
	// A transaction that starts with a read cannot wait for another writer, so it starts with a write that changes nothing.
	takeTurn: func(t *table) (take, giveBack string) { return "DELETE FROM " + t.quoted() + " WHERE 0", "" },
}

func (sqlite) syntax() *syntax { return sqliteSyntax }

func (sqlite) describe(ctx context.Context, db *sql.DB, t *table) ([]column, error) {
	described, err := queryTexts(ctx, db,
		"SELECT name, type FROM pragma_table_xinfo(?, nullif(?, '')) WHERE hidden <> 1 ORDER BY cid", t.name, t.schema)
	columns := make([]column, len(described))
	for i := 0; i < len(columns) && err == nil; i++ {
		c := &columns[i]
		c.Name, c.stored = described[i][0], strings.ToUpper(described[i][1])
		c.selected = t.quote(c.Name)
		if c.Type, c.compares = sqliteType(c.stored); c.Type.Kind == types.KindVoid {
			c.Type, err = typeByValues(ctx, db, t, c.selected)
		}
	}
	return columns, err
}

// sqliteType follows SQLite's rules of affinity, after the names that say more. It is void if only the values can tell. Times are
// text in any of several forms, so they are not compared there.
func sqliteType(declared string) (types.Type, comparison) {
	has := func(parts ...string) bool {
		return slices.ContainsFunc(parts, func(part string) bool { return strings.Contains(declared, part) })
	}
	switch {
	case has("BOOL"):
		return types.Boolean, onlyNulls
	case declared == "DATE":
		return types.Date, onlyNulls
	case declared == "TIMESTAMP_NTZ":
		return types.TimestampNTZ, onlyNulls
	case has("TIMESTAMP", "DATETIME"):
		return types.Timestamp, onlyNulls
	case has("DECIMAL", "NUMERIC") && has("("):
		t, _ := decimalOf(declared)
		return t, onlyNulls
	case has("INT"):
		return types.Long, exactOrder
	case has("CHAR", "CLOB", "TEXT"):
		return types.String, looseEquality
	case has("BLOB"):
		return types.Binary, onlyNulls
	case has("REAL", "FLOA", "DOUB"):
		return types.Double, exactOrder
	}
	return types.Void, onlyNulls
}

// typeByValues takes a pass over the column.
func typeByValues(ctx context.Context, db *sql.DB, t *table, column string) (types.Type, error) {
	found, err := queryTexts(ctx, db, fmt.Sprintf("SELECT DISTINCT typeof(%s) FROM %s", column, t.quoted()))
	switch classes := slices.Concat(found...); {
	case slices.Contains(classes, "blob"):
		return types.Binary, err
	case slices.Contains(classes, "text"):
		return types.String, err
	case slices.Contains(classes, "real"):
		return types.Double, err
	case slices.Contains(classes, "integer"):
		return types.Long, err
	}
	return types.String, err
}

var sqliteNames = map[types.Kind]string{
	types.KindVoid: "TEXT", types.KindBoolean: "BOOLEAN", types.KindByte: "INTEGER", types.KindShort: "INTEGER",
	types.KindInt: "INTEGER", types.KindLong: "INTEGER", types.KindFloat: "REAL", types.KindDouble: "REAL",
	types.KindString: "TEXT", types.KindBinary: "BLOB", types.KindDate: "DATE", types.KindTimestamp: "TIMESTAMP",
	types.KindTimestampNTZ: "TIMESTAMP_NTZ",
}

func (sqlite) typeFor(t types.Type, _ int) string {
	const digitsInDouble = 15
	switch {
	case t.Kind != types.KindDecimal:
		return sqliteNames[t.Kind]
	case t.Precision > digitsInDouble:
		return fmt.Sprintf("DECIMAL_TEXT(%d,%d)", t.Precision, t.Scale) // TEXT in the name keeps it from becoming a double.
	}
	return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
}

func (sqlite) parameter(int, types.Type) string { return "?" }

// equalsAny also finds the text that a program has stored as bytes.
func (sqlite) equalsAny(column string, values func() string) string {
	return column + " IN (" + values() + ", " + strings.ReplaceAll(values(), "?", "CAST(? AS BLOB)") + ")"
}

// fingerprint uses hex too, since quote ends a text at a NUL.
func (sqlite) fingerprint(columns []string) string {
	return "''" + each(" || quote(%[1]s) || hex(%[1]s) || ','", "", columns)
}

func (sqlite) newInserter(tx *transaction, table string, columns []column, _ []types.Type) inserter {
	const parameters = 250 // Some drivers search all the parameters for each one.
	return newRowInserter(tx, table, columns, parameters, func(column) string { return "?" })
}

func (sqlite) merge(m merge) (before, after []string) { return m.standard() }
