package text

import (
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/semantics/decimal"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

// printer is java.util.Formatter.
type printer struct {
	upper   *casing
	scratch []byte
}

// directive is %[index$][flags][width][.precision]verb. What is left out is -1.
type directive struct {
	index, width, precision int
	flags                   string
	verb                    byte
}

func (d *directive) has(flag byte) bool { return strings.IndexByte(d.flags, flag) >= 0 }

func cutNumber(text string) (n int, rest string) {
	if rest = strings.TrimLeft(text, "0123456789"); len(rest) == len(text) {
		return -1, rest
	}
	value, _ := strconv.ParseInt(text[:len(text)-len(rest)], 10, 32)
	return int(value), rest
}

// cutDirective reads what follows a %.
func cutDirective(text string) (d directive, rest string) {
	d.index, d.precision = -1, -1
	if n, rest := cutNumber(text); strings.HasPrefix(rest, "$") {
		d.index, text = n, rest[1:]
	}
	rest = strings.TrimLeft(text, "-#+ 0,(<")
	d.flags = text[:len(text)-len(rest)]
	if d.width, rest = cutNumber(rest); strings.HasPrefix(rest, ".") {
		d.precision, rest = cutNumber(rest[1:])
	}
	if rest != "" {
		d.verb, rest = rest[0], rest[1:]
	}
	return d, rest
}

func (p *printer) kernel(c *expr.Context, args []*vector.Vector) (_ *vector.Vector, err error) {
	out := c.Builder()
	for row := range c.Rows {
		if args[0].IsNull(row) {
			out.AppendNull()
			continue
		}
		if out.Data, err = p.appendRow(c.Arena, out.Data, args, row); err != nil {
			return nil, err
		}
		out.EndString()
	}
	return out, nil
}

func (p *printer) appendRow(arena *vector.Arena, dst []byte, args []*vector.Vector, row int) ([]byte, error) {
	format, next, last := args[0].Str(row), 0, 0
	for {
		text, after, found := strings.Cut(format, "%")
		if dst = append(dst, text...); !found {
			return dst, nil
		}
		d, rest := cutDirective(after)
		format = rest
		padding := d.width
		if d.verb != 's' && d.verb != 'S' { // For text, a precision only cuts.
			padding = max(padding, d.precision)
		}
		arena.CheckSize(int64(len(dst)) + int64(padding))
		switch {
		case d.verb == '%':
			dst = p.appendPadded(dst, d, []byte{'%'})
			continue
		case d.verb == 'n':
			dst = append(dst, '\n')
			continue
		case d.index >= 0:
			last = d.index
		case !d.has('<'):
			next++
			last = next
		}
		ok := last >= 1 && last < len(args)
		if ok {
			dst, ok = p.appendField(dst, d, args[last], row)
		}
		if !ok {
			return nil, errs.New("INVALID_PARAMETER_VALUE", "in the format %q, %%%s has no argument of a type that it can write",
				args[0].Str(row), after[:len(after)-len(rest)])
		}
	}
}

func (p *printer) appendField(dst []byte, d directive, v *vector.Vector, row int) ([]byte, bool) {
	field, t, verb := p.scratch[:0], v.Type, d.verb|0x20
	// Spark hands dates and times to Java as the integers that store them.
	integer := t.IsIntegral() || t.IsDatetime() || t.Kind == types.KindDayTime || t.Kind == types.KindYearMonth
	switch {
	case d.verb == 'D' || d.verb == 'O' || d.verb == 'F': // These have no upper-case form.
		return dst, false
	case verb == 'b':
		field = strconv.AppendBool(field, !v.IsNull(row) && (t.Kind != types.KindBoolean || v.Integer(row) != 0))
	case v.IsNull(row) || verb == 's' && !integer:
		field = valuetext.AppendValue(field, v, row, valuetext.Style{})
	case verb == 's':
		field = strconv.AppendInt(field, v.Integer(row), 10)
	case verb == 'c' && integer:
		field = utf8.AppendRune(field, rune(v.Integer(row)))
	case (verb == 'x' || verb == 'o') && integer:
		field = d.appendBits(field, uint64(v.Integer(row))&(1<<(8*t.Width())-1))
	case verb == 'd' && integer, verb >= 'e' && verb <= 'g' && t.IsNumeric() && !integer:
		field = d.appendNumber(field, numberAt(v, row))
	default:
		return dst, false
	}
	if p.scratch = field; d.precision >= 0 && (verb == 's' || verb == 'b' || v.IsNull(row)) {
		field = field[:characters.offset(field, d.precision)]
	}
	return p.appendPadded(dst, d, field), true
}

func (p *printer) appendPadded(dst []byte, d directive, field []byte) []byte {
	padding := d.width - characters.count(field)
	if !d.has('-') {
		dst, padding = appendRepeated(dst, space, padding), 0
	}
	if d.verb != d.verb|0x20 {
		dst = p.upper.append(dst, field)
	} else {
		dst = append(dst, field...)
	}
	return appendRepeated(dst, space, padding)
}

// padZeros fills a field up to its width, if the flag for that is set.
func (d *directive) padZeros(field []byte, at int) []byte {
	return insertRepeated(field, at, '0', (d.width-len(field))*vector.Bit(d.has('0')))
}

func (d *directive) appendBits(field []byte, bits uint64) []byte {
	base, prefix := 16, "0x"
	if d.verb == 'o' {
		base, prefix = 8, "0"
	}
	if !d.has('#') {
		prefix = ""
	}
	return d.padZeros(strconv.AppendUint(append(field, prefix...), bits, base), len(prefix))
}

func (d *directive) appendNumber(field []byte, n number) []byte {
	var prefix, suffix string
	switch {
	case n.float != n.float:
		return append(field, "NaN"...)
	case n.negative && d.has('('):
		prefix, suffix = "(", ")"
	case n.negative:
		prefix = "-"
	case d.has('+'):
		prefix = "+"
	case d.has(' ') && n.isFinite():
		prefix = " "
	}
	if field = append(field, prefix...); !n.isFinite() {
		return append(append(field, "Infinity"...), suffix...)
	}
	if field = d.appendMagnitude(field, n); d.has(',') {
		field = group(field, len(prefix), 3)
	}
	return d.padZeros(append(field, suffix...), len(prefix))
}

func (d *directive) appendMagnitude(field []byte, n number) []byte {
	places, verb := d.precision, d.verb|0x20
	if places < 0 {
		places = 6 * vector.Bit(verb != 'd')
	}
	if verb == 'd' || verb == 'f' {
		return n.appendFixed(field, places, decimal.HalfUp)
	}
	if verb == 'g' {
		places = max(places, 1) - 1
	}
	n = n.rounded(places-n.exponent(), decimal.HalfUp)
	exponent := n.exponent()
	if verb == 'g' && exponent >= -4 && exponent <= places {
		return n.appendFixed(field, places-exponent, decimal.HalfUp)
	}
	n.scale += exponent
	field = append(n.appendFixed(field, places, decimal.HalfUp), 'e', "+-"[vector.Bit(exponent < 0)])
	return valuetext.AppendPadded(field, uint64(max(exponent, -exponent)), 2)
}
