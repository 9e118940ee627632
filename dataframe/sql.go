package dataframe

import (
	gosql "database/sql"
	"strings"

	"github.com/samber/lo"

	"github.com/gleed/gleed/functions"
	"github.com/gleed/gleed/internal/api/argument"
	"github.com/gleed/gleed/internal/backend/statement"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/sql"
)

// SQL returns the frame of a query, over the temporary views, functions and variables as they are now. For any other
// statement, use [Session.Exec].
//
// Each ? takes the next of args, and each :name the database/sql.Named argument of that name. They are bound as
// values, and never become SQL text. A slice that stands alone in the parentheses of an IN is a list of values.
// A named *DataFrame is a table, as name or :name.
func (s *Session) SQL(query string, args ...any) *DataFrame {
	n, err := sql.Query(query, s.bindings(args))
	if err != nil {
		return s.failed(err)
	}
	return s.frame(n)
}

func (s *Session) bindings(args []any) sql.Bindings {
	bindings := statement.Bindings(s.names.Snapshot(), s.settings.Values())
	bindings.Named = map[string]sql.Parameter{}
	for _, arg := range args {
		if named, ok := arg.(gosql.NamedArg); ok {
			bindings.Named[strings.ToLower(named.Name)] = parameterOf(named.Value)
		} else {
			bindings.Positional = append(bindings.Positional, parameterOf(arg))
		}
	}
	return bindings
}

func parameterOf(value any) sql.Parameter {
	if df, ok := value.(*DataFrame); ok {
		return sql.Parameter{Table: df.plan()}
	}
	return sql.Parameter{Value: argument.Value(value)}
}

// Table returns the frame of a temporary view as it is now, or of a table or view of the catalog, which each action reads anew.
// The name may have a database, "sales.orders".
func (s *Session) Table(name string) *DataFrame {
	n, err := sql.Table(name, s.names.Snapshot())
	if err != nil {
		return s.failed(err)
	}
	return s.frame(n)
}

// DropTempView removes a view, and reports whether it was there. Frames that use it keep working.
func (s *Session) DropTempView(name string) bool { return s.names.DropView(name, false) != nil }

// CreateOrReplaceTempView gives the frame a name, in any case, for the SQL and Table calls of its session.
func (df *DataFrame) CreateOrReplaceTempView(name string) error {
	return errs.Public(df.createView(name, false, true))
}

// CreateTempView is CreateOrReplaceTempView that fails if the name is taken.
func (df *DataFrame) CreateTempView(name string) error {
	return errs.Public(df.createView(name, false, false))
}

// CreateOrReplaceGlobalTempView names the frame global_temp.name, for its session and all that share their cache with it.
func (df *DataFrame) CreateOrReplaceGlobalTempView(name string) error {
	return errs.Public(df.createView(name, true, true))
}

// CreateGlobalTempView is CreateOrReplaceGlobalTempView that fails if the name is taken.
func (df *DataFrame) CreateGlobalTempView(name string) error {
	return errs.Public(df.createView(name, true, false))
}

func (df *DataFrame) createView(name string, global, replace bool) error {
	switch {
	case df == nil || df.session == nil:
		return errNilFrame
	case df.session.lifetime.Err() != nil:
		return errClosed
	case name == "":
		return errs.New("", "a view needs a name")
	}
	_, err := df.session.names.CreateView(name, df.Alias(name).node, global, replace)
	return err
}

// parse parses an expression, which may use the session's views and functions.
func (df *DataFrame) parse(text string) unresolved.Expr {
	if df == nil || df.session == nil {
		return sql.Expr(text, sql.Bindings{})
	}
	return sql.Expr(text, df.session.bindings(nil))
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
