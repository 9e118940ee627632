package csv

import (
	"bytes"
	"cmp"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/gleed/gleed/internal/action"
	"github.com/gleed/gleed/internal/calendar"
	"github.com/gleed/gleed/internal/errs"
	"github.com/gleed/gleed/internal/format/files"
	"github.com/gleed/gleed/internal/textual"
	"github.com/gleed/gleed/internal/types"
	"github.com/gleed/gleed/internal/vector"
)

const unitRows = 32 << 10

var codecExtensions = map[string]string{"none": "", "uncompressed": "", "gzip": gzipExtension, "zstd": zstdExtension}

// NewWriter returns a writer of CSV files with the given columns.
func NewWriter(env *action.Env, path string, options files.Options, fields []types.Field) (files.Writer, error) {
	if err := options.Allow("writing CSV", "Header", "Sep", "Mode", "Compression", "SingleFile"); err != nil {
		return nil, err
	}
	sep, err := separatorOf(options)
	if err != nil {
		return nil, err
	}
	w := &writer{env: env, fields: fields, sep: cmp.Or(sep, ","), hasHeader: files.Or(options.Header, true)}
	if w.compression, err = compressionOf(path, options); err != nil {
		return nil, err
	}
	// Every separator that a reader may detect is quoted, so that none is mistaken for this file's.
	for _, c := range []byte(strings.Join(separators, "") + w.sep + "\"\r\n") {
		w.special[c] = true
	}
	return w, checkTypes(fields)
}

// compressionOf returns the extension of the codec. A reader goes by that, so a single file's name must have it.
func compressionOf(path string, options files.Options) (string, error) {
	name := files.Or(options.Compression, "none")
	extension, known := codecExtensions[strings.ToLower(name)]
	if !known {
		return "", errs.New("CODEC_NOT_AVAILABLE", "CSV has no codec %q: use gzip, zstd or none", name)
	}
	if !options.SingleFile {
		return extension, nil
	}
	named := strings.ToLower(filepath.Ext(path))
	if named != gzipExtension && named != zstdExtension {
		named = ""
	}
	if options.Compression != nil && named != extension {
		return "", errs.New("INVALID_OPTIONS", "the name %s does not fit Compression(%q): it must end in .gz for gzip, in .zst for zstd, and otherwise in neither", path, name)
	}
	return named, nil
}

type writer struct {
	env         *action.Env
	fields      []types.Field
	sep         string
	hasHeader   bool
	compression string // the codec's extension
	special     [256]bool
}

func (w *writer) Extension() string { return ".csv" + w.compression }

func (w *writer) UnitRows() int { return unitRows }

func (w *writer) Footer() ([]byte, error) { return nil, nil }

func (w *writer) Header() ([]byte, error) {
	e := encoder{writer: w}
	if w.hasHeader {
		for _, f := range w.fields {
			e.out = append(w.appendText(e.out, []byte(f.Name)), w.sep...)
		}
		e.endRow()
	}
	err := e.compress()
	return e.out, err
}

func (w *writer) appendText(out, text []byte) []byte {
	needsQuotes := len(text) == 0 || text[0] <= ' ' || text[len(text)-1] <= ' ' || text[0] == '#' || text[0] == byteOrderMark[0]
	for _, c := range text {
		needsQuotes = needsQuotes || w.special[c]
	}
	if !needsQuotes {
		return append(out, text...)
	}
	out = append(out, quote)
	for part := range bytes.SplitAfterSeq(text, []byte{quote}) {
		if out = append(out, part...); len(part) > 0 && part[len(part)-1] == quote {
			out = append(out, quote)
		}
	}
	return append(out, quote)
}

func (w *writer) NewEncoder() files.Encoder {
	return &encoder{writer: w, zone: calendar.NewZone(w.env.Zone)}
}

type stream interface {
	io.WriteCloser
	Reset(io.Writer)
}

type encoder struct {
	*writer
	zone       *calendar.Zone
	compressor stream
	out, spare []byte
}

