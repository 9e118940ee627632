// Package jsonvalue converts between JSON and vectors by Spark's rules, and infers types from JSON.
// Each of its types with methods belongs to one goroutine.
package jsonvalue

import (
	"bytes"

	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// Dialect says what is allowed beyond standard JSON.
type Dialect struct {
	SingleQuotes      bool // strings in single quotes
	NonNumericNumbers bool // NaN, Infinity and their like, without quotes
	ControlCharacters bool // line breaks and their like within strings
}

// Parser reads documents, which may nest up to fastjson.MaxDepth levels.
type Parser struct {
	Dialect
	tree     fastjson.Parser
	standard []byte
	specials []special
}

// special is a number that standard JSON lacks, in fastjson's spelling.
type special struct {
	at   int
	text string
}

var specialNumbers = map[string]string{
	"NaN": "NaN", "Infinity": "Inf", "+Infinity": "Inf", "+INF": "Inf", "-Infinity": "-Inf", "-INF": "-Inf",
}

// IsSpecialNumber reports whether text is NaN or an infinity, as Spark lets JSON spell them.
func IsSpecialNumber(text []byte) bool { return specialNumbers[string(text)] != "" }

// IsBlank reports whether text holds no value at all.
func IsBlank(text []byte) bool { return len(bytes.TrimLeft(text, whiteSpace)) == 0 }

const whiteSpace = " \t\r\n"

// Parse returns the first value of text, valid until the next call, or nil if that is malformed or missing.
// Like Spark, it does not look at what follows the value.
func (p *Parser) Parse(text []byte) *fastjson.Value {
	// Parsing comes first, since validation has no limit on depth.
	if value, err := p.tree.ParseBytes(text); err == nil && fastjson.ValidateBytes(text) == nil {
		return value
	}
	if !p.standardize(text) || fastjson.ValidateBytes(p.standard) != nil {
		return nil
	}
	for _, s := range p.specials {
		copy(p.standard[s.at:], s.text)
	}
	value, _ := p.tree.ParseBytes(p.standard)
	return value
}

// standardize rewrites the first value of text without the dialect. A special number becomes a 0 with room for it.
func (p *Parser) standardize(text []byte) bool {
	p.standard, p.specials = p.standard[:0], p.specials[:0]
	for depth := 0; depth <= fastjson.MaxDepth; {
		if text = bytes.TrimLeft(text, whiteSpace); len(text) == 0 {
			return false
		}
		length := 1
		switch c := text[0]; {
		case c == '"' || c == '\'' && p.SingleQuotes:
			length = p.copyString(text)
		case c == '[' || c == '{' || c == ']' || c == '}' || c == ',' || c == ':':
			p.standard = append(p.standard, c)
			depth += vector.Bit(c == '[' || c == '{') - vector.Bit(c == ']' || c == '}')
		default:
			length = p.copyWord(text)
		}
		if text = text[length:]; depth <= 0 {
			return true
		}
	}
	return false
}

func (p *Parser) copyWord(text []byte) (length int) {
	if length = bytes.IndexAny(text, whiteSpace+",]}"); length < 0 {
		length = len(text)
	}
	if number, ok := specialNumbers[string(text[:length])]; ok && p.NonNumericNumbers {
		p.specials = append(p.specials, special{len(p.standard), number})
		p.standard = append(p.standard, "0    "...)
	} else {
		p.standard = append(append(p.standard, text[:length]...), ' ')
	}
	return length
}

func (p *Parser) copyString(text []byte) (length int) {
	p.standard = append(p.standard, '"')
	for i := 1; i < len(text); i++ {
		switch c := text[i]; {
		case c == text[0]:
			p.standard = append(p.standard, '"')
			return i + 1
		case c == '\\' && i+1 < len(text):
			if i++; text[i] != '\'' || !p.SingleQuotes {
				p.standard = append(p.standard, c)
			}
			p.standard = append(p.standard, text[i])
		case c == '"' || c < ' ' && p.ControlCharacters:
			p.standard = valuetext.AppendJSONEscape(p.standard, rune(c))
		default:
			p.standard = append(p.standard, c)
		}
	}
	return len(text)
}

// isWhole reports whether a number is written without a fraction or an exponent.
func isWhole(number []byte) bool {
	for _, c := range number {
		if c-'0' > 9 && c != '-' {
			return false
		}
	}
	return true
}
