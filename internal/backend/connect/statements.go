package connect

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend/connect/client"
	"github.com/gleed/gleed/internal/backend/connect/translate"
	"github.com/gleed/gleed/internal/backend/connect/wire"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

// state is what a session of the server must have for an action.
type state struct {
	settings map[string]string
	names    *catalog.Snapshot
}

func (s state) equal(other state) bool {
	return s.names != nil && maps.Equal(s.settings, other.settings) && len(nameChanges(s.names, other.names)) == 0
}

// nameChanges returns the statements that lead from the current database, variables and SQL functions of one snapshot to
// those of another.
func nameChanges(from, to *catalog.Snapshot) (statements []*unresolved.SQL) {
	add := func(format string, args ...any) *unresolved.SQL {
		statements = append(statements, &unresolved.SQL{Text: fmt.Sprintf(format, args...)})
		return statements[len(statements)-1]
	}
	if from.Catalog != to.Catalog || from.Database != to.Database {
		add("USE %s", types.JoinName(to.Catalog, to.Database))
	}
	for _, name := range lo.Without(lo.Keys(from.Variables), lo.Keys(to.Variables)...) {
		add("DROP TEMPORARY VARIABLE %s", types.Quote(name))
	}
	for name, v := range to.Variables {
		if from.Variables[name] != v {
			add("DECLARE OR REPLACE VARIABLE %s %s", types.Quote(name), v.Type.DDL())
			add("SET VAR %s = :value", types.Quote(name)).
				Values = map[string]unresolved.Expr{"value": &unresolved.Literal{Value: v.Value}}
		}
	}
	for _, name := range lo.Without(lo.Keys(from.Routines), lo.Keys(to.Routines)...) {
		add("DROP TEMPORARY FUNCTION %s", types.Quote(name))
	}
	byAge := func(a, b *catalog.Function) int { return cmp.Compare(a.Order, b.Order) }
	for _, f := range slices.SortedFunc(maps.Values(to.Routines), byAge) {
		if from.Routines[f.Name.Object] != f {
			add("CREATE OR REPLACE TEMPORARY FUNCTION %s RETURN %s", f.Signature(types.Quote(f.Name.Object)), f.SQL)
		}
	}
	return statements
}

func (s server) changeNames(from, to *catalog.Snapshot) error {
	for _, statement := range nameChanges(from, to) {
		if _, err := s.execute(statement, catalog.None()); err != nil {
			return err
		}
	}
	return nil
}

// execute runs a statement, and returns its result.
func (s server) execute(statement *unresolved.SQL, names *catalog.Snapshot) (result *wire.Relation, err error) {
	text := *statement
	text.Input = &unresolved.Failed{Err: errs.New("UNSUPPORTED_FEATURE",
		"on a cluster, this statement cannot call a Go function")}
	translation, err := translate.Plan(s.env, s, names, &text)
	if err != nil {
		return nil, err
	}
	job := &wire.Command{SqlCommand: &wire.SQLCommand{Input: translation.Relation}}
	err = s.run(&wire.Plan{Command: job}, client.Receiver{Result: func(r *wire.Relation) { result = r }}, discard)
	return result, err
}

// rowsOf returns the result of a statement, which the server sends within a relation.
func (s server) rowsOf(result *wire.Relation) (schema []types.Field, batches []*vector.Batch, err error) {
	if result.GetLocalRelation().GetData() == nil {
		return nil, nil, nil
	}
	if schema, err = s.Schema(result); err != nil {
		return nil, nil, err
	}
	batches, err = wire.Decode(s.env, result.LocalRelation.Data)
	return schema, batches, err
}

// Execute implements backend.Cluster.
func (b *Backend) Execute(env *runenv.Env, statement *unresolved.SQL, names *catalog.Snapshot) ([]types.Field, []*vector.Batch,
	error) {
	r, err := b.lease(env, names)
	if err != nil {
		return nil, nil, err
	}
	s := server{b, r.Session, env}
	result, err := s.execute(statement, names)
	if err != nil {
		return nil, nil, err
	}
	return s.rowsOf(result)
}

// Use implements backend.Cluster. It has a session to itself, as the statement changes that.
func (b *Backend) Use(env *runenv.Env, statement *unresolved.SQL, names *catalog.Snapshot) (name catalog.Name, err error) {
	session, err := b.conn.Open(env.Ctx)
	if err != nil {
		return name, err
	}
	defer func() { err = cmp.Or(err, session.Release()) }()
	s := server{b, session, env}
	current := &catalog.Snapshot{Catalog: names.Catalog, Database: names.Database}
	if err := (&remote{Session: session}).configure(s, state{sparkSettings(env.Values), current}); err != nil {
		return name, err
	}
	if _, err := s.execute(statement, names); err != nil {
		return name, err
	}
	query := &wire.Relation{Sql: &wire.SQL{Query: "SELECT current_catalog(), current_schema()"}}
	err = s.run(&wire.Plan{Root: query}, client.Receiver{}, func(b *vector.Batch) error {
		name.Catalog, name.Database = b.Columns[0].Str(0), b.Columns[1].Str(0)
		return nil
	})
	return name, err
}

// Merge implements backend.Cluster.
func (b *Backend) Merge(env *runenv.Env, merge *command.Merge, table []string, names *catalog.Snapshot) error {
	r, err := b.lease(env, names)
	if err != nil {
		return err
	}
	s := server{b, r.Session, env}
	translated, err := translate.Merge(env, s, names, merge, table)
	if err != nil {
		return err
	}
	return s.run(&wire.Plan{Command: &wire.Command{MergeIntoTableCommand: translated}}, client.Receiver{}, discard)
}

// The ways in which Spark writes a table.
const saveAsTable, insertInto = 1, 2

// WriteTable implements backend.TableWriter.
func (q *query) WriteTable(name string, options format.Options, byPosition bool) error {
	mode := strings.ToLower(format.Or(options.Mode, store.ErrorIfExists))
	write := &wire.Write{Input: q.Relation, Table: &wire.SaveTable{TableName: name, SaveMethod: saveAsTable},
		Mode: saveModes[mode]}
	kind := storage.Kind(strings.ToLower(format.Or(options.Format, "")))
	switch {
	case write.Mode == 0 || options.ReplaceWhere != nil && kind != storage.Delta:
		return errs.New("UNSUPPORTED_FEATURE", "on a cluster, SaveAsTable replaces no single partitions: use INSERT OVERWRITE")
	case byPosition:
		write.Table.SaveMethod, write.Mode = insertInto, saveModes[format.Or(options.Mode, store.Append)]
	default:
		ofTables, err := storage.TableOptionsForSpark(kind, options)
		if err != nil {
			return err
		}
		write.Source, write.PartitioningColumns = options.Format, options.PartitionBy
		write.Options = lo.Assign(storage.OptionsForSpark(options), ofTables)
	}
	return q.run(&wire.Plan{Command: &wire.Command{WriteOperation: write}}, discard)
}
