package regex

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// node is a part of a pattern, with all flags worked in.
type node struct {
	kind     kind
	set      set
	children []*node
	min, max int
	greed    greed
	group    int
	anchor   anchor
	opening  string // of a lookaround or an atomic group, or the flags of a back reference
}

type kind uint8

const (
	character kind = iota
	sequence
	choice
	repeat
	capture
	position
	special // a lookaround or an atomic group
	backReference
)

type greed uint8

const (
	greedy greed = iota
	lazy
	possessive
)

const (
	unbounded = math.MaxInt32
	maxDepth  = 200
)

// flags has a bit for each of flagLetters.
type flags uint8

const flagLetters = "idmsuxU"

const (
	ignoreCase flags = 1 << iota
	unixLines
	multiline
	dotAll
	unicodeCase
	comments
	unicodeClasses
)

// parser reads the syntax of java.util.regex.Pattern. After an error it acts as if the pattern had ended.
type parser struct {
	rest   string
	flags  flags
	depth  int
	groups int
	names  map[string]int
	err    error
}

func (p *parser) fail(format string, args ...any) {
	if p.rest = ""; p.err == nil {
		p.err = fmt.Errorf(format, args...)
	}
}

func parse(pattern string) (*node, *parser) {
	p := &parser{rest: unquote(pattern), names: map[string]int{}}
	root := p.choice()
	if p.rest != "" {
		p.err = errors.New("a ) has no (")
	}
	return root, p
}

