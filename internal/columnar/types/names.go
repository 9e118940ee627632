package types

import (
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
)

// SplitName divides the name of a column or field at the dots that are not within backticks: "t.a", "`a.b`", "t.*".
// A star at the end is not among the parts.
func SplitName(text string) (parts []string, endsInStar bool, err error) {
	for rest, more := text, true; more; {
		if rest == "*" {
			return parts, true, nil
		}
		var part string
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
			return nil, false, errs.New("INVALID_ATTRIBUTE_NAME_SYNTAX",
				"%q is not a column name: put backticks around a name with a dot, and double a backtick in it", text)
		}
		parts = append(parts, part)
	}
	return parts, false, nil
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
