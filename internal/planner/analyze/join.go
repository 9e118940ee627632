package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/decorrelate"
)

var joinHints = map[string]logical.Strategy{
	"broadcast": logical.Broadcast, "broadcastjoin": logical.Broadcast, "mapjoin": logical.Broadcast,
	"shuffle_hash": logical.ShuffleHash, "shuffle_replicate_nl": logical.NestedLoop,
	"merge": logical.SortMerge, "mergejoin": logical.SortMerge, "shuffle_merge": logical.SortMerge,
}

func (a *analyzer) hint(n *unresolved.Hint) (*scope, error) {
	if n.IsAboutPartitions() {
		return a.relation(partitionHint(n))
	}
	strategy, known := joinHints[strings.ToLower(n.Name)]
	if !known {
		a.env.Logger.Warn("gleed: the embedded engine ignores this hint", "hint", n.Name)
	}
	outer := a.hints
	defer func() { a.hints = outer }()
	a.hints = lo.Assign(outer)
	for _, param := range n.Params {
		name := givenName(param)
		if literal, ok := param.(*unresolved.Literal); ok && literal.Value.Type.Kind == types.KindString {
			name = literal.Value.Str(0)
		}
		if known {
			a.hints[strings.ToLower(name)] = strategy
		}
	}
	in, err := a.relation(n.Input)
	if err != nil {
		return nil, err
	}
	s := in.derive(in.node)
	if known && len(n.Params) == 0 {
		s.hint = strategy
	}
	return s, nil
}

func (a *analyzer) join(n *unresolved.Join) (*scope, error) {
	left, right, err := a.joinInputs(n)
	if err != nil {
		return nil, err
	}
	return a.joinScopes(n, left, right)
}

func (a *analyzer) joinInputs(n *unresolved.Join) (left, right *scope, err error) {
	before := a.roundReads
	if left, err = a.relation(n.Left); err != nil {
		return nil, nil, err
	}
	between := a.roundReads
	if n.Lateral {
		right, err = a.within(enclosing{scope: left}, n.Right)
	} else {
		right, err = a.relation(n.Right)
	}
	keepsRight := n.Type == plan.RightOuter || n.Type == plan.FullOuter
	if between > before && keepsRight || a.roundReads > between && n.Type != plan.Inner && n.Type != plan.RightOuter {
		err = cmp.Or(err, misplacedRecursion("the optional side of an outer, semi or anti join"))
	}
	return left, right, err
}

func (a *analyzer) joinScopes(n *unresolved.Join, left, right *scope) (_ *scope, err error) {
	join := &logical.Join{Left: left.node, Right: right.node, Type: n.Type, LeftHint: left.hint, RightHint: right.hint}
	s := &scope{
		node: join, attributes: extended(left.attributes, right.attributes...), hidden: extended(left.hidden, right.hidden...),
		inputs: []*scope{left, right},
	}
	if n.Lateral {
		if n.Type != plan.Inner && n.Type != plan.LeftOuter {
			return nil, errs.New("INVALID_LATERAL_JOIN_TYPE", "a lateral join must be inner or left outer, not %s", n.Type)
		}
		if err := decorrelate.Lateral(a.binder(), join); err != nil {
			return nil, err
		}
	}
	switch {
	case n.Natural:
		err = a.joinByName(commonNames(left, right), s, join)
	case n.Using != nil:
		err = a.joinByName(n.Using, s, join)
	case n.Condition != nil:
		err = a.joinOn(n.Condition, s, join)
	default:
		join.Implicit = !n.Lateral && n.Type == plan.Inner
	}
	if n.Type == plan.LeftSemi || n.Type == plan.LeftAnti {
		s.attributes = lo.Filter(s.attributes, func(a *attribute, _ int) bool { return slices.Contains(left.attributes, a) })
		s.hidden = left.hidden
	}
	return s, err
}

