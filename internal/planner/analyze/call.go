package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/plan/logical"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/decorrelate"
	"github.com/gleed/gleed/internal/planner/nullability"
)

func (a *analyzer) function(call *unresolved.Call) (*expr.Function, error) {
	switch user := cmp.Or(call.User, a.functions[strings.ToLower(call.Name)]); {
	case call.Qualifier != nil:
		return nil, errs.New("UNRESOLVED_ROUTINE", "there is no function `%s.%s`", strings.Join(call.Qualifier, "."), call.Name)
	case user != nil:
		return user, a.checkMayBeTemporary("function", call.Name)
	}
	return builtin.Lookup(call.Name)
}

// anyFunction also finds the functions that are written in SQL.
func (b *block) anyFunction(call *unresolved.Call) (*expr.Function, error) {
	switch f, err := b.routine(call); {
	case err != nil:
		return nil, err
	case f != nil:
		return b.scalarFunction(f)
	}
	return b.function(call)
}

func isCountOfRows(call *unresolved.Call) bool {
	if len(call.Args) != 1 || call.Distinct || call.User != nil || !strings.EqualFold(call.Name, "count") {
		return false
	}
	star, ok := call.Args[0].(*unresolved.Star)
	return ok && len(star.Qualifier) == 0
}

// bind resolves a call's arguments and modifiers, and binds its function.
func (b *block) bind(call *unresolved.Call) (expr.Expr, error) {
	first := len(b.subqueries)
	if b.nesting > 2*unresolved.MaxDepth { // Each function's body is within the limit, but they may nest.
		return nil, unresolved.TooDeep()
	}
	b.depth, b.nesting = b.depth+1, b.nesting+1
	bound, err := b.bindUnguarded(call)
	b.depth, b.nesting = b.depth-1, b.nesting-1
	if err == nil && (b.depth == 0 || implOf[*expr.Aggregate](bound) != nil) {
		bound = b.guardSubqueries(bound, b.subqueries[first:])
	}
	return bound, err
}

func (b *block) bindUnguarded(call *unresolved.Call) (expr.Expr, error) {
	if err := b.env.Err(); err != nil {
		return nil, err
	}
	f, err := b.anyFunction(call)
	if err != nil {
		return nil, err
	}
	written := []unresolved.Expr{&unresolved.Literal{Value: expr.Int(1).Value}}
	if !isCountOfRows(call) {
		if written, err = b.spread(call.Args); err != nil {
			return nil, err
		}
	}
	if written, err = inPositions(f, written); err != nil {
		return nil, err
	}
	args, names := make([]expr.Expr, len(written)), make([]string, len(written))
	for i, arg := range written {
		if lambda, ok := arg.(*unresolved.Lambda); ok {
			args[i] = b.lambda(lambda)
		} else if args[i], err = b.expr(arg); err != nil {
			return nil, err
		}
		names[i] = argumentName(arg)
	}
	if call.List != nil && len(args) == 2 && arrayDepth(args[0].Type()) < arrayDepth(call.List.Value.Type) {
		written, args = written[:1:1], args[:1]
		for _, element := range call.List.Elements() {
			written = append(written, element)
			args = append(args, &expr.Literal{Value: element.(*unresolved.Literal).Value})
		}
	}
	b.padChars(call, written, args)
	binder := builtin.NewBinder(b.env, strings.ToLower(call.Name), names...)
	binder.Declare = b.declared
	bound, err := b.bindKeepingMeaning(binder, f, written, args)
	if err == nil {
		err = checkType(bound.Type())
	}
	if err == nil && len(call.WithinGroup) > 0 {
		bound, err = b.withinGroup(binder, call, bound)
	}
	if err == nil && call.IgnoreNulls {
		bound, err = ignoringNulls(binder, bound)
	}
	if aggregate := implOf[*expr.Aggregate](bound); err == nil && aggregate != nil && aggregate.Check != nil {
		err = aggregate.Check(call.Distinct)
	}
	if err == nil && (call.Distinct || call.Filter != nil) && implOf[*expr.Aggregate](bound) == nil {
		return nil, unsupportedSyntax(binder, "DISTINCT or FILTER")
	}
	if err != nil {
		return nil, err
	}
	return b.placed(bound, call), nil
}

