package dataframe

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// JoinType says which rows a join keeps. Spark's other spellings, such as "left_outer" and "cross", work too.
type JoinType string

// The join types.
const (
	Inner    JoinType = "inner"
	Left     JoinType = "left"
	Right    JoinType = "right"
	Full     JoinType = "full"
	LeftSemi JoinType = "left_semi"
	LeftAnti JoinType = "left_anti"
)

var joinTypes = map[string]plan.JoinType{
	"": plan.Inner, "inner": plan.Inner, "cross": plan.Inner, "left": plan.LeftOuter, "leftouter": plan.LeftOuter,
	"right": plan.RightOuter, "rightouter": plan.RightOuter, "full": plan.FullOuter, "fullouter": plan.FullOuter, "outer": plan.FullOuter,
	"semi": plan.LeftSemi, "leftsemi": plan.LeftSemi, "anti": plan.LeftAnti, "leftanti": plan.LeftAnti,
}

func (df *DataFrame) with(other *DataFrame) unresolved.Binary {
	return unresolved.Binary{Site: unresolved.Caller(), Left: df.plan(), Right: other.plan()}
}

// Join joins two frames. on is a name or a []string of names that both have, which then come first and once; or a
// Column or a []Column of conditions; or nil, for every pair of rows.
func (df *DataFrame) Join(right *DataFrame, on any, how JoinType) *DataFrame {
	joinType, ok := joinTypes[strings.ReplaceAll(strings.ToLower(string(how)), "_", "")]
	if !ok {
		return df.fail("UNSUPPORTED_JOIN_TYPE", "%q is not a join type: use inner, left, right, full, left_semi, left_anti or cross", how)
	}
	n := &unresolved.Join{Binary: df.with(right), Type: joinType}
	switch on := on.(type) {
	case nil:
	case string:
		n.Using = []string{on}
	case []string:
		n.Using = slices.Clone(on)
	case functions.Column:
		n.Condition = exprOf(on)
	case []functions.Column:
		if len(on) > 0 {
			n.Condition = exprOf(lo.Reduce(on[1:], func(all, term functions.Column, _ int) functions.Column { return all.And(term) }, on[0]))
		}
	default:
		return df.fail("", "Join is on a name, a []string, a Column or a []Column, not a %T", on)
	}
	return df.derive(n)
}

// CrossJoin pairs every row with every row of right.
func (df *DataFrame) CrossJoin(right *DataFrame) *DataFrame { return df.Join(right, nil, Inner) }

// Broadcast hints that a join should build its table from this frame, and stream the other side past it.
func (df *DataFrame) Broadcast() *DataFrame { return df.Hint("broadcast") }

// Hint advises the planner, by Spark's names: "broadcast", "shuffle_hash", "merge" and "shuffle_replicate_nl" for a join,
// and "repartition", "repartition_by_range", "rebalance" and "coalesce". An unknown hint is ignored with a warning.
func (df *DataFrame) Hint(name string, params ...any) *DataFrame {
	return df.derive(&unresolved.Hint{Unary: df.input(), Name: name, Params: argument.Values(params...)})
}

func (df *DataFrame) set(other *DataFrame, kind unresolved.SetKind, all bool) *DataFrame {
	return df.derive(&unresolved.SetOperation{Binary: df.with(other), Kind: kind, All: all})
}

// Union appends the rows of other, matching columns by position. It keeps duplicates, as SQL's UNION ALL does.
func (df *DataFrame) Union(other *DataFrame) *DataFrame { return df.set(other, unresolved.Union, true) }

// UnionAll is Union.
func (df *DataFrame) UnionAll(other *DataFrame) *DataFrame { return df.Union(other) }

// UnionByName is Union that matches columns, and the fields of structs, by name. That holds for structs in arrays too.
// With allowMissingColumns, one that a side lacks is null there.
func (df *DataFrame) UnionByName(other *DataFrame, allowMissingColumns ...bool) *DataFrame {
	return df.derive(&unresolved.SetOperation{Binary: df.with(other), All: true, ByName: true, AllowMissing: slices.Contains(allowMissingColumns, true)})
}

// Intersect returns the distinct rows that are in both frames.
func (df *DataFrame) Intersect(other *DataFrame) *DataFrame {
	return df.set(other, unresolved.Intersect, false)
}

// IntersectAll returns each row as often as it is in both frames.
func (df *DataFrame) IntersectAll(other *DataFrame) *DataFrame {
	return df.set(other, unresolved.Intersect, true)
}

// Except returns the distinct rows that are not in other.
func (df *DataFrame) Except(other *DataFrame) *DataFrame {
	return df.set(other, unresolved.Except, false)
}

// Subtract is Except.
func (df *DataFrame) Subtract(other *DataFrame) *DataFrame { return df.Except(other) }

// ExceptAll returns each row as many times more as it is in df than in other.
func (df *DataFrame) ExceptAll(other *DataFrame) *DataFrame {
	return df.set(other, unresolved.Except, true)
}
