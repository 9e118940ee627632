package regex

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/errs"
)

// Replacer replaces the matches of a pattern. It uses its Matcher.
type Replacer struct {
	// CheckSize, if set, is told the size of the result as it grows, and may panic to stop it.
	CheckSize func(bytes int)

	matcher *Matcher
	pieces  []piece
	bytes   *byteRewriter // if the pattern and the replacement are simple enough
	err     error         // of a malformed replacement, which counts only once something matches
}

// largeResult is the size below which a result is not checked.
const largeResult = 1 << 20

// piece is text, and then a group unless that is negative.
type piece struct {
	text  []byte
	group int
}

// Replacer reads a replacement as Java does: $1 and ${name} are groups, and a backslash quotes the next character.
func (m *Matcher) Replacer(replacement string) *Replacer {
	r := &Replacer{matcher: m}
	var text []byte
	for rest := replacement; rest != ""; {
		c, group := rest[0], 0
		switch rest = rest[1:]; {
		case c == '\\' && rest != "":
			text, rest = append(text, rest[0]), rest[1:]
		case c == '\\':
			group = -1
		case c == '$':
			group, rest = m.cutGroup(rest)
			r.pieces, text = append(r.pieces, piece{text, group}), nil
		default:
			text = append(text, c)
		}
		if group < 0 {
			r.err = errs.New("INVALID_REGEXP_REPLACE", `the replacement %q refers to no group of the pattern or ends in \: write \$ for $ and \\ for \`, replacement)
			return r
		}
	}
	if r.pieces == nil && len(text) <= 1 {
		r.bytes = newByteRewriter(m.root, text)
	}
	r.pieces = append(r.pieces, piece{text, -1})
	return r
}

// cutGroup reads what follows a $. The group is negative if there is no such one.
func (m *Matcher) cutGroup(text string) (group int, rest string) {
	if braced, ok := strings.CutPrefix(text, "{"); ok {
		name, rest, closed := strings.Cut(braced, "}")
		if group, known := m.names[name]; known && closed {
			return group, rest
		}
		return -1, rest
	}
	group = -1
	for ; text != "" && text[0]-'0' <= 9; text = text[1:] {
		longer := max(group, 0)*10 + int(text[0]-'0')
		if longer > m.groups {
			break
		}
		group = longer
	}
	return group, text
}

// CanFail reports whether Append may return an error.
func (r *Replacer) CanFail() bool { return r.err != nil || r.matcher.CanFail() }

// Append adds text to dst, with each match replaced.
func (r *Replacer) Append(dst, text []byte) ([]byte, error) {
	if r.bytes != nil {
		return r.bytes.append(dst, text), nil
	}
	m, copied := r.matcher, 0
	for m.Reset(text); m.Next(); {
		if r.err != nil {
			return dst, r.err
		}
		start, end := m.Span()
		dst, copied = append(dst, text[copied:start]...), end
		for _, p := range r.pieces {
			dst = append(dst, p.text...)
			if p.group >= 0 {
				dst = append(dst, m.Group(p.group)...)
			}
			if len(dst) > largeResult && r.CheckSize != nil {
				r.CheckSize(len(dst))
			}
		}
	}
	return append(dst, text[copied:]...), m.err
}

// byteRewriter replaces the characters or runs of one class by at most a byte, without a branch.
type byteRewriter struct {
	output [256]byte
	// An action's bit 0 keeps the byte's output outside a run, and bit 1 within one. Bit 2 marks the class.
	actions [256]uint8
}

const (
	keepFirst = 1 << iota
	keepLater
	inClass
)

// newByteRewriter returns nil unless the pattern is c or c+, for a class with all or none of what is past ASCII.
func newByteRewriter(n *node, replacement []byte) *byteRewriter {
	runs := n.kind == repeat && n.min == 1 && n.max == unbounded && n.greed != lazy
	if runs {
		n = n.children[0]
	}
	pastASCII := set{{utf8.RuneSelf, unicode.MaxRune}}
	if wide := n.set.intersect(pastASCII); n.kind != character || len(wide) > 0 && !slices.Equal(wide, pastASCII) {
		return nil
	}
	w := new(byteRewriter)
	for c := range w.output {
		w.output[c], w.actions[c] = byte(c), keepFirst|keepLater
		if !n.set.contains(rune(c)) {
			continue
		}
		if w.actions[c] = inClass; len(replacement) == 1 && utf8.RuneStart(byte(c)) {
			if w.output[c], w.actions[c] = replacement[0], inClass|keepFirst; !runs {
				w.actions[c] |= keepLater
			}
		}
	}
	return w
}

func (w *byteRewriter) append(dst, text []byte) []byte {
	n := len(dst)
	dst = slices.Grow(dst, len(text))[:n+len(text)]
	var inRun uint8
	for _, c := range text {
		action := w.actions[c]
		dst[n] = w.output[c]
		n += int(action >> (inRun & 1) & 1)
		inRun = action / inClass
	}
	return dst[:n]
}
