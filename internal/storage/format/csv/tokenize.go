package csv

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
)

const (
	maxColumns     = 1 << 16
	maxRecordBytes = 64 << 20
)

var (
	// errMore says that a record goes on beyond the bytes at hand.
	errMore       = errors.New("the row is longer than the limit of 64 MiB: is a closing quote missing?")
	errOpenQuote  = errors.New("a quote is never closed")
	errAfterQuote = errors.New(`text follows a closing quote: a quote within quotes must be doubled, or else give the option Escape("\\") or Quote("")`)
	errColumns    = fmt.Errorf("the row has more than the limit of %d fields", maxColumns)
)

// cell is where a field's text lies, inside its quotes if it has them.
type cell struct{ from, to int32 }

// tokenizer splits bytes into records, which end at LF, CRLF or CR. A quote is special only at the start of a field.
type tokenizer struct {
	dialect
	data  []byte
	atEnd bool  // of the file, after data
	stops stops // The dialect must not change once these are found.
}

func (t *tokenizer) text(c cell) []byte { return t.data[c.from:c.to] }

func (t *tokenizer) isQuoted(c cell) bool { return c.from > 0 && t.data[c.from-1] == t.quote }

// appendText adds a cell's text to out, with its escapes undone.
func (t *tokenizer) appendText(out []byte, c cell) []byte {
	text := t.text(c)
	for t.isQuoted(c) {
		i := t.nextSpecial(text)
		if i < 0 {
			break
		}
		if t.isEscape(text[i:]) {
			out, text = append(append(out, text[:i]...), text[i+1]), text[i+2:]
		} else {
			out, text = append(out, text[:i+1]...), text[i+1:]
		}
	}
	return append(out, text...)
}

// nextSpecial returns the position of the first quote or escape character, or -1.
func (t *tokenizer) nextSpecial(text []byte) int {
	if t.escape == t.quote {
		return bytes.IndexByte(text, t.quote)
	}
	return slices.IndexFunc(text, func(c byte) bool { return c == t.quote || c == t.escape })
}

// isEscape reports whether text, which starts with a quote or an escape character, stands for its second byte.
func (t *tokenizer) isEscape(text []byte) bool {
	return len(text) > 1 && (text[1] == t.quote || text[1] == text[0])
}

// isEmpty reports whether cells hold nothing but white space, not even quotes.
func (t *tokenizer) isEmpty(cells []cell) bool {
	for _, c := range cells {
		if c.to > c.from && t.data[c.from] > ' ' || t.isQuoted(c) || len(bytes.TrimSpace(t.text(c))) > 0 {
			return false
		}
	}
	return true
}

// record appends the cells of the record that starts at a position, and returns where the next one starts.
// A comment has no cells. With an error, it returns the cells before the bad one, and where that starts.
func (t *tokenizer) record(cells []cell, at int) ([]cell, int, error) {
	if at < len(t.data) && t.data[at] == t.comment {
		next, err := t.nextLine(at)
		return cells, next, err
	}
	for limit := len(cells) + maxColumns; len(cells) < limit; {
		if len(t.sep) == 1 && at < len(t.data) {
			if cells = slices.Grow(cells, 1); at < t.stops.start || at >= t.stops.end {
				t.stops.find(t.data, at, t.sep[0], t.quote)
			}
			n, stop := t.stops.bareFields(cells[len(cells):min(cap(cells), limit)], t.data, at)
			if cells = cells[:len(cells)+n]; n > 0 {
				switch at = stop + 1; t.data[stop] {
				case '\n':
					return cells, at, nil
				case '\r':
					next, err := t.afterLineEnd(stop)
					return cells, next, err
				}
				continue
			}
		}
		c, end, err := t.field(at)
		if err != nil {
			return cells, at, err
		}
		if cells = append(cells, c); !t.isSep(end) {
			next, err := t.afterLineEnd(end)
			return cells, next, err
		}
		at = end + len(t.sep)
	}
	return cells, at, errColumns
}

