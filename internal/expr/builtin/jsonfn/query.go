package jsonfn

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/semantics/jsonvalue"
)

var queryEntries = []kit.Entry{
	{
		Usage: "get_json_object(json, path)", Params: kit.Params{document, document}, Result: types.String, Impl: kit.PerWorker(getObject),
		Doc: "The part of a JSON text at a path: $, followed by any of .name, ['name'], [0] and [*]. A string loses its quotes. " +
			"It is null if there is no such part, or the text or the path is malformed.",
	},
	{
		Usage: "json_tuple(json, name, ...)", Params: kit.Params{kit.Typed(document), kit.Typed(document)}, Variadic: true, Bind: bindTuple,
		Doc: "One row with the named members of a JSON object, as text, in columns c0, c1 and so on.",
	},
	{
		Usage: "json_array_length(json)", Doc: "The number of elements in a JSON array, or null for any other text.",
		Params: kit.Params{document}, Result: types.Int, Impl: kit.PerWorker(arrayLength),
	},
	{
		Usage: "json_object_keys(json)", Doc: "The names of a JSON object's members, or null for any other text.",
		Params: kit.Params{document}, Result: types.Array(types.String), Impl: kit.PerWorker(objectKeys),
	},
}

func newQueryParser() *jsonvalue.Parser {
	return &jsonvalue.Parser{Dialect: jsonvalue.Dialect{SingleQuotes: true, ControlCharacters: true}}
}

func getObject() kit.Impl {
	var (
		parser   = newQueryParser()
		lastText string
		path     jsonvalue.Path
		isPath   bool
	)
	return kit.TryText2(func(dst, json []byte, text string) ([]byte, bool) {
		if text != lastText {
			lastText = strings.Clone(text)
			path, isPath = jsonvalue.ParsePath(lastText)
		}
		if value := parser.Parse(json); isPath && value != nil {
			return path.Append(dst, value)
		}
		return dst, false
	}, nil)
}

func arrayLength() kit.Impl {
	parser := newQueryParser()
	return kit.Try1(func(json []byte) (int32, bool) {
		value := parser.Parse(json)
		return int32(len(value.GetArray())), value != nil && value.Type() == fastjson.TypeArray
	}, nil)
}

func objectKeys() kit.Impl {
	parser := newQueryParser()
	return kit.Rows(func(out *vector.Vector, args []*vector.Vector, row int) error {
		if object := parser.Parse(args[0].Bytes(row)).GetObject(); object == nil {
			out.AppendNull()
		} else {
			object.Visit(func(key []byte, _ *fastjson.Value) { out.Children[0].AppendBytes(key) })
			out.EndList()
		}
		return nil
	})
}

func bindTuple(_ expr.Binder, args []expr.Expr) (expr.Expr, error) {
	columns := make([]types.Field, len(args)-1)
	for i := range columns {
		columns[i] = types.Field{Name: "c" + strconv.Itoa(i), Type: types.String}
	}
	impl := &expr.Generator{New: func(*runenv.Env) (expr.Generate, error) {
		return (&tuples{newQueryParser(), make([]*fastjson.Value, len(columns))}).generate, nil
	}}
	return expr.NewCall(&expr.Op{Name: "json_tuple", Result: types.Struct(columns...), Impl: impl}, args...), nil
}

type tuples struct {
	parser  *jsonvalue.Parser
	members []*fastjson.Value
}

func (t *tuples) generate(c *expr.Context, args []*vector.Vector, emit func([]*vector.Vector, []int32) error) error {
	columns := c.Builder().Children
	for row := range c.Rows {
		if clear(t.members); !args[0].IsNull(row) {
			t.find(args[0].Bytes(row), args[1:], row)
		}
		for i, member := range t.members {
			if out := columns[i]; member == nil {
				out.AppendNull()
			} else {
				out.Data = jsonvalue.AppendText(out.Data, member)
				out.EndString()
			}
		}
	}
	return emit(columns, c.Arena.Sequence(c.Rows))
}

func (t *tuples) find(json []byte, names []*vector.Vector, row int) {
	t.parser.Parse(json).GetObject().Visit(func(key []byte, member *fastjson.Value) {
		for i, name := range names {
			if bytes.Equal(key, name.Bytes(row)) && !name.IsNull(row) && member.Type() != fastjson.TypeNull {
				t.members[i] = member
			}
		}
	})
}
