package analyze

import (
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/columnar/vector"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/eval"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/decorrelate"
	"github.com/gleed/gleed/internal/semantics/variantvalue"
)

// expr resolves an expression. Aggregates, windows and subqueries in it become columns that the block will make.
func (b *block) expr(e unresolved.Expr) (expr.Expr, error) {
	if key := b.repeatedKey(e); key != nil {
		return key, nil
	}
	if value := b.operands[e]; value != nil {
		return value, nil
	}
	switch e := e.(type) {
	case *resolved:
		return e.attribute.column, nil
	case *outputPosition:
		if b.aliases != nil {
			return b.aliases[e.position].column, nil
		}
		return b.in.attributes[e.position].column, nil
	case *unresolved.Name:
		value, _, err := b.name(e)
		return value, err
	case *unresolved.Literal:
		return &expr.Literal{Value: e.Value}, nil
	case *unresolved.TypedLiteral:
		return b.typedLiteral(e)
	case *unresolved.Field:
		return b.call(unresolved.NewCall("getitem", e.Input, &unresolved.Literal{Value: expr.String(e.Name).Value}))
	case *unresolved.Call:
		return b.call(e)
	case *unresolved.Cast:
		return b.cast(e)
	case *unresolved.Alias:
		return b.expr(e.Input)
	case *unresolved.Store:
		return b.store(e)
	case *unresolved.NamedArgument:
		return nil, errs.New("PARSE_SYNTAX_ERROR", "`%s =>` can only be an argument of a function", e.Name)
	case *unresolved.Over:
		return b.over(e)
	case *unresolved.Subquery:
		return b.subquery(e)
	case *unresolved.Invalid:
		return nil, e.Err
	case *unresolved.Star:
		return nil, errs.New("INVALID_USAGE_OF_STAR_OR_REGEX", "* cannot be used as a value in %s", b.clause)
	case *unresolved.SortOrder:
		return nil, errs.New("UNSUPPORTED_EXPR_FOR_OPERATOR", "a sort direction (Asc, Desc) cannot be used in %s", b.clause)
	case *unresolved.Lambda:
		return nil, errs.New("INVALID_LAMBDA_FUNCTION_CALL", "a lambda can only be an argument of a higher-order function")
	}
	return nil, errs.New("INTERNAL_ERROR", "cannot resolve a %T", e)
}

func (b *block) exprs(list []unresolved.Expr) ([]expr.Expr, error) {
	values := make([]expr.Expr, len(list))
	for i, e := range list {
		var err error
		if values[i], err = b.expr(e); err != nil {
			return nil, err
		}
	}
	return values, nil
}

func (b *block) cast(written *unresolved.Cast) (expr.Expr, error) {
	if path, ok := written.Input.(*unresolved.Call); ok && path.Label != "" && b.env.ANSI && variantvalue.Holds(written.To) {
		// v:a::int is read straight from v, without a variant of its own.
		name := map[bool]string{false: "variant_get", true: "try_variant_get"}[written.Try]
		return b.call(unresolved.NewCall(name, path.Args[0], path.Args[1],
			&unresolved.Literal{Value: expr.String(written.To.DDL()).Value}))
	}
	input, err := b.expr(written.Input)
	if err != nil {
		return nil, err
	}
	if written.Try {
		return cast.Try(b.env, input, written.To)
	}
	value, err := cast.To(b.env, input, written.To)
	return b.placed(value, written), err
}

func (b *block) store(written *unresolved.Store) (expr.Expr, error) {
	value, err := b.expr(written.Input)
	if err != nil {
		return nil, err
	}
	if written.ByName {
		aligned, err := b.alignFields([2]expr.Expr{expr.Null(written.To.Type.Plain()), value}, written.AllowMissing)
		if err != nil {
			return nil, errs.New("INCOMPATIBLE_DATA_FOR_TABLE", "the fields do not fit the column `%s`: %s",
				written.To.Name, errs.Message(err))
		}
		value = aligned[1]
	}
	return cast.Store(b.env, value, written.To)
}

func (a *analyzer) typedLiteral(e *unresolved.TypedLiteral) (expr.Expr, error) {
	converted, err := cast.Try(a.env, expr.String(e.Text), e.Type)
	if err != nil {
		return nil, err
	}
	value := a.binder().Constant(converted)
	if value == nil || value.IsNull(0) {
		return nil, errs.New("INVALID_TYPED_LITERAL", "'%.60s' is not a %s", e.Text, e.Type.SQL())
	}
	return &expr.Literal{Value: value}, nil
}

// bareNames are functions that SQL may call without parentheses.
var bareNames = []string{"current_date", "current_timestamp", "current_user", "session_user", "user"}

