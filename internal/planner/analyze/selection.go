package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// maxSetKeys is the number of bits in grouping_id.
const maxSetKeys = 64

// selection resolves a select list, with a grouping if grouped is set or the list has aggregates.
func (a *analyzer) selection(n *unresolved.Aggregate, grouped bool, in *scope) (*scope, error) {
	s, _, err := a.selectWith(n, grouped, in, nil)
	return s, err
}

// selectWith also resolves more expressions, for a sort or filter above, that may use the aliases or the input.
func (a *analyzer) selectWith(n *unresolved.Aggregate, grouped bool, in *scope, more []unresolved.Expr) (*scope, []expr.Expr, error) {
	b := a.newBlock(in, "a select list", 0)
	list, err := b.spread(n.Exprs)
	if err != nil {
		return nil, nil, err
	}
	items, err := b.groupKeys(n, list)
	if err != nil {
		return nil, nil, err
	}
	b.clause, b.allowed = "a select list", aggregates|windows|subqueries
	listed, err := b.items(b.repeatForNumeric(list))
	if err != nil {
		return nil, nil, err
	}
	if n.SQL {
		items = nil
	}
	items = append(items, listed...)
	having, extras, err := b.afterItems(n.Having, more, items)
	if err != nil {
		return nil, nil, err
	}
	if grouped = grouped || len(b.aggregations) > 0; grouped {
		b.group(n.Sets)
	}
	attributes, err := b.finishSelection(items, having)
	if err != nil {
		return nil, nil, err
	}
	if extras, err = b.liftAll(extras); err != nil {
		return nil, nil, outOfReach(err)
	}
	if !grouped {
		return in.selecting(b.flush(), attributes), extras, nil
	}
	s := in.replacing(b.flush(), attributes)
	s.regroup = func(more []unresolved.Expr) (*scope, []expr.Expr, error) { return a.selectWith(n, true, in, more) }
	return s, extras, nil
}

// afterItems resolves HAVING and the extra expressions, in which the items' names come before the input's.
func (b *block) afterItems(condition unresolved.Expr, more []unresolved.Expr, items []item) (having expr.Expr, extras []expr.Expr, err error) {
	b.aliases = lo.Map(items, func(it item, _ int) *attribute { return it.attribute })
	b.preferAliases = func(*attribute) bool { return true }
	if extras, err = b.exprs(more); err != nil || condition == nil {
		return nil, extras, err
	}
	b.clause, b.allowed = "HAVING", aggregates|subqueries
	b.preferAliases = func(input *attribute) bool {
		return input == nil || !slices.ContainsFunc(b.keys, func(key logical.Definition) bool { return key.Expr == expr.Expr(input.column) })
	}
	having, err = b.condition(condition)
	return having, extras, err
}

func (b *block) finishSelection(items []item, having expr.Expr) ([]*attribute, error) {
	if having != nil && len(b.windows)+len(b.generators) > 0 {
		// These see only the groups that pass, so the condition cannot wait for the aliases.
		values := map[*expr.Column]expr.Expr{}
		for _, it := range items {
			values[it.attribute.column] = expr.Substitute(it.value, values)
		}
		if err := b.attachSubqueries(0); err != nil {
			return nil, err
		}
		if err := b.filter(expr.Substitute(having, values)); err != nil {
			return nil, err
		}
		having = nil
	}
	if err := b.attachPending(); err != nil {
		return nil, err
	}
	attributes, err := b.finishItems(items)
	if err != nil || having == nil {
		return attributes, err
	}
	return attributes, b.filter(having)
}

func (b *block) filter(condition expr.Expr) error {
	condition, err := b.lift(condition)
	if err == nil {
		b.node = logical.Filtered(b.flush(), expr.Terms(condition, expr.And)...)
	}
	return outOfReach(err)
}

// outOfReach gives lift's error the class that it has after the select list, where a grouping's input is out of scope.
func outOfReach(err error) error {
	if err == nil {
		return nil
	}
	return errs.New("UNRESOLVED_COLUMN", "%s", errs.Message(err))
}

