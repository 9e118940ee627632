package regex

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// anchor is a test of a position.
type anchor uint8

const (
	textStart anchor = iota
	textEnd
	wordBoundary
	notWordBoundary
	lastMatchEnd
	lineStart
	lineEnd
	lastLineEnd
	// The same three, where only \n ends a line.
	unixLineStart
	unixLineEnd
	unixLastLineEnd
)

const (
	anyTerminator = `[\n\r\u0085\u2028\u2029]`
	notWithinCRLF = `(?!(?<=\r)\n)`
	wordCharacter = `[\p{L}\p{Nd}_]`
	afterWord     = `(?<=` + wordCharacter + `|[\p{L}\p{Nd}]\p{Mn}+)`
	beforeWord    = `(?=` + wordCharacter + `|(?<=[\p{L}\p{Nd}]\p{Mn}*)\p{Mn})`
)

// anchorSyntax spells each anchor for regexp2 and, where it can stand for it in plain text, for package regexp.
var anchorSyntax = [...]struct{ backtracking, linear string }{
	textStart:       {`\A`, `\A`},
	textEnd:         {`\z`, `\z`},
	wordBoundary:    {afterWord + `(?!` + beforeWord + `)|(?!` + afterWord + `)` + beforeWord, `\b`},
	notWordBoundary: {afterWord + beforeWord + `|(?!` + afterWord + `)(?!` + beforeWord + `)`, `\B`},
	lastMatchEnd:    {`\G`, ""},
	lineStart:       {`(?:\A|(?<=` + anyTerminator + `))` + notWithinCRLF + `(?!\z)`, ""},
	lineEnd:         {notWithinCRLF + `(?=` + anyTerminator + `|\z)`, `\z`},
	lastLineEnd:     {notWithinCRLF + `(?=(?:\r\n|` + anyTerminator + `)?\z)`, `\z`},
	unixLineStart:   {`(?:\A|(?<=\n))(?!\z)`, ""},
	unixLineEnd:     {`(?=\n|\z)`, `\z`},
	unixLastLineEnd: {`(?=\n?\z)`, `\z`},
}

// looksBack reports whether the anchor depends on the text before the position.
func (a anchor) looksBack() bool { return anchorSyntax[a].linear != `\z` }

// scannable reports whether holds implements the anchor.
func (a anchor) scannable() bool { return a <= notWordBoundary || a == lastLineEnd }

func (a anchor) holds(text []byte, at int) bool {
	switch a {
	case textStart:
		return at == 0
	case textEnd:
		return at == len(text)
	case lastLineEnd:
		switch string(text[at:]) {
		case "", "\r\n", "\r", "\u0085", "\u2028", "\u2029":
			return true
		case "\n":
			return at == 0 || text[at-1] != '\r'
		}
		return false
	}
	before, size := utf8.DecodeLastRune(text[:at])
	after, _ := utf8.DecodeRune(text[at:])
	return (isWord(before, text[:at-size]) != isWord(after, text[:at])) == (a == wordBoundary)
}

// isWord is the test behind Java 17's \b, for which an accent on a letter or digit belongs to the word.
func isWord(r rune, preceding []byte) bool {
	if r > unicode.MaxLatin1 && unicode.Is(unicode.Mn, r) {
		r, _ = utf8.DecodeLastRune(bytes.TrimRightFunc(preceding, func(r rune) bool { return unicode.Is(unicode.Mn, r) }))
	} else if r == '_' {
		return true
	}
	return unicode.IsLetter(r) || unicode.IsDigit(r)
}
