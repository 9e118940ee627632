// Package statement runs statements. Those about the session run here. The others run on the session's catalog or, if the
// back end is a cluster, are sent to that.
package statement

import (
	"reflect"

	"github.com/gleed/gleed/internal/backend"
	"github.com/gleed/gleed/internal/base/errs"
	"github.com/gleed/gleed/internal/base/runenv"
	"github.com/gleed/gleed/internal/base/settings"
	"github.com/gleed/gleed/internal/catalog"
	"github.com/gleed/gleed/internal/plan"
	"github.com/gleed/gleed/internal/plan/unresolved"
	"github.com/gleed/gleed/internal/planner/command"
)

// Work is what an action does with its analyzed plan.
type Work = func(env *runenv.Env, q backend.Query) error

// Session is what a statement needs of the session.
type Session struct {
	Backend backend.Backend
	Names   *catalog.Session
	// Settings are the present ones, and Initial those that RESET goes back to.
	Settings, Initial *settings.Store
	// Prepare and Run start an action on a plan. Run is for work that computes rows.
	Prepare, Run func(n unresolved.Node, work Work) error
	Cache        func(n unresolved.Node, level backend.StorageLevel)
	Uncache      func(n unresolved.Node) error
}

// runner runs one statement. It reports an error by a panic, which Run recovers.
type runner struct {
	Session
	env   *runenv.Env
	names *catalog.Snapshot
	// cluster is nil on the embedded engine.
	cluster backend.Cluster
	text    *unresolved.SQL
}

func check(err error) {
	if err != nil {
		panic(errs.Wrap(err))
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func fail(class, format string, args ...any) { panic(errs.New(class, format, args...)) }

// Run returns a statement's result. It only analyzes a query.
func Run(env *runenv.Env, s Session, statement command.Statement) (result unresolved.Node, err error) {
	defer errs.Recover(&err)
	r := &runner{Session: s, env: env, names: s.Names.Snapshot(), text: statement.Text}
	r.cluster, _ = s.Backend.(backend.Cluster)
	if statement.NamesPath {
		check(catalog.CheckPathsAllowed(env))
	}
	if r.cluster != nil && r.isForCluster(statement.Command) {
		return r.onCluster(statement.Command), nil
	}
	if result = r.answer(statement.Command); result == nil {
		r.change(statement.Command)
		result = rowsOf(nil, nil)
	}
	return result, nil
}

// answer runs a command that has a result. For any other it returns nil.
func (r *runner) answer(c command.Command) unresolved.Node {
	switch c := c.(type) {
	case *command.Query:
		r.columnsOf(c.Plan)
		return c.Plan
	case *command.Explain:
		return r.explain(c)
	case *command.Set:
		return r.set(c)
	case *command.SetTimeZone:
		return r.setTimeZone(c)
	case *command.Show:
		return r.show(c)
	case *command.DescribeTable:
		return r.describeTable(c)
	case *command.DescribeQuery:
		return r.table(descriptionSchema, columnRows(plan.Fields(r.columnsOf(c.Query))))
	case *command.DescribeDatabase:
		return r.describeDatabase(c)
	case *command.DescribeFunction:
		return r.describeFunction(c)
	}
	return r.answerOfTable(c)
}

// answerOfTable is answer for the commands that only Delta Lake and Iceberg have.
func (r *runner) answerOfTable(c command.Command) unresolved.Node {
	switch c := c.(type) {
	case *command.Change:
		return r.updateOrDelete(c)
	case *command.Merge:
		return r.merge(c)
	case *command.History:
		return r.history(c)
	case *command.Optimize:
		return r.optimize(c)
	case *command.Vacuum:
		return r.vacuum(c)
	}
	return nil
}

func (r *runner) change(c command.Command) {
	switch c := c.(type) {
	case *command.Reset:
		r.reset(c)
	case *command.Use:
		r.use(c)
	case *command.Declare:
		r.declare(c)
	case *command.SetVariables:
		r.setVariables(c)
	case *command.DropVariable:
		r.dropVariable(c)
	case *command.Cache:
		r.cache(c)
	case *command.Uncache:
		r.uncache(c)
	case *command.Refresh:
		r.refresh(c)
	case *command.CreateView:
		r.createView(c)
	case *command.CreateFunction:
		r.createFunction(c)
	case *command.DropFunction:
		r.dropFunction(c)
	default:
		r.changeCatalog(c)
	}
}

func (r *runner) changeCatalog(c command.Command) {
	switch c := c.(type) {
	case *command.CreateDatabase:
		r.createDatabase(c)
	case *command.AlterDatabase:
		r.alterDatabase(c)
	case *command.DropDatabase:
		r.dropDatabase(c)
	case *command.CreateTable:
		r.createTable(c)
	case *command.AlterTable:
		r.alterTable(c)
	case *command.CheckTable:
		r.storedTable(c.Name)
	case *command.DropTable:
		r.dropTable(c)
	case *command.Truncate:
		r.truncate(c)
	case *command.Insert:
		r.insert(c)
	case *command.InsertDirectory:
		r.insertDirectory(c)
	case *command.SaveAsTable:
		r.saveAsTable(c)
	case *command.WriteTable:
		r.writeTableAt(c)
	case *command.Restore:
		r.restore(c)
	default:
		fail("INTERNAL_ERROR", "cannot run a %T", c)
	}
}

func (r *runner) explain(c *command.Explain) unresolved.Node {
	var text string
	var query unresolved.Node
	switch inner := c.Command.(type) {
	case *command.Query:
		query = inner.Plan
	case *command.Insert:
		query = inner.Query
	case *command.InsertDirectory:
		query = inner.Query
	case *command.CreateTable:
		query = inner.Query
	}
	if _, isQuery := c.Command.(*command.Query); !isQuery {
		text = "Execute " + reflect.TypeOf(c.Command).Elem().Name() + "\n"
	}
	if query != nil {
		check(r.Prepare(query, func(_ *runenv.Env, q backend.Query) error {
			explained, err := q.Explain(c.Mode)
			text += explained
			return err
		}))
	}
	return r.table("plan string", [][]any{{text}})
}
