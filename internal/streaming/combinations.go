package streaming

import (
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/logical"
)

// checkCombination refuses a node of several inputs whose result a later batch could prove wrong.
func checkCombination(n logical.Node, inputs []flow) error {
	onLeft, onRight := inputs[0].kind != static, inputs[1].kind != static
	switch n := n.(type) {
	case *logical.Union:
		return checkUnion(inputs)
	case *logical.Apply:
		return refuse("be a side of CoGroup, whose groups must be whole: %s", perBatch)
	case *logical.Join:
		if !onLeft || !onRight {
			return checkJoin(n.Type, onLeft)
		}
	case *logical.AsOfJoin:
		if !onLeft {
			return refuse("be the right side of JoinAsOf, as a later row could change a match: %s", perBatch)
		}
	}
	if onLeft && onRight {
		return refuse("be joined with another stream, or with itself: join it with a static frame, " +
			"or take the union of both and use ApplyWithState")
	}
	return nil
}

func checkUnion(inputs []flow) error {
	for _, input := range inputs {
		switch {
		case input.kind == static:
			return refuse("be in a union or another set operation with a static frame, whose rows would come in each batch: "+
				"read that with ReadStream too, or %s", perBatch)
		case (input.kind == whole) != (inputs[0].kind == whole):
			return refuse("be in a union with an aggregation in complete mode, unless it is aggregated too")
		}
	}
	return nil
}

// checkJoin refuses the joins that must know that a static row has no match in the stream.
func checkJoin(kind logical.JoinType, isLeft bool) error {
	switch {
	case kind == plan.Inner:
		return nil
	case kind != plan.FullOuter && isLeft == (kind != plan.RightOuter):
		return nil
	}
	return refuse("be on the side of an outer, semi or anti join, or in the subquery, where matches are looked up, " +
		"as it is never known that none will come: swap the sides, or use an inner join")
}
