package statement

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/datasource"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/optimize"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/store"
)

// committing is a sink whose commit is a part of a change to the catalog.
type committing struct {
	datasource.Sink
	commit func(commitRows func() error) error
}

func (s committing) Begin(env *runenv.Env, schema []types.Field) (datasource.Write, error) {
	write, err := s.Sink.Begin(env, schema)
	if write == nil || err != nil {
		return nil, err
	}
	return committingWrite{write, s.commit}, nil
}

type committingWrite struct {
	datasource.Write
	commit func(commitRows func() error) error
}

func (w committingWrite) Commit() error { return w.commit(w.Write.Commit) }

// SortedBy implements datasource.Sorted.
func (w committingWrite) SortedBy() []int {
	if sorted, ok := w.Write.(datasource.Sorted); ok {
		return sorted.SortedBy()
	}
	return nil
}

func (r *runner) insert(c *command.Insert) {
	if v := r.findVersioned(c.Name); v != nil {
		r.insertVersioned(v, c)
		return
	}
	t := r.storedTable(c.Name)
	fixed := r.partition(t, c.Partition)
	if c.IfNotExists && r.hasPartition(t, r.wholePartition(t, c.Partition)) {
		return
	}
	options := c.Options
	options.Mode = cmp.Or(options.Mode, new(store.Append))
	if c.Overwrite {
		options.Mode = new(store.Overwrite)
	}
	// Under the dynamic mode, a partition whose value comes from the rows is replaced only if it gets some.
	condition := fixed.condition()
	if c.Overwrite && condition != nil && (!r.env.DynamicOverwrite || !slices.Contains(fixed.values, nil)) {
		options.ReplaceWhere = new(path.Join(fixed.folders...))
	} else if options.ReplaceWhere != nil {
		condition = sql.Expr(*options.ReplaceWhere, r.bindings())
	}
	rows := r.rowsFor(t, c, fixed)
	check(r.Run(rows, func(env *runenv.Env, q backend.Query) error {
		bind := func(text string, schema []types.Field) (*datasource.Condition, error) {
			return BindCondition(env, r.names, text, condition, schema)
		}
		return q.Write(committing{formatOf(t).Sink(t, options, bind), func(commitRows func() error) error {
			return r.catalogOf(t).AlterTable(r.env, t, func(change *catalog.Change) error {
				change.CommitRows = commitRows
				return checkSameColumns(t, change.Table)
			})
		}})
	}))
}

// checkSameColumns keeps out the rows that were made for another definition of a table.
func checkSameColumns(before, now *catalog.Table) error {
	same := func(a, b catalog.Column) bool { return a.NotNull == b.NotNull && a.Type.Equal(b.Type) }
	if !slices.EqualFunc(before.Columns, now.Columns, same) {
		return errs.New("CONCURRENT_WRITE", "the columns of `%s` were changed during the write: run it again", now.Name)
	}
	return nil
}

// condition returns what holds for the rows of the partitions, or nil if no value is given.
func (p partition) condition() (all unresolved.Expr) {
	for i, value := range p.values {
		if value == nil {
			continue
		}
		term := unresolved.NewCall("<=>", &unresolved.Name{Parts: []string{p.columns[i].Name}}, &unresolved.Literal{Value: value})
		if all != nil {
			term = unresolved.NewCall("and", all, term)
		}
		all = term
	}
	return all
}

// BindCondition binds the condition of a ReplaceWhere to the columns that are written.
func BindCondition(
	env *runenv.Env, names *catalog.Snapshot, text string, written unresolved.Expr, schema []types.Field,
) (*datasource.Condition, error) {
	bound, columns, err := analyze.Condition(env, names, types.PlainFields(schema), written, "ReplaceWhere")
	if err != nil {
		return nil, fmt.Errorf("ReplaceWhere(%q): %w", text, err)
	}
	c := &datasource.Condition{Text: text, Expr: bound}
	isRead := logical.Set{}
	isRead.AddUses(bound)
	for position, column := range columns {
		if isRead[column] {
			c.Reads, c.Columns = append(c.Reads, position), append(c.Columns, column)
		}
	}
	c.Filters, err = optimize.FiltersOf(env, bound, columns)
	return c, err
}

