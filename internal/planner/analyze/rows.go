package analyze

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) where(condition unresolved.Expr, in *scope) (*scope, error) {
	b := a.newBlock(in, "a filter", subqueries|droppedColumns)
	b.misplacedClass = "INVALID_WHERE_CONDITION"
	err := b.filterBy(condition)
	if err != nil && in.regroup != nil {
		if s, values, again := in.regroup([]unresolved.Expr{condition}); again == nil && values[0].Type().Kind == types.KindBoolean {
			s.source = in.source
			return s.derive(logical.Filtered(s.node, expr.Terms(values[0], expr.And)...)), nil
		}
	}
	return in.derive(b.flush()), err
}

// filterBy filters by each term of a condition in turn, so that a subquery that is a whole term can be a semi join.
func (b *block) filterBy(condition unresolved.Expr) error {
	var terms []expr.Expr
	for _, written := range conjuncts(condition) {
		term, err := b.condition(written)
		if err != nil {
			return err
		}
		if len(b.subqueries) > 0 {
			b.node, terms = logical.Filtered(b.flush(), terms...), nil
			if b.takeAsFilter(term) {
				term = nil
			}
			if err := b.attachSubqueries(0); err != nil {
				return err
			}
		}
		terms = append(terms, expr.Terms(term, expr.And)...)
	}
	b.node = logical.Filtered(b.flush(), terms...)
	return nil
}

func conjuncts(condition unresolved.Expr) []unresolved.Expr {
	var terms []unresolved.Expr
	for stack := []unresolved.Expr{condition}; len(stack) > 0; {
		e := stack[len(stack)-1]
		stack = stack[:len(stack)-1]
		if call, ok := e.(*unresolved.Call); ok && call.Name == "and" && call.User == nil && len(call.Args) == 2 {
			stack = append(stack, call.Args[1], call.Args[0])
		} else {
			terms = append(terms, e)
		}
	}
	return terms
}

func (a *analyzer) sort(n *unresolved.Sort, in *scope) (*scope, error) {
	order, err := writtenOrder(n, in)
	if err != nil {
		return nil, err
	}
	b := a.newBlock(in, "a sort key", windows|subqueries|droppedColumns)
	keys, err := b.sortKeys(order)
	if err != nil && in.regroup != nil {
		b, keys, err = a.sortKeysOfGroups(order, in)
	}
	if err == nil {
		err = b.attachPending()
	}
	if err != nil {
		return nil, err
	}
	columns, err := b.sortColumns(keys)
	return b.in.derive(&logical.Sort{Input: b.flush(), Keys: columns, WithinPartitions: n.WithinPartitions}), err
}

// writtenOrder replaces SQL's ordinals and ALL by the columns that they stand for.
func writtenOrder(n *unresolved.Sort, in *scope) ([]*unresolved.SortOrder, error) {
	if len(n.Order) == 0 {
		return nil, errs.New("CANNOT_BE_EMPTY", "a sort needs at least one column")
	}
	var order []*unresolved.SortOrder
	for _, o := range n.Order {
		inputs := []unresolved.Expr{o.Input}
		if n.SQL {
			position, err := ordinal(o.Input, len(in.attributes), "ORDER_BY_POS_OUT_OF_RANGE")
			if err != nil {
				return nil, err
			}
			if position >= 0 {
				inputs = []unresolved.Expr{&outputPosition{position: position}}
			} else if _, err := in.named("all"); err != nil && len(n.Order) == 1 && strings.EqualFold(givenName(o.Input), "all") {
				inputs = lo.Times(len(in.attributes), func(i int) unresolved.Expr { return &outputPosition{position: i} })
			}
		}
		for _, input := range inputs {
			order = append(order, &unresolved.SortOrder{Input: input, Descending: o.Descending, NullsFirst: o.NullsFirst})
		}
	}
	return order, nil
}

// outputPosition is a plan expression that stands for a column of the select list.
type outputPosition struct {
	unresolved.Expr
	position int
}

