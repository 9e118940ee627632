package text

import (
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/regex"
)

var (
	patternAndInt = kit.Params{kit.String, kit.String, kit.Int}
	firstGroup    = []*expr.Literal{expr.Int(1)}
)

var regexpEntries = []kit.Entry{
	{
		Usage: "rlike(str, regexp)", Aliases: []string{"regexp", "regexp_like"}, Doc: "Whether a Java regular expression matches somewhere in str.",
		Params: twoStrings, Display: kit.UpperCase, Bind: matching{name: "rlike", result: types.Boolean, row: anyMatch}.bind,
	},
	{
		Usage:  "regexp_replace(str, regexp, replacement[, pos])",
		Doc:    "Replaces each match from character pos on. In the replacement, $1 and ${name} are groups, and a backslash quotes.",
		Params: kit.Params{kit.String, kit.String, kit.String, kit.Int}, Defaults: []*expr.Literal{expr.Int(1)}, Bind: bindRegexpReplace,
	},
	{
		Usage: "regexp_extract(str, regexp[, group])", Doc: "A group of the first match, or an empty string. Group 0 is the whole match.",
		Params: patternAndInt, Defaults: firstGroup, Bind: matching{"regexp_extract", types.String, extract, hasGroup}.bind,
	},
	{
		Usage: "regexp_extract_all(str, regexp[, group])", Doc: "An array with a group of each match.",
		Params: patternAndInt, Defaults: firstGroup, Bind: matching{"regexp_extract_all", stringArray, extractAll, hasGroup}.bind,
	},
	{
		Usage: "regexp_count(str, regexp)", Doc: "The number of matches.", Params: twoStrings,
		Bind: matching{name: "regexp_count", result: types.Int, row: countMatches}.bind,
	},
	{
		Usage: "regexp_substr(str, regexp)", Doc: "The first match, or null if there is none or it is empty.", Params: twoStrings,
		Bind: matching{name: "regexp_substr", result: types.String, row: firstMatch}.bind,
	},
	{
		Usage: "regexp_instr(str, regexp[, group])", Doc: "The position of the first match, from 1, or 0. As in Spark, group has no effect.",
		Params: patternAndInt, Defaults: []*expr.Literal{expr.Int(0)},
		Bind: matching{name: "regexp_instr", result: types.Int, row: matchPosition}.bind,
	},
	{
		Usage: "split(str, regexp[, limit])", Doc: "The parts between the matches. A positive limit bounds their number, and the last holds the rest.",
		Params: patternAndInt, Defaults: []*expr.Literal{expr.Int(-1)}, Bind: matching{name: "split", result: stringArray, row: split}.bind,
	},
}

// maxPatterns bounds what a worker remembers when the pattern is a column.
const maxPatterns = 256

// patterns compiles the second argument of a call, for one worker.
type patterns struct {
	*regex.Matcher
	source   string
	compiled map[string]*regex.Matcher

	replacer    *regex.Replacer
	replacement string
	out         *vector.Vector // of the present batch
}

func (p *patterns) use(source string) error {
	if p.Matcher != nil && p.source == source {
		return nil
	}
	source = strings.Clone(source)
	m := p.compiled[source]
	if m == nil {
		var err error
		if m, err = regex.Compile(source); err != nil {
			return err
		}
		if p.compiled == nil || len(p.compiled) == maxPatterns {
			p.compiled = map[string]*regex.Matcher{}
		}
		p.compiled[source] = m
	}
	p.Matcher, p.source, p.replacer = m, source, nil
	return nil
}

// matching is a function of a string, a pattern and perhaps more.
type matching struct {
	name   string
	result types.Type
	row    func(p *patterns, out *vector.Vector, args []*vector.Vector, row int) error
	// safe, if set, reports whether the other arguments cannot make a constant pattern fail.
	safe func(b expr.Binder, m *regex.Matcher, args []expr.Expr) bool
}

func (f matching) bind(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	canFail := true
	if source, ok := kit.ConstantString(b, args[1]); ok {
		m, err := regex.Compile(source)
		canFail = err != nil || m.CanFail() || f.safe != nil && !f.safe(b, m, args)
	}
	return kit.Call(f.name, f.result, kit.PerWorker(f.impl).Failing(canFail), args...), nil
}

