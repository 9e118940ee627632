package dataframe

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// AsOfOption changes which row [DataFrame.JoinAsOf] takes.
type AsOfOption func(*asOfOptions)

type asOfOptions struct {
	direction string
	strict    bool
	tolerance unresolved.Expr
}

// Direction says where the match lies: "backward", the default, for the last row at or before the left one; "forward", for the
// first at or after it; or "nearest", for the closer of those two, or the earlier if they are equally close.
func Direction(direction string) AsOfOption { return func(o *asOfOptions) { o.direction = direction } }

// Tolerance sets how far away a match may be, at most: a time.Duration for dates and times, and a number for numbers.
func Tolerance(distance any) AsOfOption {
	return func(o *asOfOptions) { o.tolerance = argument.Value(distance) }
}

// AllowExactMatches says whether a row with the same time can be the match, as it can by default.
func AllowExactMatches(allow bool) AsOfOption { return func(o *asOfOptions) { o.strict = !allow } }

var directions = map[string]plan.Toward{"backward": plan.Backward, "forward": plan.Forward, "nearest": plan.Nearest}

// JoinAsOf keeps each left row, with the right row of equal by columns whose on is the last at or before its own, or with nulls.
// Of right rows with the same time, that is the last. Both frames have the named columns, and on is a date, a timestamp or a
// number. Neither needs to be sorted, and a null matches nothing.
//
// The result has the columns of df, and then the others of right. The time of the match is right.Col(on).
func (df *DataFrame) JoinAsOf(right *DataFrame, on string, by []string, opts ...AsOfOption) *DataFrame {
	o := asOfOptions{direction: "backward"}
	for _, option := range opts {
		if option != nil {
			option(&o)
		}
	}
	toward, ok := directions[strings.ToLower(o.direction)]
	if !ok {
		return df.fail("AS_OF_JOIN", "%q is not a direction: use backward, forward or nearest", o.direction)
	}
	return df.derive(&unresolved.AsOfJoin{
		Binary: df.with(right), AsOfRule: plan.AsOfRule{Toward: toward, Strict: o.strict},
		On: on, By: slices.Clone(by), Tolerance: o.tolerance,
	})
}
