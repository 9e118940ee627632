package dataframe

import (
	gosql "database/sql"
	"maps"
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
// values, and never become SQL text. A named *DataFrame is a table, as name or :name.
func (s *Session) SQL(query string, args ...any) *DataFrame {
	catalog := s.catalog()
	catalog.Named = map[string]sql.Parameter{}
	for _, arg := range args {
		if named, ok := arg.(gosql.NamedArg); ok {
			catalog.Named[strings.ToLower(named.Name)] = parameterOf(named.Value)
		} else {
			catalog.Positional = append(catalog.Positional, parameterOf(arg))
		}
	}
	n, err := sql.Query(query, catalog)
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
	views := s.catalog().Views
	view := views[strings.ToLower(name)]
	if view == nil {
		return s.failed(sql.NoSuchView(name, views))
	}
	return s.frame(view)
}

// DropTempView removes a view, and reports whether it was there. Frames that use it keep working.
func (s *Session) DropTempView(name string) bool {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	views := maps.Clone(s.views)
	delete(views, strings.ToLower(name))
	dropped := len(views) < len(s.views)
	s.views = views
	return dropped
}

// CreateOrReplaceTempView gives the frame a name, in any case, for the SQL and Table calls of its session.
func (df *DataFrame) CreateOrReplaceTempView(name string) error { return df.createView(name, true) }

// CreateTempView is CreateOrReplaceTempView that fails if the name is taken.
func (df *DataFrame) CreateTempView(name string) error { return df.createView(name, false) }

func (df *DataFrame) createView(name string, replace bool) error {
	switch {
	case df == nil || df.session == nil:
		return errNilFrame
	case df.session.lifetime.Err() != nil:
		return errClosed
	case name == "":
		return errs.New("", "a view needs a name")
	}
	s, key := df.session, strings.ToLower(name)
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if !replace && s.views[key] != nil {
		return errs.New("TEMP_TABLE_OR_VIEW_ALREADY_EXISTS", "there is a view `%s` already", name)
	}
	s.views = lo.Assign(s.views, map[string]unresolved.Node{key: df.Alias(name).node})
	return nil
}

// parse parses an expression, which may use the session's views and functions.
func (df *DataFrame) parse(text string) unresolved.Expr {
	if df == nil || df.session == nil {
		return sql.Expr(text, sql.Catalog{})
	}
	return sql.Expr(text, df.session.catalog())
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
