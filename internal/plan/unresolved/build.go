package unresolved

import (
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
)

// NewCall returns a call of a built-in.
func NewCall(name string, args ...Expr) *Call { return &Call{Name: name, Args: args} }

// Invalidf returns an Invalid whose error has the class and message.
func Invalidf(class, format string, args ...any) *Invalid {
	return &Invalid{errs.New(class, format, args...)}
}

// Ordered returns e if it has a direction, and otherwise e ascending.
func Ordered(e Expr) *SortOrder {
	if order, ok := e.(*SortOrder); ok {
		return order
	}
	return &SortOrder{Input: e, NullsFirst: true}
}

// ParseName reads a column name as the DataFrame API takes it: "a", "t.a", "`a.b`", "*", "t.*".
// frame, which may be nil, is the frame that it belongs to.
func ParseName(text string, frame Node) Expr {
	parts, endsInStar, err := types.SplitName(text)
	switch {
	case err != nil:
		return &Invalid{err}
	case endsInStar:
		return &Star{Qualifier: parts, Frame: frame}
	}
	return &Name{Parts: parts, Frame: frame}
}