func (f matching) impl() kit.Impl {
	p := new(patterns)
	return kit.Kernel(expr.MaskNulls, func(c *expr.Context, args []*vector.Vector) (*vector.Vector, error) {
		out, ready := c.Builder(), false
		p.out = out
		if c.Type.Kind == types.KindString {
			out.Reserve(kit.TextSize(args[0]))
		}
		for row := range c.Rows {
			if c.Env.Stopped() {
				return nil, c.Env.Err()
			}
			if c.IsNull(row) {
				out.AppendNull()
				continue
			}
			if !ready {
				if err := p.use(args[1].Str(row)); err != nil {
					return nil, err
				}
				ready = args[1].IsConstant()
			}
			if err := f.row(p, out, args, row); err != nil {
				return nil, err
			}
			if err := p.Err(); err != nil {
				return nil, err
			}
		}
		return out, nil
	})
}

func intAt(v *vector.Vector, row int) int { return int(vector.Read[int32](v).At(row)) }

func anyMatch(p *patterns, out *vector.Vector, args []*vector.Vector, row int) error {
	vector.Append(out, p.First(args[0].Bytes(row)))
	return nil
}

func bindRegexpReplace(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	pos, err := kit.Constant(b, args, 3)
	if err != nil {
		return nil, err
	}
	skip := intAt(pos, 0) - 1
	if skip < 0 && !pos.IsNull(0) {
		return nil, kit.Mismatch(b, "the position must be positive")
	}
	replaceRow := func(p *patterns, out *vector.Vector, args []*vector.Vector, row int) (err error) {
		if replacement := args[2].Str(row); p.replacer == nil || p.replacement != replacement {
			p.replacer, p.replacement = p.Replacer(replacement), strings.Clone(replacement)
			p.replacer.CheckSize = func(bytes int) { p.out.CheckOffset(bytes) }
		}
		s := args[0].Bytes(row)
		if skip > 0 {
			at := characters.offset(s, skip)
			out.Data, s = append(out.Data, s[:at]...), s[at:]
		}
		if skip == 0 || len(s) > 0 {
			out.Data, err = p.replacer.Append(out.Data, s)
		}
		out.EndString()
		return err
	}
	return matching{"regexp_replace", types.String, replaceRow, func(b expr.Binder, m *regex.Matcher, args []expr.Expr) bool {
		replacement, ok := kit.ConstantString(b, args[2])
		return ok && !m.Replacer(replacement).CanFail()
	}}.bind(b, args)
}

func hasGroup(b expr.Binder, m *regex.Matcher, args []expr.Expr) bool {
	group, ok := kit.ConstantInt(b, args[2])
	return ok && group >= 0 && group <= int64(m.Groups())
}

func (p *patterns) appendGroup(out *vector.Vector, group int) error {
	if group < 0 || group > p.Groups() {
		return errs.New("INVALID_PARAMETER_VALUE", "the pattern %q has groups 0 to %d, and no group %d", p.source, p.Groups(), group)
	}
	out.AppendBytes(p.Group(group))
	return nil
}

func extract(p *patterns, out *vector.Vector, args []*vector.Vector, row int) error {
	if p.First(args[0].Bytes(row)) {
		return p.appendGroup(out, intAt(args[2], row))
	}
	out.EndString()
	return nil
}

func extractAll(p *patterns, out *vector.Vector, args []*vector.Vector, row int) error {
	for p.Reset(args[0].Bytes(row)); p.Next(); {
		if err := p.appendGroup(out.Children[0], intAt(args[2], row)); err != nil {
			return err
		}
	}
	out.EndList()
	return nil
}

func countMatches(p *patterns, out *vector.Vector, args []*vector.Vector, row int) error {
	var n int32
	for p.Reset(args[0].Bytes(row)); p.Next(); {
		n++
	}
	vector.Append(out, n)
	return nil
}

func firstMatch(p *patterns, out *vector.Vector, args []*vector.Vector, row int) error {
	if p.First(args[0].Bytes(row)) && len(p.Group(0)) > 0 {
		out.AppendBytes(p.Group(0))
	} else {
		out.AppendNull()
	}
	return nil
}

func matchPosition(p *patterns, out *vector.Vector, args []*vector.Vector, row int) error {
	s, position := args[0].Bytes(row), 0
	if p.First(s) {
		start, _ := p.Span()
		position = characters.count(s[:start]) + 1
	}
	vector.Append(out, int32(position))
	return nil
}

func split(p *patterns, out *vector.Vector, args []*vector.Vector, row int) error {
	s, limit, parts, from := args[0].Bytes(row), intAt(args[2], row), out.Children[0], 0
	p.Reset(s)
	for count := 1; count != limit && p.Next(); {
		// An empty match at the start makes no part, nor does the empty pattern at the end.
		if start, end := p.Span(); end > 0 && (start < len(s) || p.source != "") {
			parts.AppendBytes(s[from:start])
			from, count = end, count+1
		}
	}
	parts.AppendBytes(s[from:])
	out.EndList()
	return nil
}
