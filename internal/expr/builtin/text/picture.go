package text

import (
	"bytes"
	"regexp"
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/coerce"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

var pictureEntries = []kit.Entry{
	{
		Usage: "to_char(x, format)", Aliases: []string{"to_varchar"}, Params: kit.Params{kit.Any, kit.String}, Display: kit.Named("to_char"), Bind: bindToChar,
		Doc: "Writes a number in a format of to_number, a date or timestamp as date_format does, or binary as hex, base64 or utf-8.",
	},
	{
		Usage: "to_number(str, format)", Params: twoStrings, Bind: bindToNumber("to_number", true),
		Doc: "Reads a decimal. In the format, 9 and 0 are digits, a comma or G groups them, a point or D starts the fraction, $ is itself, and S, MI or PR is a sign.",
	},
	{Usage: "try_to_number(str, format)", Doc: "to_number, or null if str does not match.", Params: twoStrings, Bind: bindToNumber("try_to_number", false)},
}

// picture is a number format with a byte for each symbol: S, M for MI, < and > for PR, $, the point, the comma, 9, and
// 0 for each digit that is required.
type picture struct {
	symbols       string
	whole, places int
}

var (
	pictureSymbols = strings.NewReplacer("MI", "M", "PR", ">", "G", ",", "D", ".", "M", "?", ">", "?")
	validPicture   = regexp.MustCompile(`^[SM]?\$?(?:[09]+(?:,[09]+)*)?(?:\.[09]*)?\$?[SM>]?$`)
	digitRun       = regexp.MustCompile(`[09]+`)
)

// bindPicture reads the second argument. The picture is nil if that is null.
func bindPicture(b expr.Binder, args []expr.Expr) (*picture, error) {
	format, err := kit.Constant(b, args, 1)
	if err != nil || format.IsNull(0) {
		return nil, err
	}
	symbols := pictureSymbols.Replace(strings.ToUpper(format.Str(0)))
	countDigits := func(s string) int { return strings.Count(s, "0") + strings.Count(s, "9") }
	digits := countDigits(symbols)
	repeats := max(strings.Count(symbols, "S"), strings.Count(symbols, "M"), strings.Count(symbols, "$")) > 1
	if !validPicture.MatchString(symbols) || repeats || digits == 0 || digits > types.MaxPrecision {
		return nil, errs.New("INVALID_FORMAT", "%q is not a number format, which has the form [S|MI][$]9,990[.99][$][S|MI|PR] and up to 38 digits", format.Str(0))
	}
	before, after, _ := strings.Cut(symbols, ".")
	p := &picture{whole: countDigits(before), places: countDigits(after)}
	p.symbols = digitRun.ReplaceAllStringFunc(before, func(run string) string { return strings.Repeat(run[:1], len(run)) }) +
		strings.ReplaceAll(symbols[len(before):], "0", "9")
	if strings.HasSuffix(symbols, ">") {
		p.symbols = "<" + p.symbols
	}
	return p, nil
}

func bindToNumber(name string, strict bool) kit.Bind {
	return func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		p, err := bindPicture(b, args)
		if p == nil {
			return expr.Null(types.Decimal(10, 0)), err
		}
		fail := kit.Fail("INVALID_FORMAT", "%s does not match the format %s: try_to_number gives null instead").If(strict)
		return kit.Call(name, types.Decimal(p.whole+p.places, p.places), kit.Try1(p.parse, fail), args...), nil
	}
}

func (p *picture) parse(s string) (int128.Int, bool) {
	var buffer [48]byte
	numeral, negative, opened := buffer[:0], false, false
	eat := func(symbol string) (found bool) {
		s, found = strings.CutPrefix(s, symbol)
		return found
	}
	for rest, ok := p.symbols, true; rest != ""; {
		size := 1
		switch rest[0] {
		case 'S', 'M':
			if minus := eat("-"); minus || rest[0] == 'S' && eat("+") {
				negative = negative != minus
			}
		case '<':
			opened = eat("<")
		case '>':
			ok, negative = eat(">") == opened, negative != opened
		case '$':
			ok = eat("$")
		case '.':
			eat(".")
			numeral = append(numeral, '.')
		default:
			size = len(rest) - len(strings.TrimLeft(rest, "09,"))
			after := strings.TrimLeft(s, "0123456789, \t\n\v\f\r")
			numeral, ok = appendGroups(numeral, s[:len(s)-len(after)], rest[:size])
			s = after
		}
		if rest = rest[size:]; !ok {
			return int128.Int{}, false
		}
	}
	x, outcome := valuetext.ParseDecimal(numeral, p.whole+p.places, p.places)
	return x.NegIf(negative), s == "" && outcome == valuetext.Parsed
}

