package regex

import (
	"strings"
	"unicode"
	"unicode/utf16"
)

var escapedAnchors = map[rune]anchor{'A': textStart, 'z': textEnd, 'b': wordBoundary, 'B': notWordBoundary, 'G': lastMatchEnd}

// escape reads what follows a backslash outside a class.
func (p *parser) escape() *node {
	r := p.next()
	if a, ok := escapedAnchors[r]; ok {
		return &node{kind: position, anchor: a}
	}
	switch {
	case r == 'Z':
		return p.lineAnchor(lastLineEnd, lastLineEnd)
	case r == 'R':
		crlf := &node{kind: sequence, children: []*node{{set: setOf("\r\r")}, {set: setOf("\n\n")}}}
		return &node{kind: choice, children: []*node{crlf, {set: verticalSpace}}}
	case r == 'k' && p.eat("<"):
		name := p.until(">")
		if p.names[name] == 0 {
			p.fail("no group is named %q", name)
		}
		return p.reference(p.names[name])
	case r >= '1' && r <= '9':
		group := int(r - '0')
		for p.rest != "" && p.rest[0]-'0' <= 9 && group*10+int(p.rest[0]-'0') <= p.groups {
			group = group*10 + int(p.next()-'0')
		}
		return p.reference(group)
	}
	if s := p.escapedClass(r); s != nil {
		return &node{set: s}
	}
	r = p.escapedCharacter(r)
	return &node{set: p.cased(r, r)}
}

func (p *parser) reference(group int) *node {
	if p.on(ignoreCase) {
		return &node{kind: backReference, group: group, opening: "?i:"}
	}
	return &node{kind: backReference, group: group, opening: "?:"}
}

var escapedClasses = map[rune]string{'d': "Digit", 's': "Space", 'w': "Word"}

// escapedClass returns the class that the letter after a backslash stands for, or nil.
func (p *parser) escapedClass(letter rune) (s set) {
	switch lower := letter | 0x20; lower {
	case 'd', 's', 'w':
		s = propertySet(escapedClasses[lower], p.on(unicodeClasses))
	case 'h':
		s = horizontalSpace
	case 'v':
		s = verticalSpace
	case 'p':
		name := string(p.next())
		if name == "{" {
			name = p.until("}")
		}
		if s = propertySet(name, p.on(unicodeClasses)); s == nil {
			p.fail("the property %q is not known", name)
		} else if p.on(ignoreCase) && s[len(s)-1].hi <= unicode.MaxASCII {
			s = s.folded(unicode.MaxASCII)
		} else if p.on(ignoreCase) {
			s = s.folded(lastCased)
		}
	default:
		return nil
	}
	if unicode.IsUpper(letter) {
		return s.negated()
	}
	return s
}

// escapedCharacter returns the character that an escape starting with r stands for.
func (p *parser) escapedCharacter(r rune) rune {
	if i := strings.IndexRune("tnrfae", r); i >= 0 {
		return rune("\t\n\r\f\a\x1b"[i])
	}
	switch {
	case r == '0':
		n := 0
		for n < min(len(p.rest), 3) && p.rest[n]-'0' <= 7 && (n < 2 || p.rest[0] <= '3') {
			n++
		}
		return p.code(n, 8)
	case r == 'x' && p.eat("{"):
		if r = rune(p.number(p.until("}"), 16)); r > unicode.MaxRune {
			p.fail("%x is not a code point", r)
		}
	case r == 'x':
		return p.code(2, 16)
	case r == 'u':
		if r = p.code(4, 16); r >= 0xd800 && r < 0xdc00 && p.eat(`\u`) {
			return utf16.DecodeRune(r, p.code(4, 16))
		}
	case r == 'c':
		return p.next() ^ 0x40
	case isASCIIAlnum(r):
		p.fail(`the escape \%c is not supported`, r)
	}
	return r
}

func (p *parser) code(digits, base int) rune {
	text := p.rest[:min(digits, len(p.rest))]
	if p.rest = p.rest[len(text):]; len(text) < digits {
		p.fail("an escape lacks digits")
	}
	return rune(p.number(text, base))
}

// class reads what follows a [.
func (p *parser) class() set {
	defer p.descend()()
	negate, result := p.eat("^"), everything
	var members set
	endOperand := func() {
		if members != nil {
			result, members = result.intersect(union(members)), nil
		}
	}
	for first := true; p.err == nil; first = false {
		switch p.skipComments(); {
		case !first && p.eat("]"):
			if endOperand(); negate {
				return result.negated()
			}
			return result
		case p.eat("&&"):
			endOperand()
		case p.eat("["):
			members = append(members, p.class()...)
		default:
			members = append(members, p.member()...)
		}
	}
	return nil
}

// member reads a character, a range or an escaped class.
func (p *parser) member() set {
	lo := p.next()
	if lo == '\\' {
		lo = p.next()
		if s := p.escapedClass(lo); s != nil {
			return s
		}
		lo = p.escapedCharacter(lo)
	}
	hi := lo
	if !strings.HasPrefix(p.rest, "-]") && !strings.HasPrefix(p.rest, "-[") && p.eat("-") {
		if hi = p.next(); hi == '\\' {
			hi = p.escapedCharacter(p.next())
		}
		if hi < lo {
			p.fail("the range %c-%c is backwards", lo, hi)
		}
	}
	return p.cased(lo, hi)
}
