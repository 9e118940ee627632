package iceberg_test

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/dev/tabletest"
	dfio "github.com/gleed/gleed/io"
)

type record = tabletest.Record

// key is a field of a partition spec, with the transform as the metadata spells it.
type key struct {
	Column    string `json:"column"`
	Transform string `json:"transform"`
}

var transformWithWidth = regexp.MustCompile(`^(\w+)\[(\d+)]$`)

// String returns the key as SQL.
func (k key) String() string {
	if match := transformWithWidth.FindStringSubmatch(k.Transform); match != nil {
		return fmt.Sprintf("%s(%s, `%s`)", match[1], match[2], k.Column)
	}
	if k.Transform == "identity" {
		return "`" + k.Column + "`"
	}
	return fmt.Sprintf("%ss(`%s`)", k.Transform, k.Column)
}

func partitionedBy(keys ...key) string {
	if len(keys) == 0 {
		return ""
	}
	return "PARTITIONED BY (" + strings.Join(lo.Map(keys, func(k key, _ int) string { return k.String() }), ", ") + ")"
}

// operation is one of either engine, as testdata/peer.py takes it.
type operation struct {
	Op         string            `json:"op"`
	Table      string            `json:"table"`
	URI        string            `json:"uri,omitempty"`
	Credential string            `json:"credential,omitempty"`
	Where      string            `json:"where,omitempty"`
	Version    *int64            `json:"version,omitempty"`
	Rows       []record          `json:"rows,omitempty"`
	Keys       []key             `json:"keys,omitempty"`
	Properties map[string]string `json:"properties,omitempty"`
	// Counter is the name that the column n has after the operation.
	Counter string `json:"counter,omitempty"`
	File    string `json:"file,omitempty"`
}

type engine func(l *lake, o operation) []record

// startPeer returns PyIceberg. In a hadoop catalog it can only read.
func startPeer(t *testing.T) engine {
	operations, answers := tabletest.StartPeer(t, "GLEED_ICEBERG_PYTHON", "pyiceberg")
	return func(l *lake, o operation) []record {
		l.t.Helper()
		if l.server == nil {
			o.Table = filepath.Join(l.warehouse, "db", o.Table)
		} else {
			o.Table, o.URI, o.Credential = "db."+o.Table, l.server.URL, "me:"+clientSecret
		}
		l.must(operations.Encode(o))
		var reply struct {
			Rows  []record
			Error string
		}
		l.must(answers.Decode(&reply))
		if reply.Error != "" {
			l.t.Fatal(reply.Error)
		}
		return reply.Rows
	}
}

func gleedEngine(l *lake, o operation) []record {
	l.t.Helper()
	values := lo.Map(o.Rows, func(r record, _ int) []any { return []any{r.ID, r.P, r.N, r.S, time.UnixMicro(r.At)} })
	columns := "id long, p string, " + cmp.Or(o.Counter, "n") + " int, s string, at timestamp"
	save := func(opts ...dfio.Option) {
		l.must(l.FromRows(columns, values).SaveAsTable(l.t.Context(), o.Table, opts...))
	}
	switch o.Op {
	case "read":
		return l.records(o)
	case "create":
		l.run(fmt.Sprintf("CREATE TABLE %s (%s) %s", o.Table, columns, partitionedBy(o.Keys...)))
		for property, value := range o.Properties {
			l.run(fmt.Sprintf("ALTER TABLE %s SET TBLPROPERTIES ('%s' = '%s')", o.Table, property, value))
		}
		save(dfio.Mode(dfio.Append))
	case "append":
		save(dfio.Mode(dfio.Append))
	case "overwrite":
		if o.Where == "" {
			save(dfio.Mode(dfio.Overwrite))
		} else {
			save(dfio.Mode(dfio.Overwrite), dfio.ReplaceWhere(o.Where))
		}
	case "upsert":
		save(dfio.Mode(dfio.Upsert), dfio.Key("id"))
	case "merge":
		l.must(l.FromRows(columns, values).Alias("source").MergeInto(o.Table, o.Table+".id = source.id").
			WhenMatched("source." + o.Counter + " IS NULL").Delete().
			WhenMatched().UpdateAll().
			WhenNotMatched().InsertAll().
			Merge(l.t.Context()))
	case "update":
		l.run(fmt.Sprintf("UPDATE %s SET %s = %[2]s + 1 WHERE %s", o.Table, o.Counter, o.Where))
	case "delete":
		l.run("DELETE FROM " + o.Table + " WHERE " + o.Where)
	case "compact":
		l.run("OPTIMIZE " + o.Table)
	case "restore":
		l.run(fmt.Sprint("RESTORE ", o.Table, " TO VERSION AS OF ", *o.Version))
	case "rename":
		l.run("ALTER TABLE " + o.Table + " RENAME COLUMN " + l.counterOf(o.Table) + " TO " + o.Counter)
	case "widen":
		l.run("ALTER TABLE " + o.Table + " ALTER COLUMN " + o.Counter + " TYPE bigint")
	case "renew":
		l.run("ALTER TABLE "+o.Table+" DROP COLUMN s", "ALTER TABLE "+o.Table+" ADD COLUMN s string")
	default:
		l.t.Fatal("no such operation:", o.Op)
	}
	return nil
}

// counterOf returns the name that the column n has in a relation.
func (l *lake) counterOf(relation string) string {
	l.t.Helper()
	names, err := l.SQL("SELECT * FROM " + relation).Columns(l.t.Context())
	l.must(err)
	return lo.FindOrElse(names, "", func(name string) bool { return name[0] == 'n' })
}

func (l *lake) records(o operation) (rows []record) {
	l.t.Helper()
	relation := o.Table
	if o.Version != nil {
		relation += fmt.Sprint(" VERSION AS OF ", *o.Version)
	}
	query := fmt.Sprintf("SELECT id, p, bigint(%s) AS n, s, unix_micros(at) AS at, '' AS change FROM %s WHERE %s",
		l.counterOf(relation), relation, cmp.Or(o.Where, "true"))
	l.must(l.SQL(query).CollectInto(l.t.Context(), &rows))
	return rows
}