// appendGroups adds the digits of text, and reports whether its groups fit those of the picture, from the right.
func appendGroups(numeral []byte, text, groups string) ([]byte, bool) {
	absent := strings.Count(groups, ",") - strings.Count(text, ",")
	for want := range strings.SplitSeq(groups, ",") {
		var got string
		if absent == 0 {
			got, text, _ = strings.Cut(text, ",")
		} else {
			absent--
		}
		start := len(numeral)
		for i := range len(got) {
			if got[i] > ' ' {
				numeral = append(numeral, got[i])
			}
		}
		if n := len(numeral) - start; n > len(want) || want[0] == '0' && n < len(want) {
			return numeral, false
		}
	}
	return numeral, absent == 0
}

func bindToChar(b expr.Binder, args []expr.Expr) (_ expr.Expr, err error) {
	t := args[0].Type()
	switch {
	case t.IsDatetime():
		return b.Call("date_format", args...)
	case t.Kind == types.KindBinary:
		switch format, _ := kit.ConstantString(b, args[1]); strings.ToLower(format) {
		case "hex", "base64":
			return b.Call(format, args[0])
		case "utf-8":
			return b.Call("decode", args...)
		}
		return nil, errs.New("INVALID_PARAMETER_VALUE", "the format of binary must be the constant hex, base64 or utf-8")
	case t.IsNumeric():
		args[0], err = b.Cast(args[0], coerce.AsDecimal(t))
	default:
		args, err = kit.Convert(b, args, kit.Of(types.Decimal(types.MaxPrecision, 18)), kit.String)
	}
	if err != nil {
		return nil, err
	}
	p, err := bindPicture(b, args)
	if p == nil {
		return expr.Null(types.String), err
	}
	scale := args[0].Type().Scale
	return kit.Call("to_char", types.String, kit.Text1(func(dst []byte, x int128.Int) []byte { return p.format(dst, x, scale) }), args...), nil
}

// digits returns a byte for each digit of the picture: a space before the number starts, and # for all if it does not fit.
func (p *picture) digits(dst []byte, x int128.Int, scale int) []byte {
	var buffer [48]byte
	whole, fraction, _ := bytes.Cut(valuetext.AppendDecimal(buffer[:0], x.Abs(), scale), []byte{'.'})
	whole, fraction = bytes.TrimLeft(whole, "0"), bytes.TrimRight(fraction, "0")
	if len(whole) > p.whole || len(fraction) > p.places {
		return appendRepeated(dst, []byte{'#'}, p.whole+p.places)
	}
	dst = append(append(appendRepeated(dst, space, p.whole-len(whole)), whole...), fraction...)
	return appendRepeated(dst, zero, p.places-len(fraction))
}

func (p *picture) format(dst []byte, x int128.Int, scale int) []byte {
	var digitBuffer, buffer [96]byte
	digits, out, negative := p.digits(digitBuffer[:0], x, scale), buffer[:0], x.Hi < 0
	endsIn := func(chars string) bool { return len(out) > 0 && strings.IndexByte(chars, out[len(out)-1]) >= 0 }
	// A sign stays next to the digits: spaces go before one that leads, and after one that trails.
	blank := func() { out = slices.Insert(out, len(bytes.TrimRight(out, "+-<")), ' ') }
	sign := func(c byte) { out = slices.Insert(blankLonePoint(out), len(bytes.TrimRight(out, " ")), c) }
	for _, symbol := range []byte(p.symbols) {
		switch {
		case symbol == '9' && digits[0] == ' ':
			digits = digits[1:]
			blank()
		case symbol == '0' && digits[0] == ' ':
			out, digits = append(out, '0'), digits[1:]
		case symbol == '9' || symbol == '0':
			out, digits = append(out, digits[0]), digits[1:]
		case symbol == ',' && !endsIn("0123456789"):
			blank()
		case symbol == '.' && endsIn(" "):
			out = append(out[:len(out)-1], "0."...)
		case symbol == 'S' || symbol == 'M' && negative:
			sign("+-"[vector.Bit(negative)])
		case symbol == 'M':
			out = append(out, ' ')
		case symbol == '>' && negative:
			sign('>')
		case symbol == '>':
			out = append(out, "  "...)
		case symbol != '<' || negative:
			out = append(out, symbol)
		}
	}
	return append(dst, blankLonePoint(out)...)
}

// blankLonePoint turns a point that no digit follows into a space.
func blankLonePoint(out []byte) []byte {
	if end := len(bytes.TrimRight(out, " ")); end > 0 && out[end-1] == '.' {
		out[end-1] = ' '
	}
	return out
}
