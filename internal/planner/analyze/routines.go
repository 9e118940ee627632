package analyze

import (
	"cmp"
	"slices"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/expr/builtin/cast"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/sql"
	"github.com/gleed/gleed/internal/semantics/coerce"
)

// maxBodyTerms bounds what nested functions, which may use a parameter many times, grow to.
const maxBodyTerms = 1_000_000

// routineBody is the parsed text of a SQL function: a value, or for a table function a query.
type routineBody struct {
	value       unresolved.Expr
	query       unresolved.Node
	names       unresolved.Names // nil for a temporary function
	hasSubquery bool
}

// routine returns the SQL function that a call names, or nil. A stored one yields to a built-in of its name.
func (a *analyzer) routine(call *unresolved.Call) (*catalog.Function, error) {
	if call.User != nil {
		return nil, nil
	}
	if call.Qualifier == nil {
		key := strings.ToLower(call.Name)
		if len(a.names.Routines) > 0 {
			f, err := temporary(a, "function", key, func(names *catalog.Snapshot) *catalog.Function {
				return names.Routines[key]
			})
			if f != nil {
				return f, err
			}
		}
		if a.functions[key] != nil || builtin.Exists(key) {
			return nil, nil
		}
	}
	parts := append(slices.Clip(call.Qualifier), call.Name)
	name, _, _ := a.names.Qualify(parts)
	if a.routines[name] == nil {
		f, err := a.names.Function(a.action, parts)
		if f == nil {
			return nil, err
		}
		a.routines[name] = f
	}
	a.dependOnFunction(a.routines[name])
	return a.routines[name], nil
}

func (a *analyzer) parseRoutine(f *catalog.Function) (_ *routineBody, err error) {
	if a.parsed[f] != nil {
		return a.parsed[f], nil
	}
	body, names := &routineBody{}, a.names
	if !f.IsTemporary() {
		names = a.names.Within(f.Body)
		body.names = names
	}
	if f.IsTable {
		body.query, err = sql.Body(f.SQL, a.bindings(names))
	} else {
		body.value, err = sql.Value(f.SQL, a.bindings(names))
	}
	if err != nil {
		return nil, err
	}
	if err := a.countUses(cmp.Or[unresolved.Node](body.query, oneRowOf(body.value))); err != nil {
		return nil, err
	}
	a.parsed[f] = body
	defer a.seeing(body.names)()
	body.hasSubquery = !f.IsTable && a.hasSubquery(body.value)
	return body, nil
}

func oneRowOf(e unresolved.Expr) unresolved.Node {
	return &unresolved.Values{Rows: [][]unresolved.Expr{{e}}}
}

// hasSubquery looks into the functions that e calls too. Their errors surface when they are resolved.
func (a *analyzer) hasSubquery(e unresolved.Expr) bool {
	_, found := e.(*unresolved.Subquery)
	if call, ok := e.(*unresolved.Call); ok {
		if f, _ := a.routine(call); f != nil {
			body, _ := a.parseRoutine(f)
			found = body != nil && body.hasSubquery
		}
	}
	unresolved.EachChild(e, func(child unresolved.Expr) { found = found || a.hasSubquery(child) })
	return found
}

func routineName(f *catalog.Function) string {
	if f.IsTemporary() {
		return f.Name.Object
	}
	return f.Name.String()
}

// BodyName is the name of the unresolved.View by which a function that would call itself is found out.
func BodyName(f *catalog.Function) string { return routineName(f) + "()" }

// signatureOf returns a SQL function as a registry entry, but for its Bind.
func signatureOf(f *catalog.Function) *expr.Function {
	return &expr.Function{
		Name: routineName(f), MaxArgs: len(f.Params),
		MinArgs:  lo.CountBy(f.Params, func(p catalog.Column) bool { return p.Default == "" }),
		Keywords: lo.Map(f.Params, func(p catalog.Column, _ int) string { return p.Name }),
	}
}

// enterRoutine is enterBody for a function. It returns the arguments with their defaults, in the types of the parameters.
func (b *block) enterRoutine(f *catalog.Function, body *routineBody, given []expr.Expr) ([]expr.Expr, error) {
	caller := b.env
	if err := cmp.Or(b.countStep(), b.enterBody(BodyName(f), body.names, f.Settings)); err != nil {
		return nil, err
	}
	args := make([]expr.Expr, len(f.Params))
	for i, param := range f.Params {
		arg, err := b.argumentFor(param, given[min(i, len(given)):])
		if err != nil {
			return nil, err
		}
		to := param.Type.Plain()
		if !coerce.Implicit(arg.Type(), to, caller.ANSI) && !coerce.Storable(arg.Type(), to) {
			return nil, errs.New("DATATYPE_MISMATCH", "the parameter `%s` of `%s` is %s, but got %s",
				param.Name, routineName(f), to.SQL(), arg.Type().SQL())
		}
		if args[i], err = cast.To(caller, arg, to); err != nil {
			return nil, err
		}
	}
	return args, nil
}

// argumentFor returns the first of the given arguments, or the parameter's default.
func (b *block) argumentFor(param catalog.Column, given []expr.Expr) (expr.Expr, error) {
	if len(given) > 0 && !isOmitted(given[0]) {
		return given[0], nil
	}
	written, err := sql.Value(param.Default, b.bindings(b.names))
	if err != nil {
		return nil, err
	}
	return b.newBlock(&scope{}, "a default", 0).expr(written)
}

