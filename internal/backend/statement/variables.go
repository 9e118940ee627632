package statement

import (
	"cmp"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

func variableName(parts []string) string {
	name, ok := catalog.VariableName(parts)
	if !ok {
		fail("UNRESOLVED_VARIABLE", "`%s` cannot name a variable, which only session or system.session may qualify",
			types.JoinName(parts...))
	}
	return strings.ToLower(name)
}

func (r *runner) declare(c *command.Declare) {
	value := cmp.Or(c.Value, null())
	if c.Type != nil {
		value = &unresolved.Cast{Input: value, To: c.Type.Plain()}
	}
	if hasSubquery(value) {
		fail("INVALID_DEFAULT_VALUE", "the default of a variable cannot have a subquery: use SET VAR")
	}
	initial := r.valueOf(value)
	check(r.Names.Update(func(names *catalog.Snapshot) error {
		for _, parts := range c.Names {
			name := variableName(parts)
			if names.Variables[name] != nil && !c.Replace {
				return errs.New("VARIABLE_ALREADY_EXISTS", "there is a variable `%s` already", name)
			}
			column := catalog.Column{Name: name, Type: initial.Type, Default: c.Default}
			names.Variables = catalog.With(names.Variables, name, &catalog.Variable{Column: column, Value: initial})
		}
		return nil
	}))
}

func hasSubquery(e unresolved.Expr) bool {
	_, found := e.(*unresolved.Subquery)
	unresolved.EachChild(e, func(child unresolved.Expr) { found = found || hasSubquery(child) })
	return found
}

func (r *runner) setVariables(c *command.SetVariables) {
	columns := lo.Map(c.Names, func(parts []string, _ int) catalog.Column {
		variable := r.names.Variables[variableName(parts)]
		if variable == nil {
			fail("UNRESOLVED_VARIABLE", "there is no variable `%s`", types.JoinName(parts...))
		}
		return variable.Column
	})
	for _, name := range lo.FindDuplicates(namesOf(columns)) {
		fail("DUPLICATE_ASSIGNMENTS", "the variable `%s` is set twice", name)
	}
	query := c.Query
	if query == nil {
		query = selectList(c.Values...)
	}
	cast := func(input unresolved.Node, _ []types.Field, given []unresolved.Expr) (unresolved.Node, error) {
		if len(given) != len(columns) {
			return nil, errs.New("ASSIGNMENT_ARITY_MISMATCH", "%d variables get %d values", len(columns), len(given))
		}
		return &unresolved.Project{Unary: over(input), Exprs: lo.Map(given, func(e unresolved.Expr, i int) unresolved.Expr {
			return &unresolved.Cast{Input: e, To: columns[i].Type}
		})}, nil
	}
	values := must(r.onlyRow(&unresolved.Deferred{Unary: over(r.withDefaults(query, columns)), Name: "SetVariables",
		Build: cast}))
	check(r.Names.Update(func(names *catalog.Snapshot) error {
		for i, column := range columns {
			names.Variables = catalog.With(names.Variables, column.Name, &catalog.Variable{Column: column, Value: values[i]})
		}
		return nil
	}))
}

func (r *runner) dropVariable(c *command.DropVariable) {
	name := variableName(c.Name)
	check(r.Names.Update(func(names *catalog.Snapshot) error {
		if names.Variables[name] == nil && !c.IfExists {
			return errs.New("VARIABLE_NOT_FOUND", "there is no variable `%s`", name)
		}
		names.Variables = catalog.With(names.Variables, name, nil)
		return nil
	}))
}
