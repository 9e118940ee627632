package main

import (
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
)

// methodPrefix tells a method of Column from a function of the same name.
const methodPrefix = "Column."

// declarations holds the functions and methods of package functions, by names such as "Abs" and "Column.Add".
type declarations map[string]*ast.FuncDecl

func parseDeclarations(root string) (declarations, error) {
	paths, err := filepath.Glob(filepath.Join(root, "functions", "*.go"))
	if err != nil {
		return nil, err
	}
	declared := declarations{}
	for _, path := range paths {
		if strings.HasSuffix(path, "_test.go") {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.SkipObjectResolution)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			switch f, ok := declaration.(*ast.FuncDecl); {
			case !ok:
			case f.Recv == nil:
				declared[f.Name.Name] = f
			default:
				declared[methodPrefix+f.Name.Name] = f
			}
		}
	}
	return declared, nil
}

// exported returns the exported names in alphabetical order, with the functions before the methods.
func (d declarations) exported() []string {
	var functions, methods []string
	for _, name := range slices.Sorted(maps.Keys(d)) {
		switch f := d[name]; {
		case !f.Name.IsExported():
		case f.Recv == nil:
			functions = append(functions, name)
		default:
			methods = append(methods, name)
		}
	}
	return append(functions, methods...)
}

// sqlNames returns the built-ins that a Go function calls: those that its body names, or else those of the
// functions to which it delegates.
func (d declarations) sqlNames(goName string) []string {
	var own, delegated []string
	for _, call := range callsIn(d[goName]) {
		callee := calleeOf(call)
		if name, ok := leadingString(call); ok && d.takesSQLName(callee) {
			own = append(own, name)
		} else if d[callee] != nil && callee != goName {
			delegated = append(delegated, d.sqlNames(callee)...)
		}
	}
	if len(own) > 0 {
		return own
	}
	return delegated
}

// takesSQLName reports whether a function passes its first parameter on as the name of an unresolved call.
func (d declarations) takesSQLName(goName string) bool {
	if goName == "unresolved.NewCall" {
		return true
	}
	f := d[goName]
	if f == nil || f.Type.Params.NumFields() == 0 {
		return false
	}
	parameter := f.Type.Params.List[0].Names[0].Name
	return slices.ContainsFunc(callsIn(f), func(call *ast.CallExpr) bool {
		if len(call.Args) == 0 {
			return false
		}
		first, ok := call.Args[0].(*ast.Ident)
		return ok && first.Name == parameter && d.takesSQLName(calleeOf(call))
	})
}

func callsIn(f *ast.FuncDecl) []*ast.CallExpr {
	var calls []*ast.CallExpr
	for node := range ast.Preorder(f.Body) {
		if call, ok := node.(*ast.CallExpr); ok {
			calls = append(calls, call)
		}
	}
	return calls
}

// calleeOf names what is called as declarations does. Column is the only type of the package that has methods.
func calleeOf(call *ast.CallExpr) string {
	switch callee := call.Fun.(type) {
	case *ast.Ident:
		return callee.Name
	case *ast.SelectorExpr:
		if qualifier, ok := callee.X.(*ast.Ident); ok && qualifier.Name == "unresolved" {
			return "unresolved." + callee.Sel.Name
		}
		return methodPrefix + callee.Sel.Name
	}
	return ""
}

// leadingString returns the first argument of a call, if that is a string literal.
func leadingString(call *ast.CallExpr) (string, bool) {
	if len(call.Args) == 0 {
		return "", false
	}
	literal, ok := call.Args[0].(*ast.BasicLit)
	if !ok || literal.Kind != token.STRING {
		return "", false
	}
	text, err := strconv.Unquote(literal.Value)
	return text, err == nil
}