// parameters returns the scope in which the names of a function's parameters stand for the arguments.
func parameters(f *catalog.Function, args []expr.Expr) *scope {
	s := &scope{}
	for i, param := range f.Params {
		a := newAttribute(param.Name, expr.NewColumn(param.Name, args[i].Type()))
		a.qualifier, a.argument = []string{f.Name.Object}, args[i]
		s.attributes = append(s.attributes, a)
	}
	return s
}

// computedOnce puts each argument that must not be repeated in a column, which a subquery can read.
func (b *block) computedOnce(args []expr.Expr) {
	for i, arg := range args {
		if expr.Has(arg, expr.User|expr.Nondeterministic) {
			args[i] = b.column("_arg", arg)
		}
	}
}

// scalarFunction returns an entry whose Bind puts the function's body in the place of the call.
func (b *block) scalarFunction(f *catalog.Function) (*expr.Function, error) {
	if f.IsTable {
		return nil, errs.New("NOT_A_SCALAR_FUNCTION", "`%s` gives a table, so it belongs in FROM", routineName(f))
	}
	body, err := b.parseRoutine(f)
	entry := signatureOf(f)
	entry.Bind = func(_ expr.Binder, given []expr.Expr) (expr.Expr, error) {
		outer := b.surroundings
		defer func() { b.surroundings = outer }()
		args, err := b.enterRoutine(f, body, given)
		if err != nil {
			return nil, err
		}
		if body.hasSubquery {
			b.computedOnce(args)
			return b.inline(f, body, args)
		}
		return letAll(args, 0, func() (expr.Expr, error) { return b.inline(f, body, args) })
	}
	return entry, err
}

// letAll is kit.Let for the arguments from one on. It replaces them by what stands for them in the body.
func letAll(args []expr.Expr, from int, body func() (expr.Expr, error)) (expr.Expr, error) {
	if from == len(args) {
		return body()
	}
	return kit.Let(args[from], func(value expr.Expr) (expr.Expr, error) {
		args[from] = value
		return letAll(args, from+1, body)
	})
}

// inline resolves a function's body, which sees only its parameters. The subqueries in it become the block's.
func (b *block) inline(f *catalog.Function, body *routineBody, args []expr.Expr) (expr.Expr, error) {
	outer := b.visible
	defer func() { b.visible = outer }()
	b.visible = visible{in: parameters(f, args), clause: "the function `" + routineName(f) + "`"}
	if len(outer.params) == 0 {
		b.allowed = outer.allowed & subqueries
	}
	value, err := b.expr(body.value)
	switch {
	case err != nil:
		return nil, err
	case expr.Size(value) > maxBodyTerms:
		return nil, errs.New("PLAN_TOO_LARGE", "a call of `%s` has more than %d terms", routineName(f), maxBodyTerms)
	case f.Returns.Kind == types.KindVoid:
		return value, nil
	}
	return cast.To(b.env, value, f.Returns.Plain())
}

// tableFunction joins each row to the rows that a SQL function gives for it.
func (a *analyzer) tableFunction(f *catalog.Function, n *unresolved.LateralView, in *scope) (*scope, error) {
	if !f.IsTable {
		return nil, errs.New("NOT_A_TABLE_FUNCTION", "`%s` gives a value, not a table", routineName(f))
	}
	b, entry := a.newBlock(in, "the arguments of a table function", subqueries), signatureOf(f)
	var rows *scope
	entry.Bind = func(_ expr.Binder, given []expr.Expr) (_ expr.Expr, err error) {
		rows, err = b.tableBody(f, given)
		return nil, err
	}
	written, err := inPositions(entry, n.Generator.(*unresolved.Call).Args)
	if err != nil {
		return nil, err
	}
	args, err := b.exprs(written)
	if err = cmp.Or(err, b.attachSubqueries(0)); err == nil {
		_, err = builtin.NewBinder(a.env, entry.Name).Bind(entry, args)
	}
	if err == nil && n.Names != nil {
		rows, err = toDF(&unresolved.ToDF{Names: n.Names}, rows)
	}
	if err != nil {
		return nil, err
	}
	join := &unresolved.Join{Lateral: true}
	if n.Outer {
		join.Type = plan.LeftOuter
	}
	return a.joinScopes(join, in.derive(b.flush()), rows.qualified(cmp.Or(n.Qualifier, f.Name.Object)))
}

func (b *block) tableBody(f *catalog.Function, given []expr.Expr) (*scope, error) {
	body, err := b.parseRoutine(f)
	if err != nil {
		return nil, err
	}
	outer := b.surroundings
	defer func() { b.surroundings = outer }()
	args, err := b.enterRoutine(f, body, given)
	if err != nil {
		return nil, err
	}
	b.computedOnce(args)
	for i, arg := range args {
		if value := b.binder().Constant(arg); value != nil {
			args[i] = &expr.Literal{Value: value}
		}
	}
	rows, err := b.within(enclosing{scope: parameters(f, args)}, body.query)
	if err != nil || f.Returns.Kind == types.KindVoid {
		return rows, err
	}
	if len(rows.attributes) != len(f.Returns.Fields) {
		return nil, errs.New("USER_DEFINED_FUNCTIONS", "`%s` returns %d columns, but its query has %d",
			routineName(f), len(f.Returns.Fields), len(rows.attributes))
	}
	result, attributes := b.newBlock(rows, "", 0), make([]*attribute, len(rows.attributes))
	for i, field := range f.Returns.Fields {
		value, err := cast.To(b.env, rows.attributes[i].column, field.Type.Plain())
		if err != nil {
			return nil, err
		}
		attributes[i] = newAttribute(field.Name, result.column(field.Name, value))
	}
	return rows.replacing(result.flush(), attributes), nil
}