// declared returns the type of e with its NOT NULLs. Grouping sets can make any column null.
func (b *block) declared(e expr.Expr) types.Field {
	if b.groupingID != nil {
		return nullability.OfExpr(nil, nil, e)
	}
	return nullability.OfExpr(b.node, b.definitions, e)
}

// implOf returns how e is computed, if e is a call that is computed by a T.
func implOf[T expr.Impl](e expr.Expr) (impl T) {
	if call, ok := e.(*expr.Call); ok {
		impl, _ = call.Impl.(T)
	}
	return impl
}

func unsupportedSyntax(binder expr.Binder, syntax string) error {
	return errs.New("INVALID_SQL_SYNTAX", "`%s` does not take %s", binder.Name(), syntax)
}

func (b *block) withinGroup(binder expr.Binder, call *unresolved.Call, bound expr.Expr) (expr.Expr, error) {
	aggregate := implOf[*expr.Aggregate](bound)
	if aggregate == nil || aggregate.WithinGroup == nil {
		return nil, unsupportedSyntax(binder, "WITHIN GROUP")
	}
	order, err := b.sortKeys(call.WithinGroup)
	if err != nil {
		return nil, err
	}
	return aggregate.WithinGroup(binder, bound.(*expr.Call), order)
}

func ignoringNulls(binder expr.Binder, bound expr.Expr) (expr.Expr, error) {
	if aggregate := implOf[*expr.Aggregate](bound); aggregate != nil && aggregate.IgnoringNulls != nil {
		return aggregate.IgnoringNulls(binder, bound.(*expr.Call))
	}
	if function := implOf[*expr.WindowFunction](bound); function != nil && function.IgnoringNulls != nil {
		return function.IgnoringNulls(binder, bound.(*expr.Call))
	}
	return nil, unsupportedSyntax(binder, "IGNORE NULLS")
}

func (b *block) call(call *unresolved.Call) (expr.Expr, error) {
	value, err := b.callOrGenerator(call)
	if implOf[*expr.Generator](value) == nil {
		return value, err
	}
	// A key that makes rows, such as a sliding time window, makes them before the grouping.
	for _, made := range b.generatedKeys {
		if expr.Same(made.Expr, value) {
			return made.Column, nil
		}
	}
	if b.allowed&generatedKeys == 0 || len(value.Type().Fields) != 1 {
		return nil, errs.New("UNSUPPORTED_GENERATOR", "`%s` makes rows, so it must stand alone in a select list", call.Name)
	}
	generate := newGenerate(b.flush(), value.(*expr.Call))
	b.node, b.generatedKeys = generate, append(b.generatedKeys, logical.Definition{Column: generate.Columns[0], Expr: value})
	return generate.Columns[0], nil
}

func (b *block) callOrGenerator(call *unresolved.Call) (expr.Expr, error) {
	if name := strings.ToLower(call.Name); call.User == nil && (name == "grouping" || name == "grouping_id") {
		return b.grouping(name, call.Args)
	}
	if call.Shared != nil {
		return b.sharing(call)
	}
	aliasUses, nested, subqueries := b.aliasUses, b.relationalUses, len(b.subqueries)
	bound, err := b.bind(call)
	if aliasUses != b.aliasUses && !b.hideAliases && implOf[*expr.Aggregate](bound) != nil {
		// An aggregate reads the input, even where an alias has the name of one of its columns.
		b.hideAliases = true
		defer func() { b.hideAliases = false }()
		return b.callOrGenerator(call)
	}
	switch {
	case err != nil:
		return nil, err
	case implOf[*expr.WindowFunction](bound) != nil:
		return nil, errs.New("WINDOW_FUNCTION_WITHOUT_OVER_CLAUSE", "`%s` is a window function, and needs Over", call.Name)
	case implOf[*expr.Aggregate](bound) == nil:
		readsInput := aliasUses == b.aliasUses && nested == b.relationalUses && subqueries == len(b.subqueries)
		return b.scalar(call, bound, readsInput)
	case decorrelate.ReadsOnlyOuter(bound):
		b.subqueries = b.subqueries[:subqueries]
		return b.outerAggregate(call)
	case b.allowed&aggregates == 0:
		return nil, errs.New(b.misplacedClass, "the aggregate `%s` cannot be used in %s", b.display(call), b.clause)
	}
	var filter expr.Expr
	if call.Filter != nil {
		if filter, err = b.aggregateFilter(call.Filter); err != nil {
			return nil, err
		}
	}
	if nested != b.relationalUses {
		return nil, errs.New("NESTED_AGGREGATE_FUNCTION", "the aggregate `%s` has an aggregate or a window within it", b.display(call))
	}
	if err := b.attachSubqueries(subqueries); err != nil {
		return nil, err
	}
	return b.aggregate(call, bound.(*expr.Call), filter)
}

