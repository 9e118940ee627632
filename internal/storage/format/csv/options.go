package csv

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/storage/format"
)

// none stands for a character that a dialect lacks. UTF-8 never has this byte.
const none = 0xff

// dialect is the options that say how fields are written.
type dialect struct {
	sep                    string // empty until it is detected, and if the whole line is one field
	quote, escape, comment byte
	decimalMark            byte // 0 if it is to be detected
	// nulls has the texts for null, and null is the one to write.
	nulls   []string
	null    string
	lenient bool // whether a stray quote spoils only its line
}

func dialectOf(options format.Options) (d dialect, err error) {
	character := func(name string, option *string, fallback byte) byte {
		switch {
		case option == nil:
			return fallback
		case *option == "":
			return none
		case len(*option) > 1 || (*option)[0] >= unicode.MaxASCII || (*option)[0] <= ' ':
			err = errs.New("INVALID_PARAMETER_VALUE", "%s(%q) must be one visible ASCII character, or empty for none", name, *option)
		}
		return (*option)[0]
	}
	d.quote, d.comment = character("Quote", options.Quote, '"'), character("Comment", options.Comment, none)
	if d.escape = character("Escape", options.Escape, none); d.escape == none {
		d.escape = d.quote
	}
	d.sep = strings.ReplaceAll(format.Or(options.Sep, ""), `\t`, "\t")
	d.nulls = lo.Map(options.Nulls(), func(text string, _ int) string { return strings.TrimSpace(text) })
	d.null = lo.FirstOrEmpty(d.nulls)
	d.nulls = lo.Compact(d.nulls) // An empty field is null anyway.
	badNull, hasBadNull := lo.Find(d.nulls, d.breaksField)
	mark := format.Or(options.DecimalMark, "\x00")
	switch {
	case err != nil:
		return d, err
	case options.Sep != nil && (d.sep == "" || d.breaksField(d.sep) || !utf8.ValidString(d.sep)):
		return d, errs.New("INVALID_DELIMITER_VALUE", "Sep(%q) cannot separate fields: it must be some text without quotes or line breaks", d.sep)
	case d.comment != none && d.comment == d.quote:
		return d, errs.New("INVALID_OPTIONS", "Comment and Quote cannot both be %q", d.quote)
	case hasBadNull:
		return d, errs.New("INVALID_PARAMETER_VALUE", "NullValue(%q) cannot have quotes or line breaks", badNull)
	case options.DecimalMark != nil && mark != "." && mark != ",":
		return d, errs.New("INVALID_PARAMETER_VALUE", "DecimalMark(%q) must be a point or a comma", mark)
	}
	d.decimalMark = mark[0]
	return d, nil
}

func (d *dialect) breaksField(text string) bool {
	return strings.ContainsAny(text, "\r\n") || strings.IndexByte(text, d.quote) >= 0
}

func checkTypes(fields []types.Field) error {
	for _, f := range fields {
		if f.Type.IsNested() || f.Type.Kind == types.KindBinary || !f.Type.Orderable() {
			return errs.New("UNSUPPORTED_DATA_TYPE_FOR_DATASOURCE", "CSV cannot hold the column %q of type %s: make it a string, or use Parquet or JSON", f.Name, f.Type)
		}
	}
	return nil
}
