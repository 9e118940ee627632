package io

import (
	"slices"

	"github.com/gleed/gleed/internal/storage"
	"github.com/gleed/gleed/internal/storage/format/textfile"
)

// CSV describes delimited text. By default the first row is a header, the separator and the spelling of numbers and
// dates are detected, and types are inferred from all the data. Files named .gz or .zst are decompressed.
//
// Reading and writing both take Header, Sep, Quote, Escape, NullValue, NullValues, DecimalMark, DateFormat and TimestampFormat.
// Reading also takes Schema, Encoding, Comment, SkipRows and ParseMode, and writing EscapeFormulas and Compression.
func CSV(path string, opts ...Option) Dataset { return describe(storage.CSV, path, opts) }

// JSON describes objects that are each a row. A read takes JSON Lines, an array of objects or pretty-printed ones,
// and infers nested types from all the data. A write makes JSON Lines. Files named .gz or .zst are decompressed.
//
// Reading and writing both take DateFormat and TimestampFormat. Reading also takes Schema, Encoding, MultiLine and
// ParseMode, and writing IgnoreNullFields and Compression.
func JSON(path string, opts ...Option) Dataset { return describe(storage.JSON, path, opts) }

// Text describes plain text, as one string column, value, with a row for each line. Files named .gz or .zst are decompressed.
// Reading takes Schema, to rename the column, and Encoding. Writing takes Compression, and makes an empty line of a null.
func Text(path string, opts ...Option) Dataset { return describe(storage.Text, path, opts) }

// Header says whether the first row of a CSV file holds the column names, as it does by default. Without one they
// are _c0, _c1 and so on.
func Header(present bool) Option { return func(o *options) { o.Header = &present } }

// Sep sets the text between CSV fields. By default a read detects comma, semicolon, tab or pipe, and a write uses a comma.
func Sep(sep string) Option { return func(o *options) { o.Sep = &sep } }

// Encoding names the character set of a CSV or JSON file to read, such as "windows-1252". Without it the text is
// UTF-8, or what its byte order mark says.
func Encoding(name string) Option { return func(o *options) { o.Encoding = &name } }

// Quote sets the character around CSV fields, which is " by default. With "", no character is.
func Quote(quote string) Option { return func(o *options) { o.Quote = &quote } }

// Escape sets the character that comes before a quote within quotes. By default the quote is doubled; Spark's
// default is a backslash.
func Escape(escape string) Option { return func(o *options) { o.Escape = &escape } }

// Comment sets a character with which the CSV lines to skip start.
func Comment(comment string) Option { return func(o *options) { o.Comment = &comment } }

// NullValue sets the text for null in CSV, such as "NA". In quotes, in a column of strings, it is that text. An empty
// field is read as null in any case. If it is given twice, the last counts, with a warning.
func NullValue(text string) Option {
	return func(o *options) {
		if o.NullValue != nil {
			o.DroppedNullValues = append(o.DroppedNullValues, *o.NullValue)
		}
		o.NullValue = &text
	}
}

// NullValues is NullValue for several texts, such as "n/a" and "#DIV/0!". They add to any given before. A write uses the first.
func NullValues(texts ...string) Option {
	texts = slices.Clone(texts)
	return func(o *options) { o.NullValues = append(o.NullValues, texts...) }
}

// DecimalMark says whether CSV numbers have a decimal "." or ",". By default a read detects it, and a write uses a point.
func DecimalMark(mark string) Option { return func(o *options) { o.DecimalMark = &mark } }

// DateFormat sets how CSV or JSON spells dates, as a pattern of to_date: "dd/MM/yyyy". Without a Schema, a column
// whose every value fits it is a date.
func DateFormat(pattern string) Option { return func(o *options) { o.DateFormat = &pattern } }

// TimestampFormat is DateFormat for timestamps, with or without a time zone: "dd/MM/yyyy HH:mm".
func TimestampFormat(pattern string) Option { return func(o *options) { o.TimestampFormat = &pattern } }

// SkipRows sets how many lines to skip at the start of each CSV file, blank ones included. No title is then looked for.
func SkipRows(lines int) Option { return func(o *options) { o.SkipRows = &lines } }

// EscapeFormulas writes an apostrophe before each CSV string or column name that a spreadsheet would run as a formula.
func EscapeFormulas() Option { return func(o *options) { o.EscapeFormulas = true } }

// MultiLine says whether JSON records may span lines. By default the head of each file decides.
func MultiLine(spans bool) Option { return func(o *options) { o.MultiLine = &spans } }

// IgnoreNullFields says whether a JSON write leaves out the keys of null values, as it does by default.
func IgnoreNullFields(ignore bool) Option { return func(o *options) { o.IgnoreNullFields = &ignore } }

// MalformedMode says what a read of CSV or JSON does with a malformed row. Rows that pass are counted, and reported
// to the session's logger and in the profile.
type MalformedMode string

// The parse modes.
const (
	FailFast      MalformedMode = textfile.FailFast      // fail, naming the file, line and column; the default
	Permissive    MalformedMode = textfile.Permissive    // keep it, with nulls, and its text in the column _corrupt_record
	DropMalformed MalformedMode = textfile.DropMalformed // leave it out
)

// ParseMode sets what a read of CSV or JSON does with a malformed row. It is Spark's option "mode".
func ParseMode(mode MalformedMode) Option {
	return func(o *options) { o.ParseMode = new(string(mode)) }
}
