package database

import (
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
)

type mysql struct{ isMariaDB bool }

var mysqlSyntax = &syntax{
	name: "MySQL", quoteMark: "`", mostNameBytes: 256, commitsDDL: true, dropTemporary: "DROP TEMPORARY TABLE IF EXISTS %s",
	fingerprints: "fingerprint BINARY(64), KEY (fingerprint)",
	takeTurn: func(t *table) (take, giveBack string) {
		const secondsPerYear = 365 * 24 * 60 * 60
		name := fmt.Sprintf("'gleed %d'", lockNumber(t))
		return fmt.Sprintf("DO get_lock(%s, %d)", name, secondsPerYear), "DO release_lock(" + name + ")"
	},
}

func (mysql) syntax() *syntax { return mysqlSyntax }

// inUTC is the comment of a DATETIME column that holds instants. MySQL's own TIMESTAMP reaches only from 1970 to 2038.
const inUTC = "UTC"

const mysqlColumns = `
	SELECT column_name, data_type, column_type, column_comment, character_set_name FROM information_schema.columns
	WHERE table_schema = coalesce(nullif(?, ''), database()) AND table_name = ? ORDER BY ordinal_position`

// mysqlTypes has each type, and then the one for its unsigned form.
var mysqlTypes = map[string][2]types.Type{
	"tinyint": {types.Byte, types.Short}, "smallint": {types.Short, types.Int}, "mediumint": {types.Int, types.Int},
	"int": {types.Int, types.Long}, "bigint": {types.Long, types.Decimal(20, 0)}, "double": {types.Double, types.Double},
}

func (mysql) describe(ctx context.Context, db *sql.DB, t *table) ([]column, error) {
	described, err := queryTexts(ctx, db, mysqlColumns, t.schema, t.name)
	return lo.Map(described, func(d []string, _ int) column {
		return mysqlColumn(d[0], strings.ToLower(d[1]), strings.ToLower(d[2]), d[3], d[4])
	}), err
}

// mysqlColumn selects times as text, since a driver may give them in a zone of its own.
func mysqlColumn(name, family, stored, comment, charset string) column {
	c := column{Field: types.Field{Name: name, Type: types.String}, selected: mysqlSyntax.quote(name), stored: stored}
	asText := "CAST(" + c.selected + " AS CHAR)"
	switch numbers, isNumber := mysqlTypes[family]; {
	case stored == "tinyint(1)":
		c.Type, c.compares = types.Boolean, exactOrder
	case isNumber:
		c.Type, c.compares = numbers[vector.Bit(strings.Contains(stored, "unsigned"))], exactOrder
	case family == "float":
		c.Type = types.Float
	case family == "decimal":
		var isExact bool
		if c.Type, isExact = decimalOf(stored); isExact {
			c.compares = exactOrder
		}
	case stored == "bit(1)":
		c.Type, c.selected = types.Boolean, c.selected+" + 0"
	case family == "date":
		c.Type, c.selected, c.compares = types.Date, asText, exactOrder
	case family == "datetime" && comment == inUTC:
		c.Type, c.selected, c.compares = types.Timestamp, asText, exactOrder
	case family == "datetime":
		c.Type, c.selected, c.compares = types.TimestampNTZ, asText, exactOrder
	case family == "timestamp":
		c.Type = types.Timestamp
		seconds := "nullif(unix_timestamp(" + c.selected + "), 0)"
		c.selected = "CAST(TIMESTAMP '1970-01-01 00:00:00' + INTERVAL " + seconds + " SECOND AS CHAR)"
	case family == "bit" || strings.HasSuffix(family, "blob") || strings.HasSuffix(family, "binary"):
		c.Type = types.Binary
	case charset == "utf8mb4" && (family == "varchar" || strings.HasSuffix(family, "text")):
		c.compares = looseEquality // With another character set, a value that it lacks is an error.
	}
	return c
}

var mysqlNames = map[types.Kind]string{
	types.KindBoolean: "BOOLEAN", types.KindByte: "TINYINT", types.KindShort: "SMALLINT", types.KindInt: "INT",
	types.KindLong: "BIGINT", types.KindFloat: "FLOAT", types.KindDouble: "DOUBLE", types.KindBinary: "LONGBLOB",
	types.KindDate: "DATE", types.KindTimestampNTZ: "DATETIME(6)", types.KindTimestamp: "DATETIME(6) COMMENT '" + inUTC + "'",
}

