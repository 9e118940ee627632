package jsonfn

import (
	"cmp"
	"math"

	"github.com/antchfx/xpath"
	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/xmlvalue"
)

var xpathEntries = []kit.Entry{
	xpathEntry("xpath", "The values of the texts and attributes that match, with null for each element.",
		types.Array(types.String)),
	xpathEntry("xpath_string", "The text of the first match.", types.String),
	xpathEntry("xpath_boolean", "Whether the path is true, or has a match.", types.Boolean),
	xpathEntry("xpath_short", "The path's value as a smallint, or 0 if it is no number.", types.Short),
	xpathEntry("xpath_int", "The path's value as an int, or 0 if it is no number.", types.Int),
	xpathEntry("xpath_long", "The path's value as a bigint, or 0 if it is no number.", types.Long),
	xpathEntry("xpath_float", "The path's value as a float, or NaN if it is no number.", types.Float),
	xpathEntry("xpath_double", "The path's value as a double, or NaN if it is no number.", types.Double, "xpath_number"),
}

// xpathConversions has the function of XPath that gives each kind of result. The default is number.
var xpathConversions = map[types.Kind]string{types.KindArray: "", types.KindString: "string", types.KindBoolean: "boolean"}

func xpathEntry(name, doc string, result types.Type, aliases ...string) kit.Entry {
	bind := func(b expr.Binder, args []expr.Expr) (expr.Expr, error) {
		path, err := kit.Constant(b, args, 1)
		if err != nil || path.IsNull(0) || path.Str(0) == "" {
			return expr.Null(result), err
		}
		text := path.Str(0)
		if conversion := lo.ValueOr(xpathConversions, result.Kind, "number"); conversion != "" {
			text = conversion + "(" + text + ")"
		}
		_, err = xpath.Compile(path.Str(0))
		if _, whole := xpath.Compile(text); cmp.Or(err, whole) != nil {
			return nil, errs.New("INVALID_PARAMETER_VALUE", "%q is not an XPath: %w", path.Str(0), cmp.Or(err, whole))
		}
		// A compiled path has state.
		return kit.Call(name, result, kit.PerWorker(func() kit.Impl { return evaluating(xpath.MustCompile(text)) }), args...), nil
	}
	return kit.Entry{Usage: name + "(xml, path)", Aliases: aliases, Doc: doc, Params: kit.Params{kit.String, kit.String},
		Bind: bind}
}

func evaluating(path *xpath.Expr) kit.Impl {
	return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) (err error) {
		if args[0].Str(row) == "" {
			out.AppendNull()
			return nil
		}
		document, err := xmlvalue.Parse(args[0].Str(row))
		if err != nil {
			return errs.New("INVALID_XML", "%s is not XML: %w", kit.Quote(args[0], row), err)
		}
		defer func() {
			if cause := recover(); cause != nil { // That is how the library reports an argument of the wrong type.
				err = errs.New("INVALID_PARAMETER_VALUE", "cannot evaluate the XPath %s: %v", kit.Quote(args[1], row), cause)
			}
		}()
		return appendXPathValue(out, path.Evaluate(document.Navigator()))
	}).Failing(true)
}

func appendXPathValue(out *vector.Vector, value any) error {
	if _, isNodes := value.(*xpath.NodeIterator); isNodes != out.Type.IsNested() {
		return errs.New("INVALID_PARAMETER_VALUE", "the path of xpath must select nodes: for a value, use xpath_string")
	}
	switch value := value.(type) {
	case *xpath.NodeIterator:
		for value.MoveNext() {
			if node := value.Current(); node.NodeType() <= xpath.ElementNode {
				out.Children[0].AppendNull()
			} else {
				out.Children[0].AppendString(node.Value())
			}
		}
		out.EndList()
	case string:
		out.AppendString(value)
	case bool:
		vector.Append(out, value)
	case float64:
		appendAsJava(out, value)
	}
	return nil
}

// appendAsJava converts a number as a cast in Java does.
func appendAsJava(out *vector.Vector, x float64) {
	asInt := int32(min(max(kit.Saturate(x), math.MinInt32), math.MaxInt32))
	switch out.Type.Kind {
	case types.KindShort:
		vector.Append(out, int16(asInt))
	case types.KindInt:
		vector.Append(out, asInt)
	case types.KindLong:
		vector.Append(out, kit.Saturate(x))
	case types.KindFloat:
		vector.Append(out, float32(x))
	default:
		vector.Append(out, x)
	}
}