// groupKeys resolves the grouping keys, and returns an item for each.
func (b *block) groupKeys(n *unresolved.Aggregate, list []unresolved.Expr) ([]item, error) {
	written, err := b.spread(n.Keys)
	if err != nil {
		return nil, err
	}
	if n.All {
		written = b.plainItems(list)
	} else if n.SQL {
		for i, key := range written {
			if written[i], err = b.referredItem(key, list); err != nil {
				return nil, err
			}
		}
	}
	b.clause, b.allowed, b.misplacedClass = "a grouping key", generatedKeys|subqueries, "GROUP_BY_AGGREGATE"
	items, err := b.items(written)
	if err == nil {
		err = b.attachSubqueries(0)
	}
	if err != nil {
		return nil, err
	}
	if n.Sets != nil {
		if b.groupingID = expr.NewColumn("spark_grouping_id", types.Long); len(items) > maxSetKeys {
			return nil, errs.New("GROUPING_SIZE_LIMIT_EXCEEDED", "grouping sets have at most %d keys", maxSetKeys)
		}
	}
	for i, it := range items {
		if t := it.value.Type(); t.Contains(types.KindMap) {
			return nil, errs.New("GROUP_EXPRESSION_TYPE_IS_NOT_ORDERABLE", "cannot group by `%s`, of type %s: use map_entries", it.attribute.name, t.SQL())
		}
		column := b.column(it.attribute.name, it.value)
		if n.Sets != nil {
			column = expr.NewColumn(column.Name, column.Of)
		}
		b.keys = append(b.keys, logical.Definition{Column: column, Expr: it.value})
		items[i] = item{it.attribute.holding(column), column}
		if call, ok := written[i].(*unresolved.Call); ok && sameName(call.Name, "window") {
			b.timeWindows = append(b.timeWindows, items[i].attribute)
		}
	}
	return items, nil
}

// referredItem returns the entry of the select list that a key names by position or alias, or else the key.
func (b *block) referredItem(key unresolved.Expr, list []unresolved.Expr) (unresolved.Expr, error) {
	position, err := ordinal(key, len(list), "GROUP_BY_POS_OUT_OF_RANGE")
	if err != nil {
		return nil, err
	}
	if name, ok := key.(*unresolved.Name); ok && len(name.Parts) == 1 {
		if found, _, err := b.in.find(name); found == nil && err == nil {
			position = slices.IndexFunc(list, func(e unresolved.Expr) bool { return sameName(givenName(e), name.Parts[0]) })
		}
	}
	if position < 0 {
		return key, nil
	}
	if _, isOrdinal := key.(*unresolved.Literal); isOrdinal {
		trial := b.newBlock(b.in, "a grouping key", generatedKeys|subqueries)
		trial.misplacedClass = "GROUP_BY_POS_AGGREGATE"
		if _, err := trial.expr(list[position]); err != nil {
			return nil, err
		}
	}
	return list[position], nil
}

// plainItems returns the entries that have no aggregate, for GROUP BY ALL.
func (b *block) plainItems(list []unresolved.Expr) []unresolved.Expr {
	return lo.Filter(list, func(e unresolved.Expr, _ int) bool {
		value, err := b.newBlock(b.in, "", generatedKeys).expr(e)
		return err == nil && expr.Has(value, expr.Variable)
	})
}

// repeatForNumeric repeats each call of a Numeric star for each numeric column.
func (b *block) repeatForNumeric(list []unresolved.Expr) []unresolved.Expr {
	return lo.FlatMap(list, func(e unresolved.Expr, _ int) (calls []unresolved.Expr) {
		call, ok := e.(*unresolved.Call)
		if !ok || len(call.Args) != 1 {
			return []unresolved.Expr{e}
		}
		if star, ok := call.Args[0].(*unresolved.Star); !ok || !star.Numeric {
			return []unresolved.Expr{e}
		}
		for _, a := range b.in.attributes {
			if a.column.Of.IsNumeric() {
				calls = append(calls, unresolved.NewCall(call.Name, &resolved{attribute: a}))
			}
		}
		return calls
	})
}

// group adds the aggregation to the plan.
func (b *block) group(sets [][]int) {
	keys := lo.Map(b.keys, func(key logical.Definition, _ int) *expr.Column { return key.Column })
	if sets != nil {
		keys = b.expandSets(sets, keys)
	}
	input := b.flush()
	b.node = &logical.Aggregate{Input: input, Keys: lo.Uniq(keys), Aggregations: b.aggregations, Global: len(keys) == 0}
	b.defined, b.ungrouped = nil, logical.SetOf(input.Output())
	for _, key := range keys {
		delete(b.ungrouped, key)
	}
}

// expandSets repeats each row for each grouping set, with null for the keys outside it, and returns what to group by.
func (b *block) expandSets(sets [][]int, keys []*expr.Column) []*expr.Column {
	// The set's number keeps apart the groups of a set that is listed twice.
	expand := &logical.Expand{Columns: append(keys, b.groupingID, expr.NewColumn("_set", types.Int))}
	for number, set := range sets {
		var row []expr.Expr
		var id int64
		for k, key := range b.keys {
			if id <<= 1; slices.Contains(set, k) {
				row = append(row, b.column(key.Column.Name, key.Expr))
			} else {
				row, id = append(row, expr.Null(key.Column.Of)), id|1
			}
		}
		expand.Rows = append(expand.Rows, append(row, expr.Long(id), expr.Int(int32(number))))
	}
	expand.Input = b.flush()
	b.node = expand
	return expand.Columns
}
