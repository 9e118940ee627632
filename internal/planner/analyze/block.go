package analyze

import (
	"slices"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/decorrelate"
)

// allowance is what a clause may contain beside plain expressions.
type allowance uint8

const (
	aggregates allowance = 1 << iota
	windows
	generatedKeys
	subqueries
	droppedColumns // those that a projection below has left out
)

// block resolves the expressions of one plan node. It collects the relational work in them, and then builds it over
// the input in SQL's order: grouping, subqueries, HAVING, and then windows and generators.
type block struct {
	*analyzer
	visible
	// misplacedClass is the class of the error for an aggregate that is not allowed.
	misplacedClass string

	// node and then definitions are the plan so far.
	node        logical.Node
	definitions []logical.Definition
	defined     map[uint64][]logical.Definition // by the hash of the expression

	// preferAliases says where an alias comes before a column of the input.
	preferAliases func(input *attribute) bool
	hideAliases   bool
	isSort        bool
	// These count references, so that a call can tell what its arguments held.
	aliasUses, relationalUses int

	// depth is how many calls are being resolved. unguarded is set where no guard can be put around a subquery.
	depth     int
	unguarded bool
	// foreign has the columns that a subquery's guard cannot read, as they are from the other side of an outer join.
	foreign logical.Set
	// operands has those that the calls being resolved compute once.
	operands map[unresolved.Expr]expr.Expr

	keys          []groupingKey
	equivalence   equivalence
	generatedKeys []logical.Definition
	subqueryKeys  []subqueryKey
	groupingID    *expr.Column
	aggregations  []logical.Aggregation
	// ungrouped has the columns that the grouping drops.
	ungrouped  logical.Set
	subqueries []*decorrelate.Subquery
	windows    []*window
	generators []*logical.Generate
	// These are for default names.
	ownFrames map[*unresolved.Over]string
	ownNames  map[*unresolved.Call]func(left, right string) string
}

// visible is what the expression being resolved can see and use. The body of a SQL function has its own.
type visible struct {
	in      *scope
	clause  string // for messages
	allowed allowance
	params  []*attribute // of the lambdas around
	// aliases are the select list's names so far.
	aliases []*attribute
	// timeWindows are the keys that the rest of the query may call `window` or `session_window`.
	timeWindows []*attribute
	// session is as in logical.Aggregate.
	session *expr.Column
}

func (a *analyzer) newBlock(in *scope, clause string, allowed allowance) *block {
	return &block{
		analyzer: a, visible: visible{in: in, clause: clause, allowed: allowed}, node: in.node,
		misplacedClass: "UNSUPPORTED_EXPR_FOR_OPERATOR", preferAliases: func(*attribute) bool { return false },
	}
}

// column returns a column that holds e, computing it unless one does.
func (b *block) column(name string, e expr.Expr) *expr.Column {
	if column, ok := e.(*expr.Column); ok {
		return column
	}
	for _, d := range b.defined[expr.Hash(e)] {
		if expr.Same(d.Expr, e) {
			return d.Column
		}
	}
	d := logical.Define(name, e)
	if b.defined == nil {
		b.defined = map[uint64][]logical.Definition{}
	}
	b.definitions, b.defined[expr.Hash(e)] = append(b.definitions, d), append(b.defined[expr.Hash(e)], d)
	return d.Column
}

// operand returns e as a literal or a column.
func (b *block) operand(e expr.Expr) expr.Expr {
	if value := b.binder().Constant(e); value != nil {
		return &expr.Literal{Value: value}
	}
	return b.column("_arg", e)
}

// flush returns the plan so far.
func (b *block) flush() logical.Node {
	b.node, b.definitions = logical.Extended(b.node, b.definitions...), nil
	return b.node
}

// attachPending builds the subqueries, windows and generators that resolved expressions are waiting for.
func (b *block) attachPending() error {
	if err := b.attachSubqueries(0); err != nil {
		return err
	}
	// As in Spark, a window sees the rows that a generator beside it makes, unless the rows are groups.
	if b.ungrouped == nil && !b.generatesFromWindow() {
		if err := b.attachGenerators(); err != nil {
			return err
		}
	}
	if err := b.attachWindows(); err != nil {
		return err
	}
	return b.attachGenerators()
}

func (b *block) generatesFromWindow() bool {
	return slices.ContainsFunc(b.generators, func(generate *logical.Generate) bool {
		used := usesOf(generate.Call)
		return slices.ContainsFunc(b.windows, func(w *window) bool { return used[w.column] })
	})
}

func (b *block) attachGenerators() error {
	for _, generate := range b.generators {
		args, err := b.liftAll(generate.Call.Args)
		if err != nil {
			return err
		}
		generate.Input, generate.Call = b.flush(), expr.NewCall(generate.Call.Op, args...)
		b.node = generate
	}
	b.generators = nil
	return nil
}

// columns resolves a list, computes its entries, and returns an attribute for each column that they make.
func (b *block) columns(list []unresolved.Expr) ([]*attribute, error) {
	items, err := b.items(list)
	if err == nil {
		err = b.attachPending()
	}
	if err != nil {
		return nil, err
	}
	return b.finishItems(items)
}

func (b *block) sortKeys(order []*unresolved.SortOrder) ([]expr.SortKey, error) {
	keys := make([]expr.SortKey, len(order))
	for i, o := range order {
		value, err := b.expr(o.Input)
		if err != nil {
			return nil, err
		}
		if keys[i], err = b.sortKey(o, value); err != nil {
			return nil, err
		}
	}
	return keys, nil
}

func (a *analyzer) sortKey(o *unresolved.SortOrder, value expr.Expr) (expr.SortKey, error) {
	if !value.Type().Orderable() {
		return expr.SortKey{}, errs.New("DATATYPE_MISMATCH", "cannot sort by `%s`, as %s has no order", a.display(o.Input), value.Type().SQL())
	}
	return expr.SortKey{Expr: value, Descending: o.Descending, NullsFirst: o.NullsFirst}, nil
}

func (b *block) sortColumns(keys []expr.SortKey) ([]logical.SortKey, error) {
	columns := make([]logical.SortKey, len(keys))
	for i, key := range keys {
		value, err := b.lift(key.Expr)
		if err != nil {
			return nil, err
		}
		columns[i] = logical.SortKey{Column: b.column("_sort", value), Descending: key.Descending, NullsFirst: key.NullsFirst}
	}
	return columns, nil
}

func usesOf(exprs ...expr.Expr) logical.Set {
	used := logical.Set{}
	for _, e := range exprs {
		used.AddUses(e)
	}
	return used
}