// unquote turns the text between \Q and \E into escapes.
func unquote(pattern string) string {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(pattern, `\`)
		if out.WriteString(before); !found {
			return out.String()
		}
		if !strings.HasPrefix(after, "Q") {
			n := min(1, len(after))
			out.WriteString(`\` + after[:n])
			pattern = after[n:]
			continue
		}
		var quoted string
		quoted, pattern, _ = strings.Cut(after[1:], `\E`)
		for _, r := range quoted {
			fmt.Fprintf(&out, `\x{%x}`, r)
		}
	}
}

func (p *parser) on(f flags) bool { return p.flags&f != 0 }

func (p *parser) skipComments() {
	for p.on(comments) {
		if p.rest = strings.TrimLeft(p.rest, " \t\n\v\f\r"); !strings.HasPrefix(p.rest, "#") {
			return
		}
		_, p.rest, _ = strings.Cut(p.rest, "\n")
	}
}

func (p *parser) eat(prefix string) (found bool) {
	p.rest, found = strings.CutPrefix(p.rest, prefix)
	return found
}

func (p *parser) next() rune {
	r, size := utf8.DecodeRuneInString(p.rest)
	if p.rest = p.rest[size:]; size == 0 {
		p.fail("it ends too early")
	}
	return r
}

// until returns the text before the next end, and passes over both.
func (p *parser) until(end string) string {
	text, rest, found := strings.Cut(p.rest, end)
	if p.rest = rest; !found {
		p.fail("a %s is missing", end)
	}
	return text
}

func (p *parser) descend() (ascend func()) {
	if p.depth++; p.depth > maxDepth {
		p.fail("it nests more than %d deep", maxDepth)
	}
	return func() { p.depth-- }
}

func (p *parser) choice() *node {
	defer p.descend()()
	branches := []*node{p.sequence()}
	for p.eat("|") {
		branches = append(branches, p.sequence())
	}
	if len(branches) == 1 {
		return branches[0]
	}
	return &node{kind: choice, children: branches}
}

func (p *parser) sequence() *node {
	var items []*node
	for p.skipComments(); p.rest != "" && p.rest[0] != '|' && p.rest[0] != ')'; p.skipComments() {
		if atom := p.atom(); atom != nil {
			items = append(items, p.quantified(atom))
		}
	}
	if len(items) == 1 {
		return items[0]
	}
	return &node{kind: sequence, children: items}
}

func (p *parser) quantified(atom *node) *node {
	n := &node{kind: repeat, children: []*node{atom}, max: unbounded}
	switch p.skipComments(); {
	case p.eat("*"):
	case p.eat("+"):
		n.min = 1
	case p.eat("?"):
		n.max = 1
	case p.eat("{"):
		least, most, isRange := strings.Cut(p.until("}"), ",")
		if n.min = p.number(least, 10); !isRange {
			n.max = n.min
		} else if most != "" {
			n.max = p.number(most, 10)
		}
		if n.max < n.min {
			p.fail("a repetition's range is backwards")
		}
	default:
		return atom
	}
	if p.eat("?") {
		n.greed = lazy
	} else if p.eat("+") {
		n.greed = possessive
	}
	return n
}

func (p *parser) number(digits string, base int) int {
	n, err := strconv.ParseUint(digits, base, 31)
	if err != nil {
		p.fail("%q stands where a number must", digits)
	}
	return int(n)
}

// atom returns nil for a group that only sets flags.
func (p *parser) atom() *node {
	switch r := p.next(); r {
	case '(':
		return p.group()
	case '[':
		return &node{set: p.class()}
	case '\\':
		return p.escape()
	case '.':
		if p.on(dotAll) {
			return &node{set: everything}
		}
		if p.on(unixLines) {
			return &node{set: setOf("\n\n").negated()}
		}
		return &node{set: terminators.negated()}
	case '^':
		return p.lineAnchor(textStart, lineStart)
	case '$':
		return p.lineAnchor(lastLineEnd, lineEnd)
	case '*', '+', '?', '{':
		p.fail("a %c has nothing to repeat", r)
		return nil
	default:
		return &node{set: p.cased(r, r)}
	}
}

func (p *parser) lineAnchor(ofText, ofLine anchor) *node {
	if p.on(multiline) {
		ofText = ofLine
	}
	if p.on(unixLines) && ofText != textStart {
		ofText += unixLineStart - lineStart
	}
	return &node{kind: position, anchor: ofText}
}

func (p *parser) cased(lo, hi rune) set {
	switch s := (set{{lo, hi}}); {
	case !p.on(ignoreCase):
		return s
	case p.on(unicodeCase | unicodeClasses):
		return s.folded(lastCased)
	default:
		return s.folded(unicode.MaxASCII)
	}
}

func (p *parser) group() *node {
	outer, n := p.flags, &node{kind: special}
	for _, opening := range []string{"?=", "?!", "?<=", "?<!", "?>"} {
		if n.opening == "" && p.eat(opening) {
			n.opening = opening
		}
	}
	switch {
	case n.opening != "":
	case p.eat("?<"):
		name := p.until(">")
		if _, taken := p.names[name]; taken || !isGroupName(name) {
			p.fail("%q cannot name a group", name)
		}
		p.groups++
		n.kind, n.group, p.names[name] = capture, p.groups, p.groups
	case p.eat("?"):
		if n.kind = sequence; !p.setFlags() {
			return nil
		}
	default:
		p.groups++
		n.kind, n.group = capture, p.groups
	}
	if n.children = []*node{p.choice()}; !p.eat(")") {
		p.fail("a group is not closed")
	}
	p.flags = outer
	return n
}

func isGroupName(name string) bool {
	return name != "" && name[0] > '9' && strings.IndexFunc(name, func(r rune) bool { return !isASCIIAlnum(r) }) < 0
}

func isASCIIAlnum(r rune) bool {
	return r < utf8.RuneSelf && (unicode.IsLetter(r) || unicode.IsDigit(r))
}

// setFlags reads what follows "(?", and reports whether a group's body comes next.
func (p *parser) setFlags() bool {
	for clearing := false; ; {
		switch r := p.next(); {
		case r == ':' || r == ')':
			return r == ':'
		case r == '-' && !clearing:
			clearing = true
		case !strings.ContainsRune(flagLetters, r):
			p.fail("%q is not a flag", r)
			return false
		case clearing:
			p.flags &^= 1 << strings.IndexRune(flagLetters, r)
		default:
			p.flags |= 1 << strings.IndexRune(flagLetters, r)
		}
	}
}
