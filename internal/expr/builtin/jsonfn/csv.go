package jsonfn

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
)

const csvOptions = "sep, quote, escape, nullValue, emptyValue, ignoreLeadingWhiteSpace, ignoreTrailingWhiteSpace, " + timeOptions

var csvEntries = []kit.Entry{
	{
		Usage: "from_csv(csv, schema[, options])", Params: kit.Params{document, kit.Any, kit.Any}, Optional: 1,
		Doc: "Reads a line of CSV as a struct. A field that does not suit its type is null, unless the option mode is FAILFAST. " +
			"The other options are columnNameOfCorruptRecord, " + csvOptions + ".",
		Bind: bindFromCSV, Display: firstArgument,
	},
	{
		Usage: "to_csv(struct[, options])", Params: kit.Params{kit.Struct, kit.Any}, Optional: 1,
		Doc: "Writes a struct as a line of CSV. The options are quoteAll, " + csvOptions + ".", Bind: bindToCSV, Display: firstArgument,
	},
	{
		Usage: "schema_of_csv(csv[, options])", Params: kit.Params{document, kit.Any}, Optional: 1,
		Doc: "The type of a constant line of CSV, in DDL. The options are " + csvOptions + ".", Bind: bindSchemaOfCSV, Display: firstArgument,
	},
}

// csvDialect is how fields are spelled. Unlike in files that follow RFC 4180, a backslash escapes a quote by default.
type csvDialect struct {
	sep                 []byte
	quote, escape       byte
	null, empty         string
	trimLeft, trimRight bool
	formats             jsonvalue.TimeFormats
}

func (o *options) csvDialect(writing bool) csvDialect {
	sep := strings.ReplaceAll(o.text("sep", o.text("delimiter", ",")), `\t`, "\t")
	if sep == "" {
		o.fail("sep cannot be empty")
	}
	return csvDialect{
		sep: []byte(sep), quote: o.character("quote", `"`), escape: o.character("escape", `\`),
		null: o.text("nullValue", ""), empty: o.text("emptyValue", lo.Ternary(writing, `""`, "")),
		trimLeft: o.flag("ignoreLeadingWhiteSpace", writing), trimRight: o.flag("ignoreTrailingWhiteSpace", writing),
		formats: o.timeFormats(lo.Ternary(writing, datepattern.Formatting, datepattern.Parsing)),
	}
}

func isSpace(r rune) bool { return r <= ' ' }

func (d *csvDialect) trim(text []byte) []byte {
	if d.trimLeft {
		text = bytes.TrimLeftFunc(text, isSpace)
	}
	if d.trimRight {
		text = bytes.TrimRightFunc(text, isSpace)
	}
	return text
}

func bindFromCSV(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t, err := schemaOf(b, args[1])
	switch {
	case err != nil:
		return nil, err
	case t.Kind != types.KindStruct:
		return nil, errs.New("INVALID_SCHEMA", "the schema for `from_csv` must be a struct, but is %s", t.SQL())
	case slices.ContainsFunc(t.Fields, func(f types.Field) bool { return f.Type.IsNested() || f.Type.Kind == types.KindVariant }):
		return nil, errs.New("UNSUPPORTED_DATATYPE", "CSV cannot hold the nested fields of %s", t.SQL())
	}
	o := newOptions(b, args[2:])
	dialect := o.csvDialect(false)
	return bindRecords(o, args, t, func(types.Type) readRecord { return newCSVReader(dialect).read })
}

func bindToCSV(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	o := newOptions(b, args[1:])
	dialect, quoteAll := o.csvDialect(true), o.flag("quoteAll", false)
	return bindWriter(o, args, func() writeRecord {
		return (&csvWriter{csvDialect: dialect, times: dialect.formats.NewTimes(), quoteAll: quoteAll}).write
	})
}

func bindSchemaOfCSV(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	line, err := constantText(b, args)
	o := newOptions(b, args[1:])
	dialect := o.csvDialect(false)
	if err := cmp.Or(err, o.check()); err != nil {
		return nil, err
	}
	if len(line) == 0 {
		return nil, errs.New("MALFORMED_RECORD_IN_PARSING", "cannot infer a schema from an empty line")
	}
	var fields []types.Field
	for r, more := newCSVReader(dialect), true; more; {
		var text []byte
		text, line, more = r.cut(line)
		fields = append(fields, types.Field{Name: "_c" + strconv.Itoa(len(fields)), Type: r.typeOf(text)})
	}
	return expr.String(types.Struct(fields...).SQL()), nil
}
