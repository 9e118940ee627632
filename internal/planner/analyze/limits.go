package analyze

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// These limits are on what only analysis reveals: a short plan can double its columns or its types with each step.
const (
	maxColumns    = 200_000
	maxTypeDepth  = 400
	maxTypeFields = 200_000
)

// checkPlan refuses a plan that is past a limit. What the cache has rows for is not analyzed, and so does not count.
func checkPlan(engine Engine, root unresolved.Node) error {
	return unresolved.CheckLimits(root, func(n unresolved.Node) bool {
		entry := engine.Cached(n)
		return entry != nil && entry.Filled() != nil
	})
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