func (t *tokenizer) isSep(at int) bool {
	return t.sep != "" && len(t.data)-at >= len(t.sep) && t.data[at] == t.sep[0] && string(t.data[at:at+len(t.sep)]) == t.sep
}

func (t *tokenizer) endsField(at int) bool {
	return at == len(t.data) || t.data[at] == '\n' || t.data[at] == '\r' || t.isSep(at)
}

// afterLineEnd passes over the line ending at a position, which may be the end of the data.
func (t *tokenizer) afterLineEnd(at int) (int, error) {
	switch rest := t.data[at:]; {
	case !t.atEnd && (len(rest) == 0 || string(rest) == "\r"):
		return at, errMore
	case bytes.HasPrefix(rest, []byte("\r\n")):
		return at + 2, nil
	}
	return min(at+1, len(t.data)), nil
}

func (t *tokenizer) skipSpaces(at int) int {
	for at < len(t.data) && t.data[at] == ' ' && !t.isSep(at) {
		at++
	}
	return at
}

// field reads a field of any form, and returns where its separator or line ending is.
func (t *tokenizer) field(at int) (c cell, end int, err error) {
	end = t.skipSpaces(at)
	if end == len(t.data) || t.data[end] != t.quote {
		for !t.endsField(end) {
			end = t.nextStop(end + 1)
		}
		return cell{int32(at), int32(end)}, end, nil
	}
	c.from = int32(end + 1)
	for end++; ; end++ {
		length := t.nextSpecial(t.data[end:])
		if length < 0 {
			return c, at, t.unlessCut(errOpenQuote, len(t.data))
		}
		if end += length; t.isEscape(t.data[end:]) {
			end++
		} else if t.data[end] == t.quote {
			break
		}
	}
	c.to, end = int32(end), t.skipSpaces(end+1)
	if !t.endsField(end) {
		return c, at, t.unlessCut(errAfterQuote, end+len(t.sep))
	}
	return c, end, nil
}

// nextStop returns the first position, from the given one, at which a field may end.
func (t *tokenizer) nextStop(at int) int {
	sep := byte('\n')
	if t.sep != "" {
		sep = t.sep[0]
	}
	for ; at < len(t.data); at = t.stops.end {
		if at < t.stops.start || at >= t.stops.end {
			t.stops.find(t.data, at, sep, t.quote)
		}
		if stop := t.stops.next(at); stop >= 0 {
			return stop
		}
	}
	return at
}

// unlessCut returns err if the bytes up to a position suffice to be sure of it.
func (t *tokenizer) unlessCut(err error, at int) error {
	if at >= len(t.data) && !t.atEnd {
		return errMore
	}
	return err
}

// nextLine returns the start of the first line after the byte at a position, whatever the quotes.
func (t *tokenizer) nextLine(at int) (int, error) {
	if length := bytes.IndexAny(t.data[at:], "\r\n"); length >= 0 {
		return t.afterLineEnd(at + length)
	}
	return t.afterLineEnd(len(t.data))
}

// canResume reports whether reading goes on after an error, from the end of the line on which the bad field starts.
func (t *tokenizer) canResume(err error) bool {
	return t.lenient && (errors.Is(err, errOpenQuote) || errors.Is(err, errAfterQuote))
}

// skipTo goes from the start of a record to the first such start that is not before goal. Only records with a quote
// are tokenized. With an error, it returns what record does.
func (t *tokenizer) skipTo(at, goal int) (cells []cell, next int, err error) {
	for at < goal && err == nil {
		length := bytes.IndexByte(t.data[at:goal], t.quote)
		if length < 0 {
			length = goal - 1 - at
		}
		at += bytes.LastIndexAny(t.data[at:at+length], "\r\n") + 1
		if t.data[at] == '\n' && at > 0 && t.data[at-1] == '\r' {
			at++
			continue
		}
		if cells, at, err = t.record(cells[:0], at); t.canResume(err) {
			at, err = t.nextLine(at)
		}
	}
	return cells, at, err
}
