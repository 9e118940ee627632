// Package datepattern formats and parses timestamps by the patterns of java.time, as Spark takes them: in English,
// strictly, and without week-based fields.
package datepattern

import (
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
)

// Use is what a pattern is compiled for. Parsing refuses a few letters, and takes fractions of any length up to theirs.
type Use uint8

// The uses.
const (
	Formatting Use = iota
	Parsing
)

// Pattern is a compiled pattern. It is immutable.
type Pattern struct {
	elements []element
}

type kind uint8

const (
	literal kind = iota
	number
	shortYear
	fraction
	name
	offset
	localizedOffset
	zoneID
	zoneName
	optional // the start of a section in brackets
)

type signStyle uint8

const (
	unsigned signStyle = iota
	minusOnly
	plusIfWide // a plus goes before more than the least number of digits
)

// element is a literal, a run of one letter, or an opening bracket.
type element struct {
	kind  kind
	field field
	sign  signStyle
	// least and most bound the digits. For a zone or offset, least is the number of letters.
	least, most int
	// reserved is how many digits a number leaves for the fixed-width ones right after it.
	reserved int
	span     int      // the number of elements in an optional section
	text     string   // of a literal, or of an offset of zero
	names    []string // for the field's values, in order
}

// maxLength bounds a pattern, and with it the depth of its sections.
const maxLength = 4096

// Compile returns the pattern, or an error of Spark's class.
func Compile(pattern string, use Use) (*Pattern, error) {
	if len(pattern) > maxLength {
		return nil, errs.New("INVALID_DATETIME_PATTERN", "a date pattern has at most %d bytes", maxLength)
	}
	c := compiler{use: use, variable: -1}
	for rest := pattern; rest != ""; {
		rest = c.next(rest)
	}
	if c.problem != "" {
		class := "INVALID_DATETIME_PATTERN"
		if !c.notInSpark2 {
			class = "INCONSISTENT_BEHAVIOR_CROSS_VERSION"
		}
		return nil, errs.New(class, "the date pattern %q is invalid: %s", pattern, c.problem)
	}
	for len(c.open) > 0 {
		c.closeSection()
	}
	for i := range c.elements {
		if e := &c.elements[i]; e.field == year && c.hasEra {
			e.field = yearOfEra
		}
	}
	return &c.Pattern, nil
}

type compiler struct {
	Pattern
	use      Use
	open     []int // the sections that have not ended
	variable int   // the number that starts the current run of numbers, or -1
	hasEra   bool
	problem  string
	// notInSpark2 is set if SimpleDateFormat would refuse the pattern too, which decides the error's class.
	notInSpark2 bool
}

func (c *compiler) refuse(problem string) {
	if c.problem == "" {
		c.problem = problem
	}
}

func isLetter(b byte) bool { return b|0x20-'a' < 26 }

// next compiles the start of text, and returns the rest.
func (c *compiler) next(text string) string {
	switch first := text[0]; {
	case isLetter(first):
		rest := strings.TrimLeft(text, text[:1])
		c.letters(first, len(text)-len(rest))
		return rest
	case first == '\'':
		return c.quoted(text[1:])
	case first == '[':
		c.open = append(c.open, len(c.elements))
		c.add(element{kind: optional})
	case first == ']' && len(c.open) > 0:
		c.closeSection()
	case strings.IndexByte("]{}#", first) >= 0:
		c.refuse("put " + text[:1] + " in single quotes")
	default:
		n := 1
		for n < len(text) && text[n] >= 0x80 {
			n++
		}
		c.add(element{text: text[:n]})
		return text[n:]
	}
	return text[1:]
}

func (c *compiler) closeSection() {
	start := c.open[len(c.open)-1]
	c.elements[start].span, c.open, c.variable = len(c.elements)-start-1, c.open[:len(c.open)-1], -1
}

// quoted compiles what follows an opening quote. Two quotes stand for one.
func (c *compiler) quoted(text string) (rest string) {
	var parts []string
	for more := true; more; text, more = strings.CutPrefix(rest, "'") {
		part, after, closed := strings.Cut(text, "'")
		if parts, rest = append(parts, part), after; !closed {
			c.notInSpark2 = true
			c.refuse("a quote is not closed")
		}
	}
	if text = strings.Join(parts, "'"); text == "" {
		text = "'"
	}
	c.add(element{text: text})
	return rest
}

func (c *compiler) add(e element) {
	isFixed := e.least == e.most && e.sign == unsigned
	switch {
	case e.kind != number && e.kind != shortYear && (e.kind != fraction || !isFixed):
		c.variable = -1
	case isFixed && c.variable >= 0:
		c.elements[c.variable].reserved += e.most
	default:
		if c.variable >= 0 {
			c.elements[c.variable].reserved = 0
		}
		c.variable = len(c.elements)
	}
	c.elements = append(c.elements, e)
}

func (c *compiler) letters(letter byte, count int) {
	c.notInSpark2 = c.notInSpark2 || strings.IndexByte("GyMdkHmsSEDFwWahKzZYuXL", letter) < 0 || letter == 'X' && count > 3
	spec, known := letters[letter]
	switch {
	case strings.IndexByte("YWwuec", letter) >= 0:
		c.notInSpark2 = false
		c.refuse(string(letter) + " counts by weeks: use y for the year, E for the day's name, or extract")
	case !known:
		c.refuse(string(letter) + " is not a pattern letter: put text in single quotes")
	case c.use == Parsing && strings.IndexByte("EFQq", letter) >= 0:
		c.refuse(string(letter) + " can be written but not parsed")
	case count > spec.longest || letter == 'V' && count != 2 || letter == 'O' && count%3 != 1:
		c.refuse(strings.Repeat(string(letter), count) + " has the wrong number of letters")
	default:
		e := spec.element(letter, count)
		if e.kind == fraction && c.use == Parsing {
			e.least = 1
		}
		c.hasEra = c.hasEra || letter == 'G'
		c.add(e)
	}
}
