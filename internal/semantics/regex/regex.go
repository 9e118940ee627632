// Package regex matches Java's regular expressions against UTF-8 text.
//
// A pattern is parsed once and runs on the first of three engines that can give Java's answer: a scanner over bytes,
// package regexp, whose time is linear, and regexp2, which has lookaround and back references.
package regex

import (
	"regexp"
	"slices"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"

	"github.com/gleed/gleed/internal/base/errs"
)

// Matcher is a compiled pattern and its last match. It belongs to one goroutine.
type Matcher struct {
	root   *node
	groups int
	names  map[string]int

	scanner      *scanner
	linear       *regexp.Regexp
	backtracking *regexp2.Regexp
	// anchored is set if linear needs plain text, and looksBack if it cannot start in the middle of one.
	anchored, looksBack bool

	text  []byte
	from  int
	slots []int // the start and end of each group, or -1
	err   error

	// regexp2 finds all of a text's matches at once. They wait in queue.
	queued         bool
	queue, offsets []int
	runes          []rune
}

// Compile returns a matcher of the pattern.
func Compile(pattern string) (*Matcher, error) { return compile(pattern, true, true) }

func compile(pattern string, scan, linear bool) (*Matcher, error) {
	root, p := parse(pattern)
	m, err := &Matcher{root: root, groups: p.groups, names: p.names, slots: make([]int, 2*p.groups+2)}, p.err
	if err == nil && scan {
		m.scanner = newScanner(root)
	}
	if err == nil && m.scanner == nil {
		m.backtracking, err = regexp2.Compile(translate(root, m.groups, false))
		if linear && !root.any((*node).needsBacktracking) {
			m.linear, _ = regexp.Compile(translate(root, m.groups, true)) // Past its limits, regexp2 serves.
			m.anchored = root.any(func(n *node) bool { return n.kind == position })
			m.looksBack = root.any(func(n *node) bool { return n.kind == position && n.anchor.looksBack() })
		}
	}
	if err != nil {
		return nil, errs.New("INVALID_PARAMETER_VALUE", "%q is not a valid regular expression: %w", pattern, err)
	}
	return m, nil
}

// Groups returns the number of capturing groups.
func (m *Matcher) Groups() int { return m.groups }

// CanFail reports whether Err may return an error.
func (m *Matcher) CanFail() bool { return m.scanner == nil && (m.linear == nil || m.anchored) }

// Err returns why a search gave up, if one did.
func (m *Matcher) Err() error { return m.err }

// First finds the first match in text, when no more are wanted.
func (m *Matcher) First(text []byte) bool {
	if m.scanner != nil {
		m.text = text
		return m.scanner.find(text, 0, m.slots)
	}
	m.start(text, false)
	return m.Next()
}

// Reset prepares Next to find each match in text.
func (m *Matcher) Reset(text []byte) { m.start(text, true) }

func (m *Matcher) start(text []byte, all bool) {
	m.text, m.from, m.err = text, 0, nil
	if m.queued = m.scanner == nil && (m.linear == nil || all && m.looksBack || m.anchored && !isPlain(text)); m.queued {
		m.enqueue(all)
	}
}

// isPlain reports whether text is one line of ASCII, in which the anchors of package regexp act as Java's.
func isPlain(text []byte) bool {
	return !slices.ContainsFunc(text, func(c byte) bool { return c >= utf8.RuneSelf || c == '\n' || c == '\r' })
}

// Next finds the next match, which may be empty and may touch the last one.
func (m *Matcher) Next() bool {
	switch {
	case m.queued:
		if m.from == len(m.queue) {
			return false
		}
		m.from += copy(m.slots, m.queue[m.from:])
		return true
	case m.from > len(m.text):
		return false
	case m.scanner != nil:
		if !m.scanner.find(m.text, m.from, m.slots) {
			return false
		}
	default:
		found := m.linear.FindSubmatchIndex(m.text[m.from:])
		if found == nil {
			return false
		}
		for i, at := range found {
			if m.slots[i] = at; at >= 0 {
				m.slots[i] += m.from
			}
		}
	}
	if m.from = m.slots[1]; m.from == m.slots[0] {
		_, size := utf8.DecodeRune(m.text[m.from:])
		m.from += max(size, 1)
	}
	return true
}

func (m *Matcher) enqueue(all bool) {
	m.queue, m.offsets, m.runes = m.queue[:0], m.offsets[:0], m.runes[:0]
	for at, r := range string(m.text) {
		m.offsets, m.runes = append(m.offsets, at), append(m.runes, r)
	}
	m.offsets = append(m.offsets, len(m.text))
	err := m.backtracking.FindRunesMatches(m.runes, 0, func(match regexp2.MatchView) bool {
		for group := range m.groups + 1 {
			if start, length, ok := match.GroupRange(group); ok {
				m.queue = append(m.queue, m.offsets[start], m.offsets[start+length])
			} else {
				m.queue = append(m.queue, -1, -1)
			}
		}
		return all
	})
	if err != nil {
		m.err = errs.New("", "a regular expression is too complex for a text of %d bytes: %w", len(m.text), err)
	}
}

// Span returns where the last match lies.
func (m *Matcher) Span() (start, end int) { return m.slots[0], m.slots[1] }

// Group returns what a group of the last match holds, which is nothing if it took no part. Group 0 is the whole match.
func (m *Matcher) Group(group int) []byte {
	if start := m.slots[2*group]; start >= 0 {
		return m.text[start:m.slots[2*group+1]]
	}
	return nil
}
