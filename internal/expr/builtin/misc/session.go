package misc

import (
	"cmp"
	"os"

	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/expr"
	"github.com/gleed/gleed/internal/expr/builtin/kit"
)

// sparkVersion is the release of Spark whose behaviour is implemented.
const sparkVersion = "4.1.2"

var sessionEntries = []kit.Entry{
	{
		Usage: "current_catalog()", Doc: "Returns the name of the current catalog.",
		Bind: ofSession(func(env *runenv.Env) string { return env.Catalog }),
	},
	{
		Usage: "current_database()", Aliases: []string{"current_schema"}, Doc: "Returns the name of the current database.",
		Bind: ofSession(func(env *runenv.Env) string { return env.Database }), Display: kit.Named("current_schema"),
	},
	{
		Usage: "current_user()", Aliases: []string{"user", "session_user"},
		Doc: "Returns the first of the environment variables SPARK_USER, USER and USERNAME that is set.",
		Bind: ofSession(func(*runenv.Env) string {
			return cmp.Or(os.Getenv("SPARK_USER"), os.Getenv("USER"), os.Getenv("USERNAME"))
		}),
	},
	{
		Usage: "version()", Doc: "Returns the version of Spark whose behaviour is implemented, and then the word gleed.",
		Bind: ofSession(func(*runenv.Env) string { return sparkVersion + " gleed" }),
	},
}

func ofSession(value func(*runenv.Env) string) kit.Bind {
	return func(b expr.Binder, _ []expr.Expr) (expr.Expr, error) { return expr.String(value(b.Env())), nil }
}