// sortKeysOfGroups resolves keys that use aggregates, or grouping keys that were not selected.
func (a *analyzer) sortKeysOfGroups(order []*unresolved.SortOrder, in *scope) (*block, []expr.SortKey, error) {
	s, values, err := in.regroup(lo.Map(order, func(o *unresolved.SortOrder, _ int) unresolved.Expr { return o.Input }))
	if err != nil {
		return nil, nil, err
	}
	s.source = in.source
	keys := make([]expr.SortKey, len(order))
	for i, o := range order {
		if keys[i], err = a.sortKey(o, values[i]); err != nil {
			return nil, nil, err
		}
	}
	return a.newBlock(s, "a sort key", 0), keys, nil
}

func (a *analyzer) limit(n *unresolved.Limit, in *scope) (*scope, error) {
	const class = "INVALID_LIMIT_LIKE_EXPRESSION"
	limit := &logical.Limit{Input: in.node, Count: logical.Unlimited}
	for _, part := range []struct {
		written unresolved.Expr
		what    string
		value   *int64
	}{{n.Count, "a limit", &limit.Count}, {n.Offset, "an offset", &limit.Offset}} {
		if part.written == nil {
			continue
		}
		value, err := a.integer(part.written, class, part.what)
		if err != nil {
			return nil, err
		}
		if value < 0 {
			return nil, errs.New(class, "%s cannot be negative, but is %d", part.what, value)
		}
		*part.value = min(value, logical.Unlimited)
	}
	return in.derive(limit), nil
}

func (a *analyzer) sample(n *unresolved.Sample, in *scope) (*scope, error) {
	fraction := n.Upper - n.Lower
	if !(fraction >= 0 && (n.WithReplacement || fraction <= 1+1e-6)) {
		return nil, errs.New("INVALID_PARAMETER_VALUE", "the fraction of a sample must be from 0 to 1, or more with replacement, but is %v", fraction)
	}
	if n.WithReplacement {
		times, err := a.call("poisson_count", expr.Double(fraction), expr.Long(n.Seed))
		if err != nil {
			return nil, err
		}
		return in.derive(a.replicate(in.node, times)), nil
	}
	random := define("_sample", a.mustCall("rand", expr.Long(n.Seed)))
	return in.derive(logical.Filtered(logical.Extended(in.node, random),
		a.mustCall(">=", random.Column, expr.Double(n.Lower)), a.mustCall("<", random.Column, expr.Double(n.Upper)))), nil
}

// replicate repeats each row a bigint number of times.
func (a *analyzer) replicate(input logical.Node, times expr.Expr) logical.Node {
	return newGenerate(input, a.mustCall("replicate_rows", times).(*expr.Call))
}

// distinct keeps the first row for each value of the named columns, or of all if subset is nil.
func (a *analyzer) distinct(subset []string, in *scope) (*scope, error) {
	keys := in.attributes
	if subset != nil {
		keys = nil
		for _, name := range subset {
			named := lo.Filter(in.attributes, func(a *attribute, _ int) bool { return sameName(a.name, name) })
			if len(named) == 0 {
				return nil, in.unresolved(name)
			}
			keys = append(keys, named...)
		}
	}
	if err := checkComparable(keys); err != nil {
		return nil, err
	}
	aggregate := &logical.Aggregate{Input: in.node, Keys: lo.Uniq(columnsOf(keys))}
	attributes, isKey := slices.Clone(in.attributes), logical.SetOf(aggregate.Keys)
	for i, old := range attributes {
		if !isKey[old.column] {
			first := a.aggregation("first", old.column)
			first.Column.Name = old.name
			aggregate.Aggregations, attributes[i] = append(aggregate.Aggregations, first), old.holding(first.Column)
		}
	}
	return in.replacing(aggregate, attributes), nil
}

func checkComparable(attributes []*attribute) error {
	for _, a := range attributes {
		if a.column.Of.Contains(types.KindMap) {
			return errs.New("UNSUPPORTED_FEATURE", "rows cannot be compared by `%s`, of type %s: use map_entries", a.name, a.column.Of.SQL())
		}
	}
	return nil
}
