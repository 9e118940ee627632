package store

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
)

// maxAlternatives bounds the patterns that a glob's braces stand for.
const maxAlternatives = 100_000

var errAlternatives = fmt.Errorf("%w: its braces stand for more than the limit of %d paths", path.ErrBadPattern, maxAlternatives)

// globAll returns the names that match one of Hadoop's globs, in order. Stores know only Go's, which lack {a,b}.
func (l *lister) globAll(glob string) ([]string, error) {
	pattern := withGoClasses(glob, l.hasEscapes())
	alternatives, err := appendAlternatives(nil, pattern, l.hasEscapes())
	if err != nil {
		return nil, err
	}
	if alternatives[0] == pattern {
		return l.globVisible(pattern)
	}
	var all []string
	for _, alternative := range alternatives {
		matches, err := l.globAlternative(alternative)
		if err != nil {
			return nil, err
		}
		all = append(all, matches...)
	}
	if all == nil {
		return l.globVisible(pattern) // The braces may be part of a folder's name.
	}
	slices.Sort(all)
	return slices.Compact(all), nil
}

func (l *lister) globAlternative(pattern string) ([]string, error) {
	if err := l.env.Err(); err != nil {
		return nil, err
	}
	if strings.ContainsAny(pattern, `*?[\`) {
		return l.globVisible(pattern)
	}
	switch _, err := l.store.Stat(pattern); {
	case err == nil:
		return []string{pattern}, nil
	case errors.Is(err, fs.ErrNotExist), errors.Is(err, syscall.ENOTDIR):
		return nil, nil
	default:
		return nil, err
	}
}

func (l *lister) globVisible(pattern string) ([]string, error) {
	matches, err := l.store.Glob(pattern)
	isHidden := func(match string) bool { return matchedHidden(filepath.Clean(pattern), filepath.Clean(match)) }
	return slices.DeleteFunc(matches, isHidden), err
}

// matchedHidden reports whether a wildcard matched the start of a hidden name, such as that of a write in progress.
func matchedHidden(pattern, match string) bool {
	for ; pattern != match; pattern, match = filepath.Dir(pattern), filepath.Dir(match) {
		if isHidden(filepath.Base(match)) && !isHidden(filepath.Base(pattern)) {
			return true
		}
		if filepath.Dir(match) == match {
			break
		}
	}
	return false
}

// hasEscapes reports whether a backslash is an escape, and not the separator of a path.
func (l *lister) hasEscapes() bool { return os.PathSeparator != '\\' || l.store != Store(local{}) }

// withGoClasses respells character classes. Hadoop negates one with ! too, and takes a ] at its start and a - at
// either end for themselves.
func withGoClasses(glob string, hasEscapes bool) string {
	var out strings.Builder
	first := -1 // where the open class's characters start
	for i := 0; i < len(glob); i++ {
		switch c := glob[i]; {
		case c == '\\' && hasEscapes && i+1 < len(glob):
			out.WriteString(glob[i : i+2])
			i++
		case first < 0 && (strings.HasPrefix(glob[i:], "[!") || strings.HasPrefix(glob[i:], "[^")):
			out.WriteString("[^")
			i++
			first = i + 1
		case first < 0 && c == '[':
			out.WriteByte(c)
			first = i + 1
		case first >= 0 && c == ']' && i > first:
			out.WriteByte(c)
			first = -1
		case first >= 0 && hasEscapes && (strings.ContainsRune("]{,}", rune(c)) || c == '-' && isAtEdge(glob, first, i)):
			out.WriteString(`\` + glob[i:i+1])
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

func isAtEdge(glob string, first, i int) bool {
	return i == first || strings.HasPrefix(glob[i+1:], "]")
}

// appendAlternatives adds the patterns without braces that a pattern stands for. A brace without a partner is text.
func appendAlternatives(all []string, pattern string, hasEscapes bool) (_ []string, err error) {
	bounds := firstChoice(pattern, hasEscapes)
	if bounds == nil {
		if len(all) == maxAlternatives {
			return nil, errAlternatives
		}
		return append(all, pattern), nil
	}
	before, after := pattern[:bounds[0]], pattern[bounds[len(bounds)-1]+1:]
	for i := 1; i < len(bounds) && err == nil; i++ {
		all, err = appendAlternatives(all, before+pattern[bounds[i-1]+1:bounds[i]]+after, hasEscapes)
	}
	return all, err
}

// firstChoice returns the positions of the first pair of braces and of its own commas, or nil.
func firstChoice(pattern string, hasEscapes bool) (bounds []int) {
	depth := 0
	for i := 0; i < len(pattern); i++ {
		switch c := pattern[i]; {
		case c == '\\' && hasEscapes:
			i++
		case c == '{' && depth == 0, c == ',' && depth == 1:
			bounds, depth = append(bounds, i), 1
		case c == '{':
			depth++
		case c == '}' && depth == 1:
			return append(bounds, i)
		case c == '}' && depth > 1:
			depth--
		}
	}
	return nil
}
