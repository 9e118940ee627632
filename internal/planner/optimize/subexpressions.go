package optimize

import (
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/plan/logical"
)

// shareSubexpressions computes once what a projection has several times, if it is computed for every row anyway.
func shareSubexpressions(_ pass, n logical.Node) logical.Node {
	return logical.Rewrite(n, func(n logical.Node) logical.Node {
		project, ok := n.(*logical.Project)
		if !ok {
			return n
		}
		s := &subexpressions{byHash: map[uint64][]*subexpression{}}
		for _, d := range project.Definitions {
			s.count(d.Expr, true)
		}
		for _, d := range project.Definitions {
			value := s.share(d.Expr)
			s.definitions = append(s.definitions, logical.Definition{Column: d.Column, Expr: value})
		}
		if len(s.definitions) == len(project.Definitions) {
			return n
		}
		return &logical.Project{Input: project.Input, Definitions: s.definitions, Only: project.Output()}
	})
}

type subexpression struct {
	call     *expr.Call
	uses     int
	everyRow bool
	column   *expr.Column
}

type subexpressions struct {
	byHash      map[uint64][]*subexpression
	definitions []logical.Definition
}

func (s *subexpressions) find(call *expr.Call) *subexpression {
	for _, known := range s.byHash[expr.Hash(call)] {
		if expr.Same(known.call, call) {
			return known
		}
	}
	found := &subexpression{call: call}
	s.byHash[expr.Hash(call)] = append(s.byHash[expr.Hash(call)], found)
	return found
}

func (s *subexpressions) count(e expr.Expr, everyRow bool) {
	call, ok := e.(*expr.Call)
	if !ok {
		return
	}
	if !expr.Has(call, expr.User|expr.Nondeterministic) {
		found := s.find(call)
		found.uses++
		if found.everyRow = found.everyRow || everyRow; found.uses > 1 && found.everyRow {
			return
		}
	}
	_, branches := call.Impl.(expr.Form)
	for i, arg := range call.Args {
		s.count(arg, everyRow && (i == 0 || !branches) && !call.CatchesFailure())
	}
}

func (s *subexpressions) share(e expr.Expr) expr.Expr {
	call, ok := e.(*expr.Call)
	if !ok {
		return e
	}
	found := s.find(call)
	if found.uses < 2 || !found.everyRow {
		return expr.MapChildren(call, s.share)
	}
	if found.column == nil {
		value := expr.MapChildren(call, s.share)
		found.column = expr.NewColumn("_common", call.Result)
		s.definitions = append(s.definitions, logical.Definition{Column: found.column, Expr: value})
	}
	return found.column
}