func (e *encoder) Bytes() []byte { return e.out }

func (e *encoder) Encode(batches []*vector.Batch) error {
	e.out = e.out[:0]
	// Numbers and times need quotes only under an odd separator.
	plainIsSafe := slices.Contains(separators, e.sep)
	for _, b := range batches {
		for row := range b.Rows {
			start := len(e.out)
			for _, v := range b.Columns {
				switch {
				case v.IsNull(row):
				case v.Type.Kind == types.KindString:
					text, i := v.Resolve(row)
					e.out = e.appendText(e.out, text.Bytes(i))
				case plainIsSafe:
					e.out = e.appendValue(e.out, v, row)
				default:
					e.spare = e.appendValue(e.spare[:0], v, row)
					e.out = e.appendText(e.out, e.spare)
				}
				e.out = append(e.out, e.sep...)
			}
			if len(e.out)-start == len(e.fields)*len(e.sep) {
				e.markNullRow(start)
			}
			e.endRow()
		}
	}
	return e.compress()
}

// markNullRow keeps a row of nulls from being skipped as a gap: outside a text column, a pair of quotes is null too.
func (e *encoder) markNullRow(start int) {
	if i := slices.IndexFunc(e.fields, func(f types.Field) bool { return f.Type.Kind != types.KindString }); i >= 0 {
		e.out = slices.Insert(e.out, start+i*len(e.sep), quote, quote)
	}
}

func (e *encoder) endRow() { e.out = append(e.out[:len(e.out)-len(e.sep)], '\n') }

func (e *encoder) appendValue(out []byte, v *vector.Vector, row int) []byte {
	if v.Type.Kind != types.KindTimestamp && v.Type.Kind != types.KindTimestampNTZ {
		return textual.AppendValue(out, v, row, textual.Style{})
	}
	v, row = v.Resolve(row)
	micros := vector.Values[int64](v)[row]
	if v.Type.Kind == types.KindTimestampNTZ {
		return appendISO(out, micros)
	}
	offset := e.zone.Offset(micros)
	return appendOffset(appendISO(out, micros+offset), offset/calendar.MicrosPerSecond)
}

// appendISO writes milliseconds, as Spark does, or microseconds where there are any.
func appendISO(out []byte, wall int64) []byte {
	out = textual.AppendTimestamp(out, wall)
	space := bytes.LastIndexByte(out, ' ')
	out[space] = 'T'
	out = append(out[:space+len(" hh:mm:ss")], '.')
	fraction := uint64(calendar.FloorMod(wall, calendar.MicrosPerSecond))
	if fraction%1000 == 0 {
		return textual.AppendPadded(out, fraction/1000, 3)
	}
	return textual.AppendPadded(out, fraction, 6)
}

func appendOffset(out []byte, seconds int64) []byte {
	if seconds == 0 {
		return append(out, 'Z')
	}
	sign := byte('+')
	if seconds < 0 {
		sign, seconds = '-', -seconds
	}
	out = textual.AppendPadded(append(out, sign), uint64(seconds/3600), 2)
	if out = textual.AppendPadded(append(out, ':'), uint64(seconds/60%60), 2); seconds%60 != 0 {
		out = textual.AppendPadded(append(out, ':'), uint64(seconds%60), 2)
	}
	return out
}

// compress makes out a gzip member or a zstd frame. A file may have any number of those, so workers need not share one.
func (e *encoder) compress() (err error) {
	switch {
	case e.compression == "":
		return nil
	case e.compressor != nil:
	case e.compression == gzipExtension:
		e.compressor = gzip.NewWriter(nil)
	default:
		if e.compressor, err = zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithZeroFrames(true)); err != nil {
			return err
		}
	}
	packed := bytes.NewBuffer(e.spare[:0])
	e.compressor.Reset(packed)
	_, err = e.compressor.Write(e.out)
	err = errors.Join(err, e.compressor.Close())
	e.out, e.spare = packed.Bytes(), e.out
	return err
}