func commonNames(left, right *scope) []string {
	return lo.Filter(lo.Uniq(types.Names(left.schema())), func(name string, _ int) bool {
		return slices.ContainsFunc(right.attributes, func(a *attribute) bool { return sameName(a.name, name) })
	})
}

// joinByName equates the named columns, and puts one of each pair first.
func (a *analyzer) joinByName(names []string, s *scope, join *logical.Join) error {
	var keys, paired []*attribute
	var merged []logical.Definition
	for _, name := range names {
		var pair [2]*attribute
		for side, input := range s.inputs {
			// As in Spark, the first of several columns with the name is the key.
			positions := input.positionsOf(name)
			if len(positions) == 0 {
				return errs.New("UNRESOLVED_USING_COLUMN_FOR_JOIN", "the %s side of the join has no column `%s`.%s",
					[]string{"left", "right"}[side], name, errs.Suggest(name, types.Names(input.schema())))
			}
			pair[side] = input.attributes[positions[0]]
		}
		equal, err := a.call("=", pair[0].column, pair[1].column)
		if err != nil {
			return err
		}
		equal = a.placed(equal, &resolved{attribute: pair[0]})
		key := pair[0]
		switch join.Type {
		case plan.RightOuter:
			key = pair[1]
		case plan.FullOuter:
			either, err := a.call("coalesce", pair[0].column, pair[1].column)
			if err != nil {
				return err
			}
			merged = append(merged, logical.Define(key.name, either))
			key = newAttribute(key.name, merged[len(merged)-1].Column)
		}
		join.Terms, keys, paired = append(join.Terms, equal), append(keys, key), append(paired, pair[:]...)
	}
	s.node, s.hidden = logical.Extended(join, merged...), extended(s.hidden, paired...)
	s.attributes = append(keys, lo.Without(s.attributes, paired...)...)
	return nil
}

func (a *analyzer) joinOn(written unresolved.Expr, s *scope, join *logical.Join) error {
	b := a.newBlock(s, "a join condition", subqueries)
	b.unguarded = true // A guard may read both sides.
	condition, err := b.condition(written)
	if err != nil {
		return err
	}
	sides := lo.Map(b.subqueries, func(q *decorrelate.Subquery, _ int) *logical.Node { return sideOf(join, q) })
	readsBoth := slices.Contains(sides, nil)
	needsGuard := slices.ContainsFunc(b.subqueries, (*decorrelate.Subquery).NeedsGuard)
	if join.Type == plan.Inner && (readsBoth || needsGuard) {
		b = a.newBlock(s, "a join condition", subqueries)
		err := b.filterBy(written)
		s.node = b.flush()
		return err
	}
	if readsBoth {
		return decorrelate.Unsupported("a subquery that uses both sides of an outer, semi or anti join")
	}
	if needsGuard && len(lo.Uniq(sides)) == 1 {
		b = a.newBlock(s, "a join condition", subqueries)
		b.foreign = logical.SetOf(join.Left.Output())
		if sides[0] == &join.Left {
			b.foreign = logical.SetOf(join.Right.Output())
		}
		if condition, err = b.condition(written); err != nil {
			return err
		}
	}
	for _, q := range b.subqueries {
		side := cmp.Or(sideOf(join, q), &join.Left) // It may read the result of an earlier one.
		if *side, err = decorrelate.Attach(a.binder(), q, *side); err != nil {
			return err
		}
	}
	join.Terms = append(join.Terms, expr.Terms(condition, expr.And)...)
	return nil
}

// sideOf returns the input of a join whose columns a subquery in its condition uses, or nil if it uses both.
func sideOf(join *logical.Join, q *decorrelate.Subquery) *logical.Node {
	uses := q.Uses()
	switch {
	case len(uses.Among(join.Right.Output())) == 0:
		return &join.Left
	case len(uses.Among(join.Left.Output())) == 0:
		return &join.Right
	}
	return nil
}