// name resolves a name. If that is a whole attribute of the input, it returns the attribute too.
func (b *block) name(name *unresolved.Name) (expr.Expr, *attribute, error) {
	found, rest, isOuter, err := b.lookUp(name)
	if err != nil {
		return nil, nil, err
	}
	var value expr.Expr
	switch {
	case found == nil:
		if value, rest, err = b.otherThanColumn(name); err != nil {
			return nil, nil, err
		}
	case found.argument != nil:
		value, found = found.argument, nil
	default:
		value = found.column
	}
	if isOuter {
		value, found = decorrelate.FromOuter(value), nil
	}
	for _, field := range rest {
		if value, err = b.analyzer.call("getitem", value, expr.String(field)); err != nil {
			return nil, nil, err
		}
		found = nil
	}
	return b.placed(value, name), found, nil
}

// otherThanColumn resolves a name that no column has. It returns the parts that are left too.
func (b *block) otherThanColumn(name *unresolved.Name) (_ expr.Expr, rest []string, err error) {
	text := strings.Join(name.Parts, ".")
	switch {
	case name.Frame != nil:
		err = errs.New("CANNOT_RESOLVE_DATAFRAME_COLUMN", "`%s` is bound to a frame whose column is not an input here", text)
		return nil, nil, err
	case slices.Contains(bareNames, strings.ToLower(text)):
		value, err := b.analyzer.call(text)
		return value, nil, err
	case sameName(text, "grouping__id"):
		value, err := b.grouping("grouping_id", nil)
		return value, nil, err
	}
	variable, err := temporary(b.analyzer, "variable", text, func(names *catalog.Snapshot) *catalog.Variable {
		found, _ := names.Variable(name.Parts)
		return found
	})
	if variable == nil {
		return nil, nil, b.in.unresolved(text)
	}
	_, rest = b.names.Variable(name.Parts)
	return &expr.Literal{Value: variable.Value}, rest, err
}

func (b *block) lookUp(name *unresolved.Name) (found *attribute, rest []string, isOuter bool, err error) {
	if name.Frame == nil {
		for _, param := range slices.Backward(b.params) {
			if sameName(param.name, name.Parts[0]) {
				return param, name.Parts[1:], false, nil
			}
		}
	}
	found, rest, err = b.in.find(name)
	if name.Frame == nil && len(b.aliases) > 0 && !b.hideAliases && (found == nil && err == nil || b.preferAliases(found)) {
		if alias, aliasRest, err := match(b.aliases, name.Parts); alias != nil || err != nil {
			b.aliasUses++
			return alias, aliasRest, false, err
		}
	}
	// As in Spark, a sort key that names two entries of the select list may still name one column below it.
	if err != nil && b.isSort {
		if below, belowRest, _ := b.in.findDropped(name); below != nil {
			return below, belowRest, false, nil
		}
	}
	if found == nil && err == nil && name.Frame == nil {
		found, rest, err = match(b.timeWindows, name.Parts)
	}
	if found == nil && err == nil && b.allowed&droppedColumns != 0 {
		found, rest, err = b.in.findDropped(name)
	}
	if found != nil || err != nil {
		return found, rest, false, err
	}
	for i, s := range slices.Backward(b.outer) {
		if found, rest, err = s.find(name); found != nil || err != nil {
			b.outermost = min(b.outermost, i)
			break
		}
	}
	return found, rest, found != nil, err
}

// spread replaces each star in a list by what it stands for.
func (b *block) spread(list []unresolved.Expr) ([]unresolved.Expr, error) {
	var spread []unresolved.Expr
	for _, e := range list {
		star, ok := e.(*unresolved.Star)
		if !ok {
			spread = append(spread, e)
			continue
		}
		items, err := b.star(star)
		if err != nil {
			return nil, err
		}
		spread = append(spread, items...)
		if err := checkColumnCount(len(spread)); err != nil {
			return nil, err
		}
	}
	return spread, nil
}

func (b *block) star(star *unresolved.Star) ([]unresolved.Expr, error) {
	attributes := b.in.attributes
	switch {
	case star.Frame != nil && len(star.Qualifier) == 0:
		frame := b.in.frame(star.Frame, map[*scope]bool{})
		if frame == nil {
			return nil, errs.New("CANNOT_RESOLVE_DATAFRAME_COLUMN", "* is bound to a frame that is not an input here")
		}
		var names []unresolved.Expr
		for _, a := range frame.attributes {
			names = append(names, &unresolved.Name{Parts: []string{a.name}, Frame: star.Frame})
		}
		return names, nil
	case len(star.Qualifier) > 0:
		if attributes = b.in.ofRelation(star.Qualifier); len(attributes) == 0 {
			return b.outerStar(star)
		}
	}
	if len(attributes) > 0 && attributes[0].argument != nil {
		return nil, errs.New("INVALID_USAGE_OF_STAR_OR_REGEX", "* cannot be used as a value in %s", b.clause)
	}
	return except(attributes, resolvedAll(attributes), star.Except)
}

