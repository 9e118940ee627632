package text

import (
	"slices"
	"strings"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/decimal"
)

var formatEntries = []kit.Entry{
	{
		Usage: "format_string(format, a, ...)", Aliases: []string{"printf"},
		Doc:    "Fills in a format as Java's String.format does, with the conversions s, b, c, d, o, x, e, f, g, n and %.",
		Params: kit.Params{kit.String, kit.Any}, Optional: 1, Variadic: true, Result: types.String,
		Impl: kit.PerWorker(func() kit.Impl { return kit.Kernel(expr.OwnNulls, (&printer{upper: newUpper()}).kernel).Failing(true) }),
	},
	{
		Usage:  "format_number(x, places)",
		Doc:    "Writes a number with commas between thousands and the given decimal places, or in a pattern such as '#,##0.0#'.",
		Params: kit.Params{kit.Numeric, kit.OneOf(kit.Int, kit.String)}, Bind: bindFormatNumber,
	},
}

// layout is a pattern of java.text.DecimalFormat.
type layout struct {
	prefix, suffix                     [2]string // for numbers that are not negative, and those that are
	minWhole, minPlaces, places, group int
	percent                            bool
}

// maxPlaces is the most decimal places that DecimalFormat writes.
const maxPlaces = 340

func bindFormatNumber(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
	byPattern := args[1].Type().Kind == types.KindString
	fail := kit.Fail("", "format_number does not take the pattern %[2]s: it may have #, 0, commas, a point and text around them")
	return kit.Call("format_number", types.String, kit.TextRows(func(_ *expr.Context, args []*vector.Vector) func([]byte, int) ([]byte, bool) {
		return func(dst []byte, row int) ([]byte, bool) {
			l, ok := layout{prefix: [2]string{1: "-"}, minWhole: 1, group: 3}, true
			if !byPattern {
				l.places = min(intAt(args[1], row), maxPlaces)
				l.minPlaces, ok = l.places, l.places >= 0
			} else if pattern := args[1].Str(row); pattern != "" {
				l, ok = parseLayout(pattern)
			}
			if !ok {
				return dst, false
			}
			return l.append(dst, numberAt(args[0], row)), true
		}
	}, fail.If(byPattern)), args...), nil
}

const layoutSymbols = "#0,."

func cutAffixes(pattern string) (prefix, digits, suffix string) {
	start, end := strings.IndexAny(pattern, layoutSymbols), strings.LastIndexAny(pattern, layoutSymbols)+1
	if start < 0 {
		return pattern, "", ""
	}
	return pattern[:start], pattern[start:end], pattern[end:]
}

func parseLayout(pattern string) (l layout, ok bool) {
	positive, negative, _ := strings.Cut(pattern, ";")
	var digits string
	l.prefix[0], digits, l.suffix[0] = cutAffixes(positive)
	if l.prefix[1], _, l.suffix[1] = cutAffixes(negative); negative == "" {
		l.prefix[1], l.suffix[1] = "-"+l.prefix[0], l.suffix[0]
	}
	whole, fraction, hasPoint := strings.Cut(digits, ".")
	l.minWhole, l.minPlaces, l.places = strings.Count(whole, "0"), strings.Count(fraction, "0"), len(fraction)
	if hasPoint && whole != "" && l.minWhole+l.minPlaces == 0 {
		l.minWhole = 1
	}
	if comma := strings.LastIndexByte(whole, ','); comma >= 0 {
		l.group = len(whole) - 1 - comma
	}
	l.percent = strings.Contains(positive, "%")
	return l, strings.Trim(whole, "#0,") == "" && strings.Trim(fraction, "#0") == ""
}

func (l *layout) append(dst []byte, n number) []byte {
	if n.float != n.float {
		return append(dst, "NaN"...)
	}
	sign := vector.Bit(n.negative)
	if dst = append(dst, l.prefix[sign]...); !n.isFinite() {
		return append(append(dst, "∞"...), l.suffix[sign]...)
	}
	if l.percent {
		n.scale, n.float = n.scale-2, n.float*100
	}
	start := len(dst)
	dst = n.appendFixed(dst, l.places, decimal.HalfEven)
	point := pointOf(dst, start)
	for len(dst) > point+1+l.minPlaces && dst[len(dst)-1] == '0' {
		dst = dst[:len(dst)-1]
	}
	if len(dst) == point+1 {
		dst = dst[:point]
	}
	if l.minWhole == 0 && dst[start] == '0' && len(dst) > point {
		dst = slices.Delete(dst, start, point)
	}
	return append(group(insertRepeated(dst, start, '0', l.minWhole-(point-start)), start, l.group), l.suffix[sign]...)
}
