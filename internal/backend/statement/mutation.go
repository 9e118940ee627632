package statement

import (
	"slices"
	"strconv"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/fileschema"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// mutation plans the writes of one transaction on a versioned table.
type mutation struct {
	*runner
	*versioned.Mutation
	target *versionedTable
}

// effectColumn has the versioned.Effect of each row in a plan that changes rows.
const effectColumn = "_gleed_effect"

func (r *runner) mutate(v *versionedTable, operation string, options format.Options) *mutation {
	m := &mutation{r, must(versioned.Begin(r.env, v.Table, v.base, options)), v}
	m.Operation, m.Parameters = operation, map[string]string{}
	return m
}

// defined returns the table as the transaction has it. A generated column may be null here, as it is computed last.
func (m *mutation) defined() *catalog.Table {
	t := m.target.entry.As(m.Definition())
	for i, c := range t.Columns {
		t.Columns[i].NotNull = c.NotNull && !lo.HasKey(m.Definition().Generated, c.Name)
	}
	return t
}

// add writes new rows, which have the table's columns.
func (m *mutation) add(rows unresolved.Node) { m.write(m.checked(rows, false), m.NewRows()) }

// apply runs a plan that has the table's columns, the effect and the address of each row. Then it rewrites the changed files.
func (m *mutation) apply(effects unresolved.Node) {
	m.write(m.checked(effects, true), m.Effects(), effectColumn, versioned.FileColumn, versioned.RowColumn)
	m.copy(m.Rewrite())
}

func (m *mutation) copy(copies []versioned.Copy) {
	for _, c := range copies {
		old := must(m.Listing()).Columns
		values := lo.Map(types.PlainFields(m.Definition().Columns), func(f types.Field, i int) unresolved.Expr {
			if i < len(old) && old[i].Type.Plain().Equal(f.Type) {
				return column(f.Name)
			}
			// The transaction has added the column, or fields of it.
			value := null()
			if i < len(old) {
				value = column(f.Name)
			}
			return named(&unresolved.Store{Input: value, To: f, ByName: true, AllowMissing: true}, f.Name)
		})
		m.write(&unresolved.Project{Unary: over(&unresolved.Read{Source: c.Source}), Exprs: values}, c.Sink)
	}
}

// write gives a sink the table's columns, the keys of the partitions, and any more columns that are named.
func (m *mutation) write(rows unresolved.Node, sink datasource.Sink, more ...string) {
	columns := m.Definition().Columns
	values := lo.Map(columns, func(f types.Field, _ int) unresolved.Expr { return column(f.Name) })
	for _, key := range must(m.Layout()).Keys {
		values = append(values, keyOf(key, "partition_"+strconv.Itoa(len(values)), columns))
	}
	for _, name := range more {
		values = append(values, column(name))
	}
	check(m.Run(&unresolved.Project{Unary: over(rows), Exprs: values}, func(_ *runenv.Env, q backend.Query) error {
		return q.Write(sink)
	}))
}

func keyOf(key versioned.Key, name string, fields []types.Field) unresolved.Expr {
	source := &unresolved.Name{}
	for _, position := range key.Path {
		source.Parts, fields = append(source.Parts, fields[position].Name), fields[position].Type.Fields
	}
	if key.Apply == nil {
		return source
	}
	transform := func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		return key.Apply(c.Arena.Flatten(args[0]))
	}
	return callOf(name, key.Type, transform, source)
}

// callOf returns a call of a kernel that sees nulls, and may fail.
func callOf(name string, result types.Type, kernel expr.Kernel, args ...unresolved.Expr) unresolved.Expr {
	bind := func(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
		return kit.Call(name, result, kit.Kernel(expr.OwnNulls, kernel).Failing(true), args...), nil
	}
	return &unresolved.Call{Name: name, Args: args, User: &expr.Function{Name: name, MaxArgs: expr.Variadic, Bind: bind}}
}

// finish commits the mutation, unless it would change nothing.
func (m *mutation) finish() {
	hasEvolved := !slices.EqualFunc(m.Definition().Columns, m.target.base.Definition().Columns, isSameField)
	if m.HasFiles() || m.Txn != nil || hasEvolved {
		m.publish(m.target, m.Commit)
	}
}

func isSameField(a, b types.Field) bool {
	return a.Name == b.Name && a.Type.Plain().DDL() == b.Type.Plain().DDL()
}

// evolve adds the columns and the nested fields that the table lacks.
func (m *mutation) evolve(fields []types.Field) {
	for _, added := range missingFields(nil, m.Definition().Columns, fields) {
		check(m.Alter(added))
	}
}

func missingFields(parent []string, has, wanted []types.Field) (missing []versioned.AddColumn) {
	for i, position := range fileschema.Match(types.Names(wanted), types.Names(has)) {
		switch f := wanted[i]; {
		case position < 0:
			missing = append(missing, versioned.AddColumn{Parent: parent, Field: catalog.ColumnsOf(wanted[i : i+1])[0].Field()})
		case f.Type.Kind == has[position].Type.Kind:
			within := append(slices.Clip(parent), has[position].Name)
			missing = append(missing, missingFields(within, has[position].Type.Fields, f.Type.Fields)...)
		}
	}
	return missing
}
