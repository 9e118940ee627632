// Package window describes the windows that functions.Column.Over takes.
package window

import (
	"math"
	"time"

	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// The ends of a frame that are not offsets.
const (
	UnboundedPreceding int64 = math.MinInt64
	CurrentRow         int64 = 0
	UnboundedFollowing int64 = math.MaxInt64
)

// Spec says how rows are partitioned, ordered and framed. It is immutable, and the zero Spec is one window of all rows.
//
// Without a frame, an ordered window runs from the first row to the current one and its ties, and an unordered
// one is the whole partition.
type Spec unresolved.WindowHandle

// PartitionBy returns a Spec with a window for each value of the columns.
func PartitionBy(cols ...any) Spec { return Spec{}.PartitionBy(cols...) }

// OrderBy returns a Spec that orders rows by the columns.
func OrderBy(cols ...any) Spec { return Spec{}.OrderBy(cols...) }

// RowsBetween returns a Spec with the frame of [Spec.RowsBetween].
func RowsBetween(start, end int64) Spec { return Spec{}.RowsBetween(start, end) }

// RangeBetween returns a Spec with the frame of [Spec.RangeBetween].
func RangeBetween(start, end int64) Spec { return Spec{}.RangeBetween(start, end) }

// DurationBetween returns a Spec with the frame of [Spec.DurationBetween].
func DurationBetween(start, end time.Duration) Spec { return Spec{}.DurationBetween(start, end) }

// PartitionBy replaces the columns that split rows into windows.
func (w Spec) PartitionBy(cols ...any) Spec {
	spec := unresolved.UnwrapWindow(unresolved.WindowHandle(w))
	spec.PartitionBy = argument.Columns(cols...)
	return Spec(unresolved.WrapWindow(spec))
}

// OrderBy replaces the order of the rows in a window.
func (w Spec) OrderBy(cols ...any) Spec {
	spec := unresolved.UnwrapWindow(unresolved.WindowHandle(w))
	spec.OrderBy = nil
	for _, col := range argument.Columns(cols...) {
		spec.OrderBy = append(spec.OrderBy, unresolved.Ordered(col))
	}
	return Spec(unresolved.WrapWindow(spec))
}

// RowsBetween sets the frame by position, both ends included: -1 is the row before the current one.
func (w Spec) RowsBetween(start, end int64) Spec {
	return w.framed(&unresolved.Frame{Start: bound(start), End: bound(end)})
}

// RangeBetween sets the frame by the value of the ordering column, both ends included: -1 is one less than the
// current row's.
func (w Spec) RangeBetween(start, end int64) Spec {
	return w.framed(&unresolved.Frame{Range: true, Start: bound(start), End: bound(end)})
}

// DurationBetween is [Spec.RangeBetween] for an ordering column that is a timestamp or a date: -time.Hour is an hour before the
// current row's. An open end is time.Duration(UnboundedPreceding) or time.Duration(UnboundedFollowing).
func (w Spec) DurationBetween(start, end time.Duration) Spec {
	return w.framed(&unresolved.Frame{Range: true, Start: durationBound(start), End: durationBound(end)})
}

func durationBound(offset time.Duration) unresolved.Bound {
	b := bound(int64(offset))
	if b.Offset == nil {
		return b
	}
	t := types.DayTime
	if offset%(24*time.Hour) == 0 {
		t = types.Interval(types.Day, types.Day) // Spark takes no other interval for a date.
	}
	b.Offset = &unresolved.Literal{Value: vector.Of(t, offset.Abs().Microseconds()).Freeze()}
	return b
}

func (w Spec) framed(frame *unresolved.Frame) Spec {
	spec := unresolved.UnwrapWindow(unresolved.WindowHandle(w))
	spec.Frame = frame
	return Spec(unresolved.WrapWindow(spec))
}

func bound(offset int64) unresolved.Bound {
	switch {
	case offset <= -UnboundedFollowing:
		return unresolved.Bound{Kind: plan.UnboundedPreceding}
	case offset < CurrentRow:
		return unresolved.Bound{Kind: plan.Preceding, Offset: argument.Value(int(-offset))}
	case offset == CurrentRow:
		return unresolved.Bound{Kind: plan.CurrentRow}
	case offset < UnboundedFollowing:
		return unresolved.Bound{Kind: plan.Following, Offset: argument.Value(int(offset))}
	}
	return unresolved.Bound{Kind: plan.UnboundedFollowing}
}
