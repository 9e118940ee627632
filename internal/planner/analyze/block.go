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
// the input in SQL's order: grouping, subqueries, HAVING, windows, generators.
type block struct {
	*analyzer
	in      *scope
	clause  string // for messages
	allowed allowance
	// misplacedClass is the class of the error for an aggregate that is not allowed.
	misplacedClass string

	// node and then definitions are the plan so far.
	node        logical.Node
	definitions []logical.Definition
	defined     map[uint64][]logical.Definition // by the hash of the expression

	params []*attribute // of the lambdas around
	// aliases are the select list's names so far. They yield to the input's unless preferAliases says otherwise.
	aliases       []*attribute
	preferAliases func(input *attribute) bool
	hideAliases   bool
	// These count references, so that a call can tell what its arguments held.
	aliasUses, relationalUses int

	// keys pairs each grouping expression with the column that has it after the grouping.
	keys          []logical.Definition
	generatedKeys []logical.Definition
	timeWindows   []*attribute // the keys that the rest of the query may call `window`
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

func (a *analyzer) newBlock(in *scope, clause string, allowed allowance) *block {
	return &block{
		analyzer: a, in: in, node: in.node, clause: clause, allowed: allowed, misplacedClass: "UNSUPPORTED_EXPR_FOR_OPERATOR",
		preferAliases: func(*attribute) bool { return false },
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

// lift rewrites an expression over the input for use above the grouping, if there is one.
func (b *block) lift(e expr.Expr) (expr.Expr, error) {
	if b.ungrouped == nil {
		return e, nil
	}
	var missing *expr.Column
	var replace func(expr.Expr) expr.Expr
	replace = func(e expr.Expr) expr.Expr {
		if i := slices.IndexFunc(b.keys, func(key logical.Definition) bool { return expr.Same(key.Expr, e) }); i >= 0 {
			if _, isLiteral := e.(*expr.Literal); !isLiteral {
				return b.keys[i].Column
			}
		}
		if column, ok := e.(*expr.Column); ok && b.ungrouped[column] {
			missing = column
		}
		return expr.MapChildren(e, replace)
	}
	if e = replace(e); missing == nil {
		return e, nil
	}
	if len(b.keys) == 0 {
		return nil, errs.New("MISSING_GROUP_BY", "`%s` is used beside an aggregate: group by it, or aggregate it too", missing.Name)
	}
	return nil, errs.New("MISSING_AGGREGATION", "`%s` is neither a grouping key nor within an aggregate", missing.Name)
}

func (b *block) liftAll(exprs []expr.Expr) ([]expr.Expr, error) {
	lifted := make([]expr.Expr, len(exprs))
	for i, e := range exprs {
		var err error
		if lifted[i], err = b.lift(e); err != nil {
			return nil, err
		}
	}
	return lifted, nil
}

// attachPending builds the subqueries, windows and generators that resolved expressions are waiting for.
func (b *block) attachPending() error {
	if err := b.attachSubqueries(0); err != nil {
		return err
	}
	if err := b.attachWindows(); err != nil {
		return err
	}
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
