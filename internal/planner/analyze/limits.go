package analyze

import (
	"maps"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// These limits are on what only analysis reveals: a short plan can double its columns or its types with each step.
const (
	maxSteps      = 1_000_000
	maxColumns    = 200_000
	maxTypeDepth  = 400
	maxTypeFields = 200_000
)

// countUses notes the uses of each node under root that has several, and refuses a plan that is past a limit. What the
// cache has rows for is not analyzed, and so does not count.
func (a *analyzer) countUses(root unresolved.Node) error {
	if a.counted[root] {
		return nil
	}
	a.counted[root] = true
	uses, err := unresolved.CountUses(root, func(n unresolved.Node) bool {
		entry := a.engine.Cached(n)
		return entry != nil && entry.Filled() != nil
	})
	maps.Copy(a.uses, uses)
	return err
}

// countStep refuses a plan whose frames cannot be shared, as they are correlated, and multiply.
func (a *analyzer) countStep() error {
	a.steps++
	if a.height > unresolved.MaxChain { // Each view is within the limit, but they may nest.
		return unresolved.TooLong()
	}
	if a.steps > maxSteps {
		return errs.New("PLAN_TOO_LARGE",
			"the plan has more than %d steps, counting a correlated query once for each use", maxSteps)
	}
	return a.env.Err()
}

func checkColumnCount(columns int) error {
	if columns > maxColumns {
		return errs.New("PLAN_TOO_LARGE", "a step of the plan has more than %d columns", maxColumns)
	}
	return nil
}

// checkType refuses the type of a computed value if it is too deep or too large.
func checkType(t types.Type) error {
	fields := 0
	var check func(t types.Type, depth int) error
	check = func(t types.Type, depth int) error {
		fields += len(t.Fields)
		if depth > maxTypeDepth {
			return errs.New("EXPRESSION_TOO_DEEP", "the type of a value is nested more than %d levels deep", maxTypeDepth)
		}
		if fields > maxTypeFields {
			return errs.New("PLAN_TOO_LARGE", "the type of a value has more than %d fields in all", maxTypeFields)
		}
		for _, f := range t.Fields {
			if err := check(f.Type, depth+1); err != nil {
				return err
			}
		}
		return nil
	}
	return check(t, 0)
}
