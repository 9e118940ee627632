package logical

import (
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/datasource"
)

// IsStream reports whether a plan reads a stream.
func IsStream(n Node) bool { return isStream(n, map[*Subplan]bool{}) }

func isStream(n Node, seen map[*Subplan]bool) (found bool) {
	Walk(n, func(n Node) {
		switch n := n.(type) {
		case *Scan:
			_, isPending := n.Table.(datasource.Pending)
			found = found || isPending
		case *Reference:
			if !found && !seen[n.Subplan] {
				seen[n.Subplan] = true
				found = isStream(n.Subplan.Plan, seen)
			}
		}
	})
	return found
}

// EventTime returns the column of a watermark.
func (n *Observe) EventTime() *expr.Column { return n.Aggregations[0].Call.Args[0].(*expr.Column) }