// rowsFor returns the rows of an INSERT, with the table's columns.
func (r *runner) rowsFor(t *catalog.Table, c *command.Insert, fixed partition) unresolved.Node {
	values := make([]unresolved.Expr, len(t.Columns))
	for i, value := range fixed.values {
		if value != nil {
			values[positionIn(t.Columns, fixed.columns[i].Name)] = &unresolved.Literal{Value: value}
		}
	}
	targets := lo.Filter(t.Columns, func(_ catalog.Column, i int) bool { return values[i] == nil })
	if c.Columns != nil {
		targets = pick(targets, c.Columns)
	}
	query := c.Query
	if !c.ByName {
		query = r.withDefaults(query, targets)
	}
	build := func(input unresolved.Node, schema []types.Field, given []unresolved.Expr) (_ unresolved.Node, err error) {
		defer errs.Recover(&err)
		if c.ByName {
			targets = pick(targets, types.Names(schema))
		}
		if len(given) != len(targets) {
			fail("INSERT_COLUMN_ARITY_MISMATCH", "`%s` needs %d columns here, %s, but the rows have %d",
				labelOf(t), len(targets), strings.Join(namesOf(targets), ", "), len(given))
		}
		for i, column := range t.Columns {
			if position := catalog.Position(targets, column.Name); position >= 0 {
				values[i] = given[position]
			} else if values[i] == nil {
				values[i] = r.defaultOf(column)
			}
			value := &unresolved.Store{Input: values[i], To: column.Field(), ByName: c.ByName || c.Columns != nil}
			value.AllowMissing = c.ByName && t.IsVersioned()
			values[i] = named(value, column.Name)
		}
		return &unresolved.Project{Unary: over(input), Exprs: values}, nil
	}
	return &unresolved.Deferred{Unary: over(query), Name: "InsertInto " + t.Name.String(), Build: build}
}

func pick(columns []catalog.Column, names []string) []catalog.Column {
	checkDistinct(names)
	return lo.Map(names, func(name string, _ int) catalog.Column { return columns[positionIn(columns, name)] })
}

// withDefaults gives the keyword DEFAULT its meaning, where it is a whole value of VALUES or of a select list.
func (r *runner) withDefaults(query unresolved.Node, columns []catalog.Column) unresolved.Node {
	fill := func(row []unresolved.Expr, _ int) []unresolved.Expr {
		return lo.Map(row, func(e unresolved.Expr, i int) unresolved.Expr {
			if i < len(columns) && isDefault(e) {
				return r.defaultOf(columns[i])
			}
			return e
		})
	}
	switch n := query.(type) {
	case *unresolved.Values:
		return &unresolved.Values{Leaf: n.Leaf, Rows: lo.Map(n.Rows, fill)}
	case *unresolved.Limit:
		limit := *n
		limit.Input = r.withDefaults(n.Input, columns)
		return &limit
	case *unresolved.Project:
		if !slices.ContainsFunc(n.Exprs, isDefault) {
			break
		}
		build := func(input unresolved.Node, schema []types.Field, _ []unresolved.Expr) (unresolved.Node, error) {
			if catalog.Position(catalog.ColumnsOf(schema), "default") >= 0 {
				return &unresolved.Project{Unary: over(input), Exprs: n.Exprs}, nil
			}
			return &unresolved.Project{Unary: over(input), Exprs: fill(n.Exprs, 0)}, nil
		}
		return &unresolved.Deferred{Unary: n.Unary, Name: "Project", Build: build}
	}
	return query
}

func (r *runner) insertDirectory(c *command.InsertDirectory) {
	t := c.Table
	t.Location = store.WithoutFileScheme(t.Location)
	check(r.Run(c.Query, func(_ *runenv.Env, q backend.Query) error {
		t.Columns = catalog.ColumnsOf(q.Schema())
		check(formatOf(&t).Check(r.env, &t))
		return q.Write(formatOf(&t).Sink(&t, format.Options{Mode: new(store.Overwrite)}, nil))
	}))
}
