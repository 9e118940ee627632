package jsonvalue

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Path picks parts of a document: $.store.books[*].title.
type Path []step

// step is the member of an object with a name, or else the element of an array at an index.
type step struct {
	name  string
	index int
}

const everyElement = -1

var stepSyntax = regexp.MustCompile(`^(?:\[\s*(\*|\d+)\]|\.\s*([^.\[\s*][^.\[]*)|\s*\['\s*([^'?\s][^'?]*)'\])`)

// ParsePath reads $ followed by any of .name, ['name'], [0] and [*].
func ParsePath(text string) (path Path, ok bool) {
	for text, ok = strings.CutPrefix(text, "$"); ok && text != ""; {
		parts := stepSyntax.FindStringSubmatch(text)
		if parts == nil || parts[3] == "*" {
			return nil, false
		}
		next := step{name: strings.Clone(parts[2] + parts[3]), index: everyElement}
		if parts[1] != "*" {
			next.index, _ = strconv.Atoi(parts[1]) // Too large an index becomes the largest, which no array has.
		}
		path, text = append(path, next), text[len(parts[0]):]
	}
	return path, ok
}

func (p Path) startsWithWildcard() bool { return len(p) > 0 && p[0].index == everyElement }

// style says how a match is written.
type style struct {
	quoted    bool // a string keeps its quotes
	flattened bool // an array gives its elements
	inArray   bool
	escaping  valuetext.Escaping
}

func (s style) separate(dst []byte) []byte {
	if s.inArray {
		return separate(dst)
	}
	return dst
}

// Append writes what the path picks, as get_json_object does, and reports whether that is anything.
func (p Path) Append(dst []byte, value *fastjson.Value) ([]byte, bool) {
	return p.pick(dst, value, style{escaping: valuetext.Astral})
}

func (p Path) pick(dst []byte, value *fastjson.Value, s style) (_ []byte, found bool) {
	isArray := value.Type() == fastjson.TypeArray
	switch {
	case len(p) == 0 && isArray && s.flattened:
		dst, matches := p.pickFromEach(dst, value, s)
		return dst, matches > 0
	case len(p) == 0 && !s.quoted && !s.flattened:
		return AppendText(dst, value), true
	case len(p) == 0:
		return appendCompact(s.separate(dst), value, s.escaping), true
	case p[0].name != "":
		value.GetObject().Visit(func(key []byte, member *fastjson.Value) {
			if !found && string(key) == p[0].name && member.Type() != fastjson.TypeNull {
				dst, found = p[1:].pick(dst, member, s)
			}
		})
		return dst, found
	case !isArray || p[0].index >= len(value.GetArray()):
		return dst, false
	case p.startsWithWildcard():
		return p[1:].pickFromArray(dst, value, s)
	case p[1:].startsWithWildcard():
		s.quoted, s.flattened = true, false
	}
	return p[1:].pick(dst, value.GetArray()[p[0].index], s)
}

func (p Path) pickFromEach(dst []byte, array *fastjson.Value, s style) (_ []byte, matches int) {
	for _, element := range array.GetArray() {
		var found bool
		dst, found = p.pick(dst, element, s)
		matches += vector.Bit(found)
	}
	return dst, matches
}

// pickFromArray follows what comes after a wildcard, and writes the matches as an array. A second wildcard straight
// after it flattens them. Otherwise the outermost wildcard leaves out the brackets around a sole match.
func (p Path) pickFromArray(dst []byte, array *fastjson.Value, s style) ([]byte, bool) {
	before := len(dst)
	dst = append(s.separate(dst), '[')
	bracket, bare := len(dst)-1, false
	switch s.inArray = true; {
	case p.startsWithWildcard():
		p, s.quoted, s.flattened = p[1:], false, true
	case !s.quoted:
		bare, s.quoted, s.escaping = true, !s.flattened, valuetext.Minimal
	}
	dst, matches := p.pickFromEach(dst, array, s)
	switch {
	case bare && matches == 0:
		return dst[:before], false
	case bare && matches == 1:
		return append(dst[:bracket], dst[bracket+1:]...), true
	}
	return append(dst, ']'), matches > 0
}
