package csv

import (
	"bytes"
	"fmt"

	"github.com/gleed/gleed/internal/base/calendar"
	"github.com/gleed/gleed/internal/base/int128"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// parser turns cells into values, for one worker.
type parser struct {
	textfile.Patterns
	timestamps *valuetext.TimestampParser
	patterned  *datepattern.Parser
	buffer     []byte

	// These describe the column being filled.
	spelling
	target types.Type
}

func (t *table) newParser() *parser {
	return &parser{Patterns: t.Patterns, timestamps: valuetext.NewTimestampParser(t.env.Zone, t.env.Start), patterned: datepattern.NewParser(t.env.Zone)}
}

// fill sets v to a column of a block.
func (p *parser) fill(v *vector.Vector, r *rows, column int, s spelling) error {
	p.spelling, p.target = s, v.Type
	r.blankNulls(column, v.Type.Kind == types.KindString)
	switch v.Type.Kind {
	case types.KindVoid:
		return nil
	case types.KindString:
		fillText(v, r, column)
		return nil
	case types.KindBoolean:
		return fillWith(v, r, column, valuetext.ParseBool)
	case types.KindByte:
		return fillIntegers[int8](v, r, column, p)
	case types.KindShort:
		return fillIntegers[int16](v, r, column, p)
	case types.KindInt:
		return fillIntegers[int32](v, r, column, p)
	case types.KindLong:
		return fillIntegers[int64](v, r, column, p)
	case types.KindFloat:
		return fillWith(v, r, column, narrowed[float64, float32](p.float))
	case types.KindDouble:
		return fillWith(v, r, column, p.float)
	case types.KindDecimal:
		if v.Type.Storage() == types.StoreInt64 {
			return fillWith(v, r, column, p.shortDecimal)
		}
		return fillWith(v, r, column, p.decimal)
	case types.KindDate:
		return fillWith(v, r, column, p.date)
	case types.KindYearMonth:
		return fillWith(v, r, column, narrowed[int64, int32](p.interval))
	case types.KindDayTime:
		return fillWith(v, r, column, p.interval)
	}
	return fillWith(v, r, column, p.timestamp)
}

func narrowed[From int64 | float64, To int32 | float32](parse func([]byte) (From, bool)) func([]byte) (To, bool) {
	return func(text []byte) (To, bool) {
		value, ok := parse(text)
		return To(value), ok
	}
}

func fillWith[T any](v *vector.Vector, r *rows, column int, parse func([]byte) (T, bool)) error {
	values := vector.Values[T](v)
	for row := range values {
		c := r.cell(row, column)
		var ok bool
		if values[row], ok = parse(r.text(c)); !ok && r.isQuoted(c) && r.nextSpecial(r.text(c)) >= 0 {
			values[row], ok = parse(r.appendText(nil, c))
		}
		if !ok {
			if err := r.nullIfBlank(v, row, column); err != nil {
				return err
			}
		}
	}
	return nil
}

// nullIfBlank deals with a cell that is no value of v's type.
func (r *rows) nullIfBlank(v *vector.Vector, row, column int) error {
	c := r.cell(row, column)
	if v.SetNull(row); len(valuetext.Trim(r.text(c))) == 0 {
		return nil
	}
	if r.lenient && !r.lines[row].malformed {
		r.lines[row].malformed = true
		r.faults.Rows++
	}
	return r.fault(int(c.from), column, func() error {
		return fmt.Errorf("%.80q cannot be read as %s: see the option %s", r.text(c), v.Type, optionFor(r.text(c), v.Type))
	})
}

// optionFor names the option that is likeliest to make text a value of a type.
func optionFor(text []byte, t types.Type) string {
	switch {
	case !bytes.ContainsAny(text, "0123456789"):
		return "NullValue"
	case t.Kind == types.KindDate:
		return "DateFormat"
	case t.IsDatetime():
		return "TimestampFormat"
	case t.IsNumeric() && bytes.ContainsAny(text, ",.") && isNumber(text):
		return "DecimalMark"
	}
	return "ParseMode"
}

func fillIntegers[T int8 | int16 | int32 | int64](v *vector.Vector, r *rows, column int, p *parser) error {
	values, data, cells, width := vector.Values[T](v), r.data, r.cells, len(r.file.names)
	for row := range values {
		c := cells[row*width+column]
		digits, ok := shortDigits(data, c)
		n := valueOfDigits(digits)
		if !ok {
			n, ok = p.integer(r.text(c))
		}
		if values[row] = T(n); !ok || int64(T(n)) != n {
			if err := r.nullIfBlank(v, row, column); err != nil {
				return err
			}
		}
	}
	return nil
}

// fillText reads an empty cell as null, and a pair of quotes as the empty string.
func fillText(v *vector.Vector, r *rows, column int) {
	const shortMove = 16 // A fixed move is faster than a call to copy.
	size, data, cells, width := shortMove, r.data, r.cells, len(r.file.names)
	for row := range v.Len {
		c := cells[row*width+column]
		size += int(c.to - c.from)
	}
	v.Reserve(size)
	out, padded := v.Data, r.file.padded
	for row := range v.Len {
		c, start := cells[row*width+column], len(out)
		switch length := int(c.to - c.from); {
		case r.isQuoted(c):
			out = r.appendText(out, c)
			v.Offsets[row+1] = int32(len(out))
			continue
		case padded:
			out = append(out, bytes.Trim(r.text(c), " ")...)
		case length <= shortMove && int(c.from)+shortMove <= len(data):
			*(*[shortMove]byte)(out[start : start+shortMove]) = [shortMove]byte(data[c.from:])
			out = out[:start+length]
		default:
			out = append(out, r.text(c)...)
		}
		if v.Offsets[row+1] = int32(len(out)); len(out) == start {
			v.SetNull(row)
		}
	}
	v.Data = out
}

// plainNumber returns a number as CAST reads it, or nil if it is not spelled as the column is.
func (p *parser) plainNumber(text []byte) []byte {
	if p.mark == 0 || isSpecialFloat(valuetext.Trim(text)) {
		return text
	}
	var ok bool
	if p.buffer, _, ok = appendPlainNumber(p.buffer[:0], valuetext.Trim(text), p.mark); !ok {
		return nil
	}
	return p.buffer
}

func (p *parser) integer(text []byte) (int64, bool) {
	const alwaysLong = 18 // digits
	n, ok := int64(0), len(text) > 0 && len(text) <= alwaysLong
	for _, c := range text {
		n, ok = n*10+int64(c-'0'), ok && isDigit(c)
	}
	if ok {
		return n, true
	}
	return valuetext.ParseInt(p.plainNumber(text))
}

func (p *parser) float(text []byte) (float64, bool) {
	if p.target.Kind == types.KindFloat {
		return valuetext.ParseFloat(p.plainNumber(text), 32)
	}
	return valuetext.ParseFloat(p.plainNumber(text), 64)
}

func (p *parser) decimal(text []byte) (int128.Int, bool) {
	x, outcome := valuetext.ParseDecimal(p.plainNumber(text), p.target.Precision, p.target.Scale)
	return x, outcome == valuetext.Parsed
}

func (p *parser) shortDecimal(text []byte) (int64, bool) {
	x, ok := p.decimal(text)
	return int64(x.Lo), ok
}

func (p *parser) interval(text []byte) (int64, bool) { return valuetext.ParseInterval(text, p.target) }

func (p *parser) date(text []byte) (int32, bool) {
	if p.byPattern {
		wall, ok := p.patterned.ParseWall(p.Date, valuetext.Trim(text))
		return calendar.DayOf(wall), ok
	}
	if days, ok := valuetext.ParseDate(text); ok {
		return days, true
	}
	if m, ok := parseMoment(valuetext.Trim(text)); ok && !m.lacksCentury {
		return m.days(p.order)
	}
	return 0, false
}

func (p *parser) timestamp(text []byte) (int64, bool) {
	switch {
	case p.byPattern && p.target.Kind == types.KindTimestampNTZ:
		return p.patterned.ParseWall(p.Timestamp, valuetext.Trim(text))
	case p.byPattern:
		return p.patterned.Parse(p.Timestamp, valuetext.Trim(text))
	}
	if micros, ok := p.plainTimestamp(text); ok {
		return micros, true
	}
	m, spelled := parseMoment(valuetext.Trim(text))
	days, ok := m.days(p.order)
	if ok = ok && spelled && !m.lacksCentury; ok {
		p.buffer, ok = appendPlainTimestamp(p.buffer[:0], days, m.clock)
	}
	if !ok {
		return 0, false
	}
	return p.plainTimestamp(p.buffer)
}

func (p *parser) plainTimestamp(text []byte) (int64, bool) {
	if p.target.Kind == types.KindTimestampNTZ {
		return p.timestamps.ParseWall(text)
	}
	return p.timestamps.Parse(text)
}
