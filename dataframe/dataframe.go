package dataframe

import (
	"maps"
	"slices"

	"github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/columnar/types"
	"github.com/gleed/gleed/internal/plan/unresolved"
)

// DataFrame is a plan for computing a table. It is immutable, and safe for concurrent use.
type DataFrame struct {
	session *Session
	node    unresolved.Node
}

// plan returns df's plan. A nil or zero DataFrame has one that fails.
func (df *DataFrame) plan() unresolved.Node {
	if df == nil || df.node == nil {
		return &unresolved.Failed{Leaf: leaf(), Err: errNilFrame}
	}
	return df.node
}

func (df *DataFrame) input() unresolved.Unary {
	return unresolved.Unary{Site: unresolved.Caller(), Input: df.plan()}
}

func (df *DataFrame) derive(n unresolved.Node) *DataFrame {
	if df == nil {
		return &DataFrame{node: n}
	}
	return &DataFrame{df.session, n}
}

func (df *DataFrame) fail(class, format string, args ...any) *DataFrame {
	return df.derive(&unresolved.Failed{Leaf: leaf(), Err: errs.New(class, format, args...)})
}

// withSchema returns a frame whose plan is built once the schema of df is known.
func (df *DataFrame) withSchema(name string, build func(input unresolved.Node, schema []types.Field, columns []unresolved.Expr) (unresolved.Node, error)) *DataFrame {
	return df.derive(&unresolved.Deferred{Unary: df.input(), Name: name, Build: build})
}

func exprOf(col functions.Column) unresolved.Expr { return unresolved.Unwrap(unresolved.Handle(col)) }

func columnOf(e unresolved.Expr) functions.Column { return functions.Column(unresolved.Wrap(e)) }

// Col returns a column that is bound to this frame, which tells it apart from one of the same name in a join.
func (df *DataFrame) Col(name string) functions.Column {
	return columnOf(unresolved.ParseName(name, df.plan()))
}

// Alias names the frame, so that functions.Col("name.column") refers to its columns.
func (df *DataFrame) Alias(name string) *DataFrame {
	return df.derive(&unresolved.As{Unary: df.input(), Name: name})
}

// Select returns a frame of the given columns. "*" stands for all of them.
func (df *DataFrame) Select(cols ...any) *DataFrame {
	return df.derive(&unresolved.Project{Unary: df.input(), Exprs: argument.Columns(cols...)})
}

// ToDF renames all the columns.
func (df *DataFrame) ToDF(names ...string) *DataFrame {
	return df.derive(&unresolved.ToDF{Unary: df.input(), Names: slices.Clone(names)})
}

// WithColumn adds a column, or replaces the one of that name.
func (df *DataFrame) WithColumn(name string, col functions.Column) *DataFrame {
	return df.derive(&unresolved.WithColumns{Unary: df.input(), Names: []string{name}, Exprs: []unresolved.Expr{exprOf(col)}})
}

// WithColumns is WithColumn for several columns, which all see the frame as it is now. As a Go map has no order,
// new ones are added in the order of their names.
func (df *DataFrame) WithColumns(cols map[string]functions.Column) *DataFrame {
	n := &unresolved.WithColumns{Unary: df.input(), Names: slices.Sorted(maps.Keys(cols))}
	for _, name := range n.Names {
		n.Exprs = append(n.Exprs, exprOf(cols[name]))
	}
	return df.derive(n)
}

// WithColumnRenamed renames a column. It does nothing if there is none of that name.
func (df *DataFrame) WithColumnRenamed(existing, name string) *DataFrame {
	return df.WithColumnsRenamed(map[string]string{existing: name})
}

// WithColumnsRenamed renames the columns that are keys of the map, all at once.
func (df *DataFrame) WithColumnsRenamed(names map[string]string) *DataFrame {
	n := &unresolved.Rename{Unary: df.input(), Old: slices.Sorted(maps.Keys(names))}
	for _, old := range n.Old {
		n.New = append(n.New, names[old])
	}
	return df.derive(n)
}

// Drop removes columns, and ignores those that are not there. A string is a whole name, dots included, and removes
// every column that has it.
func (df *DataFrame) Drop(cols ...any) *DataFrame {
	n := &unresolved.Drop{Unary: df.input()}
	for _, e := range argument.Values(cols...) {
		if name, ok := stringOf(e); ok {
			n.Names = append(n.Names, name)
		} else {
			n.Columns = append(n.Columns, e)
		}
	}
	return df.derive(n)
}

// stringOf returns the value of a string literal.
func stringOf(e unresolved.Expr) (string, bool) {
	literal, ok := e.(*unresolved.Literal)
	if !ok || literal.Value.Type.Kind != types.KindString || literal.Value.IsNull(0) {
		return "", false
	}
	return literal.Value.Str(0), true
}

// Transform returns fn(df), so that a function of frames fits in a chain of calls.
func (df *DataFrame) Transform(fn func(*DataFrame) *DataFrame) *DataFrame {
	if fn == nil {
		return df.fail("", "Transform got a nil function")
	}
	return df.derive(fn(df).plan())
}
