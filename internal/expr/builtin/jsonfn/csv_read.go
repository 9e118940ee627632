package jsonfn

import (
	"bytes"
	"strings"
	"time"

	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
)

type csvReader struct {
	csvDialect
	times    *jsonvalue.Times
	unquoted []byte
}

func newCSVReader(d csvDialect) *csvReader {
	return &csvReader{csvDialect: d, times: d.formats.NewTimes(), unquoted: []byte{}}
}

// cut returns the first field of a line, valid until the next call, or nil for null. more is set if a separator follows.
func (r *csvReader) cut(line []byte) (field, rest []byte, more bool) {
	field, rest, more = bytes.Cut(line, r.sep)
	if r.trimLeft {
		line = line[len(field)-len(bytes.TrimLeftFunc(field, isSpace)):]
	}
	if len(line) > 0 && line[0] == r.quote && r.quote != 0 {
		if field, rest, more = r.cutQuoted(line[1:]); len(field) == 0 {
			field = append(r.unquoted[:0], r.empty...)
		}
	} else if field = r.trim(field); len(field) == 0 {
		field = nil
	}
	if string(field) == r.null {
		field = nil
	}
	return field, rest, more
}

// cutQuoted is cut after an opening quote. If text follows the closing one, the quotes were part of the field.
func (r *csvReader) cutQuoted(line []byte) (field, rest []byte, more bool) {
	r.unquoted = append(r.unquoted[:0], r.quote)
	for i := 0; i < len(line); i++ {
		if line[i] == r.escape && i+1 < len(line) && (line[i+1] == r.quote || line[i+1] == r.escape) {
			i++
		} else if line[i] == r.quote {
			after, rest, more := bytes.Cut(line[i+1:], r.sep)
			if len(bytes.TrimLeftFunc(after, isSpace)) == 0 {
				return r.unquoted[1:], rest, more
			}
			r.unquoted = append(append(r.unquoted, r.quote), after...)
			return r.trim(r.unquoted), rest, more
		}
		r.unquoted = append(r.unquoted, line[i])
	}
	return r.unquoted[1:], nil, false
}

func (r *csvReader) read(out *vector.Vector, line []byte) bool {
	isEmpty, good, more := len(line) == 0, true, true
	for _, column := range out.Children {
		var field []byte
		if good = good && more; more {
			field, line, more = r.cut(line)
		}
		if field == nil || !r.appendField(column, field) {
			column.AppendNull()
			good = good && field == nil
		}
	}
	out.EndRow()
	return isEmpty || good && !more
}

// appendField appends the value that text spells, if it spells one.
func (r *csvReader) appendField(out *vector.Vector, text []byte) bool {
	switch t := out.Type; {
	case t.Storage() == types.StoreBytes:
		out.AppendBytes(text)
		return true
	case t.Kind == types.KindBoolean:
		isTrue := strings.EqualFold(vector.Str(text), "true")
		return (isTrue || strings.EqualFold(vector.Str(text), "false")) && jsonvalue.AppendInteger(out, int64(vector.Bit(isTrue)))
	case t.IsIntegral():
		n, ok := valuetext.ParseInt(text)
		return ok && len(valuetext.Trim(text)) == len(text) && jsonvalue.AppendInteger(out, n)
	case t.IsFloating():
		// The words are spelled in one way only.
		word := vector.Str(bytes.TrimLeft(valuetext.Trim(text), "+-"))
		return (!strings.ContainsAny(word, "nN") || word == "NaN" || word == "Inf" || word == "Infinity") && jsonvalue.AppendFloat(out, text)
	case t.Kind == types.KindDecimal:
		return jsonvalue.AppendDecimal(out, text)
	}
	return r.times.Decode(out, text)
}

// typeOf returns the narrowest type that reads a field.
func (r *csvReader) typeOf(text []byte) types.Type {
	candidates := []types.Type{types.Int, types.Long}
	if digits := bytes.TrimLeft(text, "+-0"); len(digits) <= types.MaxPrecision && len(bytes.Trim(digits, "0123456789")) == 0 {
		candidates = append(candidates, types.Decimal(len(digits), 0))
	}
	if candidates = append(candidates, types.Double); r.formats.Patterns[types.KindDate] != nil || len(text) == len(time.DateOnly) {
		candidates = append(candidates, types.Date)
	}
	for _, t := range append(candidates, types.Timestamp, types.Boolean) {
		if len(text) > 0 && r.appendField(vector.New(t, 0), text) {
			return t
		}
	}
	return types.String
}
