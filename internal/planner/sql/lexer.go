package sql

import (
	"regexp"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

type tokenKind uint8

const (
	endToken    tokenKind = iota
	wordToken             // a keyword or a name; text is as written
	quotedToken           // a name in backticks
	stringToken
	binaryToken // X'...'; text is the digits
	numberToken
	symbolToken
)

type token struct {
	kind tokenKind
	text string
	// key is what the grammar matches: a word in upper case, or a symbol.
	key        string
	start, end int
	// partner is, for "(", the position of its ")" among the tokens, once that has been read.
	partner int
}

var (
	// Longer symbols come first.
	symbols = []string{"<=>", ">>>", "<<", ">>", "<=", ">=", "<>", "!=", "!<", "!>", "==", "||", "->", "=>", "::", "|>"}
	number  = regexp.MustCompile(`^(?i)(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?(?:bd|[lsyfd])?`)
)

type lexer struct {
	*parser
	at      int
	inHint  bool
	lastKey string
}

func isWordRune(r rune) bool {
	return r == '_' || unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)
}

func wordLength(text string) int { return len(text) - len(strings.TrimLeftFunc(text, isWordRune)) }

func (l *lexer) nextToken() token {
	l.skipBlanks()
	start := l.at
	if start == len(l.text) {
		return token{kind: endToken, start: start}
	}
	t := l.scan()
	t.start, t.end = start, l.at
	l.lastKey = t.key
	return t
}

func (l *lexer) startsHint(rest string) bool {
	return strings.HasPrefix(rest, "/*+") && (l.lastKey == "SELECT" || l.lastKey == "*/")
}

func (l *lexer) skipBlanks() {
	for {
		rest := strings.TrimLeftFunc(l.text[l.at:], func(r rune) bool { return unicode.IsSpace(r) || r == '\uFEFF' })
		switch l.at = len(l.text) - len(rest); {
		case strings.HasPrefix(rest, "--"):
			line, _, _ := strings.Cut(rest, "\n")
			line, _, _ = strings.Cut(line, "\r")
			l.at += len(line)
		case strings.HasPrefix(rest, "/*") && !l.startsHint(rest):
			l.skipComment()
		default:
			return
		}
	}
}

// skipComment passes a bracketed comment. They nest.
func (l *lexer) skipComment() {
	for start, depth := l.at, 0; ; {
		switch rest := l.text[l.at:]; {
		case rest == "":
			l.failAt(start, "UNCLOSED_BRACKETED_COMMENT", "the comment is not closed")
		case strings.HasPrefix(rest, "/*"):
			l.at, depth = l.at+2, depth+1
		case strings.HasPrefix(rest, "*/"):
			if l.at, depth = l.at+2, depth-1; depth == 0 {
				return
			}
		default:
			l.at++
		}
	}
}

func (l *lexer) scan() token {
	rest := l.text[l.at:]
	prefixed := len(rest) > 1 && (rest[1] == '\'' || rest[1] == '"')
	switch first := rest[0]; {
	case first == '\'' || first == '"':
		return token{kind: stringToken, text: l.quoted(true)}
	case first == '`':
		return token{kind: quotedToken, text: l.quoted(false)}
	case prefixed && first|0x20 == 'r':
		l.at++
		return token{kind: stringToken, text: l.quoted(false)}
	case prefixed && first|0x20 == 'x':
		l.at++
		return token{kind: binaryToken, text: l.quoted(false)}
	case first == '.' || first >= '0' && first <= '9':
		// Digits that run into letters are a name, such as 1st.
		if digits := numberAtStart(rest); digits != "" && wordLength(rest[len(digits):]) == 0 {
			l.at += len(digits)
			return token{kind: numberToken, text: digits}
		}
	}
	if word := rest[:wordLength(rest)]; word != "" {
		l.at += len(word)
		return token{kind: wordToken, text: word, key: strings.ToUpper(word)}
	}
	symbol := l.symbol(rest)
	l.at += len(symbol)
	return token{kind: symbolToken, text: symbol, key: symbol}
}

// numberAtStart returns the number that text starts with, or "". It spares plain digits the regular expression.
func numberAtStart(text string) string {
	rest := strings.TrimLeft(text, "0123456789")
	if !strings.HasPrefix(rest, ".") && wordLength(rest) == 0 {
		return text[:len(text)-len(rest)]
	}
	return number.FindString(text)
}

func (l *lexer) symbol(rest string) string {
	switch {
	case l.startsHint(rest):
		l.inHint = true
		return "/*+"
	case l.inHint && strings.HasPrefix(rest, "*/"):
		l.inHint = false
		return "*/"
	}
	for _, symbol := range symbols {
		if rest[0] == symbol[0] && strings.HasPrefix(rest, symbol) {
			return symbol
		}
	}
	_, size := utf8.DecodeRuneInString(rest)
	return rest[:size]
}

// quoted reads up to the closing mark. A doubled mark stands for itself.
func (l *lexer) quoted(escapes bool) string {
	start, mark := l.at, l.text[l.at]
	var out strings.Builder
	for l.at++; l.at < len(l.text); {
		c := l.text[l.at]
		switch l.at++; {
		case c == '\\' && escapes && l.at < len(l.text) && l.RawStrings:
			out.WriteString(l.text[l.at-1 : l.at+1]) // Even a quote after it does not end the string.
			l.at++
		case c == '\\' && escapes && l.at < len(l.text):
			out.WriteString(l.escape())
		case c != mark:
			out.WriteByte(c)
		case l.at < len(l.text) && l.text[l.at] == mark:
			out.WriteByte(c)
			l.at++
		default:
			return out.String()
		}
	}
	l.failAt(start, syntaxError, "the %c is not closed", mark)
	return ""
}

// LIKE needs the backslashes before % and _ kept.
var escaped = map[byte]string{'0': "\x00", 'b': "\b", 'n': "\n", 'r': "\r", 't': "\t", 'Z': "\x1A", '%': `\%`, '_': `\_`}

// escape reads what follows a backslash.
func (l *lexer) escape() string {
	if r, ok := l.codePoint("u", 4, 16); ok {
		if low, ok := l.codePoint(`\u`, 4, 16); ok && utf16.IsSurrogate(r) {
			return string(utf16.DecodeRune(r, low))
		} else if ok {
			l.at -= len(`\u0000`)
		}
		return string(r)
	}
	if r, ok := l.codePoint("U", 8, 16); ok {
		return string(r)
	}
	c := l.text[l.at]
	if c == '0' || c == '1' {
		if r, ok := l.codePoint("", 3, 8); ok {
			return string(r)
		}
	}
	l.at++
	if text, ok := escaped[c]; ok {
		return text
	}
	return l.text[l.at-1 : l.at]
}

func (l *lexer) codePoint(prefix string, digits, base int) (rune, bool) {
	rest, ok := strings.CutPrefix(l.text[l.at:], prefix)
	if !ok || len(rest) < digits {
		return 0, false
	}
	n, err := strconv.ParseUint(rest[:digits], base, 31)
	if err != nil {
		return 0, false
	}
	l.at += len(prefix) + digits
	return rune(n), true
}
