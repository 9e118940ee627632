package analyze

import (
	"slices"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) project(n *unresolved.Project, in *scope) (*scope, error) {
	s, err := a.selection(&unresolved.Aggregate{Exprs: n.Exprs}, false, in)
	if err == nil && n.Piped && s.regroup != nil {
		return nil, errs.New("PIPE_OPERATOR_CONTAINS_AGGREGATE_FUNCTION", "only |> AGGREGATE takes aggregates")
	}
	return s, err
}

func (a *analyzer) aggregate(n *unresolved.Aggregate, in *scope) (*scope, error) {
	if !n.Piped {
		return a.selection(n, true, in)
	}
	keys := slices.Clone(n.Keys)
	for i, key := range keys {
		position, err := ordinal(key, len(in.attributes), "GROUP_BY_POS_OUT_OF_RANGE")
		if err != nil {
			return nil, err
		}
		if position >= 0 {
			keys[i] = &resolved{attribute: in.attributes[position]}
		}
	}
	s, err := a.selection(&unresolved.Aggregate{Keys: keys, Exprs: n.Exprs}, true, in)
	if err == nil {
		s.regroup = nil // Later operators see only its result.
	}
	return s, err
}

// selection resolves a select list, with a grouping if grouped is set or the list has aggregates.
func (a *analyzer) selection(n *unresolved.Aggregate, grouped bool, in *scope) (*scope, error) {
	s, _, err := a.selectWith(n, grouped, in, nil)
	return s, err
}

// selectWith also resolves more expressions, for a sort or filter above, that may use the aliases or the input.
func (a *analyzer) selectWith(n *unresolved.Aggregate, grouped bool, in *scope, more []unresolved.Expr) (*scope, []expr.Expr, error) {
	if n.Sets != nil {
		in = in.separated()
	}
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
	site := a.site
	s.regroup = func(more []unresolved.Expr) (*scope, []expr.Expr, error) {
		outer := a.enterSite(site)
		defer func() { a.site = outer }()
		return a.selectWith(n, true, in, more)
	}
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
		return input == nil || !slices.ContainsFunc(b.keys, func(key groupingKey) bool {
			return key.Expr == expr.Expr(input.column)
		})
	}
	if having, err = b.expr(condition); err == nil && having.Type().IsNumeric() {
		having, err = cast.To(b.env, having, types.Boolean) // Spark casts here, though not in WHERE.
	}
	if err == nil {
		having, err = b.boolean(having, condition)
	}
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
