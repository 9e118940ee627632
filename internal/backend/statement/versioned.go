package statement

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/store"
	"github.com/gleed/gleed/internal/storage/table/versioned"
)

// versionedTable is a Delta Lake or Iceberg table that a statement works on.
type versionedTable struct {
	versioned.Table
	// entry has no name for a table at a path.
	entry *catalog.Table
	// base is the latest version, or nil if there is no table yet.
	base versioned.Snapshot
}

func (v *versionedTable) String() string { return labelOf(v.entry) }

// labelOf returns a table's name or, if it has none, its path.
func labelOf(t *catalog.Table) string {
	if t.Name.Object == "" {
		return store.Redact(t.Location)
	}
	return t.Name.String()
}

// defined returns the table's entry with its latest definition.
func (v *versionedTable) defined() *catalog.Table { return v.entry.As(v.base.Definition()) }

func (r *runner) openVersioned(entry *catalog.Table) *versionedTable {
	table := must(r.names.OpenVersioned(r.env, entry))
	return &versionedTable{Table: table, entry: entry, base: must(table.Snapshot(versioned.At{}))}
}

func (v *versionedTable) existing() *versionedTable {
	if v.base == nil {
		check(versioned.NoTable(v.entry.Format, store.Redact(v.entry.Location)))
	}
	return v
}

// entryAtPath returns the table that a name such as delta.`path` stands for, or nil if it is no such name.
func (r *runner) entryAtPath(parts []string) *catalog.Table {
	t := &catalog.Table{Format: strings.ToLower(parts[0]), Location: parts[len(parts)-1], External: true}
	if len(parts) != 2 || !t.IsVersioned() {
		return nil
	}
	name, in, err := r.names.Qualify(parts)
	if err == nil && (name.Catalog == t.Format || must(in.Database(r.env, name.Database)) != nil) {
		return nil // A catalog or a database has the format's name.
	}
	check(catalog.CheckPathsAllowed(r.env))
	return t
}

// findVersioned returns nil if a name is not that of a versioned table.
func (r *runner) findVersioned(parts []string) *versionedTable {
	if r.names.View(parts) != nil {
		return nil
	}
	t := must(r.names.Table(r.env, parts))
	if t == nil {
		t = r.entryAtPath(parts)
	}
	if t == nil || !t.IsVersioned() {
		return nil
	}
	return r.openVersioned(t).existing()
}

// versionedFor returns the table of a statement that no other kind of table can run.
func (r *runner) versionedFor(statement string, parts []string) *versionedTable {
	v := r.findVersioned(parts)
	if v == nil {
		t := r.storedTable(parts)
		fail("UNSUPPORTED_FEATURE", "%s is for Delta and Iceberg tables, but `%s` is plain %s files: "+
			"create it USING delta, or rewrite it with INSERT OVERWRITE", statement, t.Name, t.Format)
	}
	return v
}

func entryOf(d storage.Dataset) *catalog.Table {
	kind, location := d.Place()
	return &catalog.Table{Format: string(kind), Location: location, External: true}
}

// described returns a table or a view with its present definition.
func (r *runner) described(parts []string) *catalog.Table {
	if v := r.findVersioned(parts); v != nil {
		return v.defined()
	}
	return r.relation(parts)
}

// publish runs a commit. In the warehouse, it keeps the table from being dropped meanwhile, and makes its cached readers stale.
func (r *runner) publish(v *versionedTable, commit func() error) {
	if v.entry.Name.Object == "" {
		check(commit())
		return
	}
	if _, commitsItself := r.catalogOf(v.entry).(catalog.Committer); commitsItself {
		check(commit())
		return
	}
	r.alter(v.entry, func(change *catalog.Change) { change.CommitRows = commit })
}

// counts returns a result of one row of numbers.
func (r *runner) counts(names []string, values ...int64) unresolved.Node {
	return r.table(strings.Join(names, " long, ")+" long", [][]any{lo.ToAnySlice(values)})
}

func column(name string) unresolved.Expr { return &unresolved.Name{Parts: []string{name}} }

func literal(l *expr.Literal) unresolved.Expr { return &unresolved.Literal{Value: l.Value} }

func named(e unresolved.Expr, name string) unresolved.Expr {
	return &unresolved.Alias{Input: e, Names: []string{name}}
}

func withColumn(input unresolved.Node, name string, value unresolved.Expr) unresolved.Node {
	return &unresolved.WithColumns{Unary: over(input), Names: []string{name}, Exprs: []unresolved.Expr{value}}
}

func where(input unresolved.Node, condition unresolved.Expr) unresolved.Node {
	if condition == nil {
		return input
	}
	return &unresolved.Where{Unary: over(input), Condition: condition}
}
