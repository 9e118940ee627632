package functions

import "github.com/gleed/gleed/internal/planner/sql"

// Expr parses an expression in Spark's SQL: "price * 1.1 AS gross". It may call the session's registered functions.
// To put a value in, combine the result with Lit, or use Session.SQL's parameters; never splice it into the text.
func Expr(text string) Column { return wrap(sql.Expr(text, sql.Bindings{})) }
