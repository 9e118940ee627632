package csv

import (
	"bytes"
	"cmp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/valuetext"
	"github.com/gleed/gleed/internal/storage/format"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

const usualUnitRows = 32 << 10

// NewWriter returns a writer of CSV files with the given columns.
func NewWriter(env *runenv.Env, path string, options format.Options, fields []types.Field) (_ format.Writer, err error) {
	if err := options.Allow("writing CSV", "Header", "Sep", "Mode", "Compression", "SingleFile", "Quote", "Escape", "NullValue",
		"NullValues", "DecimalMark", "DateFormat", "TimestampFormat", "EscapeFormulas"); err != nil {
		return nil, err
	}
	w := &writer{env: env, fields: fields, hasHeader: format.Or(options.Header, true), escapesFormulas: options.EscapeFormulas}
	w.unitRows = textfile.UnitRows(env, usualUnitRows, fields, false)
	if w.dialect, err = dialectOf(options); err != nil {
		return nil, err
	}
	if w.sep = cmp.Or(w.sep, ","); strings.Contains(w.null, w.sep) {
		return nil, errs.New("INVALID_OPTIONS", "NullValue(%q) cannot have the separator in it", w.null)
	}
	if w.escapesFormulas && (w.quote != '"' || w.escape != '"') {
		return nil, errs.New("INVALID_OPTIONS", "EscapeFormulas cannot go with Quote or Escape: a spreadsheet would divide the text into other cells")
	}
	if w.codec, err = textfile.CodecOf(path, options); err != nil {
		return nil, err
	}
	if w.patterns, err = textfile.PatternsOf(options, datepattern.Formatting); err != nil {
		return nil, err
	}
	// Every separator that a reader may detect is quoted, so that none is mistaken for this file's.
	for _, c := range append([]byte(strings.Join(separators, "")+w.sep+"\r\n"), w.quote) {
		w.special[c] = true
	}
	return w, checkTypes(fields)
}

type writer struct {
	dialect
	env             *runenv.Env
	fields          []types.Field
	hasHeader       bool
	escapesFormulas bool
	patterns        textfile.Patterns
	codec           string
	unitRows        int
	special         [256]bool
}

func (w *writer) Extension() string { return ".csv" + w.codec }

func (w *writer) UnitRows() int { return w.unitRows }

func (w *writer) Footer() ([]byte, error) { return nil, nil }

func (w *writer) Header() ([]byte, error) {
	e := w.newEncoder()
	if w.hasHeader {
		for _, f := range w.fields {
			e.appendText([]byte(f.Name))
			e.out = append(e.out, w.sep...)
		}
		e.endRow()
	}
	err := e.finish()
	return e.stored, err
}

func (w *writer) NewEncoder() format.Encoder { return w.newEncoder() }

func (w *writer) newEncoder() *encoder {
	return &encoder{writer: w, times: w.patterns.NewTimes(w.env), compressor: textfile.Compressor{Codec: w.codec}}
}

type encoder struct {
	*writer
	times              *jsonvalue.Times
	compressor         textfile.Compressor
	out, spare, stored []byte
	err                error
}

func (e *encoder) Bytes() []byte { return e.stored }

func (e *encoder) finish() (err error) {
	e.stored, err = e.compressor.Compress(e.out)
	return cmp.Or(e.err, err)
}

func (e *encoder) Encode(batches []*vector.Batch) error {
	// Growing by steps would leave several copies of a long row behind.
	size := lo.SumBy(batches, (*vector.Batch).FlatSize)
	e.out = slices.Grow(e.out[:0], int(size+size/16))
	// Numbers and times need quotes only under odd options.
	plainIsSafe := slices.Contains(separators, e.sep) && e.quote == '"' && e.decimalMark != ',' && e.patterns == textfile.Patterns{}
	for _, b := range batches {
		for row := range b.Rows {
			start := len(e.out)
			for _, v := range b.Columns {
				switch {
				case v.IsNull(row):
					e.out = append(e.out, e.null...)
				case v.Type.Kind == types.KindString:
					text, i := v.Resolve(row)
					e.appendText(text.Bytes(i))
				case plainIsSafe:
					e.out = e.appendValue(e.out, v, row)
				default:
					e.appendSpelled(v, row)
				}
				e.out = append(e.out, e.sep...)
			}
			if len(e.out)-start == len(e.fields)*len(e.sep) && e.quote != none {
				e.markNullRow(start)
			}
			e.endRow()
		}
	}
	return e.finish()
}

// markNullRow keeps a row of nulls from being skipped as a gap: outside a text column, a pair of quotes is null too.
func (e *encoder) markNullRow(start int) {
	if i := slices.IndexFunc(e.fields, func(f types.Field) bool { return f.Type.Kind != types.KindString }); i >= 0 {
		e.out = slices.Insert(e.out, start+i*len(e.sep), e.quote, e.quote)
	}
}

func (e *encoder) endRow() { e.out = append(e.out[:len(e.out)-len(e.sep)], '\n') }

func (e *encoder) appendValue(out []byte, v *vector.Vector, row int) []byte {
	if !v.Type.IsDatetime() {
		return valuetext.AppendValue(out, v, row, valuetext.Style{})
	}
	v, row = v.Resolve(row)
	return e.times.Append(out, v, row)
}

func (e *encoder) appendSpelled(v *vector.Vector, row int) {
	e.spare = e.appendValue(e.spare[:0], v, row)
	if point := bytes.IndexByte(e.spare, '.'); point >= 0 && e.decimalMark == ',' && v.Type.IsNumeric() {
		e.spare[point] = ','
		if e.sep == ";" { // A spreadsheet may take a quoted number for text.
			e.out = append(e.out, e.spare...)
			return
		}
	}
	e.appendField(e.spare)
}

func (e *encoder) appendText(text []byte) {
	if e.escapesFormulas && isFormula(text) {
		e.spare = append(append(e.spare[:0], '\''), text...)
		text = e.spare
	}
	e.appendField(text)
}

// isFormula reports whether a spreadsheet may run a cell. Some trim it first, and some take full-width signs.
func isFormula(text []byte) bool {
	first, _ := utf8.DecodeRune(bytes.TrimLeftFunc(text, func(r rune) bool { return r <= ' ' || unicode.IsSpace(r) || r == '\ufeff' }))
	return strings.ContainsRune("=+-@＝＋－＠", first) || len(text) > 0 && (text[0] == '\t' || text[0] == '\r' || text[0] == '\n')
}

func (e *encoder) appendField(text []byte) {
	needsQuotes := len(text) == 0 || text[0] <= ' ' || text[len(text)-1] <= ' ' || text[0] == '#' ||
		text[0] == textfile.ByteOrderMark[0] || slices.Contains(e.nulls, vector.Str(text))
	for _, c := range text {
		needsQuotes = needsQuotes || e.special[c]
	}
	if needsQuotes && e.quote == none && e.err == nil && (bytes.ContainsAny(text, "\r\n") || bytes.Contains(text, []byte(e.sep))) {
		e.err = errs.New("INVALID_OPTIONS", `a value has the separator or a line break in it, so it cannot be written with Quote("")`)
	}
	if !needsQuotes || e.quote == none {
		e.out = append(e.out, text...)
		return
	}
	out, start := append(e.out, e.quote), 0
	for i, c := range text {
		if c == e.quote || c == e.escape {
			out, start = append(append(out, text[start:i]...), e.escape), i
		}
	}
	e.out = append(append(out, text[start:]...), e.quote)
}
