package dataframe

import (
	gosql "database/sql"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/sql"
)

// SQL returns the frame of a SELECT, over the views and functions as they are now.
//
// Each ? takes the next of args, and each :name the database/sql.Named argument of that name. They are bound as
// values, and never become SQL text. A slice that stands alone in the parentheses of an IN is a list of values.
// A named *DataFrame is a table, as name or :name.
func (s *Session) SQL(query string, args ...any) *DataFrame {
	bindings := sql.Bindings{Snapshot: s.catalog.Snapshot(), Named: map[string]sql.Parameter{}}
	for _, arg := range args {
		if named, ok := arg.(gosql.NamedArg); ok {
			bindings.Named[strings.ToLower(named.Name)] = parameterOf(named.Value)
		} else {
			bindings.Positional = append(bindings.Positional, parameterOf(arg))
		}
	}
	n, err := sql.Query(query, bindings)
	if err != nil {
		return s.failed(err)
	}
	return s.frame(n)
}

func parameterOf(value any) sql.Parameter {
	if df, ok := value.(*DataFrame); ok {
		return sql.Parameter{Table: df.plan()}
	}
	return sql.Parameter{Value: argument.Value(value)}
}

// Table returns the frame of a view, as it is now.
func (s *Session) Table(name string) *DataFrame {
	names := s.catalog.Snapshot()
	view := names.Views[strings.ToLower(name)]
	if view == nil {
		return s.failed(names.NoSuchView(name))
	}
	return s.frame(view)
}

// DropTempView removes a view, and reports whether it was there. Frames that use it keep working.
func (s *Session) DropTempView(name string) bool { return s.catalog.DropView(name) }

// CreateOrReplaceTempView gives the frame a name, in any case, for the SQL and Table calls of its session.
func (df *DataFrame) CreateOrReplaceTempView(name string) error {
	return errs.Public(df.createView(name, true))
}

// CreateTempView is CreateOrReplaceTempView that fails if the name is taken.
func (df *DataFrame) CreateTempView(name string) error {
	return errs.Public(df.createView(name, false))
}

func (df *DataFrame) createView(name string, replace bool) error {
	switch {
	case df == nil || df.session == nil:
		return errNilFrame
	case df.session.lifetime.Err() != nil:
		return errClosed
	case name == "":
		return errs.New("", "a view needs a name")
	}
	return df.session.catalog.CreateView(name, df.Alias(name).node, replace)
}

// parse parses an expression, which may use the session's views and functions.
func (df *DataFrame) parse(text string) unresolved.Expr {
	if df == nil || df.session == nil {
		return sql.Expr(text, sql.Bindings{})
	}
	return sql.Expr(text, sql.Bindings{Snapshot: df.session.catalog.Snapshot()})
}

// SelectExpr is Select of expressions in SQL: "price * 1.1 AS gross".
func (df *DataFrame) SelectExpr(exprs ...string) *DataFrame {
	return df.derive(&unresolved.Project{Unary: df.input(), Exprs: lo.Map(exprs, func(text string, _ int) unresolved.Expr { return df.parse(text) })})
}

// Scalar returns the value of a frame of one column and at most one row, as a subquery.
func (df *DataFrame) Scalar() functions.Column {
	return columnOf(&unresolved.Subquery{Query: df.plan()})
}

// Exists returns whether the frame has a row, as a subquery.
func (df *DataFrame) Exists() functions.Column {
	return columnOf(&unresolved.Subquery{Query: df.plan(), Exists: true})
}