// ofRelation returns the columns that have a qualifier.
func (s *scope) ofRelation(qualifier []string) []*attribute {
	all := lo.Filter(slices.Concat(s.hidden, s.attributes), func(a *attribute, _ int) bool { return a.isQualifiedBy(qualifier) })
	return lo.Uniq(all)
}

// outerStar spreads a star whose qualifier is no relation here: it is one of a query around, or a struct.
func (b *block) outerStar(star *unresolved.Star) ([]unresolved.Expr, error) {
	for _, outer := range slices.Backward(b.outer) {
		attributes := outer.ofRelation(star.Qualifier)
		if len(attributes) > 0 && !b.in.has(&unresolved.Name{Parts: star.Qualifier}) {
			return except(attributes, lo.Map(attributes, func(a *attribute, _ int) unresolved.Expr {
				return &unresolved.Name{Parts: append(slices.Clip(star.Qualifier), a.name)}
			}), star.Except)
		}
	}
	return b.fields(star)
}

// fields returns the fields of the struct that qualifies a star.
func (b *block) fields(star *unresolved.Star) ([]unresolved.Expr, error) {
	value, _, err := b.name(&unresolved.Name{Parts: star.Qualifier, Frame: star.Frame})
	if err != nil || value.Type().Kind != types.KindStruct {
		return nil, errs.New("CANNOT_RESOLVE_STAR_EXPAND", "`%s.*` names no relation and no struct among `%s`",
			strings.Join(star.Qualifier, "."), strings.Join(displayNames(b.in.attributes), "`, `"))
	}
	var members []*attribute
	var names []unresolved.Expr
	for _, f := range value.Type().Fields {
		members = append(members, newAttribute(f.Name, expr.NewColumn(f.Name, f.Type)))
		names = append(names, &unresolved.Name{Parts: append(slices.Clip(star.Qualifier), f.Name), Frame: star.Frame})
	}
	return except(members, names, star.Except)
}

func (b *block) lambda(lambda *unresolved.Lambda) *expr.OpenLambda {
	return &expr.OpenLambda{Arity: len(lambda.Params), Close: func(paramTypes ...types.Type) (*expr.Lambda, error) {
		if len(paramTypes) != len(lambda.Params) {
			return nil, errs.New("INVALID_LAMBDA_FUNCTION_CALL", "the lambda has %d parameters, but must have %d", len(lambda.Params), len(paramTypes))
		}
		outer, closed := b.params, &expr.Lambda{}
		defer func() { b.params = outer }()
		for i, name := range lambda.Params {
			if slices.ContainsFunc(lambda.Params[:i], func(earlier string) bool { return sameName(earlier, name) }) {
				return nil, errs.New("INVALID_LAMBDA_FUNCTION_CALL", "the lambda has two parameters named `%s`", name)
			}
			closed.Params = append(closed.Params, expr.NewColumn(name, paramTypes[i]))
			b.params = append(slices.Clip(b.params), newAttribute(name, closed.Params[i]))
		}
		var err error
		closed.Body, err = b.expr(lambda.Body)
		return closed, err
	}}
}

// condition resolves an expression that must be boolean.
func (b *block) condition(e unresolved.Expr) (expr.Expr, error) {
	value, err := b.expr(e)
	if err != nil {
		return nil, err
	}
	return b.boolean(value, e)
}

func (b *block) boolean(value expr.Expr, written unresolved.Expr) (expr.Expr, error) {
	if kind := value.Type().Kind; kind != types.KindBoolean && kind != types.KindVoid {
		return nil, errs.New("DATATYPE_MISMATCH", "the condition `%s` in %s is %s, not BOOLEAN", b.display(written), b.clause, value.Type().SQL())
	}
	return cast.To(b.env, value, types.Boolean)
}

// constant evaluates an expression that may use no column. An error has the given class.
func (a *analyzer) constant(e unresolved.Expr, class, what string) (*vector.Vector, error) {
	value, err := a.newBlock(&scope{}, what, 0).expr(e)
	if err != nil {
		return nil, err
	}
	if len(usesOf(value)) > 0 {
		return nil, errs.New(class, "%s must be a constant", what)
	}
	literal, err := eval.Constant(a.env, value)
	if err != nil {
		return nil, err
	}
	return literal.Value, nil
}

// integer is constant for a whole number.
func (a *analyzer) integer(e unresolved.Expr, class, what string) (int64, error) {
	value, err := a.constant(e, class, what)
	if err != nil {
		return 0, err
	}
	if !value.Type.IsIntegral() || value.IsNull(0) {
		return 0, errs.New(class, "%s must be a whole number, not `%s` of type %s", what, a.display(e), value.Type.SQL())
	}
	return value.Integer(0), nil
}