func (m mysql) typeFor(t types.Type, keys int) string {
	// A key has at most 3,072 bytes, and a character takes four.
	keyLength := 768 / max(keys, 1)
	// The usual collations take 'a', 'A' and 'a ' for one key.
	collation := " COLLATE utf8mb4_0900_bin"
	if m.isMariaDB {
		collation = " COLLATE utf8mb4_nopad_bin"
	}
	switch isText := t.Kind == types.KindString || t.Kind == types.KindVoid; {
	case isText && keys > 0:
		return fmt.Sprintf("VARCHAR(%d)%s", keyLength, collation)
	case isText:
		return "LONGTEXT" + collation
	case t.Kind == types.KindBinary && keys > 0:
		return fmt.Sprintf("VARBINARY(%d)", keyLength)
	case t.Kind == types.KindDecimal:
		return fmt.Sprintf("DECIMAL(%d,%d)", t.Precision, t.Scale)
	}
	return mysqlNames[t.Kind]
}

func (m mysql) parameter(_ int, t types.Type) string {
	if t.Kind == types.KindDecimal {
		return "CAST(? AS " + m.typeFor(t, 0) + ")" // Text would be compared as a double.
	}
	return "?"
}

func (mysql) equalsAny(column string, values func() string) string {
	return column + " IN (" + values() + ")"
}

func (mysql) fingerprint(columns []string) string {
	return "CAST(sha2(concat(''" + each(", coalesce(hex(CAST(%s AS BINARY)), 'null'), ','", "", columns) + "), 256) AS BINARY)"
}

func (mysql) newInserter(tx *transaction, table string, columns []column, _ []types.Type) inserter {
	const parameters = 4000
	return newRowInserter(tx, table, columns, parameters, func(c column) string {
		if strings.HasPrefix(c.stored, "timestamp") {
			return "convert_tz(?, '+00:00', @@session.time_zone)"
		}
		return "?"
	})
}

// merge marks the rows that it has matched, so that it needs an index only on the temporary table.
func (mysql) merge(m merge) (before, after []string) {
	const matched = "`gleed matched`"
	indexed := lo.Map(m.keyColumns, func(c column, i int) string { return m.keys[i] + indexPrefix(c.stored, len(m.keys)) })
	changes := append(lo.Map(m.others, func(name string, _ int) string { return "old." + name + " = fresh." + name }),
		"fresh."+matched+" = 1")
	before = []string{fmt.Sprintf("CREATE TEMPORARY TABLE %s (%s BOOLEAN NOT NULL DEFAULT 0, KEY (%s)) SELECT %s FROM %s LIMIT 0",
		m.temporary, matched, strings.Join(indexed, ", "), m.all("%s"), m.table)}
	return before, []string{
		fmt.Sprintf("UPDATE %s AS old JOIN %s AS fresh ON %s SET %s", m.table, m.temporary, m.matches(),
			strings.Join(changes, ", ")),
		fmt.Sprintf("INSERT INTO %s (%s) SELECT %[2]s FROM %s WHERE NOT %s", m.table, m.all("%s"), m.temporary, matched),
	}
}

// indexPrefix returns how much of a column to index, if it is too long for all of it.
func indexPrefix(stored string, keys int) string {
	room := 768 / keys
	family, length, _ := strings.Cut(strings.TrimSuffix(stored, ")"), "(")
	declared, _ := strconv.Atoi(length)
	isLong := strings.HasPrefix(family, "var") && declared > room
	if isLong || strings.HasSuffix(family, "text") || strings.HasSuffix(family, "blob") {
		return fmt.Sprintf("(%d)", min(room, 255))
	}
	return ""
}

// checkTransactional refuses a table in which a failed write would leave rows behind.
func checkTransactional(ctx context.Context, db *sql.DB, t *table) error {
	engines, err := queryTexts(ctx, db, `
		SELECT t.engine FROM information_schema.tables t JOIN information_schema.engines e ON e.engine = t.engine
		WHERE t.table_schema = coalesce(nullif(?, ''), database()) AND t.table_name = ?
			AND e.transactions <> 'YES'`, t.schema, t.name)
	if len(engines) > 0 {
		return errs.New("UNSUPPORTED_FEATURE", "its engine, %s, has no transactions: change it to InnoDB", engines[0][0])
	}
	return err
}
