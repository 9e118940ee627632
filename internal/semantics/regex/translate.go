package regex

import (
	"fmt"
	"slices"
	"strings"
)

func (n *node) any(test func(*node) bool) bool {
	return test(n) || slices.ContainsFunc(n.children, func(child *node) bool { return child.any(test) })
}

func (n *node) matchesEmpty() bool {
	switch n.kind {
	case character:
		return false
	case choice:
		return slices.ContainsFunc(n.children, (*node).matchesEmpty)
	case repeat:
		return n.min == 0 || n.children[0].matchesEmpty()
	case sequence, capture:
		return !slices.ContainsFunc(n.children, func(child *node) bool { return !child.matchesEmpty() })
	}
	return true
}

// needsBacktracking reports whether package regexp lacks this node, or would match it in another way than Java.
func (n *node) needsBacktracking() bool {
	return n.kind == special || n.kind == backReference || n.kind == position && anchorSyntax[n.anchor].linear == "" ||
		n.kind == repeat && (n.greed == possessive || n.children[0].matchesEmpty())
}

// translator spells a pattern for package regexp, if linear is set, or else for regexp2.
type translator struct {
	strings.Builder
	linear bool
	groups int
}

func translate(root *node, groups int, linear bool) string {
	t := translator{linear: linear, groups: groups}
	t.write(root)
	return t.String()
}

func (t *translator) write(n *node) {
	switch n.kind {
	case character:
		t.writeSet(n.set)
	case sequence:
		t.writeGroup("?:", n.children, "")
	case choice:
		t.writeGroup("?:", n.children, "|")
	case capture:
		t.writeGroup("", n.children, "")
	case special:
		t.writeGroup(n.opening, n.children, "")
	case repeat:
		t.writeRepeat(n)
	case position:
		syntax := anchorSyntax[n.anchor].backtracking
		if t.linear {
			syntax = anchorSyntax[n.anchor].linear
		}
		t.WriteString("(?:" + syntax + ")")
	case backReference:
		if n.group > t.groups {
			t.writeSet(nil)
		} else {
			fmt.Fprintf(&t.Builder, `(%s\k<%d>)`, n.opening, n.group)
		}
	}
}

func (t *translator) writeGroup(opening string, children []*node, separator string) {
	t.WriteString("(" + opening)
	for i, child := range children {
		if i > 0 {
			t.WriteString(separator)
		}
		t.write(child)
	}
	t.WriteByte(')')
}

func (t *translator) writeRepeat(n *node) {
	t.WriteString([...]string{greedy: "(?:", lazy: "(?:", possessive: "(?>"}[n.greed])
	t.write(n.children[0])
	if fmt.Fprintf(&t.Builder, "{%d,", n.min); n.max != unbounded {
		fmt.Fprint(&t.Builder, n.max)
	}
	t.WriteString([...]string{greedy: "})", lazy: "}?)", possessive: "})"}[n.greed])
}

func (t *translator) writeSet(s set) {
	if t.WriteByte('['); len(s) == 0 {
		t.WriteString(`^\s\S`)
	}
	for _, r := range s {
		fmt.Fprintf(&t.Builder, `\x{%x}-\x{%x}`, r.lo, r.hi)
	}
	t.WriteByte(']')
}
