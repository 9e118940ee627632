package statement

import (
	"strings"
	"sync/atomic"

	"github.com/samber/lo"

	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/expr/builtin"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/analyze"
	"github.com/gleed/gleed/internal/planner/command"
	"github.com/gleed/gleed/internal/planner/sql"
)

var lastFunction atomic.Int64

func (r *runner) createFunction(c *command.CreateFunction) {
	f := c.Function
	f.Body, f.Order = r.body(f.SQL), lastFunction.Add(1)
	f.Name.Object = strings.ToLower(c.Name[0])
	var in catalog.Catalog
	if c.Scope == command.Stored {
		f.Name, in = r.qualify(c.Name)
	}
	r.checkParameters(f.Params, c.Scope)
	f.Returns = r.resultOf(&f)
	replace := c.OnExisting == command.Replace
	if in != nil {
		ignoring("ROUTINE_ALREADY_EXISTS", c.OnExisting == command.Skip, in.CreateFunction(r.env, f, replace))
		return
	}
	ignoring("ROUTINE_ALREADY_EXISTS", c.OnExisting == command.Skip, r.Names.Update(func(names *catalog.Snapshot) error {
		name := f.Name.Object
		if !replace && (names.Routines[name] != nil || names.Functions[name] != nil || builtin.Exists(name)) {
			return errs.New("ROUTINE_ALREADY_EXISTS", "there is a function `%s` already", name)
		}
		names.Routines, names.Functions = catalog.With(names.Routines, name, &f), catalog.With(names.Functions, name, nil)
		return nil
	}))
}

func (r *runner) checkParameters(params []catalog.Column, scope command.Scope) {
	for _, name := range lo.FindDuplicatesBy(namesOf(params), strings.ToLower) {
		fail("DUPLICATE_ROUTINE_PARAMETER_NAMES", "the parameter `%s` is there twice", name)
	}
	for i, param := range params {
		switch {
		case param.NotNull:
			fail("USER_DEFINED_FUNCTIONS", "the parameter `%s` cannot be NOT NULL", param.Name)
		case param.Default == "" && i > 0 && params[i-1].Default != "":
			fail("USER_DEFINED_FUNCTIONS", "the parameter `%s` needs a DEFAULT, as the one before it has one", param.Name)
		case param.Default != "" && hasSubquery(r.defaultOf(param)):
			fail("USER_DEFINED_FUNCTIONS", "the default of `%s` cannot have a subquery", param.Name)
		case param.Default != "":
			r.columnsOf(&unresolved.View{Unary: over(selectList(r.defaultOf(param))), Storing: scope == command.Stored})
		}
	}
}

// resultOf analyzes a function's body over its parameters, and returns the type of its result.
func (r *runner) resultOf(f *catalog.Function) types.Type {
	parameters := &unresolved.As{Name: f.Name.Object}
	parameters.Input = selectList(lo.Map(f.Params, func(p catalog.Column, _ int) unresolved.Expr {
		return &unresolved.Alias{Input: &unresolved.Cast{Input: null(), To: p.Type.Plain()}, Names: []string{p.Name}}
	})...)
	trial := &unresolved.View{Name: analyze.BodyName(f), Storing: !f.IsTemporary()}
	if f.IsTable {
		body := must(sql.Body(f.SQL, r.bindings()))
		trial.Input = &unresolved.Join{Binary: unresolved.Binary{Left: parameters, Right: body}, Lateral: true}
		return tableResult(f, r.columnsOf(trial)[len(f.Params):])
	}
	value := must(sql.Value(f.SQL, r.bindings()))
	if f.Returns.Kind != types.KindVoid {
		value = &unresolved.Cast{Input: value, To: f.Returns.Plain()}
	}
	// A filter takes just what a body may have.
	checked := &unresolved.Where{Unary: over(parameters), Condition: unresolved.NewCall("isnull", value)}
	trial.Input = &unresolved.Project{Unary: over(checked), Exprs: []unresolved.Expr{value}}
	return r.columnsOf(trial)[0].Type.Plain()
}

func tableResult(f *catalog.Function, columns []plan.Column) types.Type {
	result := f.Returns.Plain()
	if result.Kind == types.KindVoid {
		result = types.Struct(plan.Fields(columns)...).Plain()
	}
	if len(result.Fields) != len(columns) {
		fail("USER_DEFINED_FUNCTIONS", "the function returns %d columns, but its query has %d", len(result.Fields), len(columns))
	}
	checkDistinct(types.Names(result.Fields))
	return result
}

func (r *runner) dropFunction(c *command.DropFunction) {
	if c.Scope == command.Stored {
		name, in := r.qualify(c.Name)
		if !c.IfExists || must(in.Function(r.env, name)) != nil {
			ignoring("ROUTINE_NOT_FOUND", c.IfExists, in.DropFunction(r.env, name))
		}
		return
	}
	name := strings.ToLower(strings.Join(c.Name, "."))
	check(r.Names.Update(func(names *catalog.Snapshot) error {
		if names.Routines[name] == nil && names.Functions[name] == nil && !c.IfExists {
			return errs.New("ROUTINE_NOT_FOUND", "there is no temporary function `%s`", name)
		}
		names.Routines, names.Functions = catalog.With(names.Routines, name, nil), catalog.With(names.Functions, name, nil)
		return nil
	}))
}

func (r *runner) isTemporaryFunction(name []string) bool {
	key := strings.ToLower(strings.Join(name, "."))
	return r.names.Routines[key] != nil || r.names.Functions[key] != nil
}

func (r *runner) describeFunction(c *command.DescribeFunction) unresolved.Node {
	name := strings.ToLower(strings.Join(c.Name, "."))
	var lines []string
	switch {
	case r.names.Routines[name] != nil:
		lines = routineLines(name, r.names.Routines[name])
	case r.names.Functions[name] != nil:
		lines = []string{"Function: " + name, "Usage: It is written in Go."}
	case builtin.Exists(name):
		f := must(builtin.Lookup(name))
		lines = []string{"Function: " + name, "Usage: " + f.Usage + " - " + f.Doc}
	default:
		f := must(r.names.Function(r.env, c.Name))
		if f == nil {
			fail("UNRESOLVED_ROUTINE", "there is no function `%s`", name)
		}
		lines = routineLines(f.Name.String(), f)
	}
	if c.Silent {
		return rowsOf(nil, nil)
	}
	return r.list("function_desc", lines)
}

func routineLines(name string, f *catalog.Function) []string {
	lines := []string{"Function: " + name, "Usage: " + f.Signature(name)}
	if f.Comment != "" {
		lines = append(lines, "Comment: "+f.Comment)
	}
	return append(lines, "Body: "+f.SQL)
}