// aggregateFilter resolves a FILTER clause, which reads the input as the aggregate's arguments do.
func (b *block) aggregateFilter(written unresolved.Expr) (expr.Expr, error) {
	defer func(hidden bool) { b.hideAliases = hidden }(b.hideAliases)
	b.hideAliases = true
	return b.condition(written)
}

// sharing resolves a call so that its shared operand is computed once.
func (b *block) sharing(call *unresolved.Call) (expr.Expr, error) {
	operand, err := b.expr(call.Shared)
	if err != nil {
		return nil, err
	}
	defer func(outer map[unresolved.Expr]expr.Expr) { b.operands = outer }(b.operands)
	return kit.Let(operand, func(value expr.Expr) (expr.Expr, error) {
		b.operands = lo.Assign(b.operands, map[unresolved.Expr]expr.Expr{call.Shared: value})
		return b.bind(call)
	})
}

// scalar does what a call's operation asks of its block. readsInput says that the arguments need only the input.
func (b *block) scalar(written *unresolved.Call, bound expr.Expr, readsInput bool) (expr.Expr, error) {
	call, ok := bound.(*expr.Call)
	if ok && call.Display != nil && slices.Contains([]string{"+", "-", "*", "/"}, written.Name) {
		if b.ownNames == nil {
			b.ownNames = map[*unresolved.Call]func(left, right string) string{}
		}
		b.ownNames[written] = call.Display
	}
	if !ok || !call.DropsNulls || !readsInput || b.allowed&(generatedKeys|windows) == 0 || b.readsParams(call) {
		return bound, nil
	}
	args := slices.Clone(call.Args)
	args[0] = b.column("_arg", args[0])
	return expr.NewCall(call.Op, args...), b.filter(b.mustCall("isnotnull", args[0]))
}

// aggregate returns the column that will hold an aggregate's result.
func (b *block) aggregate(written *unresolved.Call, call *expr.Call, filter expr.Expr) (expr.Expr, error) {
	if b.readsParams(call) {
		return nil, errs.New("UNSUPPORTED_FEATURE", "the aggregate `%s` cannot use a lambda's parameter", b.display(written))
	}
	b.relationalUses++
	made := logical.Aggregation{Distinct: written.Distinct}
	args := slices.Clone(call.Args)
	if filter != nil {
		made.Filter = b.column("filter", filter)
	}
	for i, arg := range args {
		if filter != nil && expr.Has(arg, expr.CanFail) {
			arg = b.mustCall("when", made.Filter, arg)
		}
		if args[i] = b.operand(arg); written.Distinct && !arg.Type().Groupable() {
			return nil, errs.New("DATATYPE_MISMATCH", "DISTINCT cannot compare values of type %s", arg.Type().SQL())
		}
	}
	made.Call = expr.NewCall(call.Op, args...)
	for _, other := range b.aggregations {
		if other.Distinct == made.Distinct && other.Filter == made.Filter && expr.Same(other.Call, made.Call) {
			return other.Column, nil
		}
	}
	made.Column = expr.NewColumn(call.Name, call.Result)
	b.aggregations = append(b.aggregations, made)
	return made.Column, nil
}

func (b *block) readsParams(e expr.Expr) bool { return logical.SetOf(columnsOf(b.params)).Touches(e) }

func newGenerate(input logical.Node, call *expr.Call) *logical.Generate {
	generate := &logical.Generate{Input: input, Call: call, Outer: call.Impl.(*expr.Generator).Outer}
	for _, f := range call.Result.Fields {
		generate.Columns = append(generate.Columns, expr.NewColumn(f.Name, f.Type))
	}
	return generate
}

func arrayDepth(t types.Type) (depth int) {
	for ; t.Kind == types.KindArray; t = t.Elem() {
		depth++
	}
	return depth
}
