package textfile

import (
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/storage/format"
)

// The parse modes, by Spark's names.
const (
	FailFast      = "FAILFAST"
	Permissive    = "PERMISSIVE"
	DropMalformed = "DROPMALFORMED"
)

// CorruptColumn gets the text of malformed rows in the mode Permissive.
const CorruptColumn = "_corrupt_record"

// Reading is the options that every text format reads with.
type Reading struct {
	Patterns
	Mode string
	// Declared is the option Schema, or nil.
	Declared []types.Field

	charset encoding.Encoding // nil for UTF-8
}

// NewReading checks the options Schema, Encoding, ParseMode, DateFormat and TimestampFormat.
func NewReading(options format.Options) (r Reading, err error) {
	if r.Mode = strings.ToUpper(format.Or(options.ParseMode, FailFast)); r.Mode != FailFast && r.Mode != Permissive && r.Mode != DropMalformed {
		return r, errs.New("PARSE_MODE_UNSUPPORTED", "ParseMode(%q) is unknown: use FailFast, Permissive or DropMalformed", *options.ParseMode)
	}
	if r.charset, err = htmlindex.Get(format.Or(options.Encoding, "utf-8")); err != nil {
		return r, errs.New("INVALID_PARAMETER_VALUE", "Encoding(%q) is unknown: use a name such as windows-1252, utf-16le or shift_jis", *options.Encoding)
	}
	if r.charset == unicode.UTF8 {
		r.charset = nil
	}
	if r.Declared, err = options.Fields(); err != nil {
		return r, err
	}
	if i := CorruptPosition(r.Declared); i >= 0 && r.Declared[i].Type.Kind != types.KindString {
		return r, errs.New("INVALID_CORRUPT_RECORD_TYPE", "%s holds malformed rows, so it must be a string, not %s", CorruptColumn, r.Declared[i].Type)
	}
	r.Patterns, err = PatternsOf(options, datepattern.Parsing)
	return r, err
}

// CorruptPosition returns the position of CorruptColumn, or -1.
func CorruptPosition(fields []types.Field) int {
	return slices.IndexFunc(fields, func(f types.Field) bool { return strings.EqualFold(f.Name, CorruptColumn) })
}

// Patterns are the options DateFormat and TimestampFormat, each nil if it was not given.
type Patterns struct{ Date, Timestamp *datepattern.Pattern }

// PatternsOf compiles the options.
func PatternsOf(options format.Options, use datepattern.Use) (p Patterns, err error) {
	compile := func(name string, text *string) (pattern *datepattern.Pattern) {
		switch {
		case text == nil || err != nil:
		case *text == "":
			err = errs.New("INVALID_PARAMETER_VALUE", "%s needs a pattern, such as dd/MM/yyyy", name)
		default:
			pattern, err = datepattern.Compile(*text, use)
		}
		return pattern
	}
	p = Patterns{compile("DateFormat", options.DateFormat), compile("TimestampFormat", options.TimestampFormat)}
	return p, err
}

// NewTimes returns what reads and writes times for one worker.
func (p Patterns) NewTimes(env *runenv.Env) *jsonvalue.Times {
	formats := jsonvalue.TimeFormats{Zone: env.Zone, Now: env.Start, Exact: true}
	formats.Patterns[types.KindDate] = p.Date
	formats.Patterns[types.KindTimestamp], formats.Patterns[types.KindTimestampNTZ] = p.Timestamp, p.Timestamp
	return formats.NewTimes()
}
