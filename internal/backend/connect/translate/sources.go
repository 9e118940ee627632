package translate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

func (s *step) read(source datasource.Source) *wire.Relation {
	if rows, ok := source.(*memtable.Rows); ok {
		return s.local(rows)
	}
	if stream, ok := source.(datasource.Stream); ok {
		return s.stream(stream)
	}
	files, ok := source.(storage.Described)
	if !ok {
		return s.local(must(memtable.Load(s.env, source)))
	}
	dataset := must(files.ForSpark(s.env, false))
	s.Reads = append(s.Reads, dataset.Paths...)
	return readOf(dataset)
}

func readOf(dataset storage.ForSpark) *wire.Relation {
	source := &wire.DataSource{Format: &dataset.Format, Schema: dataset.Schema, Options: dataset.Options, Paths: dataset.Paths}
	return &wire.Relation{Read: &wire.Read{DataSource: source}}
}

func (s *step) values(n *unresolved.Values) *wire.Relation {
	if len(n.Rows[0]) == 0 {
		return Project(OneRow())
	}
	rows := lo.Map(n.Rows, func(row []unresolved.Expr, _ int) *wire.Expression {
		return Function("struct", lo.Map(row, func(e unresolved.Expr, c int) *wire.Expression {
			return alias(s.expr(e, scope{}), "col"+strconv.Itoa(c+1))
		})...)
	})
	return Project(OneRow(), Function("inline", Function("array", rows...)))
}

// sql leaves the text to Spark's parser, unless a Go function in it needs the care that only a plan can give.
func (s *step) sql(n *unresolved.SQL) *wire.Relation {
	// Spark takes no reference under a name with a dot.
	if n.CallsUser || slices.ContainsFunc(n.Lookups, catalog.IsGlobal) {
		return s.input()
	}
	query := &wire.SQL{Query: n.Text, NamedArguments: lo.MapValues(n.Values, func(e unresolved.Expr, _ string) *wire.Expression { return s.expr(e, scope{}) })}
	for _, name := range slices.Sorted(maps.Keys(n.Tables)) {
		s.subqueries = append(s.subqueries, identified(aliased(s.relation(n.Tables[name]), name)))
	}
	for _, parts := range lo.UniqBy(n.Lookups, func(parts []string) string { return strings.ToLower(quote(parts...)) }) {
		if view := s.namesOf(n.Names).View(parts); view != nil {
			s.subqueries = append(s.subqueries, identified(aliased(s.relation(view), strings.Join(parts, "."))))
		}
	}
	return &wire.Relation{Sql: query}
}

func aliased(input *wire.Relation, name string) *wire.Relation {
	return &wire.Relation{SubqueryAlias: &wire.SubqueryAlias{Input: input, Alias: name}}
}

// namesOf returns the names that a node keeps, or else the session's.
func (s *step) namesOf(kept unresolved.Names) *catalog.Snapshot {
	names, _ := kept.(*catalog.Snapshot)
	return cmp.Or(names, s.names)
}

func (s *step) table(n *unresolved.TableName) *wire.Relation {
	if n.At != nil || n.ChangesFrom != nil {
		panic(errs.New("UNSUPPORTED_FEATURE",
			"on a cluster, one query cannot have both a Go function and AS OF or table_changes: make a view of that first"))
	}
	if view := s.namesOf(n.Names).View(n.Parts); view != nil {
		return aliased(s.relation(view), n.Parts[len(n.Parts)-1])
	}
	return &wire.Relation{Read: &wire.Read{NamedTable: &wire.NamedTable{UnparsedIdentifier: quote(n.Parts...)}}}
}

func (s *step) view(n *unresolved.View) *wire.Relation {
	if n.Columns == nil {
		return aliased(s.input(), n.Name)
	}
	return aliased(renamed(s.input(), types.Names(n.Columns)), n.Name)
}
