package sql

import "github.com/gleed/gleed/internal/base/errs"

// The limits of a text.
const (
	maxTextBytes = 64 << 20
	maxTokens    = 4_000_000
)

// checkSize refuses a text that is too large, before any memory is spent on it.
func (p *parser) checkSize() {
	const advice = "pass long lists of values as a table"
	if len(p.text) > maxTextBytes {
		panic(errs.New("EXCEED_LIMIT_LENGTH", "SQL text is longer than %d MiB: %s", maxTextBytes>>20, advice))
	}
	if len(p.text) <= maxTokens {
		return
	}
	counter := &lexer{parser: p}
	for count := 1; counter.nextToken().kind != endToken; count++ {
		if count > maxTokens {
			panic(errs.New("EXCEED_LIMIT_LENGTH", "SQL text has more than %d tokens: %s", maxTokens, advice))
		}
	}
}

// tokenAt returns a token by its position, or the end. Tokens are read on demand, so that an early error is cheap.
func (p *parser) tokenAt(position int) token {
	for position >= len(p.tokens) && !p.hasAllTokens() {
		p.readToken()
	}
	return p.tokens[min(position, len(p.tokens)-1)]
}

// closing returns the position of the ")" for the "(" at a position, or that of the end.
func (p *parser) closing(position int) int {
	for p.tokenAt(position).partner == 0 {
		if p.hasAllTokens() {
			return len(p.tokens) - 1
		}
		p.readToken()
	}
	return p.tokens[position].partner
}

func (p *parser) hasAllTokens() bool {
	return len(p.tokens) > 0 && p.tokens[len(p.tokens)-1].kind == endToken
}

func (p *parser) readToken() {
	t, position := p.lexer.nextToken(), len(p.tokens)
	p.tokens = append(p.tokens, t)
	switch last := len(p.unclosed) - 1; {
	case t.key == "(":
		p.unclosed = append(p.unclosed, position)
		if len(p.unclosed) > MaxNesting {
			p.failAt(t.start, "EXPRESSION_TOO_DEEP", "SQL text is nested more than %d levels deep", MaxNesting)
		}
	case t.key == ")" && last >= 0:
		p.tokens[p.unclosed[last]].partner = position
		p.unclosed = p.unclosed[:last]
	}
}
