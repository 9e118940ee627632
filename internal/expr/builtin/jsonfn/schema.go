package jsonfn

import (
	"regexp"
	"strings"

	"github.com/samber/lo"
	"github.com/valyala/fastjson"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
)

// schemaOf reads an argument that is a type, in DDL or in the JSON form that Spark's schemas have.
func schemaOf(b expr.Binder, e expr.Expr) (types.Type, error) {
	value := b.Constant(e)
	if value == nil || value.Type.Kind != types.KindString || value.IsNull(0) {
		return types.Void, errs.New("INVALID_SCHEMA", "the schema for `%s` must be a constant string", b.Name())
	}
	if described, err := fastjson.Parse(value.Str(0)); err == nil {
		return types.Parse(ddlOf(described))
	}
	return types.Parse(value.Str(0))
}

// ddlOf turns the JSON form of a type into DDL, which is malformed if that is.
func ddlOf(described *fastjson.Value) string {
	switch string(described.GetStringBytes("type")) {
	case "array":
		return "array<" + ddlOf(described.Get("elementType")) + ">"
	case "map":
		return "map<" + ddlOf(described.Get("keyType")) + "," + ddlOf(described.Get("valueType")) + ">"
	case "struct":
		return "struct<" + strings.Join(lo.Map(described.GetArray("fields"), func(f *fastjson.Value, _ int) string {
			return quoteName(string(f.GetStringBytes("name"))) + ":" + ddlOf(f.Get("type"))
		}), ",") + ">"
	}
	return string(described.GetStringBytes())
}

var plainName = regexp.MustCompile(`^[A-Za-z_]\w*$`)

func quoteName(name string) string {
	if plainName.MatchString(name) {
		return name
	}
	return "`" + strings.ReplaceAll(name, "`", "``") + "`"
}

// withQuotedNames returns a type whose SQL can be parsed again.
func withQuotedNames(t types.Type) types.Type {
	t.Fields = lo.Map(t.Fields, func(f types.Field, _ int) types.Field {
		return types.Field{Name: quoteName(f.Name), Type: withQuotedNames(f.Type)}
	})
	return t
}
