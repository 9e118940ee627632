package misc

import (
	"cmp"
	"os"
	"os/user"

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
		Doc:  "Returns the environment variable SPARK_USER, or else the name of the user who runs the program.",
		Bind: ofSession(userName),
	},
	{
		Usage: "version()", Doc: "Returns the version of Spark whose behaviour is implemented, and then the word gleed.",
		Bind: ofSession(func(*runenv.Env) string { return sparkVersion + " gleed" }),
	},
}

func ofSession(value func(*runenv.Env) string) kit.Bind {
	return func(b expr.Binder, _ []expr.Expr) (expr.Expr, error) { return expr.String(value(b.Env())), nil }
}

func userName(*runenv.Env) string {
	name := os.Getenv("SPARK_USER")
	if current, err := user.Current(); err == nil {
		name = cmp.Or(name, current.Username)
	}
	return name
}
