package analyze

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

func (a *analyzer) limit(n *unresolved.Limit) (*scope, error) {
	const class = "INVALID_LIMIT_LIKE_EXPRESSION"
	outer := a.allRows
	a.allRows = outer || n.All
	in, err := a.relation(n.Input)
	a.allRows = outer
	if err != nil || n.Count == nil && n.Offset == nil {
		return in, err
	}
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
