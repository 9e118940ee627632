package jsonfn

import (
	"cmp"
	"strings"

	"github.com/samber/lo"
	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/datepattern"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
)

var jsonEntries = []kit.Entry{
	{
		Usage: "from_json(json, schema[, options])", Params: kit.Params{document, kit.Any, kit.Any}, Optional: 1, Bind: bindFromJSON,
		Doc: "Reads JSON as a struct, array, map or variant. " +
			"What is malformed or does not suit its type is null, unless the option mode is FAILFAST. " +
			"The other options are columnNameOfCorruptRecord, allowSingleQuotes, allowNonNumericNumbers, allowUnquotedControlChars, " + timeOptions + ".",
		Display: func(name string, args []string) string {
			return lo.Ternary(strings.HasPrefix(strings.ToLower(args[1]), "map<"), "entries", firstArgument(name, args))
		},
	},
	{
		Usage: "to_json(value[, options])", Params: kit.Params{kit.OneOf(kit.Struct, kit.Array, kit.Map, kit.Variant), kit.Any},
		Optional: 1,
		Doc: "Writes a struct, array, map or variant as JSON. " +
			"The options are ignoreNullFields, pretty, " + timeOptions + ".",
		Bind: bindToJSON, Display: firstArgument,
	},
	{
		Usage: "schema_of_json(json[, options])", Params: kit.Params{document, kit.Any}, Optional: 1,
		Doc:  "The type of a constant JSON text, in DDL. The options are primitivesAsString, prefersDecimal, dropFieldIfAllNull and from_json's three that start with allow.",
		Bind: bindSchemaOfJSON, Display: firstArgument,
	},
}

const timeOptions = "timeZone, dateFormat, timestampFormat and timestampNTZFormat"

func (o *options) jsonDialect() jsonvalue.Dialect {
	o.flag("multiLine", false) // It says how to divide a file, and a text is always one document.
	return jsonvalue.Dialect{
		SingleQuotes:      o.flag("allowSingleQuotes", true),
		NonNumericNumbers: o.flag("allowNonNumericNumbers", true),
		ControlCharacters: o.flag("allowUnquotedControlChars", false),
	}
}

func bindFromJSON(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	t, err := schemaOf(b, args[1])
	if err != nil {
		return nil, err
	}
	if !t.IsNested() && t.Kind != types.KindVariant || !jsonvalue.HasOnlyStringKeys(t) {
		return nil, kit.Mismatch(b, "the schema must be a struct, an array or a map, and any map's keys strings, but it is %s", t.SQL())
	}
	o := newOptions(b, args[2:])
	dialect, formats := o.jsonDialect(), o.timeFormats(datepattern.Parsing)
	return bindRecords(o, args, t, func(t types.Type) readRecord {
		parser, decode := &jsonvalue.Parser{Dialect: dialect}, jsonvalue.NewDecode(t, formats.NewTimes())
		wrapsObject := t.Kind == types.KindArray && t.Elem().Kind == types.KindStruct
		var wrapper fastjson.Arena
		return func(out *vector.Vector, text []byte) bool {
			value := parser.Parse(text)
			if value == nil || value.Type() == fastjson.TypeNull && t.IsNested() {
				out.AppendNull()
				return jsonvalue.IsBlank(text)
			}
			if wrapsObject && value.Type() == fastjson.TypeObject {
				wrapper.Reset()
				array := wrapper.NewArray()
				array.SetArrayItem(0, value)
				value = array
			}
			return decode(out, value) == jsonvalue.Whole
		}
	})
}

func bindToJSON(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	o := newOptions(b, args[1:])
	keepNulls, pretty, formats := !o.flag("ignoreNullFields", true), o.flag("pretty", false), o.timeFormats(datepattern.Formatting)
	return bindWriter(o, args, func() writeRecord {
		return (&jsonvalue.Encoder{Times: formats.NewTimes(), KeepNullFields: keepNulls, Pretty: pretty}).Append
	})
}

func bindSchemaOfJSON(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
	text, err := constantText(b, args)
	o := newOptions(b, args[1:])
	parser, inference := jsonvalue.Parser{Dialect: o.jsonDialect()}, jsonvalue.Inference{
		PrimitivesAsString: o.flag("primitivesAsString", false),
		PrefersDecimal:     o.flag("prefersDecimal", false),
		DropFieldIfAllNull: o.flag("dropFieldIfAllNull", false),
	}
	if err := cmp.Or(err, o.check()); err != nil {
		return nil, err
	}
	t := types.Void
	if value := parser.Parse(text); value != nil {
		t = inference.TypeOf(value)
	} else if !jsonvalue.IsBlank(text) {
		return nil, errs.New("MALFORMED_RECORD_IN_PARSING", "cannot infer a schema from '%.200s', which is not JSON", text)
	}
	t, _ = inference.Finish(t)
	return expr.String(withQuotedNames(t).SQL()), nil
}
