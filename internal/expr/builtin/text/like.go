package text

import (
	"bytes"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/regex"
)

var likeEntries = []kit.Entry{
	{
		Name: "like", Usage: "str LIKE pattern [ESCAPE char]", Params: threeStrings, Optional: 1, Bind: bindLike,
		Doc: "Whether all of str matches a pattern in which _ is any character and % any text. A backslash, or char, quotes them.",
		Display: func(_ string, args []string) string {
			if len(args) == 3 && args[2] != `\` {
				return args[0] + " LIKE " + args[1] + " ESCAPE '" + args[2] + "'"
			}
			return args[0] + " LIKE " + args[1]
		},
	},
	{
		Name: "ilike", Usage: "str ILIKE pattern [ESCAPE char]", Doc: "LIKE that ignores case.", Params: threeStrings, Optional: 1,
		Display: func(name string, args []string) string { return kit.CallName(name, args[:2]) },
		Bind: func(b expr.Binder, args []expr.Expr) (_ expr.Expr, err error) {
			for i := range 2 {
				if args[i], err = b.Call("lower", args[i]); err != nil {
					return nil, err
				}
			}
			return bindLike(b, args)
		},
	},
}

func bindLike(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	escape := '\\'
	if len(args) == 3 {
		text, _ := kit.ConstantString(b, args[2])
		if utf8.RuneCountInString(text) != 1 {
			return nil, errs.New("INVALID_ESCAPE_CHAR", "the escape of LIKE must be one constant character")
		}
		escape, _ = utf8.DecodeRuneInString(text)
	}
	var constant likePattern
	if text, ok := kit.ConstantString(b, args[1]); ok && constant.parse(text, escape) {
		if part := constant.soleInfix(); part != nil {
			return b.Call("contains", args[0], expr.String(string(part)))
		}
		return kit.Call("like", types.Boolean, kit.Map1(constant.matches), args...), nil
	}
	misplaced := kit.Fail("INVALID_FORMAT", "in the pattern %[2]s, the escape character must come before _, %% or itself")
	return kit.Call("like", types.Boolean, kit.PerWorker(func() kit.Impl {
		var pattern likePattern
		return kit.Try2(func(s []byte, text string) (bool, bool) {
			valid := pattern.parse(text, escape)
			return valid && pattern.matches(s), valid
		}, misplaced)
	}), args...), nil
}

// anyCharacter stands for _ in a segment. UTF-8 never uses the byte.
const anyCharacter = 0xff

// likePattern is the segments between a pattern's % signs.
type likePattern struct {
	text     []byte
	ends     []int
	wildcard bool // whether any segment has anyCharacter
}

func (p *likePattern) parse(pattern string, escape rune) bool {
	*p = likePattern{text: p.text[:0], ends: p.ends[:0]}
	quoted := false
	for _, r := range pattern {
		switch {
		case quoted && r != '_' && r != '%' && r != escape:
			return false
		case quoted || r != '_' && r != '%' && r != escape:
			p.text, quoted = utf8.AppendRune(p.text, r), false
		case r == escape:
			quoted = true
		case r == '_':
			p.text, p.wildcard = append(p.text, anyCharacter), true
		default:
			p.ends = append(p.ends, len(p.text))
		}
	}
	return !quoted
}

// soleInfix returns the text of a pattern of the form %text%, or nil.
func (p *likePattern) soleInfix() []byte {
	if p.wildcard || len(p.ends) != 2 || p.ends[0] != 0 || p.ends[1] != len(p.text) {
		return nil
	}
	return p.text
}

func (p *likePattern) matches(s []byte) bool {
	if len(p.ends) == 0 {
		return p.matchStart(s, p.text) == len(s)
	}
	at := p.matchStart(s, p.text[:p.ends[0]])
	for i := 1; i < len(p.ends) && at >= 0; i++ {
		s = s[at:]
		at = p.matchAnywhere(s, p.text[p.ends[i-1]:p.ends[i]])
	}
	if at < 0 {
		return false
	}
	s, last := s[at:], p.text[p.ends[len(p.ends)-1]:]
	if !p.wildcard {
		return bytes.HasSuffix(s, last)
	}
	s = s[characters.offset(s, characters.count(s)-characters.count(last)):]
	return p.matchStart(s, last) == len(s)
}

// matchStart returns where the segment ends if s begins with it, and otherwise -1.
func (p *likePattern) matchStart(s, segment []byte) (end int) {
	for _, c := range segment {
		switch {
		case end == len(s) || c != s[end] && c != anyCharacter:
			return -1
		case c == anyCharacter:
			_, size := utf8.DecodeRune(s[end:])
			end += size
		default:
			end++
		}
	}
	return end
}

// matchAnywhere returns where the segment's first occurrence ends, or -1.
func (p *likePattern) matchAnywhere(s, segment []byte) int {
	if !p.wildcard || len(segment) == 0 {
		if at := regex.Index(s, segment); at >= 0 {
			return at + len(segment)
		}
		return -1
	}
	for at := range vector.Str(s) {
		if end := p.matchStart(s[at:], segment); end >= 0 {
			return at + end
		}
	}
	return -1
}
