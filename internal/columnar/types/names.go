package types

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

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

// Quote puts backticks around a name.
func Quote(name string) string { return "`" + strings.ReplaceAll(name, "`", "``") + "`" }

// QuoteIfNeeded is Quote for a name that is not a plain word.
func QuoteIfNeeded(name string) string {
	isOdd := func(r rune) bool { return r >= utf8.RuneSelf || !isWordRune(r) }
	if name == "" || strings.ContainsFunc(name, isOdd) || unicode.IsDigit(rune(name[0])) {
		return Quote(name)
	}
	return name
}

// JoinName is the inverse of SplitName.
func JoinName(parts ...string) string {
	return strings.Join(lo.Map(parts, func(part string, _ int) string { return QuoteIfNeeded(part) }), ".")
}
