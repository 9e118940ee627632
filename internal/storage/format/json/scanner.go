package json

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
)

const (
	maxRecordBytes = 256 << 20
	maxDepth       = 300
	maxFields      = 1 << 16
	maxNulls       = 1 << 24
)

const readAsMap = "if keys are data, read their object as a map with the option Schema"

// limitError is fatal in every parse mode.
type limitError string

func (e limitError) Error() string { return string(e) }

const (
	errLong   limitError = "the record is longer than the limit of 256 MiB"
	errDeep   limitError = "values are nested deeper than the limit of 300 levels"
	errFields limitError = "there are more than the limit of 65536 different keys: " + readAsMap
)

var (
	errEnd      = errors.New("the file ends within a value: is it cut short?")
	errLineEnd  = errors.New("the line ends within a value: if records span lines, give the option MultiLine(true)")
	errControl  = errors.New(`a string has a line break or a control character that is not escaped: is a closing quote missing?`)
	errEscape   = errors.New(`a backslash starts no escape: write it as \\`)
	errNumber   = errors.New("a number is malformed")
	errNoObject = errors.New("a row must be an object")
)

// expected is the cause for an unexpected character.
type expected string

func (e expected) Error() string { return "expected " + string(e) }

const ones, highs = 0x0101010101010101, 0x8080808080808080

// scanner reads JSON's tokens. Its methods take a position and return the next one. At a fault they return the end of
// the data, where every caller stops by itself, so only the reader of whole records need look at err.
type scanner struct {
	data []byte
	// multiline lets line breaks stand within a value.
	multiline bool
	depth     int

	err    error // the first
	errAt  int
	buffer []byte
}

func (s *scanner) fail(at int, err error) int {
	if s.err == nil {
		if s.err, s.errAt = err, min(at, len(s.data)); at >= len(s.data) {
			s.err = errEnd
		}
	}
	return len(s.data)
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func isDigit(c byte) bool { return c-'0' <= 9 }

// peek returns 0 at the end.
func (s *scanner) peek(at int) byte {
	if uint(at) < uint(len(s.data)) {
		return s.data[at]
	}
	return 0
}

// token passes over white space, and returns the byte after it with its position.
func (s *scanner) token(at int) (byte, int) {
	for ; uint(at) < uint(len(s.data)); at++ {
		if c := s.data[at]; c > ' ' || c != ' ' && c != '\t' && (!s.multiline || c != '\n' && c != '\r') {
			return c, at
		}
	}
	return 0, at
}

// enter passes an opening bracket, and reports whether an item follows.
func (s *scanner) enter(at int, closer byte) (int, bool) {
	if s.depth >= maxDepth {
		return s.fail(at, errDeep), false
	}
	c, at := s.token(at + 1)
	if c == closer {
		return at + 1, false
	}
	s.depth++
	return at, true
}

// more passes what follows an item, and reports whether there is another.
func (s *scanner) more(at int, closer byte) (int, bool) {
	c, at := s.token(at)
	switch {
	case c == ',':
		_, at = s.token(at + 1)
		return at, true
	case c == closer:
		s.depth--
		return at + 1, false
	case closer == '}':
		return s.fail(at, expected("a comma or }")), false
	}
	return s.fail(at, expected("a comma or ]")), false
}

// isQuote allows single quotes, as Spark does, except where chunks are found by counting double ones.
func (s *scanner) isQuote(c byte) bool { return c == '"' || c == '\'' && !s.multiline }

// text reads the string whose quote is at a position. The result is valid until the next call.
func (s *scanner) text(at int) ([]byte, int) {
	data, quote := s.data, s.data[at]
	end := endOfPlain(data, at+1, quote)
	if end < len(data) && data[end] == quote {
		return data[at+1 : end], end + 1
	}
	for s.buffer, at = s.buffer[:0], at+1; ; end = endOfPlain(data, at, quote) {
		switch s.buffer = append(s.buffer, data[at:end]...); s.peek(end) {
		case quote:
			return s.buffer, end + 1
		case '\\':
			at = s.unescape(end)
		default:
			return nil, s.fail(end, errControl)
		}
	}
}

// endOfPlain finds the next quote, backslash or control character, eight bytes at a time.
func endOfPlain(data []byte, at int, quote byte) int {
	for quotes := ones * uint64(quote); at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:])
		if found := (((word ^ quotes) - ones) | ((word ^ '\\'*ones) - ones) | (word - ' '*ones)) &^ word & highs; found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	for at < len(data) && data[at] != quote && data[at] != '\\' && data[at] >= ' ' {
		at++
	}
	return at
}

