package jsonfn

import (
	"cmp"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
	"github.com/gleed/gleed/internal/semantics/xmlvalue"
)

const xmlOptions = "attributePrefix, valueTag, nullValue, rowTag, " + timeOptions

var xmlEntries = []kit.Entry{
	{
		Usage: "from_xml(xml, schema[, options])", Params: kit.Params{document, kit.Any, kit.Any}, Optional: 1,
		Doc: "Reads an element as a struct or a variant. " +
			"An attribute is the field of its name with _ before it, and the text beside " +
			"attributes is _VALUE. What is malformed or does not suit its type is null, unless the option mode is FAILFAST. " +
			"The other options are columnNameOfCorruptRecord, excludeAttribute, ignoreSurroundingSpaces, ignoreNamespace, " +
			xmlOptions + ".",
		Bind: bindFromXML, Display: firstArgument,
	},
	{
		Usage: "to_xml(struct[, options])", Params: kit.Params{kit.Struct, kit.Any}, Optional: 1,
		Doc:  "Writes a struct as an element. The options are arrayElementName, indent, " + xmlOptions + ".",
		Bind: bindToXML, Display: firstArgument,
	},
	{
		Usage: "schema_of_xml(xml[, options])", Params: kit.Params{document, kit.Any}, Optional: 1,
		Doc: "The type of a constant element, in DDL. The options are those of from_xml.", Bind: bindSchemaOfXML,
		Display: firstArgument,
	},
}

// xmlDialect is how fields are spelled.
type xmlDialect struct {
	prefix, valueTag, rowTag string
	null                     *string
	formats                  jsonvalue.TimeFormats
	// These are for reading.
	skipsAttributes, trims, skipsNamespaces bool
}

func (o *options) xmlDialect(use datepattern.Use) xmlDialect {
	d := xmlDialect{
		prefix: o.text("attributePrefix", "_"), valueTag: o.text("valueTag", "_VALUE"), rowTag: o.text("rowTag", "ROW"),
		formats: o.timeFormats(use),
	}
	if isGiven, text := lo.HasKey(o.values, "nullvalue"), o.text("nullValue", ""); isGiven {
		d.null = &text
	}
	if use == datepattern.Parsing {
		d.skipsAttributes, d.trims = o.flag("excludeAttribute", false), o.flag("ignoreSurroundingSpaces", true)
		d.skipsNamespaces = o.flag("ignoreNamespace", false)
	}
	return d
}

func bindFromXML(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t, err := schemaOf(b, args[1])
	switch {
	case err != nil:
		return nil, err
	case t.Kind != types.KindStruct && t.Kind != types.KindVariant:
		return nil, errs.New("INVALID_SCHEMA", "the schema for `from_xml` must be a struct or a variant, but is %s", t.SQL())
	case !jsonvalue.HasOnlyStringKeys(t):
		return nil, errs.New("INVALID_XML_MAP_KEY_TYPE", "the keys of a map in XML are strings, unlike in %s", t.SQL())
	}
	o := newOptions(b, args[2:])
	dialect := o.xmlDialect(datepattern.Parsing)
	return bindRecords(o, args, t, func(types.Type) readRecord { return newXMLReader(dialect).read })
}

func bindToXML(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	o := newOptions(b, args[1:])
	writer := xmlWriter{
		xmlDialect: o.xmlDialect(datepattern.Formatting), item: o.text("arrayElementName", "item"),
		indent: o.text("indent", "    "),
	}
	if err := cmp.Or(o.check(), writer.checkName(writer.rowTag), writer.checkName(writer.item)); err != nil {
		return nil, err
	}
	return kit.Call(b.Name(), types.String, kit.PerWorker(func() kit.Impl {
		own := writer
		own.times = own.formats.NewTimes()
		return kit.Rows(own.writeRow).Failing(true)
	}), args...), nil
}

func bindSchemaOfXML(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	text, err := constantText(b, args)
	o := newOptions(b, args[1:])
	reader := newXMLReader(o.xmlDialect(datepattern.Parsing))
	o.text("mode", "")
	if err := cmp.Or(err, o.check()); err != nil {
		return nil, err
	}
	parsed, err := xmlvalue.Parse(string(text))
	if err != nil {
		return nil, errs.New("MALFORMED_RECORD_IN_PARSING", "cannot infer a schema from '%.200s': %w", text, err)
	}
	t, _ := jsonvalue.Inference{}.Finish(reader.structOf(parsed.Elements()[0]))
	return expr.String(withQuotedNames(t).SQL()), nil
}
