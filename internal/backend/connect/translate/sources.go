package translate

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/table/memtable"
)

const (
	// Rows in memory go inside the plan up to inlineBytes. More are uploaded, once, in pieces of about pieceBytes.
	inlineBytes, pieceBytes = 1 << 20, 8 << 20
	// maxLocalBytes is the server's default limit.
	maxLocalBytes = 3 << 30
)

func (s *step) read(source datasource.Source) *wire.Relation {
	if rows, ok := source.(*memtable.Rows); ok {
		return s.local(rows)
	}
	dataset := must(source.(storage.Described).ForSpark(s.env, false))
	s.Reads = append(s.Reads, dataset.Paths...)
	return &wire.Relation{Read: &wire.Read{DataSource: &wire.DataSource{Format: &dataset.Format, Schema: dataset.Schema, Options: dataset.Options, Paths: dataset.Paths}}}
}

func (s *step) local(rows *memtable.Rows) *wire.Relation {
	schema, runs := rows.Contents()
	fields, batches := wire.Numbered(lo.Map(schema, func(f types.Field, _ int) types.Type { return f.Type })), slices.Concat(runs...)
	r := new(wire.Relation)
	switch size := lo.SumBy(batches, (*vector.Batch).Size); {
	case size > maxLocalBytes:
		refuse("rows in memory cannot go to a cluster past 3 GiB: write them to storage that it reads")
	case size <= inlineBytes:
		r.LocalRelation = &wire.LocalRelation{Data: must(wire.Encode(s.env, fields, batches...))}
	default:
		r.ChunkedCachedLocalRelation = new(wire.UploadedRelation)
		for _, piece := range vector.Divide(batches, max(1, int(int64(lo.SumBy(batches, func(b *vector.Batch) int { return b.Rows }))*pieceBytes/size))) {
			data := must(wire.Encode(s.env, fields, piece...))
			hash := fmt.Sprintf("%x", sha256.Sum256(data))
			check(s.server.Upload("cache/"+hash, data))
			r.ChunkedCachedLocalRelation.DataHashes = append(r.ChunkedCachedLocalRelation.DataHashes, hash)
		}
	}
	return Project(r, lo.Map(schema, func(f types.Field, c int) *wire.Expression {
		// Arrow does not say which fields an interval has.
		if f.Type.Contains(types.KindDayTime) || f.Type.Contains(types.KindYearMonth) {
			return alias(cast(numberedColumn(c), f.Type), f.Name)
		}
		return alias(numberedColumn(c), f.Name)
	})...)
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
	if n.CallsUser {
		return s.input()
	}
	query := &wire.SQL{Query: n.Text, NamedArguments: lo.MapValues(n.Values, func(e unresolved.Expr, _ string) *wire.Expression { return s.expr(e, scope{}) })}
	for _, name := range slices.Sorted(maps.Keys(n.Tables)) {
		s.subqueries = append(s.subqueries, identified(&wire.Relation{SubqueryAlias: &wire.SubqueryAlias{Input: s.relation(n.Tables[name]), Alias: name}}))
	}
	return &wire.Relation{Sql: query}
}