// unescape adds an escape's character to the buffer. Half a surrogate pair becomes U+FFFD.
func (s *scanner) unescape(at int) int {
	if i := strings.IndexByte(`"\/'bfnrt`, s.peek(at+1)); i >= 0 {
		s.buffer = append(s.buffer, "\"\\/'\b\f\n\r\t"[i])
		return at + 2
	}
	const length = len(`\u0000`)
	r, ok := s.codeUnit(at)
	if !ok {
		if len(s.data)-at < length && !bytes.ContainsAny(s.data[at:], "\"\r\n") {
			at = len(s.data)
		}
		return s.fail(at, errEscape)
	}
	if at += length; utf16.IsSurrogate(r) {
		low, _ := s.codeUnit(at)
		if r = utf16.DecodeRune(r, low); r != utf8.RuneError {
			at += length
		}
	}
	s.buffer = utf8.AppendRune(s.buffer, r)
	return at
}

func (s *scanner) codeUnit(at int) (rune, bool) {
	if at+6 > len(s.data) || s.data[at] != '\\' || s.data[at+1] != 'u' {
		return 0, false
	}
	n, err := strconv.ParseUint(vector.Str(s.data[at+2:at+6]), 16, 16)
	return rune(n), err == nil
}

// name reads an object's key, but not its colon.
func (s *scanner) name(at int) ([]byte, int) {
	if !s.isQuote(s.peek(at)) {
		return nil, s.fail(at, expected("a key in double quotes"))
	}
	return s.text(at)
}

// colon goes from the end of a key to its value.
func (s *scanner) colon(at int) int {
	c, at := s.token(at)
	if c != ':' {
		return s.fail(at, expected("a colon"))
	}
	_, at = s.token(at + 1)
	return at
}

// word is the kind of a value that has neither quotes nor brackets.
type word uint8

const (
	wordNull word = iota
	wordBoolean
	wordInteger
	wordFloat
	wordSpecial // NaN or an infinity, as Python and Spark allow them
)

func (s *scanner) has(at int, text string) bool {
	return len(s.data)-at >= len(text) && string(s.data[at:at+len(text)]) == text
}

func (s *scanner) word(at int) (word, int) {
	switch c := s.peek(at); {
	case isDigit(c):
		return s.number(at)
	case c == '-' && isDigit(s.peek(at+1)):
		return s.number(at + 1)
	case c == 'n' && s.has(at, "null"):
		return wordNull, at + len("null")
	case c == 't' && s.has(at, "true"):
		return wordBoolean, at + len("true")
	case c == 'f' && s.has(at, "false"):
		return wordBoolean, at + len("false")
	}
	end := at
	for c := s.peek(end); c|0x20-'a' < 26 || c == '+' || c == '-'; c = s.peek(end) {
		end++
	}
	switch {
	case jsonvalue.IsSpecialNumber(s.data[at:end]):
		return wordSpecial, end
	case end == len(s.data):
		at = end
	}
	return wordNull, s.fail(at, expected("a value"))
}

// number starts at a digit.
func (s *scanner) number(at int) (word, int) {
	kind, end := wordInteger, s.digits(at)
	if s.data[at] == '0' && end > at+1 {
		return wordNull, s.fail(at, errNumber)
	}
	if s.peek(end) == '.' {
		if kind, at, end = wordFloat, end+1, s.digits(end+1); end == at {
			return wordNull, s.fail(at, errNumber)
		}
	}
	if s.peek(end)|0x20 == 'e' {
		if at = end + 1; s.peek(at) == '+' || s.peek(at) == '-' {
			at++
		}
		if kind, end = wordFloat, s.digits(at); end == at {
			return wordNull, s.fail(at, errNumber)
		}
	}
	return kind, end
}

func (s *scanner) digits(at int) int {
	data := s.data
	for ; at+8 <= len(data); at += 8 {
		word := binary.LittleEndian.Uint64(data[at:]) ^ '0'*ones
		if found := (word + (0x80-10)*ones | word) & highs; found != 0 {
			return at + bits.TrailingZeros64(found)>>3
		}
	}
	for at < len(data) && isDigit(data[at]) {
		at++
	}
	return at
}

// skip checks a value and passes over it.
func (s *scanner) skip(at int) int {
	var more bool
	switch c := s.peek(at); {
	case s.isQuote(c):
		_, at = s.text(at)
	case c == '{':
		for at, more = s.enter(at, '}'); more; at, more = s.more(at, '}') {
			_, at = s.name(at)
			at = s.skip(s.colon(at))
		}
	case c == '[':
		for at, more = s.enter(at, ']'); more; at, more = s.more(at, ']') {
			at = s.skip(at)
		}
	default:
		_, at = s.word(at)
	}
	return at
}

// cause returns err with what was met, if that helps.
func (s *scanner) cause() error {
	if _, ok := errors.AsType[expected](s.err); !ok {
		return s.err
	}
	found, _ := utf8.DecodeRune(s.data[s.errAt:])
	if isLineEnd(s.data[s.errAt]) {
		return errLineEnd
	}
	hint := hints[found]
	if (found == '}' || found == ']') && bytes.HasSuffix(bytes.TrimSpace(s.data[:s.errAt]), []byte(",")) {
		hint = ": JSON allows no comma after the last item"
	}
	return fmt.Errorf("%w, not %q%s", s.err, found, hint)
}

var hints = map[rune]string{'/': ": JSON has no comments", '#': ": JSON has no comments", '`': ": is it a Markdown fence?"}
