package unresolved

import (
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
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

// Direction returns what follows a sort key in a plan or a column name: " ASC NULLS FIRST".
func Direction(descending, nullsFirst bool) string {
	return lo.Ternary(descending, " DESC", " ASC") + lo.Ternary(nullsFirst, " NULLS FIRST", " NULLS LAST")
}

// ParseName reads a column name as the DataFrame API takes it: "a", "t.a", "`a.b`", "*", "t.*".
// frame, which may be nil, is the frame that it belongs to.
func ParseName(text string, frame Node) Expr {
	var parts []string
	for rest, more := text, true; more; {
		var part string
		if rest == "*" {
			return &Star{Qualifier: parts, Frame: frame}
		}
		var ok bool
		if strings.HasPrefix(rest, "`") {
			part, rest, ok = cutQuoted(rest[1:])
			rest, more = strings.CutPrefix(rest, ".")
			ok = ok && (more || rest == "")
		} else {
			part, rest, more = strings.Cut(rest, ".")
			ok = text == "" || part != "" && !strings.Contains(part, "`")
		}
		if !ok {
			return Invalidf("INVALID_ATTRIBUTE_NAME_SYNTAX", "%q is not a column name: put backticks around a name with a dot, and double a backtick in it", text)
		}
		parts = append(parts, part)
	}
	return &Name{Parts: parts, Frame: frame}
}

// cutQuoted splits text at its first backtick that is not doubled.
func cutQuoted(text string) (quoted, rest string, closed bool) {
	for {
		part, after, found := strings.Cut(text, "`")
		quoted += part
		if !found || !strings.HasPrefix(after, "`") {
			return quoted, after, found
		}
		quoted, text = quoted+"`", after[1:]
	}
}
